//! Splits prose and code into the words of the index.
//!
//! The theme's search/words.js splits queries by the same rules.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer words are cut to this length.
const MAX_WORD_BYTES: usize = 48;
/// From here on, scripts put no spaces between words, so each character counts as a word.
const FIRST_IDEOGRAPH: char = '\u{2E80}';
/// The word that stands for both `<<<` and `>>>`.
const LAUNCH_BRACKETS: &str = "<<<";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The word as it is written, or a member such as `blockIdx.x`.
    Whole,
    /// Another way to find a word, such as `block` for `blockIdx`.
    Piece,
}

/// Calls `found` with each word, in lower case and without accents or outer underscores.
pub fn split(text: &str, mut found: impl FnMut(&str, Form)) {
    if text.is_ascii() {
        split_simplified(text, &mut found);
    } else {
        split_simplified(&simplify(text), &mut found);
    }
}

/// Beyond ASCII, this leaves only lower-case letters and digits, with spaces between words. ASCII
/// keeps its case, which marks the pieces of an identifier.
fn simplify(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut unspaced_run = Vec::new();
    for written in text.chars() {
        if written.is_ascii() {
            push_pairs(&mut out, &mut unspaced_run);
            out.push(written);
            continue;
        }
        for c in written.nfkd().filter(|&c| !is_combining_mark(c) && !is_break_hint(c)) {
            if is_unspaced_letter(c) {
                unspaced_run.push(c);
                continue;
            }
            push_pairs(&mut out, &mut unspaced_run);
            match c {
                _ if c.is_ascii() => out.push(c),
                _ if !c.is_alphanumeric() => out.push(' '),
                FIRST_IDEOGRAPH.. => out.extend([' ', c, ' ']),
                'ς' => out.push('σ'),
                _ => out.extend(c.to_lowercase()),
            }
        }
    }
    push_pairs(&mut out, &mut unspaced_run);
    out
}

/// The soft hyphen, and the other invisible characters that say where a word may break or join.
fn is_break_hint(c: char) -> bool {
    matches!(c, '\u{AD}' | '\u{200B}'..='\u{200D}' | '\u{2060}' | '\u{FEFF}')
}

/// Thai, Lao, Myanmar and Khmer put no spaces between words, and one letter alone says too little.
fn is_unspaced_letter(c: char) -> bool {
    matches!(c, '\u{E00}'..='\u{EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}')
        && c.is_alphanumeric()
}

/// Moves a run of unspaced letters to `out`, with each pair of neighbours as a word.
fn push_pairs(out: &mut String, run: &mut Vec<char>) {
    if run.is_empty() {
        return;
    }
    for pair in run.windows(run.len().min(2)) {
        out.push(' ');
        out.extend(pair);
    }
    out.push(' ');
    run.clear();
}

fn split_simplified(text: &str, found: &mut impl FnMut(&str, Form)) {
    let mut lowered = String::new();
    let mut at = 0;
    while let Some(&byte) = text.as_bytes().get(at) {
        if !is_word_byte(byte) {
            if text[at..].starts_with("<<<") || text[at..].starts_with(">>>") {
                found(LAUNCH_BRACKETS, Form::Whole);
                at += LAUNCH_BRACKETS.len();
            } else {
                at += 1;
            }
            continue;
        }
        let rest = &text[at..];
        if byte.is_ascii_digit()
            && !text[..at].ends_with(',')
            && let Some(digits) = without_thousands_separators(rest)
        {
            found(&digits, Form::Piece);
        }
        let length = rest.bytes().take_while(|&byte| is_word_byte(byte)).count();
        let (word, after) = rest.split_at(length);
        if after.starts_with("++") && word.eq_ignore_ascii_case("c") {
            found("c++", Form::Whole);
            at += "c++".len();
            continue;
        }
        let member = vector_member(after);
        if member.is_empty() && is_plain(word) {
            found(word, Form::Whole);
        } else {
            split_identifier(word, member, &mut lowered, found);
        }
        at += word.len() + member.len();
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Whether the word goes into the index as it is, which most words of prose do.
fn is_plain(word: &str) -> bool {
    word.len() <= MAX_WORD_BYTES
        && !word.bytes().any(|byte| byte.is_ascii_uppercase() || byte == b'_')
}

/// The `.x`, `.y`, `.z` or `.w` that `text` starts with, or nothing.
fn vector_member(text: &str) -> &str {
    match text.as_bytes() {
        [b'.', b'w'..=b'z', next, ..] if is_word_byte(*next) => "",
        [b'.', b'w'..=b'z', ..] => &text[..2],
        _ => "",
    }
}

/// `65535`, for a text that starts with `65,535`.
fn without_thousands_separators(text: &str) -> Option<String> {
    const GROUP_LENGTH: usize = ",000".len();
    let bytes = text.as_bytes();
    // Counting further than a group is long would make a long number slow.
    let digits_from = |start: usize| {
        bytes[start..].iter().take(GROUP_LENGTH).take_while(|byte| byte.is_ascii_digit()).count()
    };
    let mut end = digits_from(0);
    while end < MAX_WORD_BYTES && bytes.get(end) == Some(&b',') && digits_from(end + 1) == 3 {
        end += GROUP_LENGTH;
    }
    (end > GROUP_LENGTH).then(|| text[..end].replace(',', ""))
}

/// Finds the whole identifier, then the identifier with its `member`, then its pieces.
/// `lowered` is scratch space.
fn split_identifier(
    written: &str,
    member: &str,
    lowered: &mut String,
    found: &mut impl FnMut(&str, Form),
) {
    let written = written.trim_matches('_');
    if written.is_empty() {
        return;
    }
    lowered.clear();
    lowered.push_str(written);
    lowered.make_ascii_lowercase();
    found(shortened(lowered), Form::Whole);
    if !member.is_empty() {
        found(&[shortened(lowered), member].concat(), Form::Whole);
    }

    let bytes = written.as_bytes();
    let mut start = 0;
    for end in 1..=bytes.len() {
        let next_start = match bytes.get(end) {
            None => end,
            Some(b'_') => end + 1,
            Some(next) if next.is_ascii_uppercase() && bytes[end - 1].is_ascii_lowercase() => end,
            Some(_) => continue,
        };
        let piece = &lowered[start..end];
        if piece.len() > 1 && piece.len() < written.len() {
            found(shortened(piece), Form::Piece);
        }
        start = next_start;
    }
}

fn shortened(word: &str) -> &str {
    &word[..word.floor_char_boundary(MAX_WORD_BYTES)]
}

#[cfg(test)]
mod tests {
    fn words(text: &str) -> String {
        let mut all = Vec::new();
        super::split(text, |word, _| all.push(word.to_owned()));
        all.join(" ")
    }

    #[test]
    fn code_is_found_whole_and_by_its_pieces() {
        assert_eq!(words("blockIdx.x"), "blockidx blockidx.x block idx");
        assert_eq!(words("1,048,576, 1,23"), "1048576 1 048 576 1 23");
        assert_eq!(words("__syncthreads();"), "syncthreads");
        assert_eq!(words("k<<<2, 4>>>(a)"), "k <<< 2 4 <<< a");
        assert_eq!(words("CUDA__ERROR_x ___"), "cuda__error_x cuda error");
        assert_eq!(words("C++17, i++"), "c++ 17 i");
        assert!(words(&format!("{}OPTIN", "LONG_".repeat(12))).ends_with(" long optin"));
    }

    #[test]
    fn other_scripts_lose_only_case_and_accents() {
        assert_eq!(words("Crème—Сетка 网格"), "creme сетка 网 格");
        assert_eq!(words("co\u{AD}alesce GPUหน่วย ก"), "coalesce gpu หน นว วย ก");
        assert_eq!(words(&format!("a{}", "я".repeat(40))), format!("a{}", "я".repeat(23)));
    }
}
