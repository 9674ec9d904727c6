//! Edits individual front matter keys in place, and preserves every other byte.
//!
//! A YAML serialiser would lose comments and layout, so this module edits lines. Each edit is
//! verified by parsing the result, and returns `None` if the meaning of any other key changed.

mod field;

use std::ops::Range;

use crate::book::canonical_key;
use crate::book::layout::{self, Layout};
use crate::input::text::lines;
use crate::input::yaml::{self, Node, Value};
use crate::support::diagnostic::{Code, Location};
use field::Field;

/// A new key is inserted below the last of these keys.
const BYLINE_KEYS: [&str; 6] = ["author", "written", "reviewer", "checked", "seal", "signatures"];

/// Sets `key` to the single `value`, and keeps the file's spelling of the key.
pub fn set(text: &str, key: &str, value: &str) -> Option<String> {
    let front = ParsedFile::parse(text)?;
    let edited = match front.field(key) {
        Some(field) => field.replaced(&scalar(value)),
        None => front.with_line(&format!("{key}: {}", scalar(value)))?,
    };
    front.verify_edit(edited, key, &[value])
}

/// Appends `value` to the values of `key`, which must exist.
pub fn append(text: &str, key: &str, value: &str) -> Option<String> {
    let front = ParsedFile::parse(text)?;
    let field = front.field(key)?;
    let values: Vec<&str> =
        field.node.items().iter().filter_map(Node::text).chain([value]).collect();
    let edited = match field.node.value {
        Value::List(_) => field.extended(&scalar(value))?,
        _ => {
            let items: Vec<String> = values.iter().map(|value| scalar(value.trim())).collect();
            field.replaced(&format!("[{}]", items.join(", ")))
        }
    };
    front.verify_edit(edited, key, &values)
}

/// Sets `key` to `values`. An empty list removes the key.
pub fn set_list(text: &str, key: &str, values: &[String]) -> Option<String> {
    let Some((first, others)) = values.split_first() else { return remove(text, key) };
    others.iter().try_fold(set(text, key, first)?, |text, value| append(&text, key, value))
}

fn remove(text: &str, key: &str) -> Option<String> {
    let front = ParsedFile::parse(text)?;
    let Some(field) = front.field(key) else { return Some(text.to_owned()) };
    let line_start = text[..field.start()].rfind(['\r', '\n'])? + 1;
    front.verify_edit(splice(text, line_start..field.end(), ""), key, &[])
}

/// Adds minimal front matter to a file that has none.
pub fn with_front_matter(text: &str, title: &str) -> String {
    match layout::of(text) {
        Layout::Plain => {
            ["---", &format!("title: {}", scalar(title)), "---", text].join(line_ending(text))
        }
        _ => text.to_owned(),
    }
}

/// Formats a YAML scalar. The text is quoted unless every YAML parser reads it literally, even
/// inside `[...]`.
fn scalar(text: &str) -> String {
    let is_word = text.starts_with(char::is_alphabetic)
        && text.chars().all(|c| c.is_alphanumeric() || " .-_'".contains(c))
        && !["null", "true", "false", "yes", "no", "on", "off", "y", "n"]
            .contains(&&*text.to_lowercase());
    let is_date = text.parse::<jiff::civil::Date>().is_ok_and(|date| date.to_string() == text);
    if is_word || is_date { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}

fn line_ending(text: &str) -> &str {
    match text.find(['\r', '\n']) {
        Some(end) if text[end..].starts_with("\r\n") => "\r\n",
        Some(end) => &text[end..=end],
        None => "\n",
    }
}

fn splice(text: &str, range: Range<usize>, with: &str) -> String {
    [&text[..range.start], with, &text[range.end..]].concat()
}

/// A file with its parsed front matter.
struct ParsedFile<'a> {
    text: &'a str,
    range: Range<usize>,
    tree: Node,
}

impl<'a> ParsedFile<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let Layout::Split { front_matter: range, .. } = layout::of(text) else { return None };
        let source = text[range.clone()].replace("\r\n", "\n").replace('\r', "\n");
        let tree = yaml::parse(
            &source,
            &Location::start_of(""),
            Code::InvalidFrontMatter,
            &mut Vec::new(),
        )?;
        Some(Self { text, range, tree })
    }

    /// The offset in the file of the line that `at` is on.
    fn line_start(&self, at: &Location) -> Option<usize> {
        let (offset, _) = lines(&self.text[self.range.clone()]).nth(at.line as usize - 1)?;
        Some(self.range.start + offset)
    }

    fn field(&self, key: &str) -> Option<Field<'_>> {
        let pairs = self.tree.pairs()?;
        let index =
            pairs.iter().position(|(written, _)| canonical_key(&written.text) == Some(key))?;
        let line = self.line_start(&pairs[index].0.at)?;
        let end = match pairs.get(index + 1) {
            Some((next_key, _)) => self.line_start(&next_key.at)?,
            None => self.range.end,
        };
        let start = line + self.text.get(line..end)?.find(':')? + 1;
        let takes_list = matches!(key, "author" | "reviewer" | "signatures");
        Some(Field::new(self.text, start..end, &pairs[index].1, takes_list))
    }

    /// Returns the file with `line` inserted below the byline keys, or else at the end of the front
    /// matter.
    fn with_line(&self, line: &str) -> Option<String> {
        let byline_ends = BYLINE_KEYS.iter().filter_map(|key| Some(self.field(key)?.end()));
        let offset = byline_ends.max().unwrap_or(self.range.end);
        let first_line = match self.tree.pairs().unwrap_or_default().first() {
            Some((first_key, _)) => self.line_start(&first_key.at)?,
            None => self.range.end,
        };
        let indentation: String =
            self.text[first_line..].chars().take_while(|&c| c == ' ').collect();
        let line = [&indentation, line, line_ending(self.text)].concat();
        Some(splice(self.text, offset..offset, &line))
    }

    /// Returns `edited` if `key` now has `values` and every other key is unchanged.
    fn verify_edit(&self, edited: String, key: &str, values: &[&str]) -> Option<String> {
        let after = ParsedFile::parse(&edited)?;
        let items = after.field(key).map_or(&[][..], |field| field.node.items());
        let found = items.iter().map(|item| item.text().map(str::trim));
        let others = |front: &ParsedFile| -> Vec<String> {
            let pairs = front.tree.pairs().unwrap_or_default().iter();
            let others = pairs.filter(|(written, _)| canonical_key(&written.text) != Some(key));
            others
                .map(|(written, node)| format!("{:?}{}", written.text, canonical_form(node)))
                .collect()
        };
        let is_right = found.eq(values.iter().map(|value| Some(value.trim())))
            && others(self) == others(&after);
        is_right.then_some(edited)
    }
}

/// Serialises a value without its source locations, for comparison.
fn canonical_form(node: &Node) -> String {
    match &node.value {
        Value::Scalar { text, .. } => format!("{text:?}"),
        Value::List(items) => format!("[{}]", items.iter().map(canonical_form).collect::<String>()),
        Value::Map(pairs) => {
            let pairs =
                pairs.iter().map(|(key, node)| format!("{:?}{}", key.text, canonical_form(node)));
            format!("{{{}}}", pairs.collect::<String>())
        }
    }
}

#[cfg(test)]
mod tests;
