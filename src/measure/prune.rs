//! `measure --prune`: deletes stored runs that no entry uses.

use std::collections::BTreeSet;

use super::report::{Pruning, Reporter};
use super::{process, read_records};
use crate::book::{Book, ParsedEntry};
use crate::record;
use crate::record::store::Store;
use crate::support::diagnostic::{Code, Diagnostic, Location};

/// Prunes the records of the `selected` entries. If `selected` is empty, prunes all records,
/// including those of deleted entries.
pub fn run(book: &Book<ParsedEntry>, selected: &[usize], reporter: &mut Reporter) {
    // The records of an invalid `measure` block would look unused.
    if reporter.summary.has_errors() {
        reporter.summary.pruning = Pruning::StoppedByErrors;
        return;
    }
    let entries: Vec<&ParsedEntry> = match selected {
        [] => book.entries.iter().map(|entry| &**entry).collect(),
        _ => selected.iter().map(|&index| &*book.entries[index]).collect(),
    };
    if let Err(problems) = check_no_block_is_hidden(book, &entries) {
        return reporter.problems(problems);
    }
    let mut slugs: BTreeSet<&str> = BTreeSet::new();
    for entry in entries {
        slugs.insert(&entry.head.slug);
        slugs.extend(entry.head.former_slugs.iter().map(|former| &*former.text));
    }
    let used = used_runs(book);
    let (mut problems, mut dropped) = (Vec::new(), 0);
    for file in book.files.list(record::FOLDER, &mut problems) {
        if !record::slug_of(&file.path)
            .is_some_and(|slug| selected.is_empty() || slugs.contains(slug))
        {
            continue;
        }
        let is_used = |id: &str| used.contains(&(file.path.clone(), id.to_owned()));
        let _guard = process::defer_interrupt();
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

/// Fails if a warning or an empty book suggests that an experiment was overlooked. A mistyped code
/// fence hides its experiment, whose records would then look unused.
fn check_no_block_is_hidden(
    book: &Book<ParsedEntry>,
    entries: &[&ParsedEntry],
) -> Result<(), Vec<Diagnostic>> {
    let all = entries.iter().flat_map(|entry| &entry.head.diagnostics).chain(&book.diagnostics);
    let may_hide_block =
        |problem: &&Diagnostic| matches!(problem.code, Code::UnknownKey | Code::AmbiguousMarkdown);
    let mut problems: Vec<Diagnostic> = all.filter(may_hide_block).cloned().collect();
    let cause = match (problems.is_empty(), book.entries.is_empty()) {
        (true, false) => return Ok(()),
        (true, true) => "the book has no entries",
        (false, _) => "there are warnings",
    };
    problems.push(Diagnostic::error(
        Code::InvalidRecord,
        &Location::start_of(record::FOLDER),
        format!("nothing is pruned while {cause}"),
        "fix that first, since the records of a mistyped `measure` block or a missing entry would look unused",
    ));
    Err(problems)
}

/// The record path and experiment id of every run that an entry uses.
pub(super) fn used_runs(book: &Book<ParsedEntry>) -> BTreeSet<(String, String)> {
    let mut used = BTreeSet::new();
    for runs in read_records(book, &[]).into_iter().flat_map(|entry| entry.measurements.runs) {
        // Without a fresh run, keep the stale runs: they distinguish a stale table from an
        // unmeasured one.
        let kept = if runs.fresh.is_empty() { runs.stale } else { runs.fresh };
        used.extend(kept.into_iter().map(|stored| (stored.path().to_owned(), stored.id)));
    }
    used
}
