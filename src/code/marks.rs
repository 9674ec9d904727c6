//! The `mark=` option, which highlights lines of a code block.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use crate::support::diagnostic::{Code, Diagnostic, Location};

const MAX_MARKS: usize = 100;

/// A selection of lines to highlight.
#[derive(Debug, PartialEq, Eq)]
pub enum Mark {
    /// A range of the lines shown, numbered from 1.
    Lines(RangeInclusive<usize>),
    /// Every line that contains this text. Unlike line numbers, the text stays correct when lines
    /// are inserted.
    Text(String),
}

/// Parses line numbers such as `2,4-6`. Any other value is text to search for.
pub fn parse(value: &str) -> Vec<Mark> {
    parse_line_numbers(value).unwrap_or_else(|| vec![Mark::Text(value.to_owned())])
}

/// Parses a list of line numbers and ranges, or returns `None` if `value` is not such a list.
pub fn parse_line_numbers(value: &str) -> Option<Vec<Mark>> {
    let mut marks = Vec::new();
    for item in value.split([',', ' ']).filter(|item| !item.is_empty()) {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        marks.push(Mark::Lines(first.parse().ok()?..=last.parse().ok()?));
    }
    (!marks.is_empty()).then_some(marks)
}

/// Returns the 0-based indices of the marked lines, counting across all `slices`. Warns about marks
/// that match no line.
pub fn find(
    marks: &[Mark],
    slices: &[String],
    at: &Location,
    diagnostics: &mut Vec<Diagnostic>,
) -> BTreeSet<usize> {
    let mut marked = BTreeSet::new();
    if marks.is_empty() {
        return marked;
    }
    let mut warn = |message: String, help: &str| {
        diagnostics.push(Diagnostic::warning(Code::InvalidValue, at, message, help));
    };
    if marks.len() > MAX_MARKS {
        warn(format!("only the first {MAX_MARKS} marks are shown"), "use ranges, such as `4-9`");
    }
    let lines: Vec<&str> = slices.iter().flat_map(|slice| slice.lines()).collect();
    for mark in marks.iter().take(MAX_MARKS) {
        match mark {
            Mark::Lines(range) => {
                let (first, last) = (*range.start(), *range.end());
                if first == 0 || first > last || last > lines.len() {
                    let requested =
                        if first == last { first.to_string() } else { format!("{first}-{last}") };
                    let message = format!(
                        "cannot mark `{requested}`: this block shows lines 1-{}",
                        lines.len()
                    );
                    warn(message, "count the lines that the page shows, from 1");
                    continue;
                }
                marked.extend(first - 1..last);
            }
            Mark::Text(text) => {
                let mut found =
                    (0..lines.len()).filter(|&index| lines[index].contains(text)).peekable();
                if found.peek().is_none() {
                    let message =
                        format!("cannot mark `{text}`: no line of this block contains that text");
                    warn(message, "copy the text from the line, or give the line's number");
                }
                marked.extend(found);
            }
        }
    }
    marked
}
