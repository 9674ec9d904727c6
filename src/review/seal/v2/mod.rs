//! Seal version 2: `v2-<whole>-<parts>-<reviewers>`, then `-<timings>` if any are quoted.
//!
//! `whole` is a digest of what the reader is shown, and it alone decides. `parts` holds the first
//! digits of the five digests that went into it, so that a lapse can say what changed. `reviewers`
//! stands apart, so that a second reviewer can join without voiding the first one's signature.
//! `timings` are numbers rather than a digest, since they may move a little.
//!
//! Books store seals, so nothing that goes into version 2 may ever change.

mod content;
mod links;
pub mod markup;
pub mod values;

use std::fmt;

use sha2::{Digest as _, Sha256};

pub use content::{Content, File};
pub use links::destination;

use super::{Change, Subject};
use crate::book::Entry;

/// Hexadecimal digits. A signature rests on the whole, so two pages must not be able to share it.
const WHOLE_DIGITS: usize = 48;
const PART_DIGITS: usize = 6;
const REVIEWERS_DIGITS: usize = 8;
const PARTS: [Change; 5] =
    [Change::FrontMatter, Change::Text, Change::Files, Change::Links, Change::Values];

#[derive(Clone, PartialEq)]
pub struct Seal {
    whole: String,
    parts: String,
    reviewers: String,
    timings: Vec<f64>,
}

impl Seal {
    /// Seals an entry as it is now. A quote with no value is sealed as having none.
    pub fn new(subject: Subject) -> Self {
        let content = Content::of(subject);
        let links = links::digest(subject, &content.links);
        let digests = part_digests(subject, &content, links);
        Self {
            whole: whole(&digests),
            parts: digests.iter().map(|digest| &digest[..PART_DIGITS]).collect(),
            reviewers: reviewers(subject.entry),
            timings: values::timings(subject, &content.quotes),
        }
    }

    /// Reads what follows `v2-`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut fields = text.splitn(4, '-');
        let mut digits = |count: usize| {
            let field = fields.next()?;
            let is_hex = field.bytes().all(|byte| byte.is_ascii_hexdigit());
            (is_hex && field.len() == count).then(|| field.to_owned())
        };
        let whole = digits(WHOLE_DIGITS)?;
        let parts = digits(PART_DIGITS * PARTS.len())?;
        let reviewers = digits(REVIEWERS_DIGITS)?;
        let mut timings = Vec::new();
        for number in fields.next().into_iter().flat_map(|timings| timings.split('_')) {
            timings.push(number.parse().ok().filter(|number: &f64| number.is_finite())?);
        }
        Some(Self { whole, parts, reviewers, timings })
    }

    /// The same seal, for the reviewers that `entry` has now.
    pub fn with_reviewers_of(&self, entry: &Entry) -> Self {
        Self { reviewers: reviewers(entry), ..self.clone() }
    }

    pub fn has_timings(&self) -> bool {
        !self.timings.is_empty()
    }

    /// What a signature covers: all but the list of reviewers.
    pub fn signed_part(&self) -> String {
        format!("v2-{}-{}{}", self.whole, self.parts, self.written_timings())
    }

    pub fn changes(&self, subject: Subject) -> Vec<Change> {
        let content = Content::of(subject);
        let is_sealed_links = |digest: &str| self.has_part(&Change::Links, digest);
        let links = links::digest_before_renames(subject, &content.links, is_sealed_links);
        let digests = part_digests(subject, &content, links);
        let has_all_values = content.quotes.iter().all(|&at| subject.resolved.quotes[at].is_some());

        let mut changes = Vec::new();
        for (part, digest) in PARTS.iter().zip(&digests) {
            let can_be_judged = has_all_values || *part != Change::Values;
            if can_be_judged && !self.has_part(part, digest) {
                changes.push(part.clone());
            }
        }
        if has_all_values && changes.is_empty() && whole(&digests) != self.whole {
            changes.push(Change::Unknown);
        }
        if self.reviewers != reviewers(subject.entry) {
            changes.push(Change::Reviewers);
        }
        // With other quotes than were sealed, the numbers could not be paired with them.
        if has_all_values && !changes.contains(&Change::Values) {
            changes.extend(values::moved_timings(subject, &content.quotes, &self.timings));
        }
        changes
    }

    fn has_part(&self, part: &Change, digest: &str) -> bool {
        let Some(index) = PARTS.iter().position(|other| other == part) else { return false };
        self.parts[index * PART_DIGITS..].starts_with(&digest[..PART_DIGITS])
    }

    fn written_timings(&self) -> String {
        if self.timings.is_empty() {
            return String::new();
        }
        format!("-{}", self.timings.iter().map(f64::to_string).collect::<Vec<_>>().join("_"))
    }
}

impl fmt::Display for Seal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "v2-{}-{}-{}{}", self.whole, self.parts, self.reviewers, self.written_timings())
    }
}

/// In the order of [`PARTS`].
fn part_digests(subject: Subject, content: &Content, links: String) -> [String; 5] {
    let mut front = Digest::default();
    for field in &content.front {
        front.field(field.key, &field.sealed);
    }
    let mut text = Digest::default();
    text.field("text", &content.text);
    // Contents alone: the text already has the names, and an entry may move with its files.
    let mut files = Digest::default();
    for file in &content.files {
        files.field("file", file.digest);
    }
    [front.finish(), text.finish(), files.finish(), links, values::digest(subject, &content.quotes)]
}

fn whole(parts: &[String]) -> String {
    let mut digest = Digest::default();
    for part in parts {
        digest.field("part", part);
    }
    digest.finish()[..WHOLE_DIGITS].to_owned()
}

fn reviewers(entry: &Entry) -> String {
    let mut digest = Digest::default();
    for reviewer in &entry.front.reviewers {
        digest.field("reviewer", &reviewer.text);
    }
    digest.finish()[..REVIEWERS_DIGITS].to_owned()
}

#[derive(Default)]
struct Digest(Sha256);

impl Digest {
    /// Lengths keep one field from passing as part of the next.
    fn field(&mut self, name: &str, value: impl AsRef<[u8]>) {
        for bytes in [name.as_bytes(), value.as_ref()] {
            self.0.update((bytes.len() as u64).to_le_bytes());
            self.0.update(bytes);
        }
    }

    /// In hexadecimal.
    fn finish(self) -> String {
        base16ct::lower::encode_string(&self.0.finalize())
    }
}
