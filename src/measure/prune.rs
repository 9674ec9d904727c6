//! `measure --prune`: drops the stored runs that nothing uses.

use std::collections::BTreeSet;

use super::report::{Pruning, Reporter};
use super::{process, read_records};
use crate::book::{Book, ParsedEntry};
use crate::record;
use crate::record::store::Store;
use crate::support::diagnostic::{Code, Diagnostic, Location};

/// Prunes the records of the `named` entries. With none named it prunes all, those of entries that
/// no longer exist included.
pub fn run(book: &Book<ParsedEntry>, named: &[usize], reporter: &mut Reporter) {
    // The records of a block that cannot be read would look unused.
    if reporter.summary.has_errors() {
        reporter.summary.pruning = Pruning::StoppedByErrors;
        return;
    }
    let chosen: Vec<&ParsedEntry> = match named {
        [] => book.entries.iter().map(|entry| &**entry).collect(),
        _ => named.iter().map(|&index| &*book.entries[index]).collect(),
    };
    if let Err(problems) = check_no_block_is_hidden(book, &chosen) {
        return reporter.problems(problems);
    }
    let mut slugs: BTreeSet<&str> = BTreeSet::new();
    for entry in chosen {
        slugs.insert(&entry.head.slug);
        slugs.extend(entry.head.former_slugs.iter().map(|former| &*former.text));
    }
    let used = used_runs(book);
    let (mut problems, mut dropped) = (Vec::new(), 0);
    for file in book.files.list(record::FOLDER, &mut problems) {
        if !record::slug_of(&file.path).is_some_and(|slug| named.is_empty() || slugs.contains(slug))
        {
            continue;
        }
        let is_used = |id: &str| used.contains(&(file.path.clone(), id.to_owned()));
        let _guard = process::delay_interrupt();
        match Store::open(&book.files).and_then(|store| store.retain(&file.path, is_used)) {
            Ok(ids) => {
                dropped += ids.len();
                ids.iter().for_each(|id| reporter.observer.pruned(id, &file.path));
            }
            Err(problem) => problems.push(problem),
        }
    }
    reporter.problems(problems);
    reporter.summary.pruning = Pruning::Dropped(dropped);
}

/// A mistyped fence hides its experiment, whose records would then look unused.
fn check_no_block_is_hidden(
    book: &Book<ParsedEntry>,
    chosen: &[&ParsedEntry],
) -> Result<(), Vec<Diagnostic>> {
    let all = chosen.iter().flat_map(|entry| &entry.head.diagnostics).chain(&book.diagnostics);
    let may_hide_block =
        |problem: &&Diagnostic| matches!(problem.code, Code::UnknownKey | Code::Markdown);
    let mut problems: Vec<Diagnostic> = all.filter(may_hide_block).cloned().collect();
    let cause = match (problems.is_empty(), book.entries.is_empty()) {
        (true, false) => return Ok(()),
        (true, true) => "the book has no entries",
        (false, _) => "there are warnings",
    };
    problems.push(Diagnostic::error(
        Code::Record,
        &Location::start_of(record::FOLDER),
        format!("nothing is pruned while {cause}"),
        "mend that first, since a mistyped `measure` block or a lost entry would look unused",
    ));
    Err(problems)
}

/// The record and the id of each run that some entry shows.
pub(super) fn used_runs(book: &Book<ParsedEntry>) -> BTreeSet<(String, String)> {
    let mut used = BTreeSet::new();
    for runs in read_records(book, &[]).into_iter().flat_map(|entry| entry.measurements.runs) {
        // With no fresh run, the stale ones are what tells a stale table from a new one.
        let kept = if runs.fresh.is_empty() { runs.stale } else { runs.fresh };
        used.extend(kept.into_iter().map(|stored| (stored.path().to_owned(), stored.id)));
    }
    used
}
