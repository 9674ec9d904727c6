//! `glossgen migrate`: converts records from older formats to the current format.

use std::collections::BTreeSet;

use super::prune::used_runs;
use crate::book::{Book, ParsedEntry};
use crate::record;
use crate::record::Record;
use crate::record::store::Store;
use crate::support::diagnostic::{Code, Diagnostic, Location};

/// The outcome of a migration.
#[derive(Default)]
pub struct Migration {
    /// The number of files of an older format that were replaced.
    pub files: usize,
    /// The number of runs that were converted.
    pub runs: usize,
    /// The paths of the new records whose runs had no digest.
    pub without_digest: Vec<String>,
    /// The number of runs that were dropped because `measure` had already stored a newer run.
    pub superseded: usize,
    pub problems: Vec<Diagnostic>,
}

/// Migrates all records of `book`. An old file is deleted only after all its runs are rewritten, so
/// an interrupted migration loses nothing and can be run again.
pub fn run(book: &Book<ParsedEntry>) -> Migration {
    let mut migration = Migration::default();
    let listed = book.files.list(record::FOLDER, &mut migration.problems);
    if listed.is_empty() {
        return migration;
    }
    let store = match Store::open(&book.files) {
        Ok(store) => store,
        Err(problem) => return Migration { problems: vec![problem], ..migration },
    };
    let used = used_runs(book);
    for file in listed {
        let Some(slug) = record::slug_of(&file.path) else { continue };
        if let Err(problem) = migration.migrate_file(&store, slug, &file.path, &used) {
            migration.problems.push(problem);
        }
    }
    migration
}

impl Migration {
    /// Migrates one file. `used` has the path and id of every run that an entry uses.
    fn migrate_file(
        &mut self,
        store: &Store,
        slug: &str,
        path: &str,
        used: &BTreeSet<(String, String)>,
    ) -> Result<(), Diagnostic> {
        let records = store.read(path)?;
        if records.iter().any(|record| !record.run.is_legacy()) {
            return Ok(());
        }
        for old in &records {
            let new_path = record::path_of(slug, &old.platform, &old.id);
            let is_used = |path: &str| used.contains(&(path.to_owned(), old.id.clone()));
            if let Some(existing) = store.read(&new_path)?.pop() {
                if !is_used(path) {
                    // An interrupted migration leaves the same run in both files.
                    self.superseded += usize::from(existing.to_json() != old.to_json());
                    continue;
                }
                if is_used(&new_path) {
                    return Err(both_in_use(old, path, &new_path));
                }
            }
            store.write(slug, old)?;
            self.runs += 1;
            self.without_digest.extend((!old.run.has_digest()).then_some(new_path));
        }
        store.delete(path)?;
        self.files += 1;
        Ok(())
    }
}

/// The error for an old run that a renamed experiment still uses, when another experiment has taken
/// its id.
fn both_in_use(old: &Record, path: &str, new_path: &str) -> Diagnostic {
    let message = format!("the run `{}` cannot move to `{new_path}`, which is in use", old.id);
    let help = "delete this file, and run `glossgen measure --stale` on its GPU";
    Diagnostic::error(Code::InvalidRecord, &Location::start_of(path), message, help)
}
