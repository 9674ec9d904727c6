//! Reads record formats 1 and 2, which glossgen no longer writes.
//!
//! One JSON file holds all the runs of an entry on one GPU and toolkit, and a text file beside it
//! holds their transcripts. Format 2 is format 1 with a digest in each run.

mod digest;
mod order;
mod transcript;

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{FOLDER, Origin, Record, Run, corrections, validation};
use crate::device::Platform;
use crate::results::Results;
use crate::support::diagnostic::Diagnostic;
use transcript::Transcript;

pub const FORMAT_WITHOUT_DIGESTS: u32 = 1;
const FORMAT_WITH_DIGESTS: u32 = 2;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    format: u32,
    gpu: String,
    compute_capability: String,
    sm_count: u32,
    cuda: String,
    experiments: BTreeMap<String, FileRun>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileRun {
    /// 1 for a run of format 1 in a file of format 2.
    format: Option<u32>,
    driver: String,
    compiler: String,
    #[serde(default)]
    tools: BTreeMap<String, String>,
    flags: String,
    date: String,
    fingerprint: String,
    results: Results,
    /// The digest of the run's section of the transcript.
    transcript: Option<String>,
    digest: Option<String>,
}

/// The path of the file that would hold an entry's runs on `platform`.
pub fn path_of(slug: &str, platform: &Platform) -> String {
    format!("{FOLDER}/{slug}/{}.json", platform.file_stem())
}

/// The path of the transcript file beside the record file `record`.
pub fn transcript_of(record: &str) -> String {
    format!("{}.txt", record.trim_end_matches(".json"))
}

/// Parses the file at `path` and its transcript, and verifies their digests.
pub fn parse(json: &str, transcript: Option<&str>, path: &str) -> Result<Vec<Record>, Diagnostic> {
    let File { format, gpu, compute_capability, sm_count, cuda, experiments } =
        validation::from_json(json, path)?;
    let platform = Platform { gpu, compute_capability, sm_count, cuda };
    validation::check_name(path, &platform, &(platform.file_stem() + ".json"))?;
    let transcript = transcript.map(Transcript::parse);
    for (id, run) in &experiments {
        let claims_format_1 = [Some(format), run.format].contains(&Some(FORMAT_WITHOUT_DIGESTS));
        if run.digest.is_some() || !claims_format_1 {
            digest::check_run(id, run, &platform, path)?;
        }
    }
    if let Some(transcript) = &transcript
        && experiments.values().any(|run| run.digest.is_some())
    {
        digest::check_transcript(transcript, &experiments, &platform, &transcript_of(path))?;
    }
    let record = |(id, run): (String, FileRun)| {
        let transcript = transcript.as_ref().map(|transcript| transcript.lines_of(&id));
        let mut run = Run::from(run);
        order::restore(&mut run.results, transcript.as_deref().unwrap_or_default());
        Record { id, platform: platform.clone(), run, transcript }
    };
    Ok(experiments.into_iter().map(record).collect())
}

/// Rewrites the text of a verified file and of its transcript, keeping only the runs that `keep`
/// accepts.
pub fn retain(
    json: &str,
    transcript: Option<&str>,
    keep: impl Fn(&str) -> bool,
) -> serde_json::Result<(String, Option<String>)> {
    let mut file: serde_json::Value = serde_json::from_str(json)?;
    if let Some(runs) = file["experiments"].as_object_mut() {
        runs.retain(|id, _| keep(id));
    }
    let transcript = transcript.map(|text| Transcript::parse(text).text_with_only(&keep));
    Ok((serde_json::to_string_pretty(&file)? + "\n", transcript))
}

impl From<FileRun> for Run {
    fn from(run: FileRun) -> Self {
        let format =
            if run.digest.is_some() { FORMAT_WITH_DIGESTS } else { FORMAT_WITHOUT_DIGESTS };
        Self {
            method: corrections::FIRST_METHOD,
            origin: Origin::Legacy(format),
            driver: run.driver,
            compiler: run.compiler,
            tools: run.tools,
            flags: run.flags,
            date: run.date,
            fingerprint: run.fingerprint,
            layout: None,
            results: run.results,
            logged_failure: None,
        }
    }
}
