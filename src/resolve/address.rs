//! Parses the URL of a link or an image.

use percent_encoding::percent_decode_str;
use url::Url;

use crate::book::EntryHead;
use crate::input::files;
use crate::support::diagnostic::{Diagnostic, Location};

/// The percent-decoded path and fragment of a URL. The query is dropped.
pub struct UrlParts {
    pub path: String,
    pub anchor: String,
}

impl UrlParts {
    pub fn parse(url: &str) -> Self {
        let (before_anchor, anchor) = url.split_once('#').unwrap_or((url, ""));
        let (path, _query) = before_anchor.split_once('?').unwrap_or((before_anchor, ""));
        Self { path: decode(path), anchor: decode(anchor) }
    }
}

/// Percent-decodes `text`, replacing invalid UTF-8.
pub fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The text before a `:` that precedes any `/`, `?` or `#`. Invalid schemes match too, so that
/// nothing a browser might read as a scheme is treated as a path.
pub fn scheme(url: &str) -> Option<&str> {
    let end = url.find([':', '/', '?', '#'])?;
    url[end..].starts_with(':').then(|| &url[..end])
}

/// The files that `path` may refer to from `entry`, most likely first. The list is never empty.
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

/// The path of a base URL, such as `/glossary/` for `https://example.org/glossary/`. A base URL
/// that is already a path is returned unchanged.
fn base_path(base_url: &str) -> String {
    match Url::parse(base_url) {
        Ok(url) => decode(url.path()),
        Err(_) => base_url.to_owned(),
    }
}
