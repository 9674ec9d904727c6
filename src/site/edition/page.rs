//! What `site` is handed. Nothing here can name an entry that the gate held back.
//!
//! Fields that end in `html` are safe markup; all other text is raw and must be escaped.

use std::borrow::Cow;

use jiff::civil::Date;

use crate::book::Kind;
use crate::code::Snippet;
use crate::figure::{Figure, RunFilter};
use crate::markdown::Heading;
use crate::record::ExperimentRuns;
use crate::resolve::Asset;
use crate::view::EntryRecords;
use crate::view::table::{Body, TableView};
use crate::view::trace::{CellLabels, FormulaPiece};

/// What lists, search, feeds and other pages need to know about an entry.
#[derive(Debug)]
pub struct EntryInfo {
    pub slug: String,
    /// Relative to the site's root and percent-encoded, such as `memory/cache/`.
    pub url: String,
    pub title: String,
    pub title_html: String,
    pub term: String,
    pub abbreviation: Option<String>,
    pub aliases: Vec<String>,
    pub kind: Kind,
    pub summary: String,
    /// Without links, so that it is right on any page.
    pub summary_html: String,
    pub authors: Vec<Person>,
    pub reviewers: Vec<Person>,
    pub written: Option<Date>,
    pub checked: Option<Date>,
    /// Former slugs. No other page has any of them.
    pub redirect_from: Vec<String>,
    /// Set only in a preview.
    pub banner: Option<Banner>,
}

impl EntryInfo {
    /// False for a draft or a refused entry, which only a preview has.
    pub fn is_published(&self) -> bool {
        self.banner.is_none()
    }
}

#[derive(Debug, serde::Serialize)]
pub struct Person {
    pub name: String,
    pub url: Option<String>,
}

/// Why an entry in a preview would not be published.
#[derive(Debug)]
pub struct Banner {
    /// `draft` or `refused`.
    pub state: &'static str,
    pub reasons: Vec<String>,
}

/// The rest of an entry, made on demand. Other entries are named by their numbers in the edition.
pub struct Page<'a> {
    /// From this page to the site's root, such as `../../`.
    pub root: String,
    /// The entry's file, such as `entries/grid.md`.
    pub source_path: &'a str,
    /// The summary with its links, or `None` where the body itself opens with that sentence.
    pub definition_html: Option<String>,
    pub body: Vec<Part<'a>>,
    pub headings: &'a [Heading],
    /// The body's prose, inline code and quoted values as plain text, one block on each line.
    pub text: String,
    /// The text of the code blocks.
    pub code: Vec<&'a str>,
    pub related: Vec<usize>,
    pub seen_in: Vec<SeenIn<'a>>,
    /// Every entry that links here and is not in `seen_in`, ascending.
    pub backlinks: Vec<usize>,
    /// The terms that the body links to, in order of first use.
    pub terms_used: Vec<usize>,
    pub sources: Vec<Citation<'a>>,
    /// Whether the review is sealed, and the seal matches.
    pub sealed: bool,
    pub extra: &'a serde_json::Value,
    pub computed_values: Vec<ComputedValue<'a>>,
    pub experiments: Experiments<'a>,
}

/// The entry's own experiments, and all that is needed to run them again.
pub struct Experiments<'a> {
    pub slug: &'a str,
    pub path: &'a str,
    pub snippets: &'a [Snippet],
    pub measurements: &'a EntryRecords,
}

pub struct Table<'a> {
    pub measured: Cow<'a, TableView>,
    /// One for each variant.
    pub bodies: Vec<Body>,
    pub caption_html: Option<String>,
    pub origin: TableOrigin<'a>,
}

pub enum TableOrigin<'a> {
    Own(OwnTable<'a>),
    /// Another entry's.
    Borrowed {
        /// Unique on the page, even if the page has an experiment with the table's own id.
        id: String,
        /// `None` if that entry is not in the edition.
        source: Option<SourceLink<'a>>,
    },
}

/// The way to the table that a borrowed table or chart shows.
pub struct SourceLink<'a> {
    pub url: String,
    /// Its entry's term.
    pub term: &'a str,
}

/// What the page has of a table besides its results.
pub struct OwnTable<'a> {
    pub slug: &'a str,
    pub runs: &'a ExperimentRuns,
    pub code: Vec<CodeLink<'a>>,
    pub quoted: Vec<QuotedCell>,
}

/// A code block of the same page.
pub struct CodeLink<'a> {
    pub name: &'a str,
    pub anchor: String,
}

/// A cell that some page of the edition quotes.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct QuotedCell {
    pub experiment: String,
    /// Empty for the output, and for its number of lines.
    pub row: String,
    pub column: String,
    /// Which of the experiment's fresh runs is quoted.
    pub run: usize,
    /// In the column's own format.
    pub text: String,
}

/// A cell's value, for showing outside its table.
pub struct ShownValue<'a> {
    pub text: String,
    pub unit: Option<&'a str>,
    pub labels: CellLabels,
    /// The GPU and toolkit, in words.
    pub origin: String,
}

/// A quoted value that is worked out from cells.
pub struct ComputedValue<'a> {
    pub id: String,
    /// The result, as the prose shows it.
    pub text: &'a str,
    pub pieces: Vec<FormulaPiece<'a, FormulaOperand<'a>>>,
}

pub struct FormulaOperand<'a> {
    /// Of its cell.
    pub url: String,
    pub value: ShownValue<'a>,
}

pub enum Part<'a> {
    Html(String),
    Table(Box<Table<'a>>),
    Figure {
        figure: &'a Figure,
        /// The entry's own, or those of the entry that the figure borrows from.
        measurements: &'a EntryRecords,
        runs: RunFilter,
        alt: String,
        source: Option<SourceLink<'a>>,
        caption_html: Option<String>,
    },
    /// Where the entry asked for the definitions of [`Page::terms_used`].
    Definitions,
}

/// An item of "Where you meet this".
pub struct SeenIn<'a> {
    /// Set if the item is a page of this book.
    pub entry: Option<usize>,
    /// Ready for an `href` on this page, once escaped.
    pub url: Option<String>,
    pub title: &'a str,
    pub note_html: Option<String>,
    pub owner: bool,
}

pub struct Citation<'a> {
    pub title: &'a str,
    pub url: Option<&'a str>,
    pub checked: Option<Date>,
    pub note_html: Option<String>,
}

/// An image or another file that a shown page links to.
pub struct Attachment<'a> {
    /// Its path in the site.
    pub path: String,
    pub source: AttachmentSource<'a>,
}

pub enum AttachmentSource<'a> {
    Asset(&'a Asset),
    Code(&'a str),
}

/// The folder of the site that holds what glossgen makes besides pages. No entry may use it.
pub const GENERATED: &str = "_glossgen";

/// Where the site keeps a copy of the book's file `path`. Unless it `keeps_type`, it ends in
/// `.txt`, so that a browser shows it rather than running or downloading it.
pub fn attachment_path(path: &str, keeps_type: bool) -> String {
    let suffix = if keeps_type || path.ends_with(".txt") { "" } else { ".txt" };
    format!("{GENERATED}/{path}{suffix}")
}
