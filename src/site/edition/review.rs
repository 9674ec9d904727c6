//! The review status that a page displays.

use super::Edition;
use crate::review::gate::{Coverage, Decision, State};

/// The review facts that templates may show for one entry.
pub struct Review {
    /// What the seal covers, or `None` unless the entry is published with a seal.
    pub coverage: Option<Coverage>,
    /// Whether the review has no seal, and git shows no change to the page since the review's
    /// commit.
    pub unchanged_in_git: bool,
    /// The indices of the reviewers whose signatures are valid.
    pub verified_by: Vec<usize>,
    /// In a preview, whether the page highlights changes made since the review.
    pub marks_changes: bool,
}

impl Edition<'_> {
    /// Returns the review status of entry `number`.
    pub fn review(&self, number: usize) -> Review {
        let input = self.inputs[number];
        let Decision { state, coverage, verified, marked, .. } = input.decision;
        let reviewers = &input.entry.front.reviewers;
        let is_published = *state == State::Published;
        let is_verified = |name: &str| {
            is_published
                && !verified.is_empty()
                && self.roster.member(name).is_some_and(|member| input.decision.is_verified(member))
        };
        Review {
            coverage: coverage.filter(|_| is_published),
            unchanged_in_git: is_published && input.decision.is_valid_by_history(),
            verified_by: (0..reviewers.len())
                .filter(|&at| is_verified(&reviewers[at].text))
                .collect(),
            marks_changes: marked.is_some(),
        }
    }
}
