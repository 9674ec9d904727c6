//! A record or transcript file that is read twice: once to validate it, and again to publish it.
//!
//! A large book could not keep the text of every file in memory between the two reads.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::input::files::{ListedFile, MAX_FILE_BYTES};
use crate::input::{Files, text};
use crate::support::diagnostic::{Code, Diagnostic, Location};

/// A file, with the checksum of its text at the first read.
#[derive(Debug)]
pub struct ChecksummedFile {
    file: ListedFile,
    /// Detects a write by `measure` or git between the reads. This is no protection against
    /// forgery.
    checksum: u64,
}

impl ChecksummedFile {
    /// Reads the file for the first time, and also returns its text.
    pub fn read(files: &Files, file: &ListedFile) -> Result<(Self, String), Diagnostic> {
        let text = read_text(files, file)?;
        Ok((Self { file: file.clone(), checksum: FxBuildHasher.hash_one(&text) }, text))
    }

    pub fn path(&self) -> &str {
        &self.file.path
    }

    /// Reads the file again, and fails if the text changed. The page's tables come from the first
    /// read, so the published file must match.
    pub fn read_again(&self, files: &Files) -> Result<String, Diagnostic> {
        let text = read_text(files, &self.file)?;
        if FxBuildHasher.hash_one(&text) != self.checksum {
            let (at, message) = (
                Location::start_of(self.path()),
                "this file changed while the site was being built",
            );
            return Err(Diagnostic::error(Code::UnreadableFile, &at, message, "build again"));
        }
        Ok(text)
    }
}

fn read_text(files: &Files, file: &ListedFile) -> Result<String, Diagnostic> {
    text::decode(files.read_listed(file, MAX_FILE_BYTES)?, &file.path)
}
