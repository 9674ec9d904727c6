//! Makes a site work when opened from disk, for `build --offline`.
//!
//! On disk, a link to a folder does not open its page, and browsers block modules and `fetch`, but
//! classic scripts still load. This module therefore appends `index.html` to links, bundles the
//! modules into one classic script, and copies each file that the theme fetches into a wrapper
//! script. It transforms the rendered files, so it also handles a book's own templates and modules.

mod pages;

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use serde_json::json;

use super::Sink;
use super::edition::GENERATED_FOLDER;

const LOADER: &str = include_str!("loader.js");

/// Adapts each file for offline use and forwards it to another sink. Call [`OfflineSink::finish`]
/// after the last file.
pub struct OfflineSink<'a> {
    inner: &'a dyn Sink,
    /// The source of each script, keyed by path.
    scripts: Mutex<BTreeMap<String, String>>,
}

impl<'a> OfflineSink<'a> {
    pub fn new(inner: &'a dyn Sink) -> Self {
        Self { inner, scripts: Mutex::default() }
    }

    /// Writes the loader, bundled with all the scripts received.
    pub fn finish(self) {
        let scripts = self.scripts.into_inner().unwrap_or_else(PoisonError::into_inner);
        let text = format!("{LOADER}\nglossgenOffline.provideModules({});\n", json!(scripts));
        self.inner.write(&loader_path(), &[text.as_bytes()]);
    }

    fn write_with_script_copy(&self, path: &str, text: &str) {
        self.inner.write(path, &[text.as_bytes()]);
        let script = format!("glossgenOffline.provideFile({});\n", json!(text));
        self.inner
            .write(&format!("{GENERATED_FOLDER}/offline/files/{path}.js"), &[script.as_bytes()]);
    }
}

impl Sink for OfflineSink<'_> {
    fn write(&self, path: &str, pieces: &[&[u8]]) {
        let is_page = path.ends_with(".html");
        let is_script = path.ends_with(".js") || path.ends_with(".mjs");
        let is_search_index = path.starts_with(&format!("{GENERATED_FOLDER}/search/"));
        if !(is_page || is_script || is_search_index) {
            return self.inner.write(path, pieces);
        }
        let Ok(text) = String::from_utf8(pieces.concat()) else {
            return self.inner.write(path, pieces);
        };
        if is_page {
            let loader_url = "../".repeat(path.matches('/').count()) + &loader_path();
            self.write_with_script_copy(path, &pages::rewrite(&text, &loader_url));
        } else if is_search_index {
            self.write_with_script_copy(path, &text);
        } else {
            self.inner.write(path, pieces);
            let mut scripts = self.scripts.lock().unwrap_or_else(PoisonError::into_inner);
            scripts.insert(path.to_owned(), text);
        }
    }
}

fn loader_path() -> String {
    format!("{GENERATED_FOLDER}/offline/loader.js")
}
