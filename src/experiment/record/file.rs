//! Reads one record file of any format, and validates it as the untrusted input that it is.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::checked::Checked;
use super::{Record, corrections, format3, legacy};
use crate::experiment::device::{self, Platform};
use crate::input::Files;
use crate::input::files::{ListedFile, MAX_FILE_BYTES};
use crate::support::diagnostic::{Code, Diagnostic, Location};

/// A parsed value takes far more memory than the two bytes in which JSON can write it.
const MAX_VALUES: usize = 1_000_000;
pub(super) const REMEDY: &str =
    "restore it from version control, or delete it and run `glossgen measure`";

/// A record file whose digests were verified.
#[derive(Debug)]
pub struct RecordFile {
    json: Checked,
    /// The text file beside a record of format 1 or 2.
    legacy_transcript: Option<Checked>,
}

impl RecordFile {
    /// Reads `file`. `siblings` lists the files of its folder, sorted by path.
    pub fn read(
        files: &Files,
        file: &ListedFile,
        siblings: &[ListedFile],
    ) -> Result<(Self, Vec<Record>), Diagnostic> {
        let (checked, json) = Checked::read(files, file)?;
        let transcript_path = legacy::transcript_of(&file.path);
        let found = siblings.binary_search_by(|other| other.path.cmp(&transcript_path));
        let transcript = found.ok().map(|index| Checked::read(files, &siblings[index]));
        let (legacy_transcript, transcript) = transcript.transpose()?.unzip();
        let records = parse(&json, transcript.as_deref(), &file.path)?;
        Ok((Self { json: checked, legacy_transcript }, records))
    }

    pub fn path(&self) -> &str {
        self.json.path()
    }

    /// The file's records with their transcripts. Fails if the file changed since [`Self::read`].
    pub fn read_again(&self, files: &Files) -> Result<Vec<Record>, Diagnostic> {
        let transcript = self.legacy_transcript.as_ref().map(|file| file.read_again(files));
        parse(&self.json.read_again(files)?, transcript.transpose()?.as_deref(), self.path())
    }
}

/// Parses the file at `path`, and verifies its digests.
pub(super) fn parse(
    json: &str,
    legacy_transcript: Option<&str>,
    path: &str,
) -> Result<Vec<Record>, Diagnostic> {
    let mut records = parse_any_format(json, legacy_transcript, path)?;
    for record in &mut records {
        record.run.logged_failure = corrections::logged_failure(record);
    }
    Ok(records)
}

fn parse_any_format(
    json: &str,
    legacy_transcript: Option<&str>,
    path: &str,
) -> Result<Vec<Record>, Diagnostic> {
    check_size(json, path)?;
    let start = Location::start_of(path);
    // Most files have the current format, so they are parsed only once.
    let current = from_json::<format3::File>(json, path);
    let format = match &current {
        Ok(file) => file.format,
        Err(_) => from_json::<AnyFormat>(json, path)?.format,
    };
    match format {
        0 => Err(damaged(&start, "its `format` is no version")),
        1 | 2 => legacy::parse(json, legacy_transcript, path),
        format3::FORMAT => Ok(vec![current?.into_record(path)?]),
        _ => {
            let message = format!(
                "this record has format {format}, and this glossgen reads up to format {}",
                format3::FORMAT
            );
            Err(Diagnostic::error(Code::Record, &start, message, "install a newer glossgen"))
        }
    }
}

#[derive(Deserialize)]
struct AnyFormat {
    format: u32,
}

pub(super) fn from_json<T: DeserializeOwned>(json: &str, path: &str) -> Result<T, Diagnostic> {
    serde_json::from_str(json).map_err(|error| {
        let at = Location::new(path, error.line().max(1) as u32, error.column().max(1) as u32);
        damaged(&at, error.to_string().split(" at line ").next().unwrap_or_default())
    })
}

/// Checks that the file at `path` has the name that its contents give it.
pub(super) fn check_name(path: &str, platform: &Platform, name: &str) -> Result<(), Diagnostic> {
    let start = Location::start_of(path);
    if device::version(&platform.cuda).is_none() {
        return Err(damaged(&start, "its `cuda` is no version"));
    }
    if path.rsplit('/').next() != Some(name) {
        return Err(damaged(&start, &format!("by its contents it would be named `{name}`")));
    }
    Ok(())
}

/// Applies to files that are read and to files that are about to be written.
pub(super) fn check_size(json: &str, path: &str) -> Result<(), Diagnostic> {
    let message = if json.len() as u64 > MAX_FILE_BYTES {
        format!("this record is larger than {} MiB", MAX_FILE_BYTES >> 20)
    } else if json.len() > MAX_VALUES && commas_outside_strings(json) >= MAX_VALUES {
        "this record has over 1,000,000 cells and lines".to_owned()
    } else {
        return Ok(());
    };
    let help = "split the experiment, or have it print less";
    Err(Diagnostic::error(Code::Limit, &Location::start_of(path), message, help))
}

fn commas_outside_strings(json: &str) -> usize {
    let (mut commas, mut in_string) = (0, false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => drop(bytes.next()),
            b',' if !in_string => commas += 1,
            _ => {}
        }
    }
    commas
}

pub fn damaged(at: &Location, cause: &str) -> Diagnostic {
    Diagnostic::error(Code::Record, at, format!("this record is damaged: {cause}"), REMEDY)
}

/// The error for a run whose digest does not match its contents.
pub(super) fn edited(id: &str, path: &str) -> Diagnostic {
    let message = format!(
        "`{id}` was changed after `glossgen measure` wrote it, or copied from another record"
    );
    Diagnostic::error(Code::Record, &Location::start_of(path), message, REMEDY)
}
