//! Formats diagnostics and the gate's decisions for a terminal.

use std::fmt::Write;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::terminal::{BAD, GOOD, WARN, count, padded, sanitize, slug_column_width};
use crate::assessment::Assessment;
use crate::input::files::MAX_TEXT_BYTES;
use crate::input::{Files, text};
use crate::review::gate::State;
use crate::support::diagnostic::{Diagnostic, Location};

const MAX_LINE_BYTES: usize = 2_000;
const MAX_NAMES_SHOWN: usize = 12;
const MAX_REASONS_SHOWN: usize = 3;

/// Formats each diagnostic with its source line.
pub fn diagnostics(diagnostics: &[Diagnostic], files: &Files) -> String {
    let mut out = String::new();
    for same_file in diagnostics.chunk_by(|a, b| a.at.file == b.at.file) {
        let source = source_of(&same_file[0], files).unwrap_or_default();
        let lines: Vec<&str> = text::lines(&source).map(|(_, line)| line.trim_end()).collect();
        for diagnostic in same_file {
            let line = (diagnostic.at.line as usize)
                .checked_sub(1)
                .and_then(|index| lines.get(index))
                .filter(|line| line.len() <= MAX_LINE_BYTES);
            let _ = writeln!(out, "{}\n", render(diagnostic, line.map(|line| sanitize(line))));
        }
    }
    out
}

/// The text of the file that a diagnostic points into, if it can be read.
fn source_of(diagnostic: &Diagnostic, files: &Files) -> Option<String> {
    let at = &diagnostic.at;
    let bytes = files.read(&at.file, MAX_TEXT_BYTES, at, diagnostic.code).ok()?;
    text::decode_keeping_line_endings(bytes, &at.file).ok()
}

fn render(diagnostic: &Diagnostic, line: Option<String>) -> String {
    let Location { file, line: number, column } = &diagnostic.at;
    let (file, number, column) = (sanitize(file), *number as usize, *column as usize);
    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let title = level.primary_title(sanitize(&diagnostic.message)).id(diagnostic.code.name());
    let group = match line {
        Some(line) => {
            let underline = AnnotationKind::Primary.span(word_at(&line, column));
            let snippet = Snippet::source(line).line_start(number).path(file).annotation(underline);
            Group::with_title(title).element(snippet)
        }
        None => {
            Group::with_title(title).element(Origin::path(file).line(number).char_column(column))
        }
    };
    Renderer::styled().render(&[group.element(Level::HELP.message(sanitize(&diagnostic.help)))])
}

/// The byte range of `line` from `column` to the next whitespace.
fn word_at(line: &str, column: usize) -> Range<usize> {
    let Some((start, _)) = line.char_indices().nth(column.saturating_sub(1)) else {
        return line.len()..line.len();
    };
    let length = line[start..].find(char::is_whitespace).unwrap_or(line.len() - start);
    start..start + length
}

/// Formats an error that has no source location.
pub fn failure(message: &str, help: &str) -> String {
    let help =
        if help.is_empty() { String::new() } else { format!("  help: {}\n", sanitize(help)) };
    format!("{BAD}error{BAD:#}: {}\n{help}", sanitize(message))
}

/// Counts diagnostics, such as "2 errors and 1 warning".
pub fn tally(diagnostics: &[Diagnostic]) -> String {
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    format!(
        "{} and {}",
        count(errors, "error", "errors"),
        count(diagnostics.len() - errors, "warning", "warnings")
    )
}

/// Like [`decisions`], for a run that writes no site.
pub fn outlook(assessment: &Assessment) -> String {
    decisions(assessment, if assessment.has_errors() { "The gate passes" } else { "Would publish" })
}

/// Lists the entries that pass the gate after `verb`, and then each other entry with its reasons.
pub fn decisions(assessment: &Assessment, verb: &str) -> String {
    let (passed, held): (Vec<_>, Vec<_>) =
        assessment.entries().partition(|(_, decision)| decision.state == State::Published);
    let mut out = format!("{GOOD}{verb}{GOOD:#} {}", count(passed.len(), "entry", "entries"));
    if (1..=MAX_NAMES_SHOWN).contains(&passed.len()) {
        let slugs: Vec<&str> = passed.iter().map(|(entry, _)| entry.slug.as_str()).collect();
        let _ = write!(out, ": {}", sanitize(&slugs.join(", ")));
    }
    out.push('\n');
    out += &passed_over(&assessment.book.skipped_readmes);
    if held.is_empty() {
        return out;
    }
    let _ = writeln!(out, "{WARN}Held back{WARN:#} {}:", count(held.len(), "entry", "entries"));
    let width = slug_column_width(held.iter().map(|(entry, _)| entry.slug.as_str()));
    for (entry, decision) in held {
        let (slug, state) = (padded(&sanitize(&entry.slug), width), decision.state.name());
        let _ = writeln!(out, "  {slug}  {state}: {}", sanitize(&first_reasons(&decision.reasons)));
    }
    out
}

fn passed_over(readmes: &[String]) -> String {
    if readmes.is_empty() {
        return String::new();
    }
    let mut names = sanitize(&readmes[..readmes.len().min(MAX_NAMES_SHOWN)].join(", "));
    if readmes.len() > MAX_NAMES_SHOWN {
        names += &format!(", and {} more", readmes.len() - MAX_NAMES_SHOWN);
    }
    format!(
        "{WARN}Passed over{WARN:#} {} with no front matter: {names}\n  \
         To use a README as its folder's page, start the file with the lines `---`, `title: ...` and `---`.\n",
        count(readmes.len(), "README", "READMEs")
    )
}

/// The first line of each of the first few reasons.
fn first_reasons(reasons: &[String]) -> String {
    let first_lines = reasons.iter().map(|reason| reason.lines().next().unwrap_or(""));
    let shown = first_lines.take(MAX_REASONS_SHOWN).collect::<Vec<_>>().join(", ");
    match reasons.len().saturating_sub(MAX_REASONS_SHOWN) {
        0 => shown,
        more => format!("{shown}, and {more} more"),
    }
}
