//! The names by which links find an entry, besides its slug.

use unicode_normalization::UnicodeNormalization;

/// How an entry comes by a name. Where several entries have the name, the earliest rank wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameRank {
    Slug,
    Term,
    Alias,
    TitleOrFileName,
}

/// One spelling for names that differ only in case, backticks, hyphens or spaces.
pub fn fold_name(name: &str) -> String {
    let lower: String = name.to_lowercase().nfc().filter(|&c| c != '`').collect();
    let words = lower.split(|c: char| c.is_whitespace() || c == '-');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
