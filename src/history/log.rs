//! An index of the commits that changed a book's Markdown files. Paths are relative to the
//! repository's root.

use rustc_hash::FxHashMap;

use super::git::{Blob, Diff, Error, FileChange, Repository};
use super::objects::ObjectReader;
use crate::book::CONFIG_FILE;
use crate::input::files::markdown_stem;

/// The history of a book's Markdown files up to one commit, the tip.
pub struct Log {
    /// The commits, children before parents. A commit's index here is its *position*.
    pub commits: Vec<Diff>,
    /// The Markdown files of the newest commit.
    pub tip_files: FxHashMap<String, Blob>,
    /// Every folder that has contained the book, starting with the current folder.
    folders: Vec<String>,
    /// The commits whose parents are missing from a shallow clone.
    shallow_boundary: Vec<String>,
    /// The edits of each path, newest first.
    by_path: FxHashMap<String, Vec<Edit>>,
    /// The deletions, keyed by the hash of the deleted blob, newest first.
    deletions: FxHashMap<String, Vec<Edit>>,
}

/// One file's change in one commit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edit {
    /// The commit's position.
    pub commit: usize,
    change: usize,
}

impl Log {
    /// Reads the history up to `tip`, following moves of the book's folder.
    pub fn read(
        repository: &Repository,
        tip: &str,
        objects: &mut ObjectReader,
    ) -> Result<Self, Error> {
        let mut shallow_boundary = Vec::new();
        if repository.is_shallow() {
            for root in repository.roots(tip)? {
                if has_parent(&objects.read(&root)?.bytes) {
                    shallow_boundary.push(root);
                }
            }
        }
        let mut folders = vec![repository.folder.clone()];
        let mut tip_files = files_in(repository, tip, &repository.folder)?;
        if !tip_files.contains_key(&format!("{}{CONFIG_FILE}", repository.folder)) {
            // The book is new, or its move is not committed yet.
            let all_files = files_in(repository, tip, "")?;
            let is_gone = |path: &&String| !repository.top().join(path).exists();
            folders.extend(all_files.keys().filter(is_gone).filter_map(|path| book_folder(path)));
            tip_files = all_files;
            tip_files.retain(|path, _| folders.iter().any(|folder| path.starts_with(folder)));
        }
        tip_files.retain(|path, _| markdown_stem(path).is_some());
        let mut commits = repository.log(tip, &folders)?;
        while let Some(former) = former_folder(repository, &commits, &folders)? {
            folders.push(former);
            commits = repository.log(tip, &folders)?;
        }
        let (by_path, deletions) = Default::default();
        let mut log = Self { commits, tip_files, folders, shallow_boundary, by_path, deletions };
        log.index();
        Ok(log)
    }

    fn index(&mut self) {
        for (commit, diff) in self.commits.iter_mut().enumerate() {
            diff.changes.retain(|change| markdown_stem(&change.path).is_some());
            for (index, change) in diff.changes.iter().enumerate() {
                let edit = Edit { commit, change: index };
                self.by_path.entry(change.path.clone()).or_default().push(edit);
                for blob in change.before.iter().filter(|_| change.after.is_none()) {
                    self.deletions.entry(blob.hash.clone()).or_default().push(edit);
                }
            }
        }
    }

    /// The file change that `edit` refers to.
    pub fn change(&self, edit: Edit) -> &FileChange {
        &self.commits[edit.commit].changes[edit.change]
    }

    /// Whether the clone has the whole history of the tip, which a shallow clone may not.
    pub fn is_complete(&self) -> bool {
        self.shallow_boundary.is_empty()
    }

    /// Whether the clone lacks the parents of `edit`'s commit.
    pub fn is_shallow_boundary(&self, edit: Edit) -> bool {
        self.shallow_boundary.contains(&self.commits[edit.commit].header)
    }

    /// Splits `path` into the book's folder at that time and the path within the book.
    pub fn split<'p>(&self, path: &'p str) -> (&'p str, &'p str) {
        let matching = self.folders.iter().filter(|folder| path.starts_with(*folder));
        path.split_at(matching.map(String::len).max().unwrap_or(0))
    }

    /// The files that the commit at `position` deleted.
    pub fn deleted_in(&self, position: usize) -> impl Iterator<Item = Edit> {
        let edits = (0..self.commits[position].changes.len())
            .map(move |change| Edit { commit: position, change });
        edits.filter(|&edit| self.change(edit).after.is_none())
    }

    /// The latest deletion of `blob`, in the commit at `position` or an older commit.
    pub fn deletion_of(&self, blob: &Blob, position: usize) -> Option<Edit> {
        self.deletions.get(&blob.hash)?.iter().copied().find(|edit| edit.commit >= position)
    }

    /// The additions and modifications of the file that `path` names in the newest commit.
    pub fn edits_of(&self, path: &str) -> Vec<Edit> {
        self.until_creation(self.by_path.get(path).map_or(&[], Vec::as_slice))
    }

    /// The additions and modifications of the file that `deletion` deleted.
    pub fn edits_before(&self, deletion: Edit) -> Vec<Edit> {
        let edits = &self.by_path[&self.change(deletion).path];
        let (newer, older) = edits.split_at(edits.partition_point(|&edit| edit <= deletion));
        // Include edits that a parallel branch made under the old name. A later addition means that
        // the name now belongs to a different file.
        let is_addition = |edit: &Edit| self.change(*edit).before.is_empty();
        let start = if newer.iter().any(is_addition) { &[] } else { newer };
        self.until_creation(&[start, older].concat())
    }

    /// The additions and modifications in `edits`, stopping at the deletion of an older file with
    /// the same path.
    fn until_creation(&self, edits: &[Edit]) -> Vec<Edit> {
        let mut kept = Vec::new();
        let mut has_addition = false;
        for &edit in edits {
            let change = self.change(edit);
            if change.after.is_some() {
                has_addition |= change.before.is_empty();
                kept.push(edit);
            } else if has_addition {
                break;
            }
        }
        kept
    }
}

fn files_in(
    repository: &Repository,
    commit: &str,
    folder: &str,
) -> Result<FxHashMap<String, Blob>, Error> {
    let files = repository.files(commit, folder, &[])?.into_iter();
    Ok(files.filter_map(|file| Some((format!("{folder}{}", file.path), file.after?))).collect())
}

/// Finds a folder that the book moved from: one not in `folders`, whose `book.toml` was deleted by
/// a commit that added a `book.toml` to one of `folders`.
fn former_folder(
    repository: &Repository,
    commits: &[Diff],
    folders: &[String],
) -> Result<Option<String>, Error> {
    let adds_config = |change: &FileChange| {
        change.before.is_empty()
            && book_folder(&change.path).is_some_and(|folder| folders.contains(&folder))
    };
    let candidates = commits.iter().filter(|commit| commit.changes.iter().any(adds_config));
    let requests: String = candidates.flat_map(|commit| [&commit.header, "\n"]).collect();
    let changes = repository.diffs(&requests, &[])?.into_iter().flat_map(|diff| diff.changes);
    let mut deleted = changes
        .filter(|change| change.after.is_none())
        .filter_map(|change| book_folder(&change.path));
    Ok(deleted.find(|folder| !folders.contains(folder)))
}

/// The parent folder of `path`, if `path` is a `book.toml`.
fn book_folder(path: &str) -> Option<String> {
    let folder = path.strip_suffix(CONFIG_FILE)?;
    (folder.is_empty() || folder.ends_with('/')).then(|| folder.to_owned())
}

/// Whether a raw commit object has a parent. The object lists parents even in a shallow clone.
fn has_parent(commit: &[u8]) -> bool {
    let mut header = commit.split(|&byte| byte == b'\n').take_while(|line| !line.is_empty());
    header.any(|line| line.starts_with(b"parent "))
}
