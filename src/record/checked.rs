//! A record or a transcript that is read twice: once to check it, and again to publish it.
//!
//! A large book could not hold all their texts in between.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::input::files::{ListedFile, MAX_FILE_BYTES};
use crate::input::{Files, text};
use crate::support::diagnostic::{Code, Diagnostic, Location};

#[derive(Debug)]
pub struct Checked {
    file: ListedFile,
    /// It shows that `measure` or git wrote the file meanwhile, and is no guard against forgery.
    checksum: u64,
}

impl Checked {
    /// Also returns the file's text.
    pub fn read(files: &Files, file: &ListedFile) -> Result<(Self, String), Diagnostic> {
        let text = read_text(files, file)?;
        Ok((Self { file: file.clone(), checksum: FxBuildHasher.hash_one(&text) }, text))
    }

    pub fn path(&self) -> &str {
        &self.file.path
    }

    /// The page's tables show the text that was checked, so no other may be published beside them.
    pub fn read_again(&self, files: &Files) -> Result<String, Diagnostic> {
        let text = read_text(files, &self.file)?;
        if FxBuildHasher.hash_one(&text) != self.checksum {
            let (at, message) = (
                Location::start_of(self.path()),
                "this file changed while the site was being built",
            );
            return Err(Diagnostic::error(Code::Unreadable, &at, message, "build again"));
        }
        Ok(text)
    }
}

fn read_text(files: &Files, file: &ListedFile) -> Result<String, Diagnostic> {
    text::decode(files.read_listed(file, MAX_FILE_BYTES)?, &file.path)
}
