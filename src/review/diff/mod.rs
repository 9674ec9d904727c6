//! What differs between two versions of an entry, in the terms of a reviewer who must read it again.

pub mod marks;
mod tokens;
mod words;

use serde::Serialize;
use similar::{Algorithm, DiffTag};

pub use words::{Edit, Span};

use crate::book::Entry;
use crate::review::seal::v2::{self, Content, values};
use crate::review::seal::{Change, Subject};
use crate::support::maps::IndexSet;
use crate::view::table::Quoted;
use tokens::Token;

const TOLERATED: &str = "within what the seal allows";

/// All that a seal covers of an entry at one time. It outlives the book that it was read from.
pub struct Version {
    /// Each key with its values, as sealed and as typed.
    front: Vec<(&'static str, String, String)>,
    body: Vec<Token>,
    summary: Vec<Token>,
    files: Vec<File>,
    links: Vec<Link>,
    quotes: Vec<Quote>,
}

/// The committed version of an entry that its review is of.
pub struct Reviewed {
    /// The abbreviated hash.
    pub commit: String,
    pub certainty: Certainty,
    pub version: Version,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Certainty {
    /// The seal holds for this version.
    Sealed,
    /// This commit brought the seal, but the entry had changed again by then.
    ChangedBeforeCommit,
    /// There is no seal, and this is the review's baseline.
    Unsealed,
}

struct File {
    path: String,
    digest: [u8; 32],
    code: Option<String>,
}

struct Link {
    /// Among the entry's references; so is a quote's.
    index: usize,
    written: String,
    destination: String,
}

struct Quote {
    index: usize,
    written: String,
    value: Option<Quoted>,
}

#[derive(Clone, Serialize)]
pub struct Difference {
    pub part: Part,
    /// A key, a file, a link or a quote as it is written, or the heading above a passage.
    pub subject: String,
    /// The change, with a few words around it.
    pub spans: Vec<Span>,
}

/// Scripts match on the names.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    FrontMatter,
    Text,
    File,
    Link,
    Value,
}

impl Version {
    pub fn of(subject: Subject) -> Self {
        let Subject { entry, resolved, .. } = subject;
        let content = Content::of(subject);
        let mut front = Vec::from_iter(
            content.front.into_iter().map(|field| (field.key, field.sealed, field.typed)),
        );
        front.extend(reviewer_fields(entry));
        let file = |file: &v2::File| File {
            path: file.path.to_owned(),
            digest: file.digest,
            code: file.code.map(str::to_owned),
        };
        let link = |&index: &usize| Link {
            index,
            written: entry.references.links[index].target.text.clone(),
            destination: v2::destination(subject, index),
        };
        let quote = |&index: &usize| Quote {
            index,
            written: resolved.written_quote(entry, index).text.clone(),
            value: resolved.quotes[index].clone(),
        };
        Self {
            front,
            body: tokens::of_fragment(&entry.document.body, entry),
            summary: tokens::of_fragment(&entry.summary, entry),
            files: content.files.iter().map(file).collect(),
            links: content.links.iter().map(link).collect(),
            quotes: content.quotes.iter().map(quote).collect(),
        }
    }

    /// For a version from just before its review was committed, which lacks the reviewer's name.
    pub fn with_reviewers_of(mut self, entry: &Entry) -> Self {
        self.front.retain(|&(key, ..)| key != "reviewer");
        self.front.extend(reviewer_fields(entry));
        self
    }
}

fn reviewer_fields(entry: &Entry) -> impl Iterator<Item = (&'static str, String, String)> {
    entry.front.reviewers.iter().map(|name| ("reviewer", name.text.clone(), name.text.clone()))
}

/// In the order of [`Part`].
pub fn differences(old: &Version, new: &Version) -> Vec<Difference> {
    let mut found = in_front_matter(old, new);
    for (subject, spans) in words::hunks(&old.body, &new.body) {
        found.push(Difference { part: Part::Text, subject, spans });
    }
    found.extend(in_files(old, new));
    for (before, after) in changed_links(old, new) {
        let subject = after.or(before).map_or("", |link| &link.written);
        let [before, after] =
            [before, after].map(|link| link.map(|link| link.destination.as_str()));
        found.push(Difference::replaced(Part::Link, subject, before, after));
    }
    let mut listed = IndexSet::default();
    for (before, after) in changed_quotes(old, new) {
        if listed.insert(&after.written) {
            found.push(in_quote(before, after));
        }
    }
    found
}

/// Such as " (`title`, `entries/scale.cu:3`)", for the message of a lapse. Passages have no names.
pub fn named_subjects(differences: &[Difference], lapse: &[Change]) -> String {
    const MAX_NAMED: usize = 6;
    let is_named_already = |subject: &String| {
        lapse
            .iter()
            .any(|change| matches!(change, Change::Timing { quote, .. } if quote == subject))
    };
    let named = differences.iter().filter(|difference| {
        difference.part != Part::Text
            && !difference.is_tolerated()
            && !is_named_already(&difference.subject)
    });
    let subjects: IndexSet<String> =
        named.map(|difference| format!("`{}`", difference.subject)).collect();
    if subjects.is_empty() {
        return String::new();
    }
    let more = if subjects.len() > MAX_NAMED { " and more" } else { "" };
    format!(" ({}{more})", Vec::from_iter(subjects.into_iter().take(MAX_NAMED)).join(", "))
}

impl Difference {
    /// Whether it is a value that moved too little to lapse a review.
    pub fn is_tolerated(&self) -> bool {
        self.spans.iter().any(|span| span.edit == Edit::Remark && span.text == TOLERATED)
    }

    fn replaced(part: Part, subject: &str, before: Option<&str>, after: Option<&str>) -> Self {
        let removed = before.map(|text| Span::new(Edit::Removed, text));
        let added = after.map(|text| Span::new(Edit::Added, &format!(" {text}")));
        Self {
            part,
            subject: subject.to_owned(),
            spans: removed.into_iter().chain(added).collect(),
        }
    }

    fn remark(part: Part, subject: &str, remark: &str) -> Self {
        Self { part, subject: subject.to_owned(), spans: vec![Span::new(Edit::Remark, remark)] }
    }
}

fn in_front_matter(old: &Version, new: &Version) -> Vec<Difference> {
    let keys: IndexSet<&str> = new.front.iter().chain(&old.front).map(|&(key, ..)| key).collect();
    let mut found = Vec::new();
    for key in keys {
        let [(old_sealed, old_typed), (new_sealed, new_typed)] = [old, new].map(|version| {
            let fields = version.front.iter().filter(|(other, ..)| *other == key);
            fields
                .map(|(_, sealed, typed)| (sealed, typed.as_str()))
                .unzip::<_, _, Vec<_>, Vec<_>>()
        });
        if old_sealed == new_sealed {
            continue;
        }
        let [before, after] =
            [old_typed, new_typed].map(|values| tokens::of_lines(&values.join("\n")));
        let hunks = words::hunks(&before, &after);
        if hunks.is_empty() {
            found.push(Difference::remark(Part::FrontMatter, key, "is shown differently"));
        }
        for (_, spans) in hunks {
            found.push(Difference { part: Part::FrontMatter, subject: key.to_owned(), spans });
        }
    }
    found
}

fn in_files(old: &Version, new: &Version) -> Vec<Difference> {
    let mut found = Vec::new();
    let mut listed = IndexSet::default();
    for file in changed_files(old, new).filter(|file| listed.insert(&file.path)) {
        let Some(before) = old.files.iter().find(|before| before.path == file.path) else {
            found.push(Difference::remark(Part::File, &file.path, "is new on this page"));
            continue;
        };
        let (Some(before), Some(after)) = (&before.code, &file.code) else {
            found.push(Difference::remark(Part::File, &file.path, "has other contents"));
            continue;
        };
        for (line, spans) in words::hunks(&tokens::of_lines(before), &tokens::of_lines(after)) {
            found.push(Difference {
                part: Part::File,
                subject: format!("{}:{line}", file.path),
                spans,
            });
        }
    }
    for file in changed_files(new, old) {
        if listed.insert(&file.path) {
            found.push(Difference::remark(Part::File, &file.path, "is no longer on this page"));
        }
    }
    found
}

/// The files of `new` that `old` lacks or has with other contents. One that only moved is neither.
fn changed_files<'v>(old: &'v Version, new: &'v Version) -> impl Iterator<Item = &'v File> {
    new.files.iter().filter(|file| match old.files.iter().find(|before| before.path == file.path) {
        Some(before) => before.digest != file.digest,
        None => old.files.iter().all(|before| before.digest != file.digest),
    })
}

/// Each link before and after. One side is `None` where a link was added or removed.
fn changed_links<'v>(
    old: &'v Version,
    new: &'v Version,
) -> Vec<(Option<&'v Link>, Option<&'v Link>)> {
    let destinations =
        |version: &'v Version| Vec::from_iter(version.links.iter().map(|link| &link.destination));
    let mut changed = Vec::new();
    for operation in
        similar::capture_diff_slices(Algorithm::Myers, &destinations(old), &destinations(new))
    {
        if operation.tag() != DiffTag::Equal {
            let (before, after) =
                (&old.links[operation.old_range()], &new.links[operation.new_range()]);
            changed.extend(
                (0..before.len().max(after.len())).map(|at| (before.get(at), after.get(at))),
            );
        }
    }
    changed
}

/// The quotes that are written as before, but have another value or origin. Others are in the text.
fn changed_quotes<'v>(old: &'v Version, new: &'v Version) -> Vec<(&'v Quoted, &'v Quote)> {
    let mut changed = Vec::new();
    for quote in &new.quotes {
        let before = old.quotes.iter().find(|before| before.written == quote.written);
        let (Some(Quote { value: Some(before), .. }), Some(after)) = (before, &quote.value) else {
            continue;
        };
        if before.text != after.text || values::fixed_part(before) != values::fixed_part(after) {
            changed.push((before, quote));
        }
    }
    changed
}

fn in_quote(before: &Quoted, quote: &Quote) -> Difference {
    let after = quote.value.as_ref().unwrap_or(before);
    let mut difference =
        Difference::replaced(Part::Value, &quote.written, Some(&before.text), Some(&after.text));
    if before.text == after.text {
        difference.spans = vec![Span::new(Edit::Same, &after.text)];
    }
    let remark = if before.format != after.format {
        "its format changed"
    } else if before.fingerprints() != after.fingerprints() {
        "its experiment changed"
    } else if before.variation != after.variation {
        "its tolerance changed"
    } else if values::fixed_part(before) == values::fixed_part(after)
        && !before.number.is_some_and(|number| values::has_moved(after, number))
    {
        TOLERATED
    } else {
        return difference;
    };
    difference.spans.push(Span::new(Edit::Remark, remark));
    difference
}
