//! Stores a new run, and says what it changed.

use super::report::{Outcome, Report, abridged};
use super::{Job, process};
use crate::input::Files;
use crate::record;
use crate::record::store::{NewRun, Store};
use crate::support::diagnostic::Diagnostic;

pub fn save(
    files: &Files,
    job: &Job,
    new: &NewRun,
    report: &mut Report,
) -> Result<Outcome, Diagnostic> {
    let experiment = job.experiment;
    let siblings: Vec<_> = job.entry.jobs().map(|sibling| sibling.experiment).collect();
    let _guard = process::delay_interrupt();
    if !Store::open(files)?.save(job.slug(), experiment, new, &siblings)? {
        return Ok(Outcome::Unchanged);
    }
    let mut old_runs = job.runs.fresh.iter().chain(&job.runs.stale);
    if let Some(old) = old_runs.find(|old| old.platform.file_stem() == new.platform.file_stem()) {
        report.changes = abridged(new.run.results.changes_from(&old.run.results, experiment));
    }
    report.record = Some(record::path_of(job.slug(), &new.platform, &experiment.id));
    Ok(Outcome::Saved)
}
