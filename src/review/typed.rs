//! Judges a review that was typed by hand and has no seal, from what git's history says about it.
//!
//! The commit that added a reviewer's name stands in for the seal: the review holds while the page
//! is as it was in that commit.

use std::sync::Arc;

use super::seal::{Change, Subject, v2};
use crate::book::EntryHead;
use crate::support::hinted::HintedError;

/// An entry's file in one commit.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Revision {
    /// The full hash.
    pub commit: String,
    /// The book's folder in that commit, from the top of the repository: empty, or ending in `/`.
    pub folder: String,
    /// Relative to `folder`.
    pub path: String,
}

/// A committed version of a page.
#[derive(PartialEq)]
pub struct Baseline {
    pub revision: Revision,
    /// The seal that the page would have got then. `None` if the file was no readable entry.
    pub seal: Option<v2::Seal>,
}

/// What history says about one reviewer of an unsealed entry.
#[derive(Clone, PartialEq)]
pub enum ReviewerHistory {
    /// No commit has added the name yet.
    Uncommitted,
    /// The page at each commit that added the name, newest first. Never empty.
    Named(Vec<Arc<Baseline>>),
    /// The review had a seal, most recently in this version.
    SealRemoved(Arc<Baseline>),
    /// The book is in a repository whose history cannot be read far enough.
    Unknown(HintedError),
}

/// The verdict on a typed review.
#[derive(Clone)]
pub enum Standing {
    /// There is no repository, or a reviewer's name is not committed yet.
    Untracked,
    Holds(Arc<Baseline>),
    Changed {
        reviewer: String,
        baseline: Arc<Baseline>,
        changes: Vec<Change>,
    },
    SealRemoved(Arc<Baseline>),
    Unknown(HintedError),
}

impl Standing {
    /// `histories` has one item for each reviewer, or none outside a repository. The review holds
    /// only if it holds for every reviewer.
    pub fn of(subject: Subject, histories: &[ReviewerHistory]) -> Self {
        let reviewers = subject.entry.front.reviewers.iter().zip(histories);
        let standings = reviewers.map(|(name, history)| Self::of_one(subject, &name.text, history));
        standings.min_by_key(Self::precedence).unwrap_or(Self::Untracked)
    }

    fn of_one(subject: Subject, reviewer: &str, history: &ReviewerHistory) -> Self {
        let baselines = match history {
            ReviewerHistory::Uncommitted => return Self::Untracked,
            ReviewerHistory::SealRemoved(baseline) => return Self::SealRemoved(baseline.clone()),
            ReviewerHistory::Unknown(cause) => return Self::Unknown(cause.clone()),
            ReviewerHistory::Named(baselines) => baselines,
        };
        let compare = |baseline: &Arc<Baseline>| match baseline.changes(subject) {
            changes if changes.is_empty() => Self::Holds(baseline.clone()),
            changes => {
                Self::Changed { reviewer: reviewer.to_owned(), baseline: baseline.clone(), changes }
            }
        };
        // The first baseline that matches, or else the newest.
        let standings = baselines.iter().map(compare);
        standings
            .min_by_key(|standing| !matches!(standing, Self::Holds(_)))
            .unwrap_or(Self::Untracked)
    }

    /// Among several reviewers, the lowest decides.
    fn precedence(&self) -> u8 {
        match self {
            Self::SealRemoved(_) => 0,
            Self::Changed { .. } => 1,
            Self::Unknown(_) => 2,
            Self::Untracked => 3,
            Self::Holds(_) => 4,
        }
    }

    /// The version that today's page was compared with.
    pub fn baseline(&self) -> Option<&Baseline> {
        match self {
            Self::Holds(baseline)
            | Self::Changed { baseline, .. }
            | Self::SealRemoved(baseline) => Some(baseline),
            Self::Untracked | Self::Unknown(_) => None,
        }
    }
}

impl Baseline {
    /// Each reviewer has a baseline of their own, so a change in the list of reviewers is none.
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

/// A commit's hash as messages show it.
pub fn short_hash(commit: &str) -> &str {
    const DIGITS: usize = 12;
    commit.get(..DIGITS).unwrap_or(commit)
}

/// Whether the entry asks to be published under a review that has no seal.
pub fn is_typed(entry: &EntryHead) -> bool {
    entry.is_readable && entry.is_signed() && entry.front.seal.is_none()
}
