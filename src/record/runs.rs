//! Matches an experiment with its stored runs: which runs are fresh, and which claims hold.

use std::cmp::Reverse;

use super::validation::damaged;
use super::{StoredRun, corrections, places};
use crate::device::{self, Platform};
use crate::spec::claims::{self, Claim};
use crate::spec::{Experiment, Outline, Settings};
use crate::support::diagnostic::{Code, Diagnostic, Location};

/// Whether an experiment has a run of its current code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    Fresh,
    Stale,
    Missing,
}

/// The result of checking a claim against the fresh runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    False,
    /// No fresh run is in the claim's scope.
    Unverified,
}

/// An experiment and its stored runs, at most one for each platform.
#[derive(Debug)]
pub struct ExperimentRuns {
    /// The index of the experiment among the entry's `measure` blocks.
    pub block: usize,
    pub outline: Outline,
    /// The runs that pages show. Quotes read the first run by default.
    pub fresh: Vec<StoredRun>,
    pub stale: Vec<StoredRun>,
    /// The reason, if a fixed bug could have changed every run of the current code. Those runs are
    /// then in `fresh`, so that the preview shows them, but no page that uses them is published.
    pub outdated: Option<&'static str>,
}

/// How a stored run relates to the current experiment, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Validity {
    Fresh,
    /// The code is unchanged, but a fixed bug, described here, could have changed the results.
    Outdated(&'static str),
    Stale,
}

impl Validity {
    fn of(StoredRun { run, platform, .. }: &StoredRun, experiment: &Experiment) -> Self {
        if !run.matches_experiment(experiment) {
            return Self::Stale;
        }
        corrections::find(run, platform, experiment).map_or(Self::Fresh, Self::Outdated)
    }
}

impl ExperimentRuns {
    /// Selects the runs of `experiment` from an entry's `stored` runs, and sorts them by
    /// preference.
    pub fn new(
        block: usize,
        experiment: &Experiment,
        stored: &[StoredRun],
        settings: &Settings,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut found: Vec<(&StoredRun, Validity)> = stored
            .iter()
            .map(|one| (one, Validity::of(one, experiment)))
            .filter(|(one, validity)| *validity != Validity::Stale || one.id == experiment.id)
            .collect();
        // A run under the GPU's real toolkit supersedes a run whose toolkit is unknown.
        let is_unknown = |one: &StoredRun| corrections::has_unknown_toolkit(&one.run, experiment);
        let known =
            found.iter().filter(|(one, validity)| *validity == Validity::Fresh && !is_unknown(one));
        let gpus: Vec<&String> = known.map(|&(one, _)| &one.platform.gpu).collect();
        for (one, validity) in &mut found {
            if is_unknown(one) && gpus.contains(&&one.platform.gpu) {
                *validity = Validity::Stale;
            }
        }
        // The sort is stable, so of two equal runs the one under the current slug is kept.
        found.sort_by_cached_key(|&(one, validity)| {
            let not_preferred: Vec<bool> =
                settings.prefer.iter().map(|pattern| !one.platform.matches(pattern)).collect();
            let newest_first = Reverse(device::version(&one.platform.cuda));
            let is_renamed = one.id != experiment.id;
            let rank = (validity, one.run.is_legacy(), is_renamed);
            (not_preferred, one.platform.gpu.clone(), newest_first, rank)
        });
        found.dedup_by(|(a, _), (b, _)| {
            (&a.platform.gpu, &a.platform.cuda) == (&b.platform.gpu, &b.platform.cuda)
        });
        let outdated = match found.iter().map(|&(_, validity)| validity).min() {
            Some(Validity::Outdated(reason)) => Some(reason),
            _ => None,
        };
        let (mut fresh, mut stale) = (Vec::new(), Vec::new());
        for (one, validity) in found {
            match validity {
                Validity::Fresh => fresh.push(one.clone()),
                Validity::Outdated(_) if outdated.is_some() => fresh.push(one.clone()),
                Validity::Outdated(_) | Validity::Stale => stale.push(one.clone()),
            }
        }
        for incomplete in fresh.extract_if(.., |one| !experiment.has_all_cells_in(&one.run.results))
        {
            let cause = format!("`{}` is missing cells", incomplete.id);
            diagnostics.push(damaged(&Location::start_of(incomplete.path()), &cause));
        }
        for stored in &mut fresh {
            places::restore(&mut stored.run.results, experiment);
            stored.run.results.shrink_to_fit();
        }
        fresh.shrink_to_fit();
        Self { block, outline: Outline::of(experiment), fresh, stale, outdated }
    }

    /// The runs that do not need measuring again.
    pub fn up_to_date(&self) -> &[StoredRun] {
        if self.outdated.is_some() { &[] } else { &self.fresh }
    }

    /// An error at `at` if the runs in `fresh` may not be published. `slug` identifies their entry.
    pub fn publishing_error(&self, slug: &str, at: &Location) -> Option<Diagnostic> {
        let id = &self.outline.id;
        if let Some(reason) = self.outdated {
            let message = format!("the table `{id}` is stale: {reason}");
            let help = format!("run `glossgen measure {slug}` again");
            return Some(Diagnostic::error(Code::StaleMeasurement, at, message, help));
        }
        let stored = self.fresh.iter().find(|stored| !stored.run.has_digest())?;
        let message = format!(
            "the run of `{id}` in `{}` has no digest, so an edit by hand would not show",
            stored.path()
        );
        let help = format!(
            "run `glossgen measure {slug}` on that GPU or, if you trust the file, `glossgen migrate`"
        );
        Some(Diagnostic::error(Code::MissingDigest, at, message, help))
    }

    /// The fresh run on `platform`, if any.
    pub fn fresh_on(&self, platform: &Platform) -> Option<&StoredRun> {
        // Try exact equality first: a chart calls this for each GPU, and building file stems is
        // slow.
        self.fresh.iter().find(|stored| stored.platform == *platform).or_else(|| {
            self.fresh.iter().find(|stored| stored.platform.file_stem() == platform.file_stem())
        })
    }

    pub fn warn_of_missing_transcripts(
        &self,
        experiment: &Experiment,
        slug: &str,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        for stored in self.fresh.iter().filter(|stored| !stored.has_transcript) {
            let message =
                format!("the transcript of `{}` in `{}` is missing", experiment.id, stored.path());
            let help = format!(
                "restore the `.txt` file beside the record, or run `glossgen measure {slug}` on that GPU"
            );
            diagnostics.push(Diagnostic::warning(
                Code::MissingTranscript,
                &experiment.at,
                message,
                help,
            ));
        }
    }

    /// The GPUs that `claim` names and that have no fresh run. Pages list them, so that a run on
    /// one GPU does not seem to confirm the claim on the others.
    pub fn gpus_not_run<'c>(&self, claim: &'c Claim) -> impl Iterator<Item = &'c String> {
        let has_run = |gpu: &str| self.fresh.iter().any(|stored| stored.platform.is_gpu(gpu));
        claim.conditions.gpus.iter().filter(move |gpu| !has_run(gpu))
    }

    /// Checks `claim` against each fresh run in its scope, and reports each failure.
    pub fn verdict_on(&self, claim: &Claim, diagnostics: &mut Vec<Diagnostic>) -> Verdict {
        let (mut holds_on, mut failures) = (Vec::new(), Vec::new());
        for StoredRun { platform, run, .. } in
            self.fresh.iter().filter(|stored| claim.covers(&stored.platform))
        {
            match claim.check(&run.results, platform) {
                Ok(()) => holds_on.push(platform),
                Err(problem) => failures.push((platform, problem)),
            }
        }
        if failures.is_empty() {
            return if holds_on.is_empty() { Verdict::Unverified } else { Verdict::Holds };
        }
        for (platform, mut problem) in failures {
            if problem.code == Code::FalseClaim && !holds_on.is_empty() {
                problem.help = claims::scoping_help(&holds_on, platform);
            }
            diagnostics.push(problem);
        }
        Verdict::False
    }

    /// Returns the experiment's freshness, and reports missing, stale and unpublishable runs.
    pub fn freshness(
        &self,
        experiment: &Experiment,
        slug: &str,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Freshness {
        let Experiment { id, at, .. } = experiment;
        if !self.fresh.is_empty() {
            diagnostics.extend(self.publishing_error(slug, at));
            for stored in &self.stale {
                let mut message = format!(
                    "the record of `{id}` on {} is stale, so it is hidden",
                    stored.platform
                );
                if let Validity::Outdated(reason) = Validity::of(stored, experiment) {
                    message += &format!(": {reason}");
                }
                let help = format!(
                    "run `glossgen measure {slug}` on that GPU, or drop it with `glossgen measure --prune`"
                );
                diagnostics.push(Diagnostic::warning(Code::StaleRecord, at, message, help));
            }
            return if self.outdated.is_some() { Freshness::Stale } else { Freshness::Fresh };
        }
        let needs = experiment.needs.describe();
        let help = match (needs.is_empty(), experiment.kind.uses_gpu()) {
            (false, _) => format!("run `glossgen measure {slug}`{needs}"),
            (true, false) => format!("run `glossgen measure {slug}` on a machine with nvcc"),
            (true, true) => format!("run `glossgen measure {slug}` on a machine with a GPU"),
        };
        if self.stale.is_empty() {
            let message = format!("`{id}` has not been measured");
            diagnostics.push(Diagnostic::error(Code::MissingMeasurement, at, message, help));
            return Freshness::Missing;
        }
        let message = format!(
            "the table `{id}` is stale: its code or its launches changed after it was measured"
        );
        diagnostics.push(Diagnostic::error(Code::StaleMeasurement, at, message, help));
        Freshness::Stale
    }
}
