//! Reads one record file of any format, and validates the file as untrusted input.

use serde::Deserialize;

use super::checked::ChecksummedFile;
use super::validation::{check_size, damaged, from_json};
use super::{Record, corrections, format3, legacy};
use crate::input::Files;
use crate::input::files::ListedFile;
use crate::support::diagnostic::{Code, Diagnostic, Location};

/// A record file whose digests were verified.
#[derive(Debug)]
pub struct RecordFile {
    json: ChecksummedFile,
    /// The text file beside a record of format 1 or 2.
    legacy_transcript: Option<ChecksummedFile>,
}

impl RecordFile {
    /// Reads `file`. `siblings` lists the files of its folder, sorted by path.
    pub fn read(
        files: &Files,
        file: &ListedFile,
        siblings: &[ListedFile],
    ) -> Result<(Self, Vec<Record>), Diagnostic> {
        let (checked, json) = ChecksummedFile::read(files, file)?;
        let transcript_path = legacy::transcript_of(&file.path);
        let found = siblings.binary_search_by(|other| other.path.cmp(&transcript_path));
        let transcript = found.ok().map(|index| ChecksummedFile::read(files, &siblings[index]));
        let (legacy_transcript, transcript) = transcript.transpose()?.unzip();
        let records = parse(&json, transcript.as_deref(), &file.path)?;
        Ok((Self { json: checked, legacy_transcript }, records))
    }

    pub fn path(&self) -> &str {
        self.json.path()
    }

    /// The path of the JSON file and, in an older format, of its transcript file.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.json).chain(&self.legacy_transcript).map(|file| file.path())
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
        0 => Err(damaged(&start, "its `format` is not a valid version")),
        1 | 2 => legacy::parse(json, legacy_transcript, path),
        format3::FORMAT => Ok(vec![current?.into_record(path)?]),
        _ => {
            let message = format!(
                "this record has format {format}, and this glossgen reads up to format {}",
                format3::FORMAT
            );
            Err(Diagnostic::error(Code::InvalidRecord, &start, message, "install a newer glossgen"))
        }
    }
}

#[derive(Deserialize)]
struct AnyFormat {
    format: u32,
}
