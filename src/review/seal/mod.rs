//! Seals: digests of what a reviewer read. Each stored version has a module of its own.

#[cfg(test)]
mod tests;
pub mod v1;
pub mod v2;

use crate::book::{Catalog, Entry};
use crate::resolve::Resolved;

/// An entry with what it refers to: all that a seal is made from.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub book: Catalog<'a>,
    pub entry: &'a Entry,
    pub resolved: &'a Resolved,
}

/// A seal as an entry's front matter holds it.
pub enum Seal {
    V1(v1::Seal),
    V2(v2::Seal),
}

/// One thing that differs from what was sealed.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// Version 1 cannot tell these apart, nor from the reviewers.
    TextOrFrontMatter,
    FrontMatter,
    Reviewers,
    Text,
    Files,
    Links,
    Values,
    /// A quoted timing that moved too far. The values are formatted as on the page.
    Timing {
        quote: String,
        sealed: String,
        now: String,
    },
    /// The whole differs, though no part does: the seal itself was most likely edited.
    Unknown,
}

impl Seal {
    /// `None` for text that is no seal, or one from a later glossgen.
    pub fn parse(text: &str) -> Option<Self> {
        match text.split_once('-')? {
            ("v1", rest) => v1::Seal::parse(rest).map(Self::V1),
            ("v2", rest) => v2::Seal::parse(rest).map(Self::V2),
            _ => None,
        }
    }

    pub fn of(entry: &Entry) -> Option<Self> {
        Self::parse(&entry.front.seal.as_ref()?.text)
    }

    /// Empty while the seal holds. A quote with no value is an error of its own, and no change.
    pub fn changes(&self, subject: Subject) -> Vec<Change> {
        match self {
            Self::V1(seal) => seal.changes(subject.entry, subject.resolved),
            Self::V2(seal) => seal.changes(subject),
        }
    }
}

impl Change {
    /// A phrase that goes before "changed".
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

/// `the text, a link's target and a quoted value`.
pub fn in_words(changes: &[Change]) -> String {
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
