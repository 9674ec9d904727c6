//! The C++ lexer for record format 1's fingerprint. This is a frozen copy of `code::lexer`: any
//! change here would make stored records stale.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Space,
    Comment,
    /// A string or character literal, with its quotes.
    Literal,
    Number,
    Word,
    /// Any other single character.
    Symbol,
}

/// Splits `code` into tokens, including whitespace and comments.
pub fn tokens(mut code: &str) -> impl Iterator<Item = (Kind, &str)> {
    std::iter::from_fn(move || {
        let (kind, length) = first_token(code)?;
        let (token, rest) = code.split_at(length);
        code = rest;
        Some((kind, token))
    })
}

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
        [b'/', b'/', ..] => (Kind::Comment, line_comment(code)),
        [b'/', b'*', ..] => (Kind::Comment, code[2..].find("*/").map_or(code.len(), |end| end + 4)),
        [b'"' | b'\'', ..] => (Kind::Literal, quoted(bytes)),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number(bytes)),
        [byte, ..] if is_word_byte(*byte) => {
            let length = run(is_word_byte);
            raw_string(code, length).map_or((Kind::Word, length), |length| (Kind::Literal, length))
        }
        _ => (Kind::Symbol, 1),
    })
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The length of a `//` comment. A trailing backslash continues the comment on the next line.
fn line_comment(code: &str) -> usize {
    let mut ends = memchr::memchr_iter(b'\n', code.as_bytes());
    ends.find(|&end| !code[..end].ends_with('\\')).unwrap_or(code.len())
}

/// The length of a quoted literal. An unclosed literal ends at the end of its line.
fn quoted(bytes: &[u8]) -> usize {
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

fn number(bytes: &[u8]) -> usize {
    let goes_on = |index: usize| match bytes[index] {
        b'+' | b'-' => matches!(bytes[index - 1], b'e' | b'E' | b'p' | b'P'),
        b'\'' => bytes.get(index + 1).is_some_and(u8::is_ascii_alphanumeric),
        byte => byte == b'.' || byte.is_ascii_alphanumeric(),
    };
    (1..bytes.len()).find(|&index| !goes_on(index)).unwrap_or(bytes.len())
}

/// The length of `R"tag(...)tag"`, if the first `prefix` bytes of `code` start a raw string.
fn raw_string(code: &str, prefix: usize) -> Option<usize> {
    let rest = code[prefix..].strip_prefix('"')?;
    if !matches!(&code[..prefix], "R" | "u8R" | "uR" | "UR" | "LR") {
        return None;
    }
    let tag = &rest[..rest.bytes().take(17).position(|byte| byte == b'(')?];
    let closer = format!("){tag}\"");
    Some(rest.find(&closer).map_or(code.len(), |end| prefix + 1 + end + closer.len()))
}
