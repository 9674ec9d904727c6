//! Finds the version of an entry that was reviewed, to show what has changed since.
//!
//! For a sealed entry, git suggests the commits and the seal says which is right: the reviewed
//! version is one for which today's seal holds.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::git::Repository;
use super::snapshot::Snapshot;
use crate::book::{CONFIG_FILE, ENTRIES, Entry, EntryHead};
use crate::record::FOLDER as RECORDS;
use crate::resolve::Target;
use crate::review::diff::{Certainty, Reviewed, Version};
use crate::review::seal::{Change, Seal, Subject, v2};
use crate::review::typed::{Baseline, short_hash};
use crate::support::maps::IndexSet;

/// Of the commits that added or removed one seal.
const MAX_COMMITS_TRIED: usize = 4;
/// This bounds the time that a run spends on explaining its lapses.
const MAX_WHOLE_BOOKS_READ: usize = 6;
/// More would not fit on a command line.
const MAX_PATHS: usize = 300;

/// Why there is no reviewed version to compare with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Missing {
    Git,
    Repository,
    Commit,
    /// The clone is shallow, and the commit may be among those that it lacks.
    OlderCommits,
}

type Found = Result<Arc<Reviewed>, Missing>;

/// Remembers what it has found, so that a preview asks git once for each review.
#[derive(Default)]
pub struct ReviewedVersions {
    /// The newest commit when `found` was filled.
    tip: String,
    /// By the entry's file, and its seal or else its baseline's commit.
    found: HashMap<(Arc<str>, String), Found>,
}

impl ReviewedVersions {
    pub fn find(
        &mut self,
        repository: &Repository,
        tip: &str,
        entries: &[(Subject, Option<&Baseline>)],
        base_urls: &[String],
    ) -> Vec<Found> {
        if self.tip != tip {
            *self = Self { tip: tip.to_owned(), ..Self::default() };
        }
        let mut search = Search { repository, tip, base_urls, whole_books: HashMap::new() };
        let find_one = |&(subject, baseline): &(Subject, Option<&Baseline>)| {
            let seal = subject.entry.front.seal.as_ref().map(|seal| &seal.text);
            let review = seal
                .or(baseline.map(|baseline| &baseline.revision.commit))
                .ok_or(Missing::Commit)?;
            let found = self
                .found
                .entry((subject.entry.path.clone(), review.clone()))
                .or_insert_with(|| {
                    let reviewed = match baseline {
                        Some(baseline) => search.at_baseline(subject, baseline),
                        None => search.by_seal(subject, review),
                    };
                    let missing = || {
                        if repository.is_shallow() {
                            Missing::OlderCommits
                        } else {
                            Missing::Commit
                        }
                    };
                    reviewed.map(Arc::new).ok_or_else(missing)
                });
            found.clone()
        };
        entries.iter().map(find_one).collect()
    }
}

struct Search<'a> {
    repository: &'a Repository,
    tip: &'a str,
    base_urls: &'a [String],
    /// By commit and folder.
    whole_books: HashMap<(String, String), Option<Snapshot>>,
}

impl Search<'_> {
    fn at_baseline(&mut self, subject: Subject, baseline: &Baseline) -> Option<Reviewed> {
        let revision = &baseline.revision;
        let version_in = |then: &mut Snapshot| {
            let index =
                then.book.catalog().heads().position(|entry| *entry.path == revision.path)?;
            let version = |old: Subject| {
                let is_complete = baseline.seal == Some(v2::Seal::new(old));
                is_complete.then(|| Version::of(old).with_reviewers_of(subject.entry))
            };
            then.inspect(&[index], version).pop()?
        };
        let mut paths = files_needed(subject);
        paths.push(revision.path.clone());
        let version = (self.partial_book(&revision.commit, &revision.folder, &paths))
            .and_then(|mut then| version_in(&mut then))
            .or_else(|| version_in(self.whole_book(&revision.commit, &revision.folder)?))?;
        Some(reviewed(&revision.commit, Certainty::Unsealed, version))
    }

    fn by_seal(&mut self, subject: Subject, seal_text: &str) -> Option<Reviewed> {
        let Self { repository, tip, .. } = *self;
        let changing = |path: &str| {
            let path = format!("{}{path}", repository.folder);
            repository
                .commits_changing(tip, seal_text, &path, MAX_COMMITS_TRIED)
                .unwrap_or_default()
        };
        let seal = Seal::of(subject.entry)?;
        let mut commits = changing(&subject.entry.path);
        if let Some(reviewed) = self.among(subject, &commits, &seal) {
            return Some(reviewed);
        }
        // The entry may have had another file name when it was sealed.
        let anywhere = changing(ENTRIES);
        if anywhere != commits {
            commits = anywhere;
            if let Some(reviewed) = self.among(subject, &commits, &seal) {
                return Some(reviewed);
            }
        }
        // At the edge of a shallow clone, git takes the oldest commit to have brought everything.
        if repository.is_shallow() {
            return None;
        }
        let commit = commits.last()?;
        let version =
            version_in(self.whole_book(commit, &repository.folder)?, subject.entry, None)?;
        Some(reviewed(commit, Certainty::ChangedBeforeCommit, version))
    }

    /// Also tries the newest commit, for a seal that is not committed yet, and the parent of the
    /// oldest of `commits`, for one that was committed together with a later edit.
    fn among(&mut self, subject: Subject, commits: &[String], seal: &Seal) -> Option<Reviewed> {
        let repository = self.repository;
        let mut candidates: IndexSet<String> = commits.iter().cloned().collect();
        candidates.insert(self.tip.to_owned());
        candidates.extend(
            commits.last().and_then(|oldest| repository.commit_of(&format!("{oldest}^")).ok()),
        );
        let sealed_in = |then: &mut Snapshot, commit: &str| {
            Some(reviewed(commit, Certainty::Sealed, version_in(then, subject.entry, Some(seal))?))
        };
        // Most reviewed versions need no files but today's, and those are quick to read.
        let paths = files_needed(subject);
        let in_part = |commit: &String| {
            sealed_in(&mut self.partial_book(commit, &repository.folder, &paths)?, commit)
        };
        candidates.iter().find_map(in_part).or_else(|| {
            candidates
                .iter()
                .find_map(|commit| sealed_in(self.whole_book(commit, &repository.folder)?, commit))
        })
    }

    /// Only `paths` of the book at `commit`, or all of it if there are none.
    fn partial_book(&self, commit: &str, folder: &str, paths: &[String]) -> Option<Snapshot> {
        if paths.len() > MAX_PATHS {
            return None;
        }
        let files = self.repository.files(commit, folder, paths).ok()?;
        Snapshot::new(self.repository, &files, &mut self.repository.objects().ok()?, self.base_urls)
            .ok()
    }

    fn whole_book(&mut self, commit: &str, folder: &str) -> Option<&mut Snapshot> {
        let key = (commit.to_owned(), folder.to_owned());
        if !self.whole_books.contains_key(&key) && self.whole_books.len() < MAX_WHOLE_BOOKS_READ {
            self.whole_books.insert(key.clone(), self.partial_book(commit, folder, &[]));
        }
        self.whole_books.get_mut(&key)?.as_mut()
    }
}

fn reviewed(commit: &str, certainty: Certainty, version: Version) -> Reviewed {
    Reviewed { commit: short_hash(commit).to_owned(), certainty, version }
}

/// What `entry` was in the book `then`, provided that `seal` holds for it there.
fn version_in(then: &mut Snapshot, entry: &Entry, seal: Option<&Seal>) -> Option<Version> {
    let seal_text = |entry: &EntryHead| entry.front.seal.as_ref().map(|seal| seal.text.clone());
    let slugs =
        [&entry.slug].into_iter().chain(entry.former_slugs.iter().map(|former| &former.text));
    let by_seal = then.book.catalog().heads().position(|old| seal_text(old) == seal_text(entry));
    let candidates: IndexSet<usize> =
        slugs.filter_map(|slug| then.book.position(slug)).chain(by_seal).collect();
    let version = |old: Subject| {
        let Some(seal) = seal else { return Some(Version::of(old)) };
        if old.resolved.quotes.iter().any(Option::is_none) {
            return None;
        }
        match seal.changes(old)[..] {
            [] => Some(Version::of(old)),
            [Change::Reviewers] => Some(Version::of(old).with_reviewers_of(entry)),
            _ => None,
        }
    };
    then.inspect(&Vec::from_iter(candidates), version).into_iter().flatten().next()
}

/// The files and folders that decide what today's page shows.
fn files_needed(subject: Subject) -> Vec<String> {
    let Subject { book, entry, resolved } = subject;
    let mut paths = BTreeSet::from([CONFIG_FILE.to_owned()]);
    paths.extend(resolved.assets().map(|asset| asset.path.clone()));
    for target in &resolved.links {
        if let Some(Target::Entry { index, .. }) = target {
            paths.insert(book.entries[*index].path.to_string());
        }
    }
    let cells = resolved.quotes.iter().flatten().flat_map(|quoted| &quoted.cells);
    let quoted = cells.filter_map(|cell| book.entries.loaded(book.position(&cell.slug)?));
    for measured in quoted.chain([entry]) {
        paths.insert(measured.path.to_string());
        paths.insert(format!("{RECORDS}/{}", measured.slug));
        let code = measured.snippets.iter().flat_map(|snippet| snippet.files());
        paths.extend(code.map(|file| file.at.file.to_string()));
    }
    paths.into_iter().collect()
}
