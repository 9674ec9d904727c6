//! Renders Markdown to HTML, with placeholders ([`Slot`]s) for content that depends on the rest of
//! the book.
//!
//! An entry is parsed once. Its links, images and quoted values are collected as [`References`].
//! `edition` fills the slots after the publication gate has decided which entries may be shown.

mod bare_urls;
mod bold;
mod callouts;
mod cuda_prose;
mod events;
mod footnotes;
mod foreign;
mod headings;
mod lints;
mod masks;
mod maths;
mod parser;
mod raw_html;
mod summary;
mod writer;

pub use headings::{Heading, anchor_for};
pub use maths::Formula;

use crate::input::SpannedText;
use crate::input::text::Locator;
use crate::support::diagnostic::{Diagnostic, Location};
use writer::Writer;

/// The prefix of a code span that quotes a measured value.
const QUOTE_PREFIX: &str = "{measured}";

/// Sanitised HTML, with slots that are filled in later.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fragment {
    pub html: String,
    /// Each slot with its byte offset in `html`, in ascending order.
    pub slots: Vec<(usize, Slot)>,
}

/// A placeholder in a [`Fragment`]. The payload indexes the matching list in [`References`] or
/// [`Document`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    LinkStart(usize),
    LinkEnd(usize),
    Image(usize),
    Quote(usize),
    Formula(usize),
    Code(usize),
    Table(usize),
    Figure(usize),
    Definitions,
}

/// The links, images, quoted values and formulas of all the fragments of one entry.
#[derive(Debug, Default)]
pub struct References {
    pub links: Vec<Link>,
    pub images: Vec<Image>,
    /// The expression of each `{measured}` code span.
    pub quotes: Vec<SpannedText>,
    /// The indices in `links` of the links that were written as bare URLs, in ascending order.
    pub bare_links: Vec<usize>,
    pub formulas: Vec<Formula>,
}

/// A link whose target is not yet resolved.
#[derive(Debug)]
pub struct Link {
    pub target: SpannedText,
    /// Whether this is a wiki link, written `[[name]]`.
    pub by_name: bool,
    pub title: String,
}

/// An image whose target is not yet resolved.
#[derive(Debug)]
pub struct Image {
    pub target: SpannedText,
    pub alt: Fragment,
    /// Extra attributes as sanitised HTML, each preceded by a space.
    pub attributes: String,
}

/// A fenced or indented code block.
#[derive(Debug)]
pub struct Fence {
    /// The info string: the text after the opening backticks.
    pub info: SpannedText,
    pub content: SpannedText,
}

/// The parsed body of an entry.
#[derive(Debug, Default)]
pub struct Document {
    pub body: Fragment,
    /// The first sentence of the body. Set only if the front matter has no summary.
    pub summary: Option<Fragment>,
    /// The text of the first heading. Set only if the front matter has no title.
    pub title: Option<String>,
    pub headings: Vec<Heading>,
    /// Every `id` in the body, sorted.
    pub anchors: Vec<String>,
    /// Sorted `(GitHub's id, our id)` pairs, for the headings whose two ids differ.
    pub anchor_aliases: Vec<(String, String)>,
    pub code_blocks: Vec<Fence>,
    pub measure_blocks: Vec<SpannedText>,
    pub figure_blocks: Vec<SpannedText>,
}

/// Facts about the enclosing page that affect how the body is parsed.
pub struct ParseContext<'a> {
    pub title: Option<&'a str>,
    pub has_summary: bool,
    /// The ids that the page already uses, which headings must avoid.
    pub anchors: &'a [&'a str],
}

/// Parses the body of an entry. `start` is the location of `text` in its file.
pub fn parse_document(
    text: &str,
    start: &Location,
    context: &ParseContext,
    references: &mut References,
    diagnostics: &mut Vec<Diagnostic>,
) -> Document {
    let locator = Locator::new(text, start);
    let mut events = parser::parse_events(text, &locator, diagnostics);
    let title = headings::take_title(&mut events, context.title);
    let sentence = (!context.has_summary).then(|| summary::first_sentence(&events)).flatten();
    let summary = sentence
        .map(|sentence| Writer::new(&locator, &[], references, diagnostics).finish(&sentence).body);
    let mut writer = Writer::new(&locator, context.anchors, references, diagnostics);
    writer.reserve(2 * text.len());
    let mut document = Document { summary, title, ..writer.finish(&events) };
    document.anchor_aliases = headings::aliases(&document.headings);
    // Every body stays in memory until the site is written. Copy the string to drop its spare
    // capacity, since shrinking in place may free nothing.
    document.body.html = document.body.html.as_str().to_owned();
    document
}

/// Parses a summary, caption or note as inline Markdown, with no block syntax.
pub fn parse_inline(
    passage: &SpannedText,
    references: &mut References,
    diagnostics: &mut Vec<Diagnostic>,
) -> Fragment {
    let words = passage.text.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    let has_markup = words.contains(['`', '*', '_', '[', '<', '&', '\\', '~', '$']);
    if !has_markup && !bare_urls::may_contain_url(&words) {
        return Fragment { html: crate::support::html::escape(&words), slots: Vec::new() };
    }
    // A dummy first word stops a leading `#`, `-` or `>` from starting a block.
    const PREFIX: &str = "x ";
    let text = format!("{PREFIX}{words}");
    let start = Location {
        column: passage.at.column.saturating_sub(PREFIX.len() as u32).max(1),
        ..passage.at.clone()
    };
    let locator = Locator::new(&text, &start);
    let mut events = parser::parse_events(&text, &locator, diagnostics);
    events::unwrap_paragraph(&mut events, PREFIX);
    Writer::new(&locator, &[], references, diagnostics).finish(&events).body
}
