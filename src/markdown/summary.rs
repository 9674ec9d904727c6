//! Extracts the first sentence of an entry, which is the default for `summary` in the front matter.

use pulldown_cmark::{Event, Tag};

use super::events::{Spanned, split_element};

/// Punctuation that ends a sentence only before a space, since it also occurs in numbers and code.
const ASCII_TERMINATORS: &[char] = &['.', '!', '?'];
/// The full stops and question marks of other scripts, which always end a sentence.
const OTHER_TERMINATORS: &[char] = &['。', '！', '？', '।', '॥', '؟', '۔', '։', '።', '။', '។'];
const ABBREVIATIONS: &[&str] = &["e.g.", "i.e.", "vs.", "cf.", "a.k.a.", "approx.", "Dr.", "Fig."];

/// Returns the first sentence of the first top-level paragraph that does not start with an image or
/// a display formula.
pub fn first_sentence<'a>(mut events: &[Spanned<'a>]) -> Option<Vec<Spanned<'a>>> {
    while let [(first, _), rest @ ..] = events {
        events = rest;
        if let Event::Start(tag) = first {
            let (content, after) = split_element(rest);
            let starts_with_picture = matches!(
                content.first(),
                Some((Event::Start(Tag::Image { .. }) | Event::DisplayMath(_), _))
            );
            if *tag == Tag::Paragraph && !starts_with_picture {
                return Some(up_to_sentence_end(content));
            }
            events = after;
        }
    }
    None
}

fn up_to_sentence_end<'a>(paragraph: &[Spanned<'a>]) -> Vec<Spanned<'a>> {
    let mut sentence = Vec::new();
    let mut depth = 0;
    for (index, (event, range)) in paragraph.iter().enumerate() {
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            Event::FootnoteReference(_) => continue,
            Event::Text(text) if depth == 0 => {
                let at_break = matches!(
                    paragraph.get(index + 1),
                    Some((Event::SoftBreak | Event::HardBreak | Event::FootnoteReference(_), _))
                );
                if let Some(end) = sentence_end(text, at_break) {
                    sentence.push((Event::Text(text[..end].to_owned().into()), range.clone()));
                    break;
                }
            }
            _ => {}
        }
        sentence.push((event.clone(), range.clone()));
    }
    sentence
}

/// Returns the offset just past the first sentence. `at_break` is true if a line break or a
/// footnote reference follows `text`.
fn sentence_end(text: &str, at_break: bool) -> Option<usize> {
    for (offset, mark) in
        text.match_indices(|c| ASCII_TERMINATORS.contains(&c) || OTHER_TERMINATORS.contains(&c))
    {
        let end = offset + mark.len();
        let is_before_gap = text[end..].starts_with(' ') || (end == text.len() && at_break);
        let last_word = text[..end].rsplit([' ', '(']).next().unwrap_or("");
        if mark.starts_with(OTHER_TERMINATORS)
            || (is_before_gap && !ABBREVIATIONS.contains(&last_word))
        {
            return Some(end);
        }
    }
    None
}
