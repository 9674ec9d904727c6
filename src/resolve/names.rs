//! Every name by which an entry can be linked.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::book::{Catalog, NameRank, fold_name, slug};
use crate::support::diagnostic;

/// Comparing one name with every entry's is slow, so a book full of broken links gets fewer hints.
const MAX_COMPARISONS: usize = 2_000_000;

/// Up to this many names are looked up by a scan of the entries, which is cheaper than an index.
const MAX_SCANS: usize = 16;

/// For each folded name, the indices of the entries that have it.
type Holders = FxHashMap<Arc<str>, SmallVec<[(NameRank, usize); 2]>>;

pub struct Names<'a> {
    book: Catalog<'a>,
    slugs: FxHashMap<&'a str, usize>,
    /// Built on first use, since most links name a slug.
    holders: OnceLock<Holders>,
    scans: AtomicUsize,
    comparisons: AtomicUsize,
}

impl<'a> Names<'a> {
    pub fn new(book: Catalog<'a>) -> Self {
        let mut slugs = FxHashMap::with_capacity_and_hasher(book.entries.count(), FxBuildHasher);
        for (index, entry) in book.heads().enumerate() {
            slugs.extend(entry.former_slugs.iter().map(|former| (former.text.as_str(), index)));
        }
        // Added last, a present slug replaces a former one.
        for (index, entry) in book.heads().enumerate() {
            slugs.insert(entry.slug.as_str(), index);
        }
        Self {
            book,
            slugs,
            holders: OnceLock::new(),
            scans: AtomicUsize::new(0),
            comparisons: AtomicUsize::new(0),
        }
    }

    /// By a slug, a former slug or a path under `entries/`.
    pub fn by_slug(&self, path: &str) -> Option<usize> {
        self.slugs.get(path).or_else(|| self.slugs.get(slug::of_path(path).as_str())).copied()
    }

    /// Every entry that has the best claim to `name`. Signed entries come before drafts, so that
    /// adding a draft cannot redirect or break a link on a published page. That holds for links in
    /// drafts too, so that the preview shows a reviewer the links that the site will have.
    pub fn by_name(&self, name: &str) -> Vec<usize> {
        let with_slug = self.slugs.get(name).copied();
        if let Some(index) = with_slug.filter(|&index| self.book.entries[index].is_signed()) {
            return vec![index];
        }
        let best = self.best_holders(name);
        match with_slug {
            Some(draft) if best.len() != 1 => vec![draft],
            _ => best,
        }
    }

    fn best_holders(&self, name: &str) -> Vec<usize> {
        let mut holders = self.holders_of(&fold_name(name));
        holders.extend(self.by_slug(name).map(|index| (NameRank::Slug, index)));
        let is_signed = |&(_, index): &(NameRank, usize)| self.book.entries[index].is_signed();
        if holders.iter().any(is_signed) {
            holders.retain(is_signed);
        }
        holders.sort_unstable();
        holders.dedup();
        let Some(&(best, _)) = holders.first() else { return Vec::new() };
        holders.iter().filter(|(rank, _)| *rank == best).map(|&(_, index)| index).collect()
    }

    fn holders_of(&self, folded: &str) -> Vec<(NameRank, usize)> {
        if self.holders.get().is_some() || self.scans.fetch_add(1, Ordering::Relaxed) >= MAX_SCANS {
            return self.holders().get(folded).map(|holders| holders.to_vec()).unwrap_or_default();
        }
        let mut holders = Vec::new();
        for (index, entry) in self.book.heads().enumerate() {
            for (rank, name) in entry.folded_names() {
                if **name == *folded {
                    holders.push((*rank, index));
                }
            }
        }
        holders
    }

    fn holders(&self) -> &Holders {
        self.holders.get_or_init(|| {
            let mut holders =
                Holders::with_capacity_and_hasher(2 * self.book.entries.count(), FxBuildHasher);
            for (index, entry) in self.book.heads().enumerate() {
                for (rank, name) in entry.folded_names() {
                    holders.entry(name.clone()).or_default().push((*rank, index));
                }
            }
            holders
        })
    }

    /// Whether this run still has time for a hint that takes `count` comparisons.
    pub fn may_compare(&self, count: usize) -> bool {
        self.comparisons.fetch_add(count, Ordering::Relaxed) <= MAX_COMPARISONS
    }

    /// The slug that a link to the missing `name` most likely meant.
    pub fn nearest_slug(&self, name: &str) -> Option<&'a str> {
        let wanted = slug::of_path(name);
        let file_name = wanted.rsplit('/').next().unwrap_or(&wanted);
        let entries = self.book.entries;
        if let [moved] = self.by_name(file_name)[..] {
            return Some(&entries[moved].slug);
        }
        if !self.may_compare(entries.count()) {
            return None;
        }
        let slugs = self.book.heads().map(|entry| entry.slug.as_str());
        if let Some(slug) = diagnostic::nearest(&wanted, slugs) {
            return Some(slug);
        }
        let near =
            diagnostic::nearest(&fold_name(file_name), self.holders().keys().map(|name| &**name))?;
        let &(_, index) = self.holders()[near].first()?;
        Some(&entries[index].slug)
    }
}
