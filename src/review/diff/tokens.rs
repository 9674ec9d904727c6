//! Splits an entry's prose and code into the words and markup that a diff compares.

use std::ops::Range;
use std::sync::Arc;

use crate::book::Entry;
use crate::markdown::{Fragment, Slot};
use crate::review::seal::v2::markup::{self, Piece};
use crate::support::html;

/// From here on, Unicode has the scripts in which every character can end a word.
const FIRST_IDEOGRAPH: char = '\u{2E80}';
/// What the first token of a fenced block starts with.
pub const FENCE: &str = "```";

pub struct Token {
    pub kind: Kind,
    pub text: String,
    /// Whether it follows a space, or starts a passage.
    pub is_spaced: bool,
    pub place: Place,
    /// The heading that it is under or, in a file, the number of its line.
    pub section: Arc<str>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Word,
    /// A tag within a passage, such as `<em>`.
    Markup,
    /// The end of a passage or of a line of code, or a tag that makes one.
    Break,
}

/// Where a token is in its fragment. A slot is known by its position among the fragment's slots.
#[derive(Clone, PartialEq, Eq)]
pub enum Place {
    Html {
        range: Range<usize>,
        slots_before: usize,
    },
    InlineSlot(usize),
    BlockSlot(usize),
    /// It cannot be marked.
    None,
}

/// The tokens of a plain text, such as a file of code.
pub fn of_lines(text: &str) -> Vec<Token> {
    let mut tokens = Tokens::default();
    for (index, line) in text.lines().enumerate() {
        tokens.section = (index + 1).to_string().into();
        tokens.line(line, &Place::None);
    }
    tokens.list
}

pub fn of_fragment(fragment: &Fragment, entry: &Entry) -> Vec<Token> {
    let mut tokens = Tokens { is_spaced: true, ..Tokens::default() };
    let mut slots_before = 0;
    let mut heading_start = 0;
    markup::read(fragment, &mut |piece| match piece {
        Piece::Text { html, offset, keeps_spaces } => {
            tokens.prose(html, offset, slots_before, keeps_spaces)
        }
        Piece::Break => tokens.end_passage(),
        Piece::Tag { tag, is_block: false } => tokens.push(Kind::Markup, &tag, Place::None),
        Piece::Tag { tag, is_block: true } => {
            match tag.as_bytes() {
                [b'<', b'h', b'1'..=b'6', ..] => heading_start = tokens.list.len(),
                [b'<', b'/', b'h', b'1'..=b'6', ..] => tokens.start_section(heading_start),
                _ => {}
            }
            tokens.push(Kind::Break, &tag, Place::None);
        }
        Piece::Slot { slot, position } => {
            slots_before = position + 1;
            tokens.slot(slot, position, entry);
        }
    });
    tokens.list
}

#[derive(Default)]
struct Tokens {
    list: Vec<Token>,
    section: Arc<str>,
    /// Of the next token.
    is_spaced: bool,
}

impl Tokens {
    fn push(&mut self, kind: Kind, text: &str, place: Place) {
        let is_break = kind == Kind::Break;
        let is_spaced = self.is_spaced || is_break;
        self.list.push(Token {
            kind,
            text: text.to_owned(),
            is_spaced,
            place,
            section: self.section.clone(),
        });
        // The space before a tag belongs to the word after it.
        self.is_spaced = is_break || (kind == Kind::Markup && is_spaced);
    }

    fn end_passage(&mut self) {
        if self.list.last().is_some_and(|last| last.kind != Kind::Break) {
            self.push(Kind::Break, "", Place::None);
        }
    }

    /// Names the section after the heading whose tokens begin at `start`.
    fn start_section(&mut self, start: usize) {
        let words = self.list[start..].iter().filter(|token| token.kind == Kind::Word);
        let spaced = words.flat_map(|word| [if word.is_spaced { " " } else { "" }, &word.text]);
        self.section = spaced.collect::<String>().trim().into();
        for token in &mut self.list[start..] {
            token.section = self.section.clone();
        }
    }

    fn prose(&mut self, html: &str, mut offset: usize, slots_before: usize, keeps_spaces: bool) {
        for piece in pieces(html) {
            let range = offset..offset + piece.len();
            offset = range.end;
            if !piece.trim_ascii().is_empty() {
                let mut word = String::new();
                html::push_plain_text(&mut word, piece);
                self.push(Kind::Word, &word, Place::Html { range, slots_before });
            } else if keeps_spaces && piece != " " {
                self.push(Kind::Markup, piece, Place::None);
            } else {
                self.is_spaced = true;
            }
        }
    }

    /// A line of code, in which indentation and runs of spaces count.
    fn line(&mut self, line: &str, place: &Place) {
        self.is_spaced = true;
        for piece in pieces(line.trim_end()) {
            match piece {
                " " if self.list.last().is_some_and(|last| last.kind != Kind::Break) => {
                    self.is_spaced = true
                }
                _ if piece.trim_ascii().is_empty() => {
                    self.is_spaced = true;
                    self.push(Kind::Markup, piece, place.clone());
                }
                word => self.push(Kind::Word, word, place.clone()),
            }
        }
        self.push(Kind::Break, "", place.clone());
    }

    fn block(&mut self, info: &str, source: &str, position: usize) {
        let place = Place::BlockSlot(position);
        self.end_passage();
        self.line(&format!("{FENCE}{info}"), &place);
        for line in source.trim_end().lines() {
            self.line(line, &place);
        }
    }

    fn slot(&mut self, slot: Slot, position: usize, entry: &Entry) {
        let (references, document) = (&entry.references, &entry.document);
        let inline = Place::InlineSlot(position);
        match slot {
            Slot::LinkStart(link) => match references.links[link].title.as_str() {
                "" => self.push(Kind::Markup, "<a>", Place::None),
                title => self.push(Kind::Markup, &format!("<a title=\"{title}\">"), Place::None),
            },
            Slot::LinkEnd(_) => self.push(Kind::Markup, "</a>", Place::None),
            Slot::Image(index) => {
                let image = &references.images[index];
                let mut alt = String::new();
                html::push_plain_text(&mut alt, &image.alt.html);
                let attributes = markup::meaningful_attributes(&image.attributes);
                self.push(
                    Kind::Word,
                    &format!("![{alt}]({}{attributes})", image.target.text),
                    inline,
                );
            }
            Slot::Quote(quote) => {
                self.push(
                    Kind::Word,
                    &format!("{{measured}} {}", references.quotes[quote].text),
                    inline,
                );
            }
            Slot::Formula(index) => {
                let formula = &references.formulas[index];
                let signs = if formula.is_display { "$$" } else { "$" };
                self.push(Kind::Word, &format!("{signs}{}{signs}", formula.on_one_line()), inline);
            }
            Slot::Code(index) => {
                let snippet = &entry.snippets[index];
                let own_code = if snippet.slices.is_none() { &snippet.source.text } else { "" };
                self.block(&snippet.info, own_code, position);
            }
            Slot::Table(index) => {
                self.block("measure", &document.measure_blocks[index].text, position)
            }
            Slot::Figure(index) => {
                self.block("figure", &document.figure_blocks[index].text, position)
            }
            Slot::Definitions => self.block("definitions", "", position),
        }
    }
}

/// Runs of spaces, words between them, and single ideographs. Together they are the whole text.
fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let length = if first.is_ascii_whitespace() {
            text.len() - text.trim_ascii_start().len()
        } else if first >= FIRST_IDEOGRAPH {
            first.len_utf8()
        } else {
            text.find(|c: char| c.is_ascii_whitespace() || c >= FIRST_IDEOGRAPH)
                .unwrap_or(text.len())
        };
        let (piece, rest) = text.split_at(length);
        text = rest;
        Some(piece)
    })
}
