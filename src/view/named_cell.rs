//! Resolves a name in a quote to a cell of a stored run.

use super::EntryRecords;
use crate::expr::{Name, invalid};
use crate::record::{ExperimentRuns, StoredRun, Verdict};
use crate::results::Lookup;
use crate::support::diagnostic::{Code, Diagnostic, Location, suggest};

/// The cell that a name in a quote refers to.
pub struct NamedCell<'a, 'n> {
    /// The slug of the cell's entry, as written in the quote.
    pub slug: &'n str,
    pub runs: &'a ExperimentRuns,
    /// The index of the run in [`ExperimentRuns::fresh`].
    pub run: usize,
    pub found: Lookup<'n>,
}

impl<'a: 'n, 'n> NamedCell<'a, 'n> {
    /// Resolves `name`, which is written at `at` in the entry `own_slug`.
    pub fn find(
        name: &'n Name,
        at: &Location,
        own_slug: &'n str,
        records_of: &dyn Fn(&str) -> Option<&'a EntryRecords>,
    ) -> Result<Self, Diagnostic> {
        let slug = name.entry.as_deref().unwrap_or(own_slug);
        let records = records_of(slug).ok_or_else(|| {
            let help = "put the entry's whole slug before the `#`";
            invalid(at, format!("there is no entry `{slug}`"), help)
        })?;
        let parts = name.parts();
        let (id, cell) = (parts[0], &parts[1..]);
        let runs = records.runs_of(id).ok_or_else(|| no_experiment(id, slug, records, at))?;
        let Some(run) = runs.fresh.iter().position(|stored| is_in_scope(stored, name)) else {
            if let Some(skeleton) = runs.outline.skeleton() {
                skeleton.find(cell, at)?;
            }
            return Err(unmeasured(name, slug, runs, at));
        };
        if slug != own_slug {
            reject_false_claims(slug, runs, records, at)?;
        }
        Ok(Self { slug, runs, run, found: runs.fresh[run].run.results.find(cell, at)? })
    }
}

/// Whether the run matches every GPU and toolkit pattern after the name's `@`.
pub fn is_in_scope(stored: &StoredRun, name: &Name) -> bool {
    name.records.iter().all(|pattern| stored.platform.matches(pattern))
}

fn no_experiment(id: &str, slug: &str, records: &EntryRecords, at: &Location) -> Diagnostic {
    let known = records.runs.iter().map(|runs| runs.outline.id.as_str());
    let otherwise = if records.has_errors() {
        "fix the errors in that entry's `measure` blocks"
    } else {
        "use the `id` of a `measure` block"
    };
    let message = format!("`{slug}` has no working experiment `{id}`");
    invalid(at, message, suggest(id, known, otherwise))
}

/// Rejects a quote from another entry's experiment that has a false claim. A false claim already
/// blocks its own entry, but the cells of a draft could otherwise be published through a quote.
fn reject_false_claims(
    slug: &str,
    runs: &ExperimentRuns,
    records: &EntryRecords,
    at: &Location,
) -> Result<(), Diagnostic> {
    let id = &runs.outline.id;
    let table = records.tables.iter().flatten().find(|table| table.id == *id);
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
        Code::StaleMeasurement
    } else {
        Code::MissingMeasurement
    };
    let mut help = format!("run `glossgen measure {slug}` on a machine with the GPU");
    if !all_runs.fresh.is_empty() {
        let platforms: Vec<String> =
            all_runs.fresh.iter().map(|stored| stored.platform.to_string()).collect();
        help += &format!("; there are records of {}", platforms.join(" and "));
    }
    Diagnostic::error(code, at, format!("there is no fresh record to quote for `{name}`"), help)
}
