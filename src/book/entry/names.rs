//! The names, other than its slug, that links can use for an entry.

use unicode_normalization::UnicodeNormalization;

/// The origin of a name. If several entries share a name, the variant listed first wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameRank {
    Slug,
    Term,
    Alias,
    TitleOrFileName,
}

/// Normalises a name, so that differences in case, backticks, hyphens and spaces are ignored.
pub fn fold_name(name: &str) -> String {
    let lower: String = name.to_lowercase().nfc().filter(|&c| c != '`').collect();
    let words = lower.split(|c: char| c.is_whitespace() || c == '-');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
