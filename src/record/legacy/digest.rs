//! The digests of record format 2. Users' records contain these digests, so their inputs must never
//! change.

use std::collections::BTreeMap;

use serde_json::json;

use super::transcript::Transcript;
use super::{FileRun, transcript};
use crate::device::Platform;
use crate::record::validation::{self, RESTORE_HELP};
use crate::spec::fingerprint::hash;
use crate::support::diagnostic::{Code, Diagnostic, Location};

/// Verifies a run's digest, which ignores JSON formatting, key order and the experiment's id.
pub fn check_run(
    id: &str,
    run: &FileRun,
    platform: &Platform,
    path: &str,
) -> Result<(), Diagnostic> {
    let Platform { gpu, compute_capability, sm_count, cuda } = platform;
    let FileRun { driver, compiler, tools, flags, date, fingerprint, results, transcript, .. } =
        run;
    let mut content = json!([
        [gpu, compute_capability, sm_count, cuda],
        [driver, compiler, tools, flags, date, fingerprint],
        results,
        transcript
    ]);
    content.sort_all_objects();
    if run.digest == Some(hash(&content)) { Ok(()) } else { Err(validation::edited(id, path)) }
}

/// Verifies a transcript's heading, and the digest of each section.
pub fn check_transcript(
    transcript: &Transcript,
    runs: &BTreeMap<String, FileRun>,
    platform: &Platform,
    path: &str,
) -> Result<(), Diagnostic> {
    let changed = |line: usize, what: &str| {
        let message = format!("{what} was changed after `glossgen measure` wrote it");
        Err(Diagnostic::error(
            Code::InvalidRecord,
            &Location::new(path, line as u32, 1),
            message,
            RESTORE_HELP,
        ))
    };
    if transcript.heading.trim_end() != transcript::heading(platform) {
        return changed(1, "this transcript's heading");
    }
    let mut line = transcript.heading.matches('\n').count() + 2;
    for &(id, section) in &transcript.sections {
        let is_intact =
            |run: &FileRun| run.digest.is_none() || run.transcript == Some(of_section(section));
        if !runs.get(id).is_some_and(is_intact) {
            return changed(line, &format!("the transcript of `{id}`"));
        }
        line += section.matches('\n').count() + 2;
    }
    Ok(())
}

/// The digest of a transcript section. Trailing whitespace is ignored, because editors and git
/// change it.
fn of_section(section: &str) -> String {
    hash(&section.trim_end().lines().map(str::trim_end).collect::<Vec<_>>())
}
