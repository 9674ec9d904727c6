//! A view of a book that has its settings and every entry's head. Links, seals and history use this
//! view, so they work at any stage of loading.

use std::ops::{Index, Range};
use std::sync::Arc;

use super::{Config, Entry, EntryHead, Stage};
use crate::input::Files;

/// A [`super::Book`] at any stage, without its type parameter.
#[derive(Clone, Copy)]
pub struct Catalog<'a> {
    pub files: &'a Files,
    pub config: &'a Config,
    pub entries: &'a dyn EntryList,
}

/// A book's entries, sorted by slug. Indexing gives an entry's head.
pub trait EntryList: Sync {
    /// The number of entries.
    fn count(&self) -> usize;

    /// The head of the entry at `index`.
    fn head(&self, index: usize) -> &EntryHead;

    /// The fully loaded entry at `index`, or `None` if only an earlier stage has been read.
    fn loaded(&self, index: usize) -> Option<&Entry>;

    /// The number of leading entries whose slugs sort before `slug`.
    fn count_before(&self, slug: &str) -> usize;
}

impl<E: Stage> EntryList for Vec<Arc<E>> {
    fn count(&self) -> usize {
        self.len()
    }

    fn head(&self, index: usize) -> &EntryHead {
        self[index].head()
    }

    fn loaded(&self, index: usize) -> Option<&Entry> {
        self[index].loaded()
    }

    fn count_before(&self, slug: &str) -> usize {
        self.partition_point(|entry| entry.head().slug.as_str() < slug)
    }
}

impl Index<usize> for dyn EntryList + '_ {
    type Output = EntryHead;

    fn index(&self, index: usize) -> &EntryHead {
        self.head(index)
    }
}

impl<'a> Catalog<'a> {
    /// Every entry's head, sorted by slug.
    pub fn heads(self) -> impl Iterator<Item = &'a EntryHead> + Clone {
        (0..self.entries.count()).map(move |index| self.entries.head(index))
    }

    /// The index of the entry whose current slug is `slug`.
    pub fn position(self, slug: &str) -> Option<usize> {
        let index = self.entries.count_before(slug);
        (index < self.entries.count() && self.entries[index].slug == slug).then_some(index)
    }

    /// The indices of the entries in `folder` and below it.
    pub fn indices_in_folder(self, folder: &str) -> Range<usize> {
        let before = |end: char| self.entries.count_before(&format!("{folder}{end}"));
        // `0` is the character after `/`.
        before('/')..before('0')
    }
}
