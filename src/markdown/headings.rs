//! Headings and their anchor ids.

use pulldown_cmark::{Event, HeadingLevel, Tag};
use rustc_hash::FxHashMap;

use super::events::{Spanned, plain_text, split_element};
use crate::support::html::label_text;

/// A heading in an entry's body, as templates see it.
#[derive(Debug, serde::Serialize)]
pub struct Heading {
    pub level: u8,
    pub id: String,
    pub text: String,
}

/// Derives a heading's id from its text as GitHub does, so that links work on both sites.
pub fn anchor_for(text: &str) -> String {
    let kept = text.trim().chars().filter(|&c| {
        c.is_alphanumeric()
            || matches!(c, ' ' | '-' | '_')
            || unicode_normalization::char::is_combining_mark(c)
    });
    kept.flat_map(char::to_lowercase).map(|c| if c == ' ' { '-' } else { c }).collect()
}

/// Returns sorted `(GitHub's id, our id)` pairs for the headings whose two ids differ.
///
/// The ids differ when the theme has reserved the id, or when the text has a character such as `²`,
/// which GitHub drops. Our ids must not change, since other sites may link to them.
pub fn aliases(headings: &[Heading]) -> Vec<(String, String)> {
    let mut on_github = Anchors::new(&[]);
    let mut aliases = Vec::new();
    for heading in headings {
        let mut wanted = anchor_for(&heading.text);
        wanted.retain(|character| !is_numeric_symbol(character));
        let id = on_github.make_unique(wanted);
        if id != heading.id {
            aliases.push((id, heading.id.clone()));
        }
    }
    aliases.sort_unstable();
    aliases
}

/// Whether `character` is a superscript, subscript, fraction or circled number.
fn is_numeric_symbol(character: char) -> bool {
    matches!(character, '²' | '³' | '¹' | '¼'..='¾' | '⁰' | '⁴'..='⁹' | '₀'..='₉' | '⅐'..='⅟' | '①'..='⒛')
}

/// Allocates ids that are unique within a page.
pub struct Anchors<'a> {
    reserved: &'a [&'a str],
    /// Each allocated id, with the last numeric suffix that was tried for a duplicate.
    taken: FxHashMap<String, usize>,
}

impl<'a> Anchors<'a> {
    pub fn new(reserved: &'a [&'a str]) -> Self {
        Self { reserved, taken: FxHashMap::default() }
    }

    /// Allocates an id based on `wanted`, adding a numeric suffix if the id is taken. The `gg-`
    /// prefix is reserved for generated ids.
    pub fn claim(&mut self, wanted: &str) -> String {
        let wanted = match wanted {
            "" => "section".to_owned(),
            _ if wanted.starts_with("gg-") => format!("section-{wanted}"),
            _ => wanted.replace(char::is_whitespace, "-"),
        };
        self.make_unique(wanted)
    }

    fn make_unique(&mut self, wanted: String) -> String {
        let mut id = wanted.clone();
        while self.reserved.contains(&id.as_str()) || self.taken.contains_key(&id) {
            let count = self.taken.entry(wanted.clone()).or_default();
            *count += 1;
            id = format!("{wanted}-{count}");
        }
        self.taken.insert(id.clone(), 0);
        id
    }

    /// Returns the allocated ids, sorted, without the reserved ids.
    pub fn into_ids(self) -> Vec<String> {
        let mut ids: Vec<String> = self.taken.into_keys().collect();
        ids.retain(|id| !self.reserved.contains(&id.as_str()));
        ids.sort_unstable();
        ids
    }
}

/// Splits a trailing `{#id}` off a heading's text. Other attributes in the braces are dropped.
pub fn split_id(text: &str) -> Option<(&str, &str)> {
    let (before, attributes) = text.trim_end().strip_suffix('}')?.rsplit_once('{')?;
    // MkDocs also writes `{ #id }`, and Jekyll `{: #id}`.
    let attributes = attributes.trim_start_matches([':', ' ']).strip_prefix('#')?;
    Some((before.trim_end(), attributes.split_whitespace().next()?))
}

/// Removes the first heading if it is a `# Heading` that repeats or supplies the title. If `title`
/// is `None`, returns the text of the first heading.
pub fn take_title(events: &mut Vec<Spanned>, title: Option<&str>) -> Option<String> {
    let start =
        events.iter().position(|(event, _)| matches!(event, Event::Start(Tag::Heading { .. })))?;
    let is_top_level =
        matches!(events[start].0, Event::Start(Tag::Heading { level: HeadingLevel::H1, .. }));
    if title.is_some() && !is_top_level {
        return None;
    }
    let (content, after) = split_element(&events[start + 1..]);
    let end = events.len() - after.len();
    let full_text = plain_text(content);
    let text = split_id(&full_text).map_or(full_text.as_str(), |(text, _)| text);
    if is_top_level && title.is_none_or(|title| label_text(title) == text) {
        events.drain(start..end);
    }
    (title.is_none() && !text.is_empty()).then(|| text.to_owned())
}
