//! Locates the front matter and the body in an entry's text, with any line endings.

use std::ops::Range;

use crate::input::text::lines;

/// The structure of an entry's text. Positions are byte offsets.
pub enum Layout {
    /// The text has no front matter.
    Plain,
    /// The front matter is never closed. Holds the offset of the opening `---`.
    Unclosed(usize),
    /// The range of the front matter without its delimiters, and the start of the body.
    Split { front_matter: Range<usize>, body: usize },
}

/// The number of non-blank lines at the top of a file to search for malformed front matter.
const MAX_LINES_SEARCHED: usize = 12;

/// Finds the front matter in `text`. Only blank lines may precede the opening `---`.
pub fn of(text: &str) -> Layout {
    let mut lines = lines(text).skip_while(|(_, line)| trim_invisible(line).is_empty());
    let Some((opening_start, opening)) = lines.next() else { return Layout::Plain };
    if !is_delimiter(trim_invisible(opening)) {
        return Layout::Plain;
    }
    for (start, line) in lines {
        if is_delimiter(line.trim_end()) || line.trim_end() == "..." {
            let front_matter = opening_start + opening.len()..start;
            return Layout::Split { front_matter, body: start + line.len() };
        }
    }
    Layout::Unclosed(opening_start)
}

/// Trims whitespace and byte-order marks from `line`.
fn trim_invisible(line: &str) -> &str {
    line.trim_matches(|c: char| c.is_whitespace() || c == '\u{FEFF}')
}

fn is_delimiter(line: &str) -> bool {
    line.starts_with("---") && line.bytes().all(|byte| byte == b'-')
}

/// If a [`Layout::Plain`] text seems to have malformed front matter, describes the error.
pub fn diagnose_front_matter(text: &str) -> Option<&'static str> {
    let non_blank_lines = lines(text).map(|(_, line)| line.trim()).filter(|line| !line.is_empty());
    let top: Vec<&str> = non_blank_lines.take(MAX_LINES_SEARCHED).collect();
    let first = *top.first()?;
    if first == "+++" {
        return Some("its front matter is TOML, not YAML");
    }
    if first.starts_with(['{', ';']) && top.iter().take(3).any(|line| has_known_key(line)) {
        return Some("its front matter is JSON, not YAML");
    }
    if has_known_key(first) && top.contains(&"---") {
        return Some("its front matter lacks the opening `---`");
    }
    let opens_later = top.windows(2).any(|pair| pair[0] == "---" && has_known_key(pair[1]));
    let may_be_an_example = top.iter().any(|line| line.starts_with("```"));
    (opens_later && !may_be_an_example).then_some("other text comes before its front matter")
}

fn has_known_key(line: &str) -> bool {
    let Some((key, _)) = line.split_once(':') else { return false };
    super::canonical_key(key.trim_matches(['{', '"', ' '])).is_some()
}
