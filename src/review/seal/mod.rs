//! Seals: digests of the content that a reviewer read. Each seal version has its own module.

#[cfg(test)]
mod tests;
pub mod v1;
pub mod v2;

use crate::book::{Catalog, Entry};
use crate::resolve::Resolved;

/// An entry with its book and resolved references: the complete input to a seal.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub book: Catalog<'a>,
    pub entry: &'a Entry,
    pub resolved: &'a Resolved,
}

/// A seal parsed from an entry's front matter.
pub enum Seal {
    V1(v1::Seal),
    V2(v2::Seal),
}

/// One way in which an entry differs from its sealed content.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// Version 1 has a single digest for the text, the front matter and the reviewers.
    TextOrFrontMatter,
    FrontMatter,
    Reviewers,
    Text,
    Files,
    Links,
    Values,
    /// A quoted timing is out of tolerance. The values are formatted as on the page.
    Timing {
        quote: String,
        sealed: String,
        now: String,
    },
    /// The overall digest differs although every part matches. The seal itself was probably edited.
    Unknown,
}

impl Seal {
    /// Returns `None` for a malformed seal, or a seal from a newer glossgen.
    pub fn parse(text: &str) -> Option<Self> {
        match text.split_once('-')? {
            ("v1", rest) => v1::Seal::parse(rest).map(Self::V1),
            ("v2", rest) => v2::Seal::parse(rest).map(Self::V2),
            _ => None,
        }
    }

    /// The entry's stored seal. `None` if the seal is missing or cannot be parsed.
    pub fn of(entry: &Entry) -> Option<Self> {
        Self::parse(&entry.front.seal.as_ref()?.text)
    }

    /// The changes since sealing. Empty if the seal is valid. A quote with no value is reported as
    /// a separate error, not as a change.
    pub fn changes(&self, subject: Subject) -> Vec<Change> {
        match self {
            Self::V1(seal) => seal.changes(subject.entry, subject.resolved),
            Self::V2(seal) => seal.changes(subject),
        }
    }
}

impl Change {
    /// A noun phrase to put before "changed".
    fn phrase(&self) -> String {
        let phrase = match self {
            Self::TextOrFrontMatter => "the text or front matter",
            Self::FrontMatter => "the front matter",
            Self::Reviewers => "the list of reviewers",
            Self::Text => "the text",
            Self::Files => "an included file or figure",
            Self::Links => "a link's target",
            Self::Values => "a quoted value",
            Self::Unknown => "the entry or its `seal` line",
            Self::Timing { quote, sealed, now } => {
                return format!("the quoted timing `{quote}` (was {sealed}, now {now})");
            }
        };
        phrase.to_owned()
    }
}

/// Lists changes in prose, such as "the text, a link's target and a quoted value".
pub fn describe_changes(changes: &[Change]) -> String {
    const MAX_NAMED: usize = 8;
    let mut phrases: Vec<String> = changes.iter().take(MAX_NAMED).map(Change::phrase).collect();
    if changes.len() > MAX_NAMED {
        phrases.push(format!("{} more timings", changes.len() - MAX_NAMED));
    }
    match phrases.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
        None => String::new(),
    }
}
