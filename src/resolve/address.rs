//! Takes apart the address of a link or an image.

use percent_encoding::percent_decode_str;
use url::Url;

use crate::book::EntryHead;
use crate::input::files;
use crate::support::diagnostic::{Diagnostic, Location};

/// The decoded parts of a URL. Its query is dropped.
pub struct Address {
    pub path: String,
    pub anchor: String,
}

impl Address {
    pub fn of(url: &str) -> Self {
        let (before_anchor, anchor) = url.split_once('#').unwrap_or((url, ""));
        let (path, _query) = before_anchor.split_once('?').unwrap_or((before_anchor, ""));
        Self { path: decode(path), anchor: decode(anchor) }
    }
}

pub fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Whatever stands before a `:` that comes before any `/`. That is wider than a valid scheme, so
/// that nothing which some browser takes for one is treated as a path.
pub fn scheme(url: &str) -> Option<&str> {
    let end = url.find([':', '/', '?', '#'])?;
    url[end..].starts_with(':').then(|| &url[..end])
}

/// The files of the book that `path` may mean in `entry`, the likeliest first. Never empty.
pub fn candidate_files(
    entry: &EntryHead,
    path: &str,
    base_urls: &[String],
    at: &Location,
) -> Result<Vec<String>, Diagnostic> {
    let Some(from_root) = path.strip_prefix('/') else {
        return Ok(vec![files::resolve(&entry.path, path, at)?]);
    };
    let with_slash = format!("{path}/");
    let from_base = base_urls.iter().filter_map(|base| with_slash.strip_prefix(&base_path(base)));
    let mut candidates = Vec::new();
    for inside in from_base.chain([from_root]) {
        let inside = files::resolve("", inside.trim_start_matches('/'), at)?;
        candidates.push(format!("entries/{inside}"));
        candidates.push(format!("static/{inside}"));
        // GitHub reads a leading slash as the root of the repository.
        if inside.starts_with("entries/") {
            candidates.push(inside);
        }
    }
    Ok(candidates)
}

/// `/glossary/` of `https://example.org/glossary/`. A base URL may also be a path already.
fn base_path(base_url: &str) -> String {
    match Url::parse(base_url) {
        Ok(url) => decode(url.path()),
        Err(_) => base_url.to_owned(),
    }
}
