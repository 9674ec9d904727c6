//! The error type for failures that do not yet have a source location.

use super::diagnostic::{Code, Diagnostic, Location};

/// An error message with a hint on how to fix the error.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct HintedError {
    /// What went wrong.
    pub message: String,
    /// How to fix the error.
    pub help: String,
}

impl HintedError {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into() }
    }

    /// Converts the error to a diagnostic at the location `at`.
    pub fn at(self, code: Code, at: &Location) -> Diagnostic {
        Diagnostic::error(code, at, self.message, self.help)
    }
}
