//! Stores a new run, and reports how it differs from the previous record.

use super::report::{Outcome, Report, truncate_changes};
use super::{Job, process};
use crate::input::Files;
use crate::record;
use crate::record::store::{NewRun, Store};
use crate::support::diagnostic::Diagnostic;

/// Writes the record unless it is unchanged, and adds its path and changes to `report`.
pub fn save(
    files: &Files,
    job: &Job,
    new: &NewRun,
    report: &mut Report,
) -> Result<Outcome, Diagnostic> {
    let experiment = job.experiment;
    let siblings: Vec<_> = job.entry.jobs().map(|sibling| sibling.experiment).collect();
    let _guard = process::defer_interrupt();
    if !Store::open(files)?.save(job.slug(), experiment, new, &siblings)? {
        return Ok(Outcome::Unchanged);
    }
    let mut old_runs = job.runs.fresh.iter().chain(&job.runs.stale);
    if let Some(old) = old_runs.find(|old| old.platform.file_stem() == new.platform.file_stem()) {
        report.changes =
            truncate_changes(new.run.results.changes_from(&old.run.results, experiment));
    }
    report.record = Some(record::path_of(job.slug(), &new.platform, &experiment.id));
    Ok(Outcome::Saved)
}
