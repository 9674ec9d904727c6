//! Gathers what git's history says about entries, and hands it to the gate.

use std::sync::{Arc, MutexGuard, PoisonError};

use rayon::prelude::*;

use super::Assessment;
use crate::history::{History, Missing};
use crate::review::diff::Reviewed;
use crate::review::gate::{self, Decision, EntryHistory};
use crate::review::people::Roster;
use crate::review::typed::{self, Baseline, ReviewerHistory, Standing};

/// This bounds the time that a run spends on explaining its lapses. `diff` explains any one.
const MAX_LAPSES_EXPLAINED: usize = 50;

impl Assessment {
    /// For each entry at `indices`, the history of its reviewers, if the gate needs that.
    pub(super) fn look_up_reviewers(&self, indices: &[usize]) -> Vec<Vec<ReviewerHistory>> {
        let settings = &self.book.config.review;
        let accepts_typed = !settings.require_seal && !settings.require_signature;
        let is_needed = |index: usize| accepts_typed && typed::is_typed(&self.book.entries[index]);
        let needed: Vec<usize> =
            indices.iter().copied().filter(|&index| is_needed(index)).collect();
        let mut found =
            self.history().of_typed_reviews(&self.book, &needed, &self.base_urls).into_iter();
        let next_if_needed =
            |&index: &usize| is_needed(index).then(|| found.next()).flatten().unwrap_or_default();
        indices.iter().map(next_if_needed).collect()
    }

    /// The gate's decision on each entry at `indices`, or `earlier`'s where that still holds.
    pub(super) fn decide(
        &self,
        indices: &[usize],
        histories: &[Vec<ReviewerHistory>],
        earlier: Option<&Self>,
    ) -> Vec<Decision> {
        let roster = Roster::new(self.book.config.people.as_deref());
        let decide = |(&index, reviewers): (&usize, &Vec<ReviewerHistory>)| {
            let subject = self.subject(index);
            let kept = earlier.and_then(|earlier| earlier.decision_on(subject, reviewers)).cloned();
            kept.unwrap_or_else(|| {
                gate::judge(subject, &roster, EntryHistory { reviewers, reviewed: None })
            })
        };
        indices.par_iter().zip(histories).map(decide).collect()
    }

    /// Has the gate judge the first lapsed entries again, this time with their reviewed versions.
    /// Those are too slow to look up before it is known which entries have lapsed.
    pub(super) fn with_lapses_explained(&self, mut decisions: Vec<Decision>) -> Vec<Decision> {
        let lapsed = (0..decisions.len()).filter(|&index| !decisions[index].lapse.is_empty());
        let lapsed: Vec<usize> = lapsed.take(MAX_LAPSES_EXPLAINED).collect();
        let baseline = |index: usize| decisions[index].typed.as_ref().and_then(Standing::baseline);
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

    /// What history says of the unsealed review of a resolved entry, even if that is a draft.
    pub fn typed_standing(&self, index: usize) -> Standing {
        let histories = self.history().of_typed_reviews(&self.book, &[index], &self.base_urls);
        Standing::of(self.subject(index), &histories.concat())
    }

    /// The reviewed version of a resolved entry: by its seal, or else at `baseline`.
    pub fn reviewed_version(
        &self,
        index: usize,
        baseline: Option<&Baseline>,
    ) -> Result<Arc<Reviewed>, Missing> {
        let entries = [(self.subject(index), baseline)];
        self.history()
            .reviewed_versions(&entries, &self.base_urls)
            .pop()
            .unwrap_or(Err(Missing::Commit))
    }

    fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
