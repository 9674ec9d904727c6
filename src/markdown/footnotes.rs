//! Numbers footnotes in order of first use, and collects their definitions for the end of the page.

use std::fmt::Write;

use pulldown_cmark::{Event, Tag};
use rustc_hash::FxHashMap;

use super::events::{Spanned, split_element};

/// The footnotes of one document. Names are case-insensitive.
#[derive(Default)]
pub struct Footnotes<'e, 'a> {
    definitions: FxHashMap<String, &'e [Spanned<'a>]>,
    numbers: FxHashMap<String, usize>,
    /// The content of each referenced footnote, in order of number.
    used: Vec<&'e [Spanned<'a>]>,
}

impl<'e, 'a> Footnotes<'e, 'a> {
    /// Collects the definitions in `events`. The first definition of a name wins.
    pub fn from_events(events: &'e [Spanned<'a>]) -> Self {
        let mut definitions = FxHashMap::default();
        for (index, (event, _)) in events.iter().enumerate() {
            if let Event::Start(Tag::FootnoteDefinition(name)) = event {
                definitions
                    .entry(name.to_lowercase())
                    .or_insert_with(|| split_element(&events[index + 1..]).0);
            }
        }
        Self { definitions, ..Self::default() }
    }

    /// Appends the superscript link to the footnote `name`, numbering the footnote on first use.
    pub fn push_reference(&mut self, html: &mut String, name: &str) {
        let name = name.to_lowercase();
        // Only the first reference has an id, which the footnote links back to.
        let mut id = String::new();
        if !self.numbers.contains_key(&name) {
            self.used.push(self.definitions.get(&name).copied().unwrap_or_default());
            self.numbers.insert(name.clone(), self.used.len());
            id = format!(" id=\"gg-note-ref-{}\"", self.used.len());
        }
        let number = self.numbers[&name];
        let _ = write!(
            html,
            "<sup class=\"footnote-ref\"><a{id} href=\"#gg-note-{number}\" aria-label=\"Footnote {number}\">{number}</a></sup>"
        );
    }

    /// The content of footnote `number`, counting from 1.
    pub fn content(&self, number: usize) -> Option<&'e [Spanned<'a>]> {
        self.used.get(number - 1).copied()
    }

    pub fn is_used(&self, name: &str) -> bool {
        self.numbers.contains_key(&name.to_lowercase())
    }
}
