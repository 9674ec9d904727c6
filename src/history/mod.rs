//! What git's history says about reviews. The gate takes it as an input.
//!
//! Git is started only for a review that has no seal, and to explain a review that has lapsed.

mod baselines;
mod bylines;
mod checkout;
pub mod git;
mod lineage;
mod log;
mod objects;
mod renames;
mod reviewed;
mod snapshot;
mod typed;

use std::path::Path;
use std::sync::Arc;

pub use checkout::Checkout;
pub use reviewed::Missing;

use crate::book::Catalog;
use crate::review::diff::Reviewed;
use crate::review::seal::Subject;
use crate::review::typed::{Baseline, ReviewerHistory};
use crate::support::hinted::HintedError;
use git::Repository;

/// The history of one book, with a cache of what has been read.
#[derive(Default)]
pub struct History {
    /// Set for a copy of the book at a commit. Otherwise the book is a working tree.
    fixed: Option<(Repository, String)>,
    typed: typed::TypedReviews,
    reviewed: reviewed::ReviewedVersions,
}

impl History {
    /// For a [`Checkout`] of `commit`.
    pub fn up_to(repository: &Repository, commit: &str) -> Self {
        Self { fixed: Some((repository.clone(), commit.to_owned())), ..Self::default() }
    }

    /// For each entry at `indices`, the history of each of its reviewers. The lists are empty where
    /// there is no repository, or no commit yet.
    pub fn of_typed_reviews(
        &mut self,
        book: Catalog,
        indices: &[usize],
        base_urls: &[String],
    ) -> Vec<Vec<ReviewerHistory>> {
        if indices.is_empty() {
            return Vec::new();
        }
        let found = self.tip(book.files.root()).and_then(|tip| match tip {
            Some((repository, Some(tip))) => {
                self.typed.find(&repository, &tip, book, indices, base_urls)
            }
            _ => Ok(vec![Vec::new(); indices.len()]),
        });
        found.unwrap_or_else(|error| {
            let unknown = ReviewerHistory::Unknown(explain(error));
            let reviewer_counts =
                indices.iter().map(|&index| book.entries[index].front.reviewers.len());
            reviewer_counts.map(|count| vec![unknown.clone(); count]).collect()
        })
    }

    /// The version that was reviewed, for each entry. One with no seal comes with its baseline.
    pub fn reviewed_versions(
        &mut self,
        entries: &[(Subject, Option<&Baseline>)],
        base_urls: &[String],
    ) -> Vec<Result<Arc<Reviewed>, Missing>> {
        let Some((first, _)) = entries.first() else { return Vec::new() };
        let missing = match self.tip(first.book.files.root()) {
            Ok(Some((repository, Some(tip)))) => {
                return self.reviewed.find(&repository, &tip, entries, base_urls);
            }
            Ok(None) | Err(git::Error::NoRepository(_)) => Missing::Repository,
            Err(git::Error::NoGit) => Missing::Git,
            Ok(Some((_, None))) | Err(_) => Missing::Commit,
        };
        vec![Err(missing); entries.len()]
    }

    /// The book's repository, if it has one, and the newest commit, if there is one.
    fn tip(&self, root: &Path) -> Result<Option<(Repository, Option<String>)>, git::Error> {
        if let Some((repository, commit)) = &self.fixed {
            return Ok(Some((repository.clone(), Some(commit.clone()))));
        }
        let Some(repository) = Repository::containing(root) else { return Ok(None) };
        let head = repository.head()?;
        Ok(Some((repository, head)))
    }
}

fn explain(error: git::Error) -> HintedError {
    const REPAIR: &str =
        "repair the clone, or clone again without `--filter`, and make room for temporary files";
    match error {
        git::Error::NoGit => HintedError::new(
            "the book is in a git repository, and git could not be run",
            "install git",
        ),
        git::Error::NoRepository(cause) => HintedError::new(
            format!("git cannot open the repository: {cause}"),
            "make `git log` work in the book's folder",
        ),
        git::Error::Unreadable(cause) => {
            HintedError::new(format!("the history cannot be read: {cause}"), REPAIR)
        }
        git::Error::NoRevision | git::Error::NoMergeBase => {
            HintedError::new("a commit is missing", REPAIR)
        }
    }
}
