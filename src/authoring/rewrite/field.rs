//! Edits the lines of one front matter value, and preserves comments.

use std::ops::Range;

use super::{line_ending, splice};
use crate::input::text::lines;
use crate::input::yaml::{Node, Value};

/// One key's value, from the key's colon to the next key.
pub struct Field<'a> {
    /// The whole file.
    text: &'a str,
    pub node: &'a Node,
    takes_list: bool,
    /// Never empty: the first item is the rest of the key's line.
    lines: Vec<Line>,
}

struct Line {
    /// The whole line, including its line ending.
    whole: Range<usize>,
    /// The line without surrounding whitespace or a comment.
    value: Range<usize>,
}

impl<'a> Field<'a> {
    pub fn new(text: &'a str, range: Range<usize>, node: &'a Node, takes_list: bool) -> Self {
        Self { text, node, takes_list, lines: value_lines(text, range) }
    }

    /// The offset in the file just after the key's colon.
    pub fn start(&self) -> usize {
        self.lines[0].whole.start
    }

    /// The offset in the file just after the value's last line.
    pub fn end(&self) -> usize {
        self.last_line().whole.end
    }

    /// The lines that contain more than whitespace and comments.
    fn content_lines(&self) -> impl DoubleEndedIterator<Item = &Line> {
        self.lines.iter().filter(|line| !line.value.is_empty())
    }

    fn last_line(&self) -> &Line {
        self.content_lines().next_back().unwrap_or(&self.lines[0])
    }

    /// The first item's line, if the value is a block list (`- item`).
    fn first_dash(&self) -> Option<&Line> {
        if !self.takes_list || !matches!(self.node.value, Value::List(_)) {
            return None;
        }
        self.content_lines().next().filter(|line| self.text[line.value.clone()].starts_with('-'))
    }

    /// Returns the file with this key's value replaced by `value`. Comments are kept, even on
    /// removed lines.
    pub fn replaced(&self, value: &str) -> String {
        let target = self.first_dash().unwrap_or(&self.lines[0]);
        let mut text = self.text.to_owned();
        for line in self.content_lines().rev().filter(|line| line.whole != target.whole) {
            let removed = match self.text[line.value.end..line.whole.end].find('#') {
                Some(comment) => line.value.start..line.value.end + comment,
                None => line.whole.clone(),
            };
            text.replace_range(removed, "");
        }
        match self.first_dash() {
            Some(_) => splice(&text, target.value.clone(), &format!("- {value}")),
            None if target.value.is_empty() => {
                splice(&text, target.whole.start..target.whole.start, &format!(" {value}"))
            }
            None => splice(&text, target.value.clone(), value),
        }
    }

    /// Returns the file with `item` appended to this key's list.
    pub fn extended(&self, item: &str) -> Option<String> {
        let last = self.last_line();
        if let Some(first) = self.first_dash() {
            let indentation = &self.text[first.whole.start..first.value.start];
            let line = [indentation, "- ", item, line_ending(self.text)].concat();
            return Some(splice(self.text, last.whole.end..last.whole.end, &line));
        }
        let inside = self.text[last.value.clone()].strip_suffix(']')?.trim_end();
        let end = match inside {
            "" => self.content_lines().nth_back(1)?.value.end,
            _ => last.value.start + inside.len(),
        };
        let comma = if self.text[..end].ends_with(',') { " " } else { ", " };
        Some(splice(self.text, end..end, &[comma, item].concat()))
    }
}

fn value_lines(text: &str, range: Range<usize>) -> Vec<Line> {
    let mut quotes = QuoteState::default();
    let mut found = Vec::new();
    for (offset, line) in lines(&text[range.clone()]) {
        let start = range.start + offset;
        let value = line[..quotes.comment_start(line)].trim_ascii_end();
        let indentation = value.len() - value.trim_ascii_start().len();
        found.push(Line {
            whole: start..start + line.len(),
            value: start + indentation..start + value.len(),
        });
    }
    if found.is_empty() {
        found.push(Line { whole: range.clone(), value: range });
    }
    found
}

/// Tracks quoted strings across lines, because a `#` inside quotes does not start a comment.
#[derive(Default)]
struct QuoteState {
    open: Option<char>,
}

impl QuoteState {
    fn comment_start(&mut self, line: &str) -> usize {
        let mut characters = line.char_indices();
        while let Some((offset, character)) = characters.next() {
            let before = &line[..offset];
            let starts_value = || {
                matches!(before.trim(), "" | "-") || before.trim_end().ends_with(['[', ',', '\''])
            };
            match (self.open, character) {
                (Some('"'), '\\') => {
                    // The next character is escaped.
                    characters.next();
                }
                (Some(open), _) if open == character => self.open = None,
                (None, '"' | '\'') if starts_value() => self.open = Some(character),
                (None, '#') if before.is_empty() || before.ends_with([' ', '\t']) => return offset,
                _ => {}
            }
        }
        line.len()
    }
}
