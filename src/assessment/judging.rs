//! Collects each entry's git history, and runs the review gate on the entry.

use std::sync::{MutexGuard, PoisonError};

use rayon::prelude::*;

use super::Assessment;
use crate::book::Catalog;
use crate::history::History;
use crate::review::gate::{self, Decision, EntryHistory};
use crate::review::people::Roster;
use crate::review::typed::{self, ReviewerHistory, TypedReviewStatus};

/// Limits the time that a run spends explaining lapsed reviews. `diff` can explain any entry's
/// lapse.
const MAX_LAPSES_EXPLAINED: usize = 50;

/// For each entry at `indices`, the history of its reviewers. The list is empty unless the entry
/// has a typed review and the book accepts typed reviews.
pub fn look_up_reviewers(
    history: &mut History,
    book: Catalog,
    indices: &[usize],
    base_urls: &[String],
) -> Vec<Vec<ReviewerHistory>> {
    let settings = &book.config.review;
    let accepts_typed = !settings.require_seal && !settings.require_signature;
    let is_needed = |index: usize| accepts_typed && typed::has_typed_review(&book.entries[index]);
    let needed: Vec<usize> = indices.iter().copied().filter(|&index| is_needed(index)).collect();
    let mut found = history.reviewer_histories(book, &needed, base_urls).into_iter();
    let next_if_needed =
        |&index: &usize| is_needed(index).then(|| found.next()).flatten().unwrap_or_default();
    indices.iter().map(next_if_needed).collect()
}

impl Assessment {
    /// The gate's decision on each entry at `indices`. Decisions in `earlier` are reused if still
    /// valid.
    pub(super) fn decide(
        &self,
        indices: &[usize],
        histories: &[Vec<ReviewerHistory>],
        earlier: Option<&Self>,
    ) -> Vec<Decision> {
        let roster = Roster::new(self.book.config.people.as_deref());
        let decide = |(&index, reviewers): (&usize, &Vec<ReviewerHistory>)| {
            let subject = self.subject(index);
            let reused =
                earlier.and_then(|earlier| earlier.reusable_decision(subject, reviewers)).cloned();
            reused.unwrap_or_else(|| {
                gate::judge(subject, &roster, EntryHistory { reviewers, reviewed: None })
            })
        };
        indices.par_iter().zip(histories).map(decide).collect()
    }

    /// Runs the gate again on the first lapsed entries, now with their reviewed versions. Finding
    /// those versions is too slow to do for every entry.
    pub(super) fn with_lapses_explained(&self, mut decisions: Vec<Decision>) -> Vec<Decision> {
        let lapsed = (0..decisions.len()).filter(|&index| !decisions[index].lapse.is_empty());
        let lapsed: Vec<usize> = lapsed.take(MAX_LAPSES_EXPLAINED).collect();
        let baseline =
            |index: usize| decisions[index].typed.as_ref().and_then(TypedReviewStatus::baseline);
        let entries =
            Vec::from_iter(lapsed.iter().map(|&index| (self.subject(index), baseline(index))));
        let versions = self.history().reviewed_versions(&entries, &self.base_urls);
        let roster = Roster::new(self.book.config.people.as_deref());
        for (index, version) in lapsed.into_iter().zip(versions) {
            let history = EntryHistory {
                reviewers: &self.reviewer_histories[index],
                reviewed: version.as_deref().ok(),
            };
            decisions[index] = gate::judge(self.subject(index), &roster, history);
        }
        decisions
    }

    pub(super) fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
