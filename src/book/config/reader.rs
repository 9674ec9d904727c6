//! Reads typed values from TOML tables, and reports each error with its location.

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use crate::book::front_matter::fold_key;
use crate::input::text::Locator;
use crate::support::diagnostic::{Code, Diagnostic, suggest};

/// A TOML value with its byte range in the file.
pub type Item<'a> = Spanned<DeValue<'a>>;

/// The values of a table, indexed by the canonical spelling of their keys.
pub struct Fields<'t, 'i>(Vec<(&'static str, &'t Item<'i>)>);

impl<'t, 'i> Fields<'t, 'i> {
    pub fn get(&self, key: &str) -> Option<&'t Item<'i>> {
        self.0.iter().find(|(known, _)| *known == key).map(|&(_, item)| item)
    }

    /// Rebuilds the table with canonical keys, for deserializing with serde.
    pub fn to_table(&self) -> DeTable<'i> {
        let pair = |&(key, item): &(&'static str, &Item<'i>)| {
            (Spanned::new(item.span(), key.into()), item.clone())
        };
        self.0.iter().map(pair).collect()
    }
}

/// Converts TOML values and collects diagnostics. Methods return `None` for a missing or invalid
/// value.
pub struct Reader<'a> {
    pub locator: Locator<'a>,
    pub diagnostics: &'a mut Vec<Diagnostic>,
}

impl Reader<'_> {
    /// Reports an error at the byte `offset` of the file.
    pub fn error(&mut self, offset: usize, message: impl Into<String>, help: impl Into<String>) {
        let at = self.locator.at(offset);
        self.diagnostics.push(Diagnostic::error(Code::InvalidConfig, &at, message, help));
    }

    /// Looks up `keys` in `table`, ignoring case, spaces, `_` and `-`. Unknown and repeated keys
    /// are reported. `table_name` is used in messages.
    pub fn fields<'t, 'i>(
        &mut self,
        table: Option<&'t Item<'i>>,
        table_name: &str,
        keys: &[&'static str],
    ) -> Fields<'t, 'i> {
        let mut fields = Fields(Vec::new());
        let Some(table) = self.table(table, table_name) else { return fields };
        for (written, value) in table {
            let (name, offset) = (written.get_ref(), written.span().start);
            match keys.iter().find(|key| fold_key(key) == fold_key(name)) {
                Some(key) if fields.get(key).is_some() => {
                    let message = format!("the key `{key}` is repeated");
                    self.error(offset, message, "remove one of the two keys");
                }
                Some(key) => fields.0.push((key, value)),
                None => {
                    let message = format!("unknown key `{name}` in {table_name}");
                    let otherwise = "remove it, or move it to its own table";
                    let help = suggest(name, keys.iter().copied(), otherwise);
                    let at = self.locator.at(offset);
                    self.diagnostics.push(Diagnostic::warning(
                        Code::UnknownKey,
                        &at,
                        message,
                        help,
                    ));
                }
            }
        }
        fields
    }

    /// Reads `item` as a table.
    pub fn table<'t, 'i>(
        &mut self,
        item: Option<&'t Item<'i>>,
        table_name: &str,
    ) -> Option<&'t DeTable<'i>> {
        let item = item?;
        let table = item.get_ref().as_table();
        if table.is_none() {
            let help = format!("write {table_name} on a line of its own, with its keys below");
            self.error(item.span().start, format!("{table_name} must be a table"), help);
        }
        table
    }

    /// Deserializes `item`. `help` accompanies the error if that fails.
    pub fn value<'i, T: Deserialize<'i>>(
        &mut self,
        item: Option<&Item<'i>>,
        help: &str,
    ) -> Option<T> {
        let item = item?;
        match T::deserialize(ValueDeserializer::from(item.clone())) {
            Ok(value) => Some(value),
            Err(error) => {
                self.error(error.span().unwrap_or(item.span()).start, error.message(), help);
                None
            }
        }
    }

    /// Reads a string and trims it. An empty string gives `None`.
    pub fn text(&mut self, item: Option<&Item>) -> Option<String> {
        let text: String = self.value(item, "put the text in double quotes")?;
        let text = text.trim();
        (!text.is_empty()).then(|| text.to_owned())
    }

    /// Reads a string or a list of strings.
    pub fn texts(&mut self, item: Option<&Item>) -> Vec<String> {
        match item.and_then(|item| item.get_ref().as_array()) {
            Some(items) => items.iter().filter_map(|item| self.text(Some(item))).collect(),
            None => self.text(item).into_iter().collect(),
        }
    }

    /// Reads a URL and validates it with `parse`, whose error becomes the help text.
    pub fn url(
        &mut self,
        item: Option<&Item>,
        parse: fn(&str) -> Result<String, String>,
    ) -> Option<String> {
        let text = self.text(item)?;
        match parse(&text) {
            Ok(url) => Some(url),
            Err(help) => {
                self.error(item?.span().start, format!("`{text}` is not a usable URL"), help);
                None
            }
        }
    }
}
