//! `measure --check`: compares new runs with their record.
//!
//! Timings differ more between runs than their spread within one suggests. So a timing is reported
//! only if it disagrees in each of several runs. So is any claim, since code may take its own timings.

use super::Job;
use super::report::{Outcome, abridged};
use crate::record::Difference;
use crate::record::store::NewRun;
use crate::support::diagnostic::{Code, Diagnostic};

const MAX_RETRIES: usize = 3;

pub fn should_retry(job: &Job, first: &NewRun, retries: &[NewRun]) -> bool {
    let Some(differences) = lasting_differences(job, first, retries) else { return false };
    let may_be_noise = differences.iter().all(|difference| difference.may_be_noise);
    let disagrees = !differences.is_empty() || !false_claims(job, first, retries).is_empty();
    disagrees && may_be_noise && retries.len() < MAX_RETRIES
}

pub fn judge(
    job: &Job,
    first: &NewRun,
    retries: &[NewRun],
    problems: &mut Vec<Diagnostic>,
) -> Outcome {
    let (experiment, platform) = (job.experiment, &first.platform);
    problems.extend(false_claims(job, first, retries));
    let store = format!("run `glossgen measure {}` to store today's results", job.slug());
    let Some(differences) = lasting_differences(job, first, retries) else {
        let message =
            format!("`{}` has no fresh record on {platform} to check against", experiment.id);
        problems.push(Diagnostic::error(Code::Unmeasured, &experiment.at, message, store));
        return Outcome::Differs;
    };
    if differences.is_empty() {
        return Outcome::Agrees;
    }
    let changes =
        abridged(differences.into_iter().map(|difference| difference.description).collect());
    let message = format!(
        "`{}` differs from its record on {platform}: {}",
        experiment.id,
        changes.join("; ")
    );
    let help = format!("{store}, or declare a `tolerance`, `varies: true` or `order: any`");
    problems.push(Diagnostic::error(Code::Drift, &experiment.at, message, help));
    Outcome::Differs
}

/// The first run's differences, less those that a retry showed to be noise. `None` without a record.
fn lasting_differences(job: &Job, first: &NewRun, retries: &[NewRun]) -> Option<Vec<Difference>> {
    let recorded =
        &job.runs.fresh_on(&first.platform).filter(|_| job.runs.outdated.is_none())?.run.results;
    let of = |new: &NewRun| new.run.results.differences_from(recorded, job.experiment);
    let mut differences = of(first);
    for later in retries.iter().map(of) {
        differences.retain(|difference| {
            !difference.may_be_noise
                || later.iter().any(|again| again.subject == difference.subject)
        });
    }
    Some(differences)
}

/// The claims that are false in every run.
fn false_claims(job: &Job, first: &NewRun, retries: &[NewRun]) -> Vec<Diagnostic> {
    let claims = job.experiment.claims.iter().filter(|claim| claim.covers(&first.platform));
    let never_true = claims.filter(|claim| {
        retries.iter().all(|retry| claim.judge(&retry.run.results, &retry.platform).is_err())
    });
    never_true.filter_map(|claim| claim.judge(&first.run.results, &first.platform).err()).collect()
}
