//! Reads typed fields from the YAML of front matter, `measure` blocks and `figure` blocks.
//!
//! Reading continues after an error, so that one run reports every error. Most methods accept a
//! field or an optional field, and return `None` both for an absent field and after reporting an
//! error.

use std::ops::RangeInclusive;

use super::SpannedText;
use super::yaml::Node;
use crate::support::diagnostic::{Code, Diagnostic, Location, suggest};

/// A YAML value, with the key that names it in diagnostics.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    pub key: &'a str,
    pub node: &'a Node,
}

impl<'a> Field<'a> {
    pub fn new(key: &'a str, node: &'a Node) -> Self {
        Self { key, node }
    }

    pub fn at(self) -> &'a Location {
        &self.node.at
    }

    /// Returns the items of a list, each with the list's key. A single value counts as a list of
    /// one item.
    pub fn items(self) -> impl ExactSizeIterator<Item = Field<'a>> {
        self.node.items().iter().map(move |item| Field::new(self.key, item))
    }
}

impl Node {
    /// Returns the field `key` of a mapping, even if its value is blank.
    pub fn field<'a>(&'a self, key: &'a str) -> Option<Field<'a>> {
        Some(Field::new(key, self.get(key)?))
    }

    /// Returns the field `key` of a mapping, unless its value is blank.
    pub fn filled<'a>(&'a self, key: &'a str) -> Option<Field<'a>> {
        self.field(key).filter(|field| !field.node.is_blank())
    }
}

/// Converts fields to Rust values, and collects diagnostics for invalid fields.
pub struct Reader<'a> {
    /// The code of the errors that this reader reports.
    code: Code,
    diagnostics: &'a mut Vec<Diagnostic>,
    has_failed: bool,
}

impl<'a> Reader<'a> {
    pub fn new(code: Code, diagnostics: &'a mut Vec<Diagnostic>) -> Self {
        Self { code, diagnostics, has_failed: false }
    }

    /// Whether an error has been reported through this reader.
    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    /// Adds a diagnostic. An error also marks the reader as failed.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.has_failed |= diagnostic.is_error();
        self.diagnostics.push(diagnostic);
    }

    /// Reports an error with this reader's code.
    pub fn error(&mut self, at: &Location, message: impl Into<String>, help: impl Into<String>) {
        self.report(Diagnostic::error(self.code, at, message, help));
    }

    /// Reports an error, and returns `None` for the caller to pass on.
    pub fn fail<T>(
        &mut self,
        at: &Location,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Option<T> {
        self.error(at, message, help);
        None
    }

    /// Returns the key-value pairs of `map`. Reports an error if the node is not a mapping.
    pub fn pairs<'n>(&mut self, map: &'n Node) -> &'n [(SpannedText, Node)] {
        if map.pairs().is_none() {
            let help = "write `key: value`, one on each line";
            self.error(&map.at, "expected keys with values here", help);
        }
        map.pairs().unwrap_or_default()
    }

    /// Reports `key` unless it is one of `known`.
    pub fn check_key(&mut self, key: &SpannedText, known: &[&str]) {
        if !known.contains(&key.text.as_str()) {
            let help = suggest(&key.text, known.iter().copied(), "remove it");
            self.error(&key.at, format!("unknown key `{}`", key.text), help);
        }
    }

    /// Checks that `map` is a mapping whose keys are all in `known`.
    pub fn check_keys(&mut self, map: &Node, known: &[&str]) {
        for (key, _) in self.pairs(map) {
            self.check_key(key, known);
        }
    }

    /// Returns the field `key`. Reports an error with `help` if the field is absent or blank.
    pub fn required<'n>(&mut self, map: &'n Node, key: &'n str, help: &str) -> Option<Field<'n>> {
        let field = map.filled(key);
        if field.is_none() {
            self.error(&map.at, format!("`{key}` is missing"), help);
        }
        field
    }

    /// Reads a scalar, untrimmed, with its location.
    pub fn spanned_text<'n>(&mut self, field: impl Into<Option<Field<'n>>>) -> Option<SpannedText> {
        let Field { key, node } = field.into()?;
        if node.text().is_none() {
            let message = format!("`{key}` takes text, but YAML reads this as a list or a mapping");
            let help = "write one value, in quotes if it starts with `[` or `{` or has `: ` in it";
            self.error(&node.at, message, help);
        }
        node.spanned_text()
    }

    /// Reads a scalar, trimmed.
    pub fn text<'n>(&mut self, field: impl Into<Option<Field<'n>>>) -> Option<String> {
        Some(self.spanned_text(field)?.text.trim().to_owned())
    }

    /// Reads a scalar or a list of scalars, each trimmed and with its location.
    pub fn list<'n>(&mut self, field: impl Into<Option<Field<'n>>>) -> Vec<SpannedText> {
        let Some(field) = field.into() else { return Vec::new() };
        let trimmed = |item: Field| Some(SpannedText::new(self.text(item)?, item.at().clone()));
        field.items().filter_map(trimmed).collect()
    }

    /// Like [`Self::list`], without the locations.
    pub fn texts<'n>(&mut self, field: impl Into<Option<Field<'n>>>) -> Vec<String> {
        self.list(field).into_iter().map(|item| item.text).collect()
    }

    /// Reads a scalar with `parse`. Reports an error with `help` if `parse` returns `None`.
    pub fn parsed<'n, T>(
        &mut self,
        field: impl Into<Option<Field<'n>>>,
        help: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Option<T> {
        let field = field.into()?;
        let text = self.text(field)?;
        let value = parse(&text);
        if value.is_none() {
            self.error(field.at(), format!("`{}` cannot be `{text}`", field.key), help);
        }
        value
    }

    /// Reads one of the keywords in `choices`, ignoring case, and returns the keyword's value.
    pub fn choice<'n, T: Copy>(
        &mut self,
        field: impl Into<Option<Field<'n>>>,
        choices: &[(&str, T)],
    ) -> Option<T> {
        let field = field.into()?;
        let text = self.text(field)?;
        if let Some(&(_, value)) = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&text))
        {
            return Some(value);
        }
        let help = suggest(&text, choices.iter().map(|&(name, _)| name), "correct it");
        self.fail(field.at(), format!("`{}` cannot be `{text}`", field.key), help)
    }

    /// Reads a boolean in any spelling that [`Node::boolean`] accepts.
    pub fn boolean<'n>(&mut self, field: impl Into<Option<Field<'n>>>) -> Option<bool> {
        let Field { key, node } = field.into()?;
        if node.boolean().is_none() {
            let help = format!("write `{key}: true` or `{key}: false`");
            self.error(&node.at, format!("`{key}` is neither true nor false"), help);
        }
        node.boolean()
    }

    /// Reads a boolean that defaults to false.
    pub fn flag<'n>(&mut self, field: impl Into<Option<Field<'n>>>) -> bool {
        self.boolean(field).unwrap_or(false)
    }

    /// Reads an integer in the range `allowed`. Underscores between digits are ignored.
    pub fn whole_number<'n>(
        &mut self,
        field: impl Into<Option<Field<'n>>>,
        allowed: RangeInclusive<u64>,
    ) -> Option<u64> {
        let Field { key, node } = field.into()?;
        let digits = node.text().unwrap_or_default().trim().replace('_', "");
        if let Ok(number) = digits.parse()
            && allowed.contains(&number)
        {
            return Some(number);
        }
        let (min, max) = allowed.into_inner();
        let message = format!("`{key}` must be a whole number from {min} to {max}");
        self.fail(&node.at, message, "write it in plain digits, with no commas or arithmetic")
    }
}
