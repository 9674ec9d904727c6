//! Resolves each image to a file in the book.

use std::sync::Arc;

use super::address::{candidate_files, decode, scheme};
use super::assets::{self, Asset};
use super::links::LinkResolver;
use crate::book::Entry;
use crate::input::{SpannedText, files};
use crate::markdown::{Fragment, Image};
use crate::support::diagnostic::{Code, Diagnostic, Location};

/// A `data:` URL can be megabytes long.
const MAX_URL_CHARS_IN_MESSAGE: usize = 80;

impl LinkResolver<'_> {
    /// Checks the alt text of `image` and loads its file. Returns `None` if the file cannot be
    /// used.
    pub fn image(
        &self,
        entry: &Entry,
        image: &Image,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<Arc<Asset>> {
        let SpannedText { text, at } = &image.target;
        if is_blank_alt(&image.alt) {
            let help = "describe the image: `![what it shows](file)`";
            diagnostics.push(Diagnostic::error(
                Code::MissingAltText,
                at,
                "this image has no alt text",
                help,
            ));
        }
        match self.image_file(entry, text.trim(), at) {
            Ok(file) => self.assets.load(self.files, &file, at, Code::MissingImage, diagnostics),
            Err(problem) => {
                diagnostics.push(problem);
                None
            }
        }
    }

    fn image_file(&self, entry: &Entry, url: &str, at: &Location) -> Result<String, Diagnostic> {
        if scheme(url).is_some() || url.starts_with("//") {
            let url: String = url.chars().take(MAX_URL_CHARS_IN_MESSAGE).collect();
            let message =
                format!("the image `{url}` is not in the book, so only its alt text is shown");
            let help = "save the image beside the entry, since pages load nothing from other hosts";
            return Err(Diagnostic::warning(Code::MissingImage, at, message, help));
        }
        let path = decode(url.split(['?', '#']).next().unwrap_or(""));
        let candidates = candidate_files(entry, &path, self.base_urls, at)?;
        let existing = candidates.iter().find(|file| self.files.is_file(file));
        let file = existing.unwrap_or(&candidates[0]);
        files::ensure_publishable(file, at)?;
        if !assets::is_image(file) {
            let help = "use an SVG, PNG, JPEG, GIF, WebP or AVIF file";
            return Err(Diagnostic::error(
                Code::MissingImage,
                at,
                format!("`{url}` is not an image"),
                help,
            ));
        }
        Ok(file.clone())
    }
}

/// Whether the alt text is effectively empty. Digits alone do not count, because they are a width
/// in Obsidian's `![[plot.png|300]]`.
fn is_blank_alt(alt: &Fragment) -> bool {
    alt.slots.is_empty() && alt.html.chars().all(|c| c.is_whitespace() || c.is_ascii_digit())
}
