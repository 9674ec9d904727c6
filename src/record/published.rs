//! The records that a page publishes, in its transcript page and in its download.
//!
//! Stale runs, and the runs of deleted `measure` blocks, stay in the book and are not published.

use rustc_hash::FxHashMap;

use super::{Record, StoredRun, corrections, format3};
use crate::input::Files;
use crate::support::diagnostic::Diagnostic;

/// Reads the transcripts that [`StoredRun`] leaves on disk. Each file is read once.
pub struct Reader<'a> {
    files: &'a Files,
    by_path: FxHashMap<&'a str, Vec<Record>>,
}

impl<'a> Reader<'a> {
    pub fn new(files: &'a Files) -> Self {
        Self { files, by_path: FxHashMap::default() }
    }

    /// Reads the full record of `stored`, under the experiment's current `id`.
    pub fn read(
        &mut self,
        stored: &'a StoredRun,
        id: &str,
        shows_stderr: bool,
    ) -> Result<Option<Record>, Diagnostic> {
        if !self.by_path.contains_key(stored.path()) {
            self.by_path.insert(stored.path(), stored.file.read_again(self.files)?);
        }
        let found = self.by_path[stored.path()].iter().find(|record| record.id == stored.id);
        let Some(mut record) = found.cloned() else { return Ok(None) };
        record.id = id.to_owned();
        // The first method logged standard error even if the page did not show it, so remove those
        // lines.
        if record.run.method == corrections::FIRST_METHOD
            && !shows_stderr
            && let Some(lines) = &mut record.transcript
        {
            lines.retain(|line| !line.starts_with("stderr:"));
        }
        Ok(Some(record))
    }
}

impl Record {
    /// The text of the record's file in the current format.
    pub fn to_json(&self) -> String {
        format3::to_json(self)
    }
}
