//! Finds the cell that a name in a quote stands for.

use super::EntryRecords;
use crate::expr::{Name, invalid};
use crate::record::{ExperimentRuns, StoredRun, Verdict};
use crate::results::Found;
use crate::support::diagnostic::{Code, Diagnostic, Location, suggest};

pub struct NamedCell<'a, 'n> {
    /// Of its entry, as the quote spells it.
    pub slug: &'n str,
    pub runs: &'a ExperimentRuns,
    /// Which of the fresh runs it is read from.
    pub run: usize,
    pub found: Found<'n>,
}

impl<'a: 'n, 'n> NamedCell<'a, 'n> {
    /// `name` is written at `at` in the entry `own_slug`.
    pub fn find(
        name: &'n Name,
        at: &Location,
        own_slug: &'n str,
        measurements_of: &dyn Fn(&str) -> Option<&'a EntryRecords>,
    ) -> Result<Self, Diagnostic> {
        let slug = name.entry.as_deref().unwrap_or(own_slug);
        let measurements = measurements_of(slug).ok_or_else(|| {
            let help = "put the entry's whole slug before the `#`";
            invalid(at, format!("there is no entry `{slug}`"), help)
        })?;
        let parts = name.parts();
        let (id, cell) = (parts[0], &parts[1..]);
        let runs =
            measurements.runs_of(id).ok_or_else(|| no_experiment(id, slug, measurements, at))?;
        let Some(run) = runs.fresh.iter().position(|stored| is_in_scope(stored, name)) else {
            if let Some(skeleton) = runs.outline.skeleton() {
                skeleton.find(cell, at)?;
            }
            return Err(unmeasured(name, slug, runs, at));
        };
        if slug != own_slug {
            refuse_false_claims(slug, runs, measurements, at)?;
        }
        Ok(Self { slug, runs, run, found: runs.fresh[run].run.results.find(cell, at)? })
    }
}

/// Whether the run is of the GPU and toolkit that follow the name's `@`, if any do.
pub fn is_in_scope(stored: &StoredRun, name: &Name) -> bool {
    name.records.iter().all(|pattern| stored.platform.matches(pattern))
}

fn no_experiment(id: &str, slug: &str, measurements: &EntryRecords, at: &Location) -> Diagnostic {
    let known = measurements.runs.iter().map(|runs| runs.outline.id.as_str());
    let otherwise = if measurements.has_errors() {
        "mend its `measure` block"
    } else {
        "use the `id` of a `measure` block"
    };
    let message = format!("`{slug}` has no working experiment `{id}`");
    invalid(at, message, suggest(id, known, otherwise))
}

/// An entry's own false claims hold it back anyway. Those of a draft must not let its cells out.
fn refuse_false_claims(
    slug: &str,
    runs: &ExperimentRuns,
    measurements: &EntryRecords,
    at: &Location,
) -> Result<(), Diagnostic> {
    let id = &runs.outline.id;
    let table = measurements.tables.iter().flatten().find(|table| table.id == *id);
    let mut claims = table.into_iter().flat_map(|table| &table.claims);
    let Some(claim) = claims.find(|claim| claim.verdict == Verdict::False) else { return Ok(()) };
    let message = format!("this quotes `{slug}#{id}`, whose claim `{}` is false", claim.text);
    Err(Diagnostic::error(
        Code::FalseClaim,
        at,
        message,
        format!("correct the experiment or its claim in `{slug}`"),
    ))
}

fn unmeasured(name: &Name, slug: &str, all_runs: &ExperimentRuns, at: &Location) -> Diagnostic {
    let code = if all_runs.fresh.is_empty() && !all_runs.stale.is_empty() {
        Code::Stale
    } else {
        Code::Unmeasured
    };
    let mut help = format!("run `glossgen measure {slug}` on a machine with the GPU");
    if !all_runs.fresh.is_empty() {
        let platforms: Vec<String> =
            all_runs.fresh.iter().map(|stored| stored.platform.to_string()).collect();
        help += &format!("; there are records of {}", platforms.join(" and "));
    }
    Diagnostic::error(code, at, format!("there is no fresh record to quote for `{name}`"), help)
}
