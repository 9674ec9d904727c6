//! The checks and errors that all record formats share.

use serde::de::DeserializeOwned;

use crate::device::{self, Platform};
use crate::input::files::MAX_FILE_BYTES;
use crate::support::diagnostic::{Code, Diagnostic, Location};

/// Bounds memory use: a parsed value takes far more than the two bytes that it can take in JSON.
const MAX_VALUES: usize = 1_000_000;
pub(super) const RESTORE_HELP: &str =
    "restore it from version control, or delete it and run `glossgen measure`";

pub(super) fn from_json<T: DeserializeOwned>(json: &str, path: &str) -> Result<T, Diagnostic> {
    serde_json::from_str(json).map_err(|error| {
        let at = Location::new(path, error.line().max(1) as u32, error.column().max(1) as u32);
        damaged(&at, error.to_string().split(" at line ").next().unwrap_or_default())
    })
}

/// Checks that the file at `path` is named `name`, and that its CUDA version is valid.
pub(super) fn check_name(path: &str, platform: &Platform, name: &str) -> Result<(), Diagnostic> {
    let start = Location::start_of(path);
    if device::version(&platform.cuda).is_none() {
        return Err(damaged(&start, "its `cuda` is not a valid version"));
    }
    if path.rsplit('/').next() != Some(name) {
        return Err(damaged(&start, &format!("by its contents it would be named `{name}`")));
    }
    Ok(())
}

/// Checks the size limits of a record, both on reading and before writing.
pub(super) fn check_size(json: &str, path: &str) -> Result<(), Diagnostic> {
    let message = if json.len() as u64 > MAX_FILE_BYTES {
        format!("this record is larger than {} MiB", MAX_FILE_BYTES >> 20)
    } else if json.len() > MAX_VALUES && commas_outside_strings(json) >= MAX_VALUES {
        "this record has over 1,000,000 cells and lines".to_owned()
    } else {
        return Ok(());
    };
    let help = "split the experiment, or reduce its output";
    Err(Diagnostic::error(Code::LimitExceeded, &Location::start_of(path), message, help))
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

/// The error for a record that is malformed.
pub fn damaged(at: &Location, cause: &str) -> Diagnostic {
    Diagnostic::error(
        Code::InvalidRecord,
        at,
        format!("this record is damaged: {cause}"),
        RESTORE_HELP,
    )
}

/// The error for a run whose digest does not match its contents.
pub(super) fn edited(id: &str, path: &str) -> Diagnostic {
    let message = format!(
        "`{id}` was changed after `glossgen measure` wrote it, or copied from another record"
    );
    Diagnostic::error(Code::InvalidRecord, &Location::start_of(path), message, RESTORE_HELP)
}
