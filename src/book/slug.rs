//! Slugs: one spelling for each URL, whichever system the file was named on.

use unicode_normalization::UnicodeNormalization;

use crate::input::files::markdown_stem;

/// The slug of a path under `entries/`, with or without its extension.
pub fn of_path(path: &str) -> String {
    let parts = markdown_stem(path).unwrap_or(path).split('/').map(part);
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/")
}

/// The names of a file that is its folder's page, in order of preference.
pub const FOLDER_PAGE_NAMES: [&str; 3] = ["index", "_index", "readme"];

/// Like [`of_path`], but `guide/index.md` gives `guide`.
pub fn of_page(path: &str) -> String {
    let slug = of_path(path);
    match slug.rsplit_once('/') {
        Some((folder, name)) if FOLDER_PAGE_NAMES.contains(&name) => folder.to_owned(),
        _ => slug,
    }
}

/// Lower case, since macOS and Windows cannot keep `Grid/` and `grid/` apart.
fn part(name: &str) -> String {
    if name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_')) {
        return name.to_owned();
    }
    let lower: String = name.to_lowercase().nfc().collect();
    let is_gap = |c: char| c.is_whitespace() || c.is_control() || "\\:*?\"<>|".contains(c);
    let words: Vec<&str> = lower
        .trim_matches(|c| c == '.' || is_gap(c))
        .split(is_gap)
        .filter(|word| !word.is_empty())
        .collect();
    words.join("-")
}

/// From an entry's page up to the site's root.
pub fn way_to_root(slug: &str) -> String {
    "../".repeat(slug.split('/').count())
}
