//! Converts file paths to slugs, which are the same on every operating system.

use unicode_normalization::UnicodeNormalization;

use crate::input::files::markdown_stem;

/// The slug of a path under `entries/`, with or without its extension.
pub fn from_path(path: &str) -> String {
    let parts = markdown_stem(path).unwrap_or(path).split('/').map(normalize_segment);
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/")
}

/// The file stems that make an entry its folder's page, in order of preference.
pub const FOLDER_PAGE_NAMES: [&str; 3] = ["index", "_index", "readme"];

/// Like [`from_path`], but `guide/index.md` gives `guide`.
pub fn from_page_path(path: &str) -> String {
    let slug = from_path(path);
    match slug.rsplit_once('/') {
        Some((folder, name)) if FOLDER_PAGE_NAMES.contains(&name) => folder.to_owned(),
        _ => slug,
    }
}

/// Normalises one path segment. Slugs are lower case, since macOS and Windows do not distinguish
/// `Grid/` from `grid/`.
fn normalize_segment(name: &str) -> String {
    if name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_')) {
        return name.to_owned();
    }
    let lower: String = name.to_lowercase().nfc().collect();
    let is_separator = |c: char| c.is_whitespace() || c.is_control() || "\\:*?\"<>|".contains(c);
    let words: Vec<&str> = lower
        .trim_matches(|c| c == '.' || is_separator(c))
        .split(is_separator)
        .filter(|word| !word.is_empty())
        .collect();
    words.join("-")
}

/// The relative URL from an entry's page to the site's root, such as `../../`.
pub fn relative_root(slug: &str) -> String {
    "../".repeat(slug.split('/').count())
}
