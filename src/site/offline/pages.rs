//! Rewrites a page's links and script tags for use from disk.

use std::ops::Range;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

use crate::support::html::escape;

/// A script `type` that stops the browser from loading a module, so that loader.js can load it.
const DEFERRED_MODULE: &str = "glossgen-module";

/// A replacement for a byte range of the page.
struct Edit {
    range: Range<usize>,
    text: String,
}

/// Appends `index.html` to folder links, defers modules, and inserts the loader before the first
/// script.
pub fn rewrite(html: &str, loader_url: &str) -> String {
    let mut out = String::with_capacity(html.len());
    let mut consumed = 0;
    for Edit { range, text } in edits(html, loader_url) {
        out += &html[consumed..range.start];
        out += &text;
        consumed = range.end;
    }
    out + &html[consumed..]
}

/// Returns the edits in document order.
fn edits(html: &str, loader_url: &str) -> Vec<Edit> {
    let mut tag = Vec::new();
    let mut attribute = Vec::new();
    let mut has_loader = false;
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| {
        match event {
            CallbackEvent::OpenStartTag { name } => {
                tag = name.to_vec();
                if name == b"script" && !has_loader {
                    has_loader = true;
                    let text = format!("<script src=\"{loader_url}\"></script>\n");
                    return Some(Edit { range: span.start..span.start, text });
                }
            }
            CallbackEvent::AttributeName { name } => attribute = name.to_vec(),
            CallbackEvent::AttributeValue { value } => {
                let value = new_value(&tag, &attribute, str::from_utf8(value).ok()?)?;
                // The attribute may be single-quoted.
                let text = escape(&value).replace('\'', "&#39;");
                return Some(Edit { range: span.start..span.end, text });
            }
            _ => {}
        }
        None
    });
    emitter.naively_switch_states(true);
    let Ok(edits) = Tokenizer::new_with_emitter(html, emitter).collect();
    edits
}

fn new_value(tag: &[u8], attribute: &[u8], value: &str) -> Option<String> {
    match (tag, attribute) {
        (b"a", b"href") | (b"script", b"data-to") => with_index_page(value),
        (b"meta", b"content") => {
            let (delay, url) = value.split_once("; url=")?;
            Some(format!("{delay}; url={}", with_index_page(url)?))
        }
        (b"script", b"type") if value == "module" => Some(DEFERRED_MODULE.to_owned()),
        _ => None,
    }
}

/// Turns `../grid/#code` into `../grid/index.html#code`. Returns `None` unless `url` is a relative
/// folder URL.
fn with_index_page(url: &str) -> Option<String> {
    let (path, rest) = url.split_at(url.find(['?', '#']).unwrap_or(url.len()));
    let is_relative = !path.starts_with('/') && url::Url::parse(path).is_err();
    (is_relative && path.ends_with('/')).then(|| format!("{path}index.html{rest}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_relative_links_to_folders_change() {
        let kept = r##"<a href="https://a.example/"><a href="#b/"><a href="c.txt">href="d/" é"##;
        let page = format!("{kept}<a href='./?x&amp;y'><A HREF=../e/#f><script type=module>");
        let rewritten = format!(
            "{kept}<a href='./index.html?x&amp;y'><A HREF=../e/index.html#f>\
             <script src=\"l.js\"></script>\n<script type=glossgen-module>"
        );
        assert_eq!(super::rewrite(&page, "l.js"), rewritten);
    }
}
