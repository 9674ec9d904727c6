//! A lossless lexer for CUDA, C and C++: concatenating the tokens reproduces the input.
//!
//! Syntax highlighting, the `#include` scanner and the readers of kernel signatures and symbols use
//! this lexer. Fingerprints tokenise code with a frozen copy, `format1_lexer`. A change here can
//! still affect which headers a fingerprint or seal covers, through the `#include` scanner.

/// The kind of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Space,
    Comment,
    /// A string or character literal, including its quotes.
    Literal,
    Number,
    /// An identifier or keyword.
    Word,
    /// Any other single character.
    Symbol,
}

/// Splits `code` into tokens.
pub fn tokens(mut code: &str) -> impl Iterator<Item = (Kind, &str)> {
    std::iter::from_fn(move || {
        let (kind, length) = first_token(code)?;
        let (token, rest) = code.split_at(length);
        code = rest;
        Some((kind, token))
    })
}

/// Returns the kind and byte length of the first token.
fn first_token(code: &str) -> Option<(Kind, usize)> {
    let bytes = code.as_bytes();
    let run = |accept: fn(u8) -> bool| {
        bytes.iter().position(|&byte| !accept(byte)).unwrap_or(bytes.len())
    };
    Some(match bytes {
        [] => return None,
        [byte, ..] if byte.is_ascii_whitespace() => {
            (Kind::Space, run(|byte| byte.is_ascii_whitespace()))
        }
        [b'/', b'/', ..] => (Kind::Comment, line_comment_length(code)),
        [b'/', b'*', ..] => (Kind::Comment, code[2..].find("*/").map_or(code.len(), |end| end + 4)),
        [b'"' | b'\'', ..] => (Kind::Literal, quoted_length(bytes)),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(bytes)),
        [byte, ..] if is_word_byte(*byte) => {
            let length = run(is_word_byte);
            raw_string_length(code, length)
                .map_or((Kind::Word, length), |length| (Kind::Literal, length))
        }
        _ => (Kind::Symbol, 1),
    })
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Returns the length of a `//` comment. A trailing backslash continues the comment on the next
/// line.
fn line_comment_length(code: &str) -> usize {
    let mut ends = memchr::memchr_iter(b'\n', code.as_bytes());
    ends.find(|&end| !code[..end].ends_with('\\')).unwrap_or(code.len())
}

/// Returns the length of a quoted literal. An unterminated literal ends at the end of the line.
fn quoted_length(bytes: &[u8]) -> usize {
    let mut escaped = false;
    for (index, &byte) in bytes.iter().enumerate().skip(1) {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'\n' => return index,
            _ if byte == bytes[0] => return index + 1,
            _ => {}
        }
    }
    bytes.len()
}

fn number_length(bytes: &[u8]) -> usize {
    let continues = |index: usize| match bytes[index] {
        b'+' | b'-' => matches!(bytes[index - 1], b'e' | b'E' | b'p' | b'P'),
        b'\'' => bytes.get(index + 1).is_some_and(u8::is_ascii_alphanumeric),
        byte => byte == b'.' || byte.is_ascii_alphanumeric(),
    };
    (1..bytes.len()).find(|&index| !continues(index)).unwrap_or(bytes.len())
}

/// Returns the length of `R"tag(...)tag"`, if the first `prefix` bytes are a raw string prefix.
fn raw_string_length(code: &str, prefix: usize) -> Option<usize> {
    let rest = code[prefix..].strip_prefix('"')?;
    if !matches!(&code[..prefix], "R" | "u8R" | "uR" | "UR" | "LR") {
        return None;
    }
    let tag = &rest[..rest.bytes().take(17).position(|byte| byte == b'(')?];
    let closer = format!("){tag}\"");
    Some(rest.find(&closer).map_or(code.len(), |end| prefix + 1 + end + closer.len()))
}
