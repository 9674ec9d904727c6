//! Seal version 1, which glossgen still reads but no longer writes: `v1-<text>-<files>-<values>`.
//!
//! Three parts let a refusal say what changed. Books store seals, so nothing that goes into
//! version 1 may ever change; a new rule needs a new version beside it.

pub(super) mod body;
mod columns;

pub use columns::is_exact;

use sha2::{Digest, Sha256};

use super::Change;
use crate::book::{Entry, Kind};
use crate::input::SpannedText;
use crate::markdown::Slot;
use crate::resolve::{Resolved, Target};

const PART_BYTES: usize = 12;
/// How far into an entry's images, linked files or quotes its first sentence is looked for.
const MAX_REPEATED: usize = 16;

pub struct Seal {
    text: String,
    files: String,
    values: String,
}

impl Seal {
    /// Reads what follows `v1-`.
    pub fn parse(parts: &str) -> Option<Self> {
        let [text, files, values] = parts.split('-').collect::<Vec<_>>()[..] else { return None };
        Some(Self { text: text.to_owned(), files: files.to_owned(), values: values.to_owned() })
    }

    pub fn changes(&self, entry: &Entry, resolved: &Resolved) -> Vec<Change> {
        let mut changes = Vec::new();
        if self.text != text(entry) {
            changes.push(Change::TextOrFrontMatter);
        }
        if !files_match(&self.files, entry, resolved) {
            changes.push(Change::Files);
        }
        if !values_match(&self.values, entry, resolved) {
            changes.push(Change::Values);
        }
        changes
    }
}

/// The digest of one of the seal's three parts, while it is being made.
#[derive(Clone, Default)]
struct Part(Sha256);

impl Part {
    /// Lengths keep one field from passing as part of the next.
    fn field(&mut self, name: &str, value: impl AsRef<[u8]>) {
        for bytes in [name.as_bytes(), value.as_ref()] {
            self.0.update((bytes.len() as u64).to_le_bytes());
            self.0.update(bytes);
        }
    }

    fn words<'a>(&mut self, name: &str, values: impl IntoIterator<Item = &'a String>) {
        for value in values {
            self.field(name, body::collapse(value.trim()));
        }
    }

    fn passages<'a>(&mut self, name: &str, values: impl IntoIterator<Item = &'a SpannedText>) {
        self.words(name, values.into_iter().map(|passage| &passage.text));
    }

    fn finish(self) -> String {
        base16ct::lower::encode_string(&self.0.finalize()[..PART_BYTES])
    }
}

fn text(entry: &Entry) -> String {
    let (front, mut part) = (&entry.front, Part::default());
    part.words("title", &front.title);
    part.words("term", &front.term);
    part.words("abbreviation", &front.abbreviation);
    part.words("alias", &front.aliases);
    part.passages("summary", &front.summary);
    let kind = match front.kind {
        Kind::Term => "term",
        Kind::Lesson => "lesson",
        Kind::Error => "error",
    };
    part.field("kind", kind);
    part.passages("author", &front.authors);
    part.passages("reviewer", &front.reviewers);
    part.words("written", &front.written.map(|date| date.to_string()));
    part.passages("related", &front.related);
    for item in &front.seen_in {
        part.field("seen_in", [u8::from(item.owner)]);
        part.passages("target", &item.target);
        part.words("title", &item.title);
        part.passages("note", &item.note);
    }
    for source in &front.sources {
        part.words("source", [&source.title]);
        part.passages("url", &source.url);
        part.passages("note", &source.note);
    }
    let mut extra = front.extra.clone();
    extra.sort_all_objects();
    part.field("extra", extra.to_string());
    body::pieces(&entry.body, &mut |kind, text| part.field(kind, text));
    part.finish()
}

/// Contents alone: the text already has the names, and an entry may move with its files.
fn files_match(stored: &str, entry: &Entry, resolved: &Resolved) -> bool {
    let mut code = Part::default();
    for file in entry.snippets.iter().flat_map(|snippet| snippet.files()) {
        code.field("code", body::trim_lines(&file.text));
    }
    let images: Vec<_> = resolved.images.iter().map(|image| Some(image.as_ref()?.digest)).collect();
    let linked_file = |target: &Option<Target>| match target {
        Some(Target::File(asset)) => Some(asset.digest),
        _ => None,
    };
    let links: Vec<_> = resolved.links.iter().map(linked_file).collect();
    let images_in_summary = in_first_sentence(entry, |slot| matches!(slot, Slot::Image(_)));
    let links_in_summary = in_first_sentence(entry, |slot| matches!(slot, Slot::LinkStart(_)));
    sealed_orders(&images, images_in_summary).any(|images| {
        sealed_orders(&links, links_in_summary).any(|links| {
            let mut part = code.clone();
            for digest in images.iter().chain(&links) {
                part.field("asset", digest);
            }
            part.finish() == stored
        })
    })
}

fn values_match(stored: &str, entry: &Entry, resolved: &Resolved) -> bool {
    let mut exact = Vec::new();
    for quoted in &resolved.quotes {
        let Some(quoted) = quoted else { return true };
        exact.push(is_exact(quoted).then_some(quoted.text.as_str()));
    }
    let in_summary = in_first_sentence(entry, |slot| matches!(slot, Slot::Quote(_)));
    sealed_orders(&exact, in_summary).any(|values| {
        let mut part = Part::default();
        for value in values {
            part.field("value", value);
        }
        part.finish() == stored
    })
}

/// How many references of one kind the first sentence has, if it serves as the summary.
fn in_first_sentence(entry: &Entry, is_of_kind: fn(&Slot) -> bool) -> Option<usize> {
    let slots = entry.summary.slots.iter().filter(|(_, slot)| is_of_kind(slot));
    entry.front.summary.is_none().then(|| slots.count())
}

/// The orders in which version 1 may have digested `references`, today's order first.
///
/// Where the first sentence serves as the summary, its references come twice: once at the front,
/// and again in their place. Where a sentence ends is for `markdown` to say, and it may learn
/// better, so any other run of references is accepted at the front too.
fn sealed_orders<T: Copy>(
    references: &[Option<T>],
    in_summary: Option<usize>,
) -> impl Iterator<Item = Vec<T>> {
    let today: Vec<T> = references.iter().flatten().copied().collect();
    let others = in_summary.into_iter().flat_map(move |repeated| {
        let once: Vec<T> = references.iter().skip(repeated).flatten().copied().collect();
        let reach = once.len().min(MAX_REPEATED);
        let runs = (0..reach).flat_map(move |start| (start + 1..=reach).map(move |end| start..end));
        runs.chain(std::iter::once(0..0)).map(move |run| [&once[run], &once[..]].concat())
    });
    std::iter::once(today).chain(others)
}
