//! Which of an earlier assessment's work still holds after a book has changed.

use std::sync::Arc;

use super::Assessment;
use crate::book::Entry;
use crate::review::gate::Decision;
use crate::review::seal::{Seal, Subject};
use crate::review::typed::ReviewerHistory;
use crate::site::Theme;
use crate::support::progress::Progress;

impl Assessment {
    /// What [`Self::new`] would give now, for a book in [`crate::input::Files::watched`]. It does again only the
    /// work that the changes since this one have touched.
    pub fn updated(&self, progress: &dyn Progress) -> Self {
        let theme = match &self.theme {
            Some(theme) if theme.dependencies.are_unchanged() => Ok(theme.clone()),
            _ => Theme::load(&self.book.files).map(Arc::new),
        };
        Self::unjudged(
            self.book.reload(progress),
            theme,
            self.options.clone(),
            self.history.clone(),
        )
        .judged_after(Some(self))
    }

    /// The decision here, if it also holds for `subject`, which is from a later reading of the book.
    pub(super) fn decision_on(
        &self,
        subject: Subject,
        reviewers: &[ReviewerHistory],
    ) -> Option<&Decision> {
        let index = self.book.position(&subject.entry.slug)?;
        let (here, decision) = (self.subject(index), &self.decisions[index]);
        let holds = std::ptr::eq(here.entry, subject.entry)
            && self.reviewer_histories[index] == reviewers
            // The explanation of a lapse comes from git's history, which may have changed.
            && decision.lapse.is_empty()
            // Whether a `v1` seal holds also depends on whether the entries that it quotes are drafts.
            && (here.resolved.quotes.is_empty() || !matches!(Seal::of(here.entry), Some(Seal::V1(_))))
            && (std::ptr::eq(here.resolved, subject.resolved)
                || here.resolved.is_like(here.book, subject.resolved, subject.book));
        holds.then_some(decision)
    }

    /// Whether the theme's files, and every entry's index and names, are as in `earlier`.
    pub(super) fn has_names_of(&self, earlier: &Self) -> bool {
        let (entries, earlier_entries) = (&self.book.entries, &earlier.book.entries);
        let has_same_names =
            |(a, b): (&Arc<Entry>, &Arc<Entry>)| Arc::ptr_eq(a, b) || a.has_names_of(b);
        self.has_theme_of(earlier)
            && entries.len() == earlier_entries.len()
            && entries.iter().zip(earlier_entries).all(has_same_names)
    }

    pub fn has_theme_of(&self, earlier: &Self) -> bool {
        matches!((&self.theme, &earlier.theme), (Some(a), Some(b)) if Arc::ptr_eq(a, b))
    }

    /// Whether an entry and all that it refers to are as in `earlier`, given the same names.
    pub(super) fn has_references_of(&self, earlier: &Self, index: usize) -> bool {
        let is_kept =
            |&index: &usize| Arc::ptr_eq(&self.book.entries[index], &earlier.book.entries[index]);
        let resolved = &earlier.resolved[index];
        is_kept(&index)
            && resolved.consulted.iter().all(is_kept)
            && resolved.dependencies.are_unchanged()
    }

    /// For the result of `earlier.updated()`: whether it found nothing to do again.
    pub fn is_same_as(&self, earlier: &Self) -> bool {
        self.has_theme_of(earlier)
            && self.diagnostics == earlier.diagnostics
            && self.resolved.len() == earlier.resolved.len()
            && self.resolved.iter().zip(&earlier.resolved).all(|(a, b)| Arc::ptr_eq(a, b))
            && self.decisions.iter().zip(&earlier.decisions).all(|(a, b)| a.marked == b.marked)
            && self.reviewer_histories == earlier.reviewer_histories
            && earlier.book.config_dependencies.are_unchanged()
    }
}
