//! Enables bold text that CommonMark rejects, such as `**提示：**每个块` and `**Note:**text`.
//!
//! Under CommonMark's flanking rules, `**` between punctuation and a letter can either open or
//! close bold text, but not both. Masking the letter as punctuation allows both.

use pulldown_cmark::Event;

use super::events::{Spanned, is_chinese_or_japanese};
use super::masks::{Masked, prose_events};

pub const BOLD: &str = "**";
/// A punctuation mark that takes three bytes in UTF-8, like the CJK letters that it masks.
const CJK_MASK: char = '、';
const ASCII_MASK: char = '%';

/// Masks the letter next to each `**` that the parser left as text because of the flanking rules.
pub fn mask_neighbours(events: &[Spanned], source: &str, masked: &mut Masked) {
    for (event, range) in prose_events(events) {
        if !matches!(event, Event::Text(text) if text.starts_with('*')) {
            continue;
        }
        let Some((before, rest)) = source.split_at_checked(range.start) else { continue };
        let Some(after) = rest.strip_prefix(BOLD) else { continue };
        let (Some(left), Some(right)) = (before.chars().next_back(), after.chars().next()) else {
            continue;
        };
        let right_start = range.start + BOLD.len();
        let right_range = right_start..right_start + right.len_utf8();
        if is_cjk_letter(left) && is_punctuation(right) {
            masked.mask(range.start - left.len_utf8()..range.start, CJK_MASK);
        } else if is_punctuation(left) && is_cjk_letter(right) {
            masked.mask(right_range, CJK_MASK);
        } else if ends_label(left) && right.is_ascii_alphanumeric() {
            masked.mask(right_range, ASCII_MASK);
        }
    }
}

fn is_cjk_letter(character: char) -> bool {
    let is_hangul = matches!(character, '\u{AC00}'..='\u{D7A3}');
    character.is_alphanumeric() && (is_chinese_or_japanese(character) || is_hangul)
}

fn is_punctuation(character: char) -> bool {
    !character.is_alphanumeric() && !character.is_whitespace() && !matches!(character, '*' | '\\')
}

/// Whether `character` can end a bold label such as `Note:`. After other punctuation, as in
/// `(a+b)**c`, the asterisks may be an operator.
fn ends_label(character: char) -> bool {
    matches!(character, ':' | '%' | '!' | '?')
        || (is_punctuation(character) && !character.is_ascii())
}
