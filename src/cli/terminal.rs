//! Writes to standard output and error, with colour only where it is wanted.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::{CommandError, Exit};
use crate::support::misleading::{is_bidi_control, is_tag};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const WARN: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// Prints what a command is run for. Losing it is an error, unless the reader closed the pipe.
pub fn print(text: &str) -> Result<(), CommandError> {
    let mut out = anstream::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(CommandError::new(
            Exit::Errors,
            format!("cannot write the output: {error}"),
            "send it somewhere with room",
        )),
        _ => Ok(()),
    }
}

/// Prints what a command has done. The work stands even if this cannot be printed.
pub fn say(text: &str) {
    let _ = print(text);
}

/// Prints to standard error.
pub fn note(text: &str) {
    let _ = anstream::stderr().lock().write_all(text.as_bytes());
}

/// Text from a book, without the characters that would steer a terminal or reorder a line.
pub fn harmless(text: &str) -> String {
    let is_harmful =
        |c: char| (c.is_control() && c != '\n' && c != '\t') || is_bidi_control(c) || is_tag(c);
    text.replace(is_harmful, "\u{FFFD}")
}

/// `text`, followed by spaces up to `width` columns of a terminal.
pub fn padded(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// The width of a table's column of slugs. A very long one sticks out instead.
pub fn slug_column_width<'a>(slugs: impl Iterator<Item = &'a str>) -> usize {
    const WIDEST: usize = 40;
    slugs.map(UnicodeWidthStr::width).max().unwrap_or(0).min(WIDEST)
}

/// `1 entry`, `2 entries`.
pub fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// A path as the user would type it from where they are.
pub fn short_path(path: &Path) -> String {
    let here = std::env::current_dir().and_then(|here| here.canonicalize()).unwrap_or_default();
    let short = path.strip_prefix(here).unwrap_or(path);
    if short.as_os_str().is_empty() { ".".to_owned() } else { short.display().to_string() }
}
