//! Checks a typed review against git history. A typed review is a reviewer's name with no seal.
//!
//! The commit that added the name takes the place of a seal: the review is valid while the page
//! matches that commit.

use std::sync::Arc;

use super::seal::{Change, Subject, v2};
use crate::book::EntryHead;
use crate::support::hinted::HintedError;

/// An entry's file in one commit.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Revision {
    /// The full commit hash.
    pub commit: String,
    /// The book's folder in that commit, relative to the repository root. Empty, or ends in `/`.
    pub folder: String,
    /// The entry's path, relative to `folder`.
    pub path: String,
}

/// A committed version of a page, which the current page is compared with.
#[derive(PartialEq)]
pub struct Baseline {
    pub revision: Revision,
    /// The seal computed for that version. `None` if the file could not be parsed as an entry.
    pub seal: Option<v2::Seal>,
}

/// The git history of one reviewer's name in an unsealed entry.
#[derive(Clone, PartialEq)]
pub enum ReviewerHistory {
    /// No commit has added the name yet.
    Uncommitted,
    /// The page at each commit that added the name, newest first. Never empty.
    Named(Vec<Arc<Baseline>>),
    /// The review used to have a seal. This is the last sealed version.
    SealRemoved(Arc<Baseline>),
    /// The book is in a repository, but the required history cannot be read.
    Unknown(HintedError),
}

/// The result of checking a typed review against git history.
#[derive(Clone)]
pub enum TypedReviewStatus {
    /// There is no repository, or a reviewer's name is not committed yet.
    Untracked,
    /// The page is unchanged since the baseline.
    Valid(Arc<Baseline>),
    /// The page changed after the commit that added `reviewer`.
    Changed { reviewer: String, baseline: Arc<Baseline>, changes: Vec<Change> },
    /// The seal was removed after the baseline.
    SealRemoved(Arc<Baseline>),
    /// The required history cannot be read.
    Unknown(HintedError),
}

impl TypedReviewStatus {
    /// Checks the review, which is valid only if it is valid for every reviewer. `histories` has
    /// one item per reviewer, and is empty outside a repository.
    pub fn of(subject: Subject, histories: &[ReviewerHistory]) -> Self {
        let reviewers = subject.entry.front.reviewers.iter().zip(histories);
        let standings =
            reviewers.map(|(name, history)| Self::for_reviewer(subject, &name.text, history));
        standings.min_by_key(Self::precedence).unwrap_or(Self::Untracked)
    }

    fn for_reviewer(subject: Subject, reviewer: &str, history: &ReviewerHistory) -> Self {
        let baselines = match history {
            ReviewerHistory::Uncommitted => return Self::Untracked,
            ReviewerHistory::SealRemoved(baseline) => return Self::SealRemoved(baseline.clone()),
            ReviewerHistory::Unknown(cause) => return Self::Unknown(cause.clone()),
            ReviewerHistory::Named(baselines) => baselines,
        };
        let compare = |baseline: &Arc<Baseline>| match baseline.changes(subject) {
            changes if changes.is_empty() => Self::Valid(baseline.clone()),
            changes => {
                Self::Changed { reviewer: reviewer.to_owned(), baseline: baseline.clone(), changes }
            }
        };
        // Use the first baseline that matches, or else the newest baseline.
        let standings = baselines.iter().map(compare);
        standings
            .min_by_key(|standing| !matches!(standing, Self::Valid(_)))
            .unwrap_or(Self::Untracked)
    }

    /// When reviewers have different results, the result with the lowest number wins.
    fn precedence(&self) -> u8 {
        match self {
            Self::SealRemoved(_) => 0,
            Self::Changed { .. } => 1,
            Self::Unknown(_) => 2,
            Self::Untracked => 3,
            Self::Valid(_) => 4,
        }
    }

    /// The version that the current page was compared with.
    pub fn baseline(&self) -> Option<&Baseline> {
        match self {
            Self::Valid(baseline)
            | Self::Changed { baseline, .. }
            | Self::SealRemoved(baseline) => Some(baseline),
            Self::Untracked | Self::Unknown(_) => None,
        }
    }
}

impl Baseline {
    /// The changes since this baseline. Changes to the reviewer list are ignored, because each
    /// reviewer has a separate baseline.
    fn changes(&self, subject: Subject) -> Vec<Change> {
        match &self.seal {
            Some(seal) => seal.with_reviewers_of(subject.entry).changes(subject),
            None => vec![Change::TextOrFrontMatter],
        }
    }
}

impl Revision {
    pub fn short_commit(&self) -> &str {
        short_hash(&self.commit)
    }
}

/// Abbreviates a commit hash for messages.
pub fn short_hash(commit: &str) -> &str {
    const DIGITS: usize = 12;
    commit.get(..DIGITS).unwrap_or(commit)
}

/// Whether the entry has a complete byline but no seal.
pub fn has_typed_review(entry: &EntryHead) -> bool {
    entry.is_readable && entry.is_signed() && entry.front.seal.is_none()
}
