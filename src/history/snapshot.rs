//! A book as of one commit. A snapshot moves to another commit by reading only the changed files.

use rayon::prelude::*;

use super::checkout::Checkout;
use super::git::{Error, FileChange, Repository};
use super::objects::ObjectReader;
use crate::book::{Book, CONFIG_FILE, ENTRIES, LazyEntry};
use crate::input::Files;
use crate::resolve;
use crate::review::seal::Subject;
use crate::site::Theme;
use crate::support::progress::Silent;

/// The number of entries that are fully loaded at a time.
const BATCH_ENTRIES: usize = 1024;

/// A checkout, and the book loaded from it. Between inspections, only entry heads are loaded.
pub struct Snapshot {
    checkout: Checkout,
    pub book: Book<LazyEntry>,
    site_files: Vec<(String, Option<String>)>,
    /// The current base URLs. Links may also start with the base URL in the snapshot's `book.toml`.
    base_urls: Vec<String>,
}

impl Snapshot {
    /// Creates a snapshot that contains `files`, which must be additions.
    pub fn new(
        repository: &Repository,
        files: &[FileChange],
        objects: &mut ObjectReader,
        base_urls: &[String],
    ) -> Result<Self, Error> {
        let mut checkout = Checkout::empty(repository)?;
        checkout.apply(files, objects)?;
        let book = Book::load(&Files::new(checkout.path())?, &Silent);
        let site_files = Theme::reserved_paths_of(&book.files);
        Ok(Self { checkout, book, site_files, base_urls: base_urls.to_vec() })
    }

    /// Moves the snapshot to another commit by applying `changes`.
    pub fn apply(
        &mut self,
        changes: &[FileChange],
        objects: &mut ObjectReader,
    ) -> Result<(), Error> {
        let had_links = self.has_linked_entries();
        self.checkout.apply(changes, objects)?;
        let paths = || changes.iter().map(|change| change.path.as_str());
        // Git reports changes to a symbolic link's target under a path that is not the entry's.
        if had_links || self.has_linked_entries() {
            self.book = Book::load(&self.book.files, &Silent);
        } else {
            self.book.reread_heads(&Vec::from_iter(paths()));
        }
        if paths().any(|path| path == CONFIG_FILE) {
            self.book.reread_config();
        }
        if paths().any(|path| path.starts_with("static/")) {
            self.site_files = Theme::reserved_paths_of(&self.book.files);
        }
        Ok(())
    }

    fn has_linked_entries(&self) -> bool {
        self.checkout.links().any(|path| path.starts_with(ENTRIES))
    }

    /// Loads and resolves the entries at `indices`, and returns the result of `inspect` for each.
    pub fn inspect<T: Send>(
        &mut self,
        indices: &[usize],
        inspect: impl Fn(Subject) -> T + Sync,
    ) -> Vec<T> {
        let base_urls: Vec<String> =
            self.base_urls.iter().chain(&self.book.config.book.base_url).cloned().collect();
        let mut results = Vec::new();
        for batch in indices.chunks(BATCH_ENTRIES) {
            // Restore the heads afterwards: a loaded entry depends on files that the next commit
            // may change.
            let heads_only = self.book.entries.clone();
            let resolved =
                resolve::load_and_resolve(&mut self.book, &self.site_files, &base_urls, batch);
            let book = self.book.catalog();
            results.par_extend(
                resolved
                    .par_iter()
                    .map(|(entry, resolved)| inspect(Subject { book, entry, resolved })),
            );
            self.book.entries = heads_only;
        }
        results
    }
}
