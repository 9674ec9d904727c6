//! Finds bare URLs in plain text, and ends each URL where GitHub's autolinker would.

use std::ops::Range;

use super::events::is_chinese_or_japanese;

const PREFIXES: [&str; 3] = ["https://", "http://", "www."];
/// Punctuation that belongs to the sentence when it ends a URL.
const TRAILING_PUNCTUATION: &[char] = &['?', '!', '.', ',', ':', ';', '*', '_', '~', '\''];
const BRACKETS: [(char, char); 2] = [('(', ')'), ('[', ']')];

/// A cheap pre-check: false means that [`find`] would find nothing.
pub fn may_contain_url(source: &str) -> bool {
    source.contains("://") || source.contains("www.")
}

/// Returns the byte range of each URL in `text`.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    let mut searched_to = 0;
    for (start, _) in text.match_indices(['h', 'w']) {
        let rest = &text[start..];
        let Some(prefix) = PREFIXES.iter().find(|prefix| rest.starts_with(**prefix)) else {
            continue;
        };
        let is_inside_word =
            text[..start].ends_with(|c: char| c.is_ascii_alphanumeric() || "./@-".contains(c));
        if start < searched_to || is_inside_word {
            continue;
        }
        let word = rest.split(ends_url).next().unwrap_or(rest);
        searched_to = start + word.len();
        let address = trim_trailing_punctuation(word);
        if address.len() > prefix.len() && url::Url::parse(&target(address)).is_ok() {
            found.push(start..start + address.len());
        }
    }
    found
}

/// Returns the link target for a URL from [`find`], adding a scheme before `www.`.
pub fn target(address: &str) -> String {
    if address.starts_with("www.") { format!("http://{address}") } else { address.to_owned() }
}

fn ends_url(character: char) -> bool {
    let is_cjk_punctuation = is_chinese_or_japanese(character) && !character.is_alphanumeric();
    character.is_whitespace() || is_cjk_punctuation || "<>\"`“”’…।".contains(character)
}

/// Trims trailing punctuation. A closing bracket stays only if the URL contains its opening
/// bracket.
fn trim_trailing_punctuation(mut address: &str) -> &str {
    let mut unopened = BRACKETS.map(|(open, close)| {
        address.matches(close).count().saturating_sub(address.matches(open).count())
    });
    loop {
        address = address.trim_end_matches(TRAILING_PUNCTUATION);
        match BRACKETS.iter().position(|&(_, close)| address.ends_with(close)) {
            Some(bracket) if unopened[bracket] > 0 => unopened[bracket] -= 1,
            _ => return address,
        }
        address = &address[..address.len() - 1];
    }
}
