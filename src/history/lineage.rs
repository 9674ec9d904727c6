//! Follows an entry's file back through its edits and renames.

use std::io;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;

use super::git::{Blob, Repository};
use super::log::{Edit, Log};
use super::objects::ObjectReader;
use super::renames::{DeletedFiles, EntryFeatures};
use crate::book::{Catalog, ENTRIES, EntryHead};
use crate::input::files::MAX_TEXT_BYTES;
use crate::support::diagnostic::Code;

/// The committed versions of one entry.
pub struct Lineage {
    /// The file in the newest commit.
    pub tip: Blob,
    /// The commits that changed the file, newest first.
    pub steps: Vec<Step>,
}

/// A commit that changed the entry's file.
pub struct Step {
    pub edit: Edit,
    /// The file's version in each parent that has the file, possibly under another name.
    pub before: Vec<Blob>,
    pub after: Blob,
}

impl Lineage {
    /// Every version of the file. A version may appear more than once.
    pub fn blobs(&self) -> impl Iterator<Item = &Blob> {
        self.steps
            .iter()
            .flat_map(|step| step.before.iter().chain([&step.after]))
            .chain([&self.tip])
    }
}

/// Finds the lineages of a book's entries in a [`Log`].
pub struct LineageTracer<'a> {
    repository: &'a Repository,
    log: &'a Log,
    book: Catalog<'a>,
    /// The files that each commit deleted, keyed by the commit's position in the log.
    deleted_in_commit: FxHashMap<usize, DeletedFiles<Edit>>,
    deleted_in_working_tree: Option<DeletedFiles<&'a str>>,
}

impl<'a> LineageTracer<'a> {
    pub fn new(repository: &'a Repository, log: &'a Log, book: Catalog<'a>) -> Self {
        Self {
            repository,
            log,
            book,
            deleted_in_commit: FxHashMap::default(),
            deleted_in_working_tree: None,
        }
    }

    /// The path of `entry`'s file in the newest commit, following an uncommitted rename. `None` for
    /// a new entry.
    pub fn committed_path(
        &mut self,
        entry: &EntryHead,
        objects: &mut ObjectReader,
    ) -> io::Result<Option<&'a str>> {
        if let Some(path) =
            self.tracked(&entry.path).or_else(|| self.tracked(&self.link_target(entry)?))
        {
            return Ok(Some(path));
        }
        if self.deleted_in_working_tree.is_none() {
            self.deleted_in_working_tree = Some(self.find_uncommitted_deletions(objects)?);
        }
        let Some(deleted) =
            self.deleted_in_working_tree.as_ref().filter(|deleted| !deleted.is_empty())
        else {
            return Ok(None);
        };
        let bytes =
            self.book.files.read(&entry.path, MAX_TEXT_BYTES, &entry.start(), Code::UnreadableFile);
        Ok(deleted.source_of(&EntryFeatures::of(&entry.path, bytes.unwrap_or_default())).copied())
    }

    /// The spelling of `path` in the newest commit, if it is a regular file there.
    fn tracked(&self, path: &str) -> Option<&'a str> {
        let files = &self.log.tip_files;
        let path = format!("{}{path}", self.repository.folder);
        // On macOS, git stores names in NFC while the file system may return NFD.
        let (path, blob) = files
            .get_key_value(&path)
            .or_else(|| files.get_key_value(&path.nfc().collect::<String>()))?;
        (!blob.is_link).then_some(path)
    }

    /// The real path of the entry's file, if the entry is reached through a symbolic link.
    pub fn link_target(&self, entry: &EntryHead) -> Option<String> {
        let root = self.book.files.root();
        let real = root.join(&*entry.path).canonicalize().ok()?;
        let real = real.strip_prefix(root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
        (real != *entry.path).then_some(real)
    }

    fn find_uncommitted_deletions(
        &self,
        objects: &mut ObjectReader,
    ) -> io::Result<DeletedFiles<&'a str>> {
        let present: FxHashSet<&str> =
            self.book.heads().filter_map(|entry| self.tracked(&entry.path)).collect();
        let mut files = Vec::from_iter(&self.log.tip_files);
        files.retain(|(path, _)| {
            !present.contains(path.as_str()) && self.log.split(path).1.starts_with(ENTRIES)
        });
        files.sort_by_key(|&(path, _)| path);
        let mut deleted = Vec::new();
        for (path, blob) in files {
            deleted.push((path.as_str(), self.features(path, blob, objects)?));
        }
        Ok(DeletedFiles::new(deleted))
    }

    /// The history of the file at `path` in the newest commit.
    pub fn lineage(&mut self, path: &str, objects: &mut ObjectReader) -> io::Result<Arc<Lineage>> {
        let log = self.log;
        let mut steps: Vec<Step> = Vec::new();
        let mut pending = log.edits_of(path);
        let mut seen = FxHashSet::default();
        while let Some(edit) = pending.pop() {
            let change = log.change(edit);
            let Some(after) = change.after.clone().filter(|_| seen.insert(edit)) else { continue };
            let mut before = change.before.clone();
            if before.is_empty()
                && let Some(deletion) = self.rename_source(edit, &after, objects)?
            {
                before.clone_from(&log.change(deletion).before);
                pending.extend(log.edits_before(deletion));
            }
            steps.push(Step { edit, before, after });
        }
        steps.sort_by_key(|step| step.edit);
        Ok(Arc::new(Lineage { tip: log.tip_files[path].clone(), steps }))
    }

    /// If `addition` is part of a rename, returns the matching deletion.
    fn rename_source(
        &mut self,
        addition: Edit,
        blob: &Blob,
        objects: &mut ObjectReader,
    ) -> io::Result<Option<Edit>> {
        let log = self.log;
        if let Some(deletion) = log.deletion_of(blob, addition.commit) {
            return Ok(Some(deletion));
        }
        if !self.deleted_in_commit.contains_key(&addition.commit) {
            let mut deleted = Vec::new();
            for deletion in log.deleted_in(addition.commit) {
                let change = log.change(deletion);
                if let Some(blob) = change.before.first() {
                    deleted.push((deletion, self.features(&change.path, blob, objects)?));
                }
            }
            self.deleted_in_commit.insert(addition.commit, DeletedFiles::new(deleted));
        }
        let deleted = &self.deleted_in_commit[&addition.commit];
        if deleted.is_empty() {
            return Ok(None);
        }
        Ok(deleted.source_of(&self.features(&log.change(addition).path, blob, objects)?).copied())
    }

    fn features(
        &self,
        path: &str,
        blob: &Blob,
        objects: &mut ObjectReader,
    ) -> io::Result<EntryFeatures> {
        Ok(EntryFeatures::of(self.log.split(path).1, objects.read(&blob.hash)?.bytes))
    }
}
