//! Judges a few selected entries, for `sign` and `diff`, without loading the rest of the book.

use std::sync::Arc;

use rayon::prelude::*;

use super::judging;
use crate::book::{Book, Entry, LazyEntry};
use crate::history::{History, MissingVersion};
use crate::resolve::{self, Resolved};
use crate::review::diff::ReviewedVersion;
use crate::review::gate::{self, Decision, EntryHistory};
use crate::review::people::Roster;
use crate::review::seal::Subject;
use crate::review::typed::{Baseline, TypedReviewStatus};
use crate::site::Theme;

/// Selected entries of a book, loaded and resolved. A `position` argument indexes the selection,
/// not the book.
pub struct PartialAssessment {
    pub book: Book<LazyEntry>,
    /// The selected entries' indices in the book.
    indices: Vec<usize>,
    /// The entry and its resolved references, for each of `indices`.
    selected: Vec<(Arc<Entry>, Resolved)>,
    site_files: Vec<(String, Option<String>)>,
    base_urls: Vec<String>,
}

impl PartialAssessment {
    /// Loads the entries at `indices`, and every entry whose anchors or results they read.
    pub fn new(mut book: Book<LazyEntry>, indices: Vec<usize>) -> Self {
        let site_files = Theme::reserved_paths_of(&book.files);
        let base_urls = Vec::from_iter(book.config.book.base_url.clone());
        let selected = resolve::load_and_resolve(&mut book, &site_files, &base_urls, &indices);
        Self { book, indices, selected, site_files, base_urls }
    }

    /// The selected entry at `position`, with the context that the gate and seals need.
    pub fn subject(&self, position: usize) -> Subject<'_> {
        let (entry, resolved) = &self.selected[position];
        Subject { book: self.book.catalog(), entry, resolved }
    }

    pub fn subjects(&self) -> impl Iterator<Item = Subject<'_>> {
        (0..self.selected.len()).map(|position| self.subject(position))
    }

    /// Reloads and resolves the selected entries as if their files had `contents`, one item for
    /// each.
    pub fn replace(&mut self, contents: impl Iterator<Item = Vec<u8>>) {
        for (&index, bytes) in self.indices.iter().zip(contents) {
            self.book.replace_entry(index, bytes);
        }
        let Self { book, indices, site_files, base_urls, .. } = self;
        self.selected = resolve::load_and_resolve(book, site_files, base_urls, indices);
    }

    /// The gate's decision on each selected entry.
    pub fn judge(&self) -> Vec<Decision> {
        let (book, history) = (self.book.catalog(), &mut History::default());
        let histories = judging::look_up_reviewers(history, book, &self.indices, &self.base_urls);
        let roster = Roster::new(book.config.people.as_deref());
        let judge = |(position, reviewers): (usize, &Vec<_>)| {
            gate::judge(self.subject(position), &roster, EntryHistory { reviewers, reviewed: None })
        };
        histories.par_iter().enumerate().map(judge).collect()
    }

    /// The status of an entry's typed review according to git's history, even if the entry is a
    /// draft.
    pub fn typed_standing(&self, position: usize) -> TypedReviewStatus {
        let (book, index) = (self.book.catalog(), self.indices[position]);
        let histories = History::default().reviewer_histories(book, &[index], &self.base_urls);
        TypedReviewStatus::of(self.subject(position), &histories.concat())
    }

    /// The reviewed version of an entry: at `baseline` if given, and otherwise found by the entry's
    /// seal.
    pub fn reviewed_version(
        &self,
        position: usize,
        baseline: Option<&Baseline>,
    ) -> Result<Arc<ReviewedVersion>, MissingVersion> {
        let entries = [(self.subject(position), baseline)];
        let mut versions = History::default().reviewed_versions(&entries, &self.base_urls);
        versions.pop().unwrap_or(Err(MissingVersion::Commit))
    }
}
