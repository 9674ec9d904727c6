//! Reads an entry's records, and checks its experiments against them.

use crate::evaluator;
use crate::expr::invalid;
use crate::input::Files;
use crate::record::{self, ExperimentRuns};
use crate::spec::{Experiment, Settings};
use crate::support::diagnostic::Diagnostic;
use crate::view::EntryRecords;
use crate::view::table::TableView;

/// Reads the records of the entry `slug`, which may still be stored under its `former_slugs`.
pub fn load(
    slug: &str,
    former_slugs: &[&str],
    experiments: &[Option<Experiment>],
    settings: &Settings,
    files: &Files,
    diagnostics: &mut Vec<Diagnostic>,
) -> EntryRecords {
    let mut records = EntryRecords::default();
    if experiments.is_empty() {
        return records;
    }
    let mut stored = record::load(files, slug, diagnostics);
    for former in former_slugs {
        stored.extend(record::load(files, former, diagnostics));
    }
    records.tables.reserve_exact(experiments.len());
    records.runs.reserve_exact(experiments.len());
    for (block, experiment) in experiments.iter().enumerate() {
        let Some(experiment) = experiment else {
            records.tables.push(None);
            continue;
        };
        let runs = ExperimentRuns::new(block, experiment, &stored, settings, diagnostics);
        let problems = check(experiment, &runs, &records.runs);
        let is_usable = !problems.iter().any(Diagnostic::is_error);
        diagnostics.extend(problems);
        records
            .tables
            .push(is_usable.then(|| TableView::new(experiment, &runs, slug, diagnostics)));
        records.runs.extend(is_usable.then_some(runs));
    }
    records
}

/// Finds duplicate ids, and the errors that appear only when the block's expressions are evaluated.
/// `earlier` has the entry's preceding experiments.
fn check(
    experiment: &Experiment,
    runs: &ExperimentRuns,
    earlier: &[ExperimentRuns],
) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    if earlier.iter().any(|earlier| earlier.outline.id == experiment.id) {
        let message = format!("this entry already has an experiment `{}`", experiment.id);
        problems.push(invalid(&experiment.at, message, "give each experiment a unique `id`"));
    }
    match runs.fresh.first() {
        None => problems.extend(evaluator::quick_check(experiment)),
        // A fresh record proves the formulas, so only the formats are checked.
        Some(stored) => {
            problems.extend(evaluator::truncation_warnings(experiment, &stored.run.results))
        }
    }
    let fresh = runs.fresh.first().filter(|_| !runs.outline.is_program);
    let results = fresh.map(|stored| &stored.run.results).or_else(|| runs.outline.skeleton());
    if let Some(results) = results {
        let claims = experiment.claims.iter();
        problems.extend(claims.filter_map(|claim| claim.check_names(results).err()));
    }
    problems
}
