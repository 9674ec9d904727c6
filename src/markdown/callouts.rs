//! Parses the callout syntax of other tools: `:::tip` ... `:::` and `> [!NOTE] A title`.
//!
//! Both forms become the events of a GitHub callout. A title, if present, is the callout's first
//! child, tagged with [`TITLE`].

use pulldown_cmark::{BlockQuoteKind, Event, Tag, TagEnd};
use rustc_hash::FxHashMap;

use super::events::{MAX_DEPTH, Spanned, split_element};
use super::masks::{Masked, prose_events};

/// The tag that marks a callout's title. Definition lists are disabled, so the parser never emits
/// this tag itself.
pub const TITLE: Tag = Tag::DefinitionListTitle;
pub const FENCE: &str = ":::";

/// Maps another tool's callout name to the nearest of GitHub's five kinds.
fn parse_kind(name: &str) -> Option<BlockQuoteKind> {
    Some(match name.to_ascii_lowercase().trim_start_matches("callout-") {
        "note" | "info" | "abstract" | "summary" | "example" | "question" | "faq" | "quote"
        | "seealso" | "todo" => BlockQuoteKind::Note,
        "tip" | "hint" | "success" => BlockQuoteKind::Tip,
        "important" => BlockQuoteKind::Important,
        "warning" | "attention" => BlockQuoteKind::Warning,
        "caution" | "danger" | "error" | "bug" | "failure" => BlockQuoteKind::Caution,
        _ => return None,
    })
}

/// Maps the offset of each paired `:::` line to the callout kind that the line opens, or to `None`
/// for a closing line.
pub struct Fences(FxHashMap<usize, Option<BlockQuoteKind>>);

/// An opening line such as `:::tip Title`, `::: tip`, `:::tip[Title]` or `:::{tip}`.
struct Opening {
    kind: BlockQuoteKind,
    /// The number of bytes before the title.
    marker_length: usize,
    /// The offset in the line of a `]` that ends the title.
    closing_bracket: Option<usize>,
}

impl Opening {
    fn parse(line: &str) -> Option<Self> {
        let from_name = line.trim_start_matches(':').trim_start_matches([' ', '{', '.']);
        let rest = from_name.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '-');
        let kind = parse_kind(&from_name[..from_name.len() - rest.len()])?;
        if rest.starts_with('[') && rest.ends_with(']') {
            let marker_length = line.len() - rest.len() + 1;
            return Some(Self { kind, marker_length, closing_bracket: Some(line.len() - 1) });
        }
        let title = rest.strip_prefix('}').unwrap_or(rest);
        let is_complete_name = title.is_empty() || title.starts_with(' ');
        let marker_length = line.len() - title.len();
        is_complete_name.then_some(Self { kind, marker_length, closing_bracket: None })
    }
}

impl Fences {
    /// Finds the pairs of `:::` lines and masks both lines as headings, because a heading ends a
    /// paragraph and can hold a title.
    pub fn mask(events: &[Spanned], source: &str, masked: &mut Masked) -> Self {
        let mut fences = FxHashMap::default();
        if !source.contains(FENCE) {
            return Self(fences);
        }
        // Fences of unknown kinds go on the stack too, so that each consumes its own closing line.
        let mut open: Vec<(usize, &str, Option<Opening>)> = Vec::new();
        for (event, range) in prose_events(events) {
            if !matches!(event, Event::Text(text) if text.starts_with(FENCE)) {
                continue;
            }
            let Some(indentation) = indentation_before(source, range.start) else { continue };
            let line = source[range.start..].lines().next().unwrap_or("").trim_end();
            if !line.trim_start_matches(':').is_empty() {
                open.push((
                    range.start,
                    indentation,
                    Opening::parse(line).filter(|_| open.len() < MAX_DEPTH),
                ));
                continue;
            }
            let Some((start, opening_indentation, Some(opening))) = open.pop() else { continue };
            if opening_indentation != indentation {
                continue;
            }
            mask_as_heading(masked, start, opening.marker_length);
            if let Some(bracket) = opening.closing_bracket {
                masked.mask(start + bracket..start + bracket + 1, ' ');
            }
            mask_as_heading(masked, range.start, line.len());
            fences.insert(start, Some(opening.kind));
            fences.insert(range.start, None);
        }
        Self(fences)
    }

    /// Replaces the masked headings with the start and end events of callouts.
    pub fn apply<'a>(&self, events: Vec<Spanned<'a>>) -> Vec<Spanned<'a>> {
        if self.0.is_empty() {
            return events;
        }
        let mut out = Vec::with_capacity(events.len());
        // For each open element, whether the element is a `:::` callout.
        let mut open: Vec<bool> = Vec::new();
        for (event, range) in events {
            let end_of_callout = (Event::End(TagEnd::BlockQuote(None)), range.clone());
            match (&event, self.0.get(&range.start)) {
                (Event::Start(Tag::Heading { .. }), Some(Some(kind))) => {
                    open.push(true);
                    out.push((Event::Start(Tag::BlockQuote(Some(*kind))), range.clone()));
                    out.push((Event::Start(TITLE), range));
                }
                (Event::End(TagEnd::Heading(_)), Some(Some(_))) => {
                    out.push((Event::End(TITLE.to_end()), range));
                }
                (Event::Start(Tag::Heading { .. }), Some(None)) => {}
                (Event::End(TagEnd::Heading(_)), Some(None)) => {
                    out.extend(open.pop_if(|is_callout| *is_callout).map(|_| end_of_callout));
                }
                (Event::Start(_), _) => {
                    open.push(false);
                    out.push((event, range));
                }
                (Event::End(_), _) => {
                    // The end of a list item or block quote also closes any callout inside it.
                    while open.pop() == Some(true) {
                        out.push(end_of_callout.clone());
                    }
                    out.push((event, range));
                }
                _ => out.push((event, range)),
            }
        }
        out
    }
}

/// Returns the text before `offset` on the same line, if that text is only indentation and `>`
/// markers.
pub fn indentation_before(source: &str, offset: usize) -> Option<&str> {
    let before = source.get(..offset)?;
    let earlier = before.trim_end_matches([' ', '\t', '>']);
    (earlier.is_empty() || earlier.ends_with('\n')).then(|| &before[earlier.len()..])
}

fn mask_as_heading(masked: &mut Masked, start: usize, length: usize) {
    masked.mask(start..start + FENCE.len(), '#');
    masked.mask(start + FENCE.len()..start + length, ' ');
}

/// Converts a block quote to a callout if it starts with `[!kind]` and a title, or with another
/// tool's callout kind.
pub fn convert_block_quotes<'a>(events: Vec<Spanned<'a>>, source: &'a str) -> Vec<Spanned<'a>> {
    let mut out = Vec::with_capacity(events.len());
    let mut rest = &events[..];
    while let [first, others @ ..] = rest {
        rest = others;
        if let (Event::Start(Tag::BlockQuote(None)), range) = first
            && let [(Event::Start(Tag::Paragraph), paragraph), inside @ ..] = others
            && let Some((kind, marker_length)) = quoted_marker(&source[paragraph.start..])
        {
            let (content, after) = split_element(inside);
            let (title, text) = split_first_line(content);
            out.push((Event::Start(Tag::BlockQuote(Some(kind))), range.clone()));
            out.push((Event::Start(TITLE), paragraph.clone()));
            let title_start = paragraph.start + marker_length;
            out.extend(title.iter().filter_map(|event| clip_before(event, title_start, source)));
            out.push((Event::End(TITLE.to_end()), paragraph.clone()));
            if !text.is_empty() {
                out.push((Event::Start(Tag::Paragraph), paragraph.clone()));
                out.extend_from_slice(text);
                out.push((Event::End(TagEnd::Paragraph), paragraph.clone()));
            }
            rest = after;
        } else {
            out.push(first.clone());
        }
    }
    out
}

/// Parses `[!tip] ` or Obsidian's foldable `[!tip]- `. Returns the kind and the marker's length.
fn quoted_marker(text: &str) -> Option<(BlockQuoteKind, usize)> {
    let from_name = text.strip_prefix("[!")?;
    let after_name = from_name.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    let kind = parse_kind(&from_name[..from_name.len() - after_name.len()])?;
    let after_bracket = after_name.strip_prefix(']')?;
    if after_bracket.starts_with(['(', '[']) {
        return None;
    }
    let title = after_bracket.strip_prefix(['-', '+']).unwrap_or(after_bracket);
    Some((kind, text.len() - title.trim_start_matches(' ').len()))
}

fn split_first_line<'e, 'a>(events: &'e [Spanned<'a>]) -> (&'e [Spanned<'a>], &'e [Spanned<'a>]) {
    let mut depth = 0;
    for (index, (event, _)) in events.iter().enumerate() {
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            Event::SoftBreak | Event::HardBreak if depth == 0 => {
                return (&events[..index], &events[index + 1..]);
            }
            _ => {}
        }
    }
    (events, &[])
}

/// Drops the part of an event that lies before `offset`.
fn clip_before<'a>(spanned: &Spanned<'a>, offset: usize, source: &'a str) -> Option<Spanned<'a>> {
    let (event, range) = spanned;
    if range.start >= offset {
        return Some(spanned.clone());
    }
    let text = source.get(offset..range.end).filter(|text| !text.is_empty())?;
    matches!(event, Event::Text(_)).then(|| (Event::Text(text.into()), offset..range.end))
}
