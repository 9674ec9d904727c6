//! A book as it was at a commit. It moves from commit to commit by reading only what differs.

use rayon::prelude::*;

use super::checkout::Checkout;
use super::git::{Error, FileChange, Repository};
use super::objects::Objects;
use crate::book::{Book, CONFIG_FILE, ENTRIES, LazyEntry};
use crate::input::Files;
use crate::resolve;
use crate::review::seal::Subject;
use crate::site::Theme;
use crate::support::progress::Silent;

/// How many entries are held whole at a time.
const BATCH_ENTRIES: usize = 1024;

pub struct Snapshot {
    checkout: Checkout,
    pub book: Book<LazyEntry>,
    site_files: Vec<(String, Option<String>)>,
    /// Today's. A link may also start with the base URL that the book had then.
    base_urls: Vec<String>,
}

impl Snapshot {
    /// A book that holds `files`, which are additions.
    pub fn new(
        repository: &Repository,
        files: &[FileChange],
        objects: &mut Objects,
        base_urls: &[String],
    ) -> Result<Self, Error> {
        let mut checkout = Checkout::empty(repository)?;
        checkout.apply(files, objects)?;
        let book = Book::load(&Files::new(checkout.path())?, &Silent);
        let site_files = Theme::fixed_files_of(&book.files);
        Ok(Self { checkout, book, site_files, base_urls: base_urls.to_vec() })
    }

    /// Moves to another commit, given the changes that lead there.
    pub fn apply(&mut self, changes: &[FileChange], objects: &mut Objects) -> Result<(), Error> {
        let had_links = self.has_linked_entries();
        self.checkout.apply(changes, objects)?;
        let paths = || changes.iter().map(|change| change.path.as_str());
        // Behind a link, an entry's path is not the one that git reports.
        if had_links || self.has_linked_entries() {
            self.book = Book::load(&self.book.files, &Silent);
        } else {
            self.book.reread_heads(&Vec::from_iter(paths()));
        }
        if paths().any(|path| path == CONFIG_FILE) {
            self.book.reread_config();
        }
        if paths().any(|path| path.starts_with("static/")) {
            self.site_files = Theme::fixed_files_of(&self.book.files);
        }
        Ok(())
    }

    fn has_linked_entries(&self) -> bool {
        self.checkout.links().any(|path| path.starts_with(ENTRIES))
    }

    /// Reads and resolves each of the entries at `indices`, and returns what `inspect` makes of it.
    pub fn inspect<T: Send>(
        &mut self,
        indices: &[usize],
        inspect: impl Fn(Subject) -> T + Sync,
    ) -> Vec<T> {
        let base_urls: Vec<String> =
            self.base_urls.iter().chain(&self.book.config.book.base_url).cloned().collect();
        let mut results = Vec::new();
        for batch in indices.chunks(BATCH_ENTRIES) {
            // A whole entry depends on files that the next commit may change, so none is kept.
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
