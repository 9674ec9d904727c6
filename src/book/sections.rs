//! Resolves `[[sections]]` in `book.toml`, which sets the reading order.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Catalog, slug};
use crate::input::SpannedText;
use crate::support::diagnostic::{Code, Diagnostic, suggest};

/// The number of unknown slugs that get a suggestion. Each suggestion scans every slug in the book.
const MAX_SUGGESTIONS: usize = 20;

/// For each section, the indices of its entries. An entry listed twice keeps its first position.
pub fn find_entries(book: Catalog, diagnostics: &mut Vec<Diagnostic>) -> Vec<Vec<usize>> {
    if book.config.sections.is_empty() {
        return Vec::new();
    }
    let mut by_former_slug = FxHashMap::default();
    for (index, entry) in book.heads().enumerate() {
        by_former_slug.extend(entry.former_slugs.iter().map(|former| (&*former.text, index)));
    }
    let mut placed = FxHashSet::default();
    let mut unknown_count = 0;
    let mut sections = Vec::new();
    for settings in &book.config.sections {
        let mut indices = Vec::new();
        for written in &settings.entries {
            let slug = slug::from_path(&written.text);
            let found = book
                .position(&slug)
                .or_else(|| book.position(slug.strip_prefix("entries/")?))
                .or_else(|| by_former_slug.get(slug.as_str()).copied());
            match found {
                Some(index) if placed.insert(index) => indices.push(index),
                Some(_) => diagnostics.push(Diagnostic::warning(
                    Code::InvalidValue,
                    &written.at,
                    format!(
                        "`{}` is in [[sections]] twice, so only its first position is used",
                        written.text
                    ),
                    "remove the duplicate slug",
                )),
                None => {
                    unknown_count += 1;
                    diagnostics.push(unknown_slug_warning(book, written, &slug, unknown_count));
                }
            }
        }
        sections.push(indices);
    }
    sections
}

fn unknown_slug_warning(
    book: Catalog,
    written: &SpannedText,
    slug: &str,
    unknown_count: usize,
) -> Diagnostic {
    let default_help =
        "write the entry's path under entries/, such as `memory/cache`, or remove it";
    let help = if !book.indices_in_folder(slug).is_empty() {
        "that is a folder; list its entries one by one".to_owned()
    } else if unknown_count <= MAX_SUGGESTIONS {
        suggest(slug, book.heads().map(|entry| entry.slug.as_str()), default_help)
    } else {
        default_help.to_owned()
    };
    let message = format!("[[sections]] lists `{}`, but there is no such entry", written.text);
    Diagnostic::warning(Code::BrokenLink, &written.at, message, help)
}
