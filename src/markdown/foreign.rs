//! Warns about other tools' markup, which would appear on the page as literal text.

use pulldown_cmark::Event;

use super::callouts::{FENCE, indentation_before};
use super::events::Spanned;
use super::masks::prose_events;
use crate::input::text::{Locator, lines};
use crate::support::diagnostic::{Code, Diagnostic};
use crate::support::hinted::HintedError;

const CALLOUT_HELP: &str = "write a callout as `> [!NOTE]`, or between `:::note` and `:::` lines \
                            that are indented alike; the kinds are note, tip, important, warning \
                            and caution";
const TEMPLATE_HELP: &str =
    "rewrite the tag as Markdown, or put it in backticks to show it as text";
const LIQUID_TAGS: &[&str] =
    &["include", "include_relative", "highlight", "link", "post_url", "raw", "hint", "embed"];
/// A text with none of these markers and no HTML block can skip the check.
const MARKERS: [&str; 6] = [FENCE, "!!!", "???", "{{", "{%", "%%"];
/// How many bytes to search for the end of a `%%` comment.
const MAX_COMMENT_BYTES: usize = 2000;

/// Reports template tags, unsupported callouts, `%%` comments and code fences inside HTML blocks.
pub fn check(
    events: &[Spanned],
    source: &str,
    locator: &Locator,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let has_html = events.iter().any(|(event, _)| matches!(event, Event::Html(_)));
    let has_marker =
        |marker: &&str| memchr::memmem::find(source.as_bytes(), marker.as_bytes()).is_some();
    if !has_html && !MARKERS.iter().any(has_marker) {
        return;
    }
    let mut warn = |offset: usize, HintedError { message, help }| {
        diagnostics.push(Diagnostic::warning(
            Code::AmbiguousMarkdown,
            &locator.at(offset),
            message,
            help,
        ));
    };
    let mut comment_end = 0;
    let mut fence_is_open = false;
    let mut in_pre = false;
    for (event, range) in prose_events(events) {
        let Some(raw) = source.get(range.clone()) else { continue };
        match event {
            Event::Text(_) => {}
            Event::Html(line) => {
                in_pre = (in_pre || line.contains("<pre") || line.contains("<!--"))
                    && !(line.contains("</pre") || line.contains("-->"));
                if !in_pre
                    && ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence))
                {
                    fence_is_open = !fence_is_open;
                    if fence_is_open {
                        warn(range.start, fence_in_html());
                    }
                }
                continue;
            }
            _ => {
                fence_is_open = false;
                continue;
            }
        }
        if raw.starts_with([':', '!', '?'])
            && indentation_before(source, range.start).is_some()
            && let Some(error) = unparsed_callout(&source[range.start..])
        {
            warn(range.start, error);
        }
        for index in memchr::memchr2_iter(b'{', b'%', raw.as_bytes()) {
            let offset = range.start + index;
            let (before, from_here) = source.split_at(offset);
            if before.ends_with('\\') || offset < comment_end {
                continue;
            }
            if let Some(error) = template_tag(before, from_here) {
                warn(offset, error);
            } else if let Some(length) = comment_length(before, from_here) {
                comment_end = offset + length;
                let message = "this `%%` remark is shown to readers";
                warn(offset, HintedError::new(message, "write it as `<!-- remark -->`"));
            }
        }
    }
}

fn fence_in_html() -> HintedError {
    HintedError::new(
        "this fence is shown as text and nothing in it is checked, since it is inside HTML",
        "put a blank line between the HTML tag and the fence",
    )
}

/// Detects an unparsed `:::` callout or a MkDocs admonition at the start of `text`.
fn unparsed_callout(text: &str) -> Option<HintedError> {
    let (_, line) = lines(text).next()?;
    let opens_fence = line.starts_with(FENCE) && !line.trim_start_matches(':').trim().is_empty();
    let opens_admonition = ["!!! ", "??? ", "???+ "].iter().any(|marker| {
        line.strip_prefix(marker)
            .is_some_and(|kind| kind.starts_with(|c: char| c.is_ascii_lowercase()))
    });
    (opens_fence || opens_admonition)
        .then(|| HintedError::new("this is shown as text, not as a callout", CALLOUT_HELP))
}

/// Detects a Hugo shortcode, mdBook directive or Liquid tag at the start of `text`.
fn template_tag(before: &str, text: &str) -> Option<HintedError> {
    // `lints` already reports a template tag in a link target, as a malformed link.
    if before.ends_with("](") {
        return None;
    }
    if let Some(name) = text.strip_prefix("{{<").or_else(|| text.strip_prefix("{{%")) {
        let is_closing = name.trim_start().starts_with('/');
        let message = "this Hugo shortcode is shown as text";
        return (!is_closing).then(|| HintedError::new(message, TEMPLATE_HELP));
    }
    if text.starts_with("{{#include ") {
        let help = "include a file with a fence such as ```cuda file=add.cu";
        return Some(HintedError::new("this mdBook directive is shown as text", help));
    }
    let tag = text.strip_prefix("{%")?.trim_start_matches(['-', ' ']);
    let is_known = |name: &&str| tag.strip_prefix(*name).is_some_and(|rest| rest.starts_with(' '));
    let message = "this Liquid tag is shown as text";
    LIQUID_TAGS.iter().any(is_known).then(|| HintedError::new(message, TEMPLATE_HELP))
}

/// Returns the length of an Obsidian `%%comment%%` at the start of `text`. `100%%` in a format
/// string and `%%tid.x` in inline PTX are not comments.
fn comment_length(before: &str, text: &str) -> Option<usize> {
    let inside = text.strip_prefix("%%")?;
    if before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '%') {
        return None;
    }
    let (comment, after) =
        inside[..inside.floor_char_boundary(MAX_COMMENT_BYTES)].split_once("%%")?;
    let is_block = comment.starts_with('\n');
    let starts_register = after.starts_with(|c: char| c.is_ascii_alphabetic());
    let is_comment = !starts_register && (is_block || !comment.contains("\n\n"));
    is_comment.then_some(comment.len() + 2 * "%%".len())
}
