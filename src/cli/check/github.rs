//! `check --format github`: one workflow command per line, which GitHub shows as annotations.

use super::{advice, heading};
use crate::assessment::Assessment;
use crate::authoring::comparison::{Comparison, Topic};
use crate::cli::report;
use crate::cli::terminal::sanitize;
use crate::history::git::Repository;
use crate::support::diagnostic::{Code, Diagnostic, Location};

pub fn report(assessment: &Assessment, comparison: Option<&Comparison>) -> String {
    let repository = Repository::containing(assessment.book.files.root());
    let prefix = repository.map(|repository| repository.folder).unwrap_or_default();
    // GitHub shows only the first few annotations of a step, so new diagnostics come first.
    let is_new =
        |problem: &&Diagnostic| comparison.is_none_or(|comparison| comparison.is_new(problem));
    let (new, old): (Vec<_>, Vec<_>) = assessment.diagnostics.iter().partition(is_new);
    let mut out = String::new();
    for problem in new.into_iter().chain(old) {
        let level = if problem.is_error() { "error" } else { "warning" };
        let message = format!("{}\nhelp: {}", problem.message, problem.help);
        out += &annotation(level, &prefix, &problem.at, problem.code.name(), &message);
    }
    let is_error = |at: &Location| {
        assessment
            .diagnostics
            .iter()
            .any(|problem| problem.code == Code::UnsealedChange && problem.at == *at)
    };
    for note in comparison.iter().flat_map(|comparison| &comparison.notes) {
        // Lapsed reviews and missing measurements were already reported as diagnostics.
        let level = match note.topic {
            Topic::Keys | Topic::UnverifiedRun => "warning",
            Topic::UnsealedChange if !is_error(&note.at) => "notice",
            Topic::NewReview => "notice",
            _ => continue,
        };
        let message = format!("{}\nhelp: {}", note.detail, advice(note.topic).unwrap_or_default());
        out += &annotation(level, &prefix, &note.at, heading(note.topic), &message);
    }
    format!("{out}Found {}.\n", report::tally(&assessment.diagnostics))
}

/// Formats one workflow command. `prefix` is the book's path from the repository root.
fn annotation(level: &str, prefix: &str, at: &Location, title: &str, message: &str) -> String {
    let Location { file, line, column } = at;
    let (file, title) = (property(&format!("{prefix}{file}")), property(title));
    format!("::{level} file={file},line={line},col={column},title={title}::{}\n", data(message))
}

/// Escapes a command's message. Line breaks are encoded, so that a book's text cannot inject a
/// command.
fn data(text: &str) -> String {
    sanitize(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
