//! Finds a book's entries and reads them, or keeps them from an earlier reading.

use std::sync::Arc;

use rayon::iter::Either;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::entry::LoadOptions;
use super::layout::{self, Layout};
use super::{Config, Depth, ENTRIES, Entry, folder_pages, slug};
use crate::input::Files;
use crate::input::files::{is_hidden_or_backup, markdown_stem};
use crate::support::diagnostic::{Code, Diagnostic, Location};
use crate::support::progress::Progress;

const OTHER_MARKDOWN_EXTENSIONS: &[&str] =
    &[".mdx", ".mdown", ".mkd", ".mkdn", ".qmd", ".rmd", ".md.txt"];

pub struct Reader<'a> {
    pub files: &'a Files,
    pub config: &'a Config,
    pub depth: Depth,
    pub progress: &'a dyn Progress,
}

impl Reader<'_> {
    /// The entries in order of slug, and the paths of the READMEs that are no entries.
    pub fn read_all(
        &self,
        earlier: &[Arc<Entry>],
        diagnostics: &mut Vec<Diagnostic>,
    ) -> (Vec<Arc<Entry>>, Vec<String>) {
        let mut sources = self.files.list(ENTRIES, diagnostics);
        sources.retain(|file| {
            let is_entry = markdown_stem(&file.path).is_some();
            if !is_entry {
                diagnostics.extend(warn_of_other_extension(&file.path));
            }
            is_entry
        });
        let earlier: FxHashMap<&str, &Arc<Entry>> =
            earlier.iter().map(|entry| (&*entry.path, entry)).collect();
        self.progress.begin("Reading", sources.len());
        let (found, passed_over): (Vec<Arc<Entry>>, _) = sources.par_iter().partition_map(|file| {
            self.progress.step();
            let kept = earlier.get(&*file.path).filter(|entry| entry.dependencies.are_unchanged());
            let read = || self.read(&file.path, true, |files| files.read_listed_text(file));
            match kept.map(|&entry| entry.clone()).or_else(read) {
                Some(entry) => Either::Left(entry),
                None => Either::Right(file.path.clone()),
            }
        });
        (self.arrange(found), passed_over)
    }

    /// `entries` after the files at `changed` were added, changed or deleted. No other file is read.
    pub fn update(&self, mut entries: Vec<Arc<Entry>>, changed: &[&str]) -> Vec<Arc<Entry>> {
        let is_entry = |path: &&str| {
            path.split('/').next() == Some(ENTRIES)
                && markdown_stem(path).is_some()
                && !path.split('/').any(is_hidden_or_backup)
        };
        let changed: FxHashSet<&str> = changed.iter().copied().filter(is_entry).collect();
        if changed.is_empty() {
            return entries;
        }
        entries.retain(|entry| !changed.contains(&*entry.path));
        let present = changed.par_iter().filter(|path| self.files.is_file(path));
        entries.par_extend(present.filter_map(|path| self.read_path(path, true)));
        self.arrange(entries)
    }

    /// Chooses each folder's page, and sorts by slug.
    fn arrange(&self, mut entries: Vec<Arc<Entry>>) -> Vec<Arc<Entry>> {
        // An entry's records depend on its slug, and each index file was taken to have its folder's.
        for (index, is_folder_page) in folder_pages::choose(&entries).into_iter().enumerate() {
            if entries[index].is_folder_page != is_folder_page
                && let Some(entry) = self.read_path(&entries[index].path, is_folder_page)
            {
                entries[index] = entry;
            }
        }
        entries.sort_by(|a, b| (&a.slug, &a.path).cmp(&(&b.slug, &b.path)));
        entries
    }

    fn read_path(&self, path: &str, may_be_folder_page: bool) -> Option<Arc<Entry>> {
        self.read(path, may_be_folder_page, |files| {
            files.read_text(path, &Location::start_of(path), Code::Unreadable)
        })
    }

    /// `None` for a README with no front matter, which is a note to editors.
    fn read(
        &self,
        path: &str,
        may_be_folder_page: bool,
        read_text: impl FnOnce(&Files) -> Result<String, Diagnostic>,
    ) -> Option<Arc<Entry>> {
        let reading = LoadOptions { depth: self.depth, config: self.config, may_be_folder_page };
        let (entry, dependencies) = self.files.track_dependencies(|files| {
            let text = read_text(files);
            let is_note =
                |text: &String| is_readme(path) && matches!(layout::of(text), Layout::Plain);
            (!text.as_ref().is_ok_and(is_note)).then(|| Entry::read(path, text, reading, files))
        });
        Some(Arc::new(Entry { dependencies, ..entry? }))
    }
}

fn is_readme(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| slug::of_path(name) == "readme")
}

fn warn_of_other_extension(path: &str) -> Option<Diagnostic> {
    let lower = path.to_lowercase();
    if !OTHER_MARKDOWN_EXTENSIONS.iter().any(|extension| lower.ends_with(extension)) {
        return None;
    }
    let (at, message) = (Location::start_of(path), "this file is not read as an entry");
    Some(Diagnostic::warning(Code::Markdown, &at, message, "end its name in `.md`"))
}
