//! The schema.org data in the `<head>` of a page, as JSON-LD.

use serde::Serialize;

use super::view::{absolute_base_url, entry_url};
use crate::book::{Kind, Metadata};
use crate::site::edition::EntryInfo;

/// schema.org's base type.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Thing<'a> {
    #[serde(rename = "@context", skip_serializing_if = "Option::is_none")]
    context: Option<&'static str>,
    #[serde(rename = "@type")]
    kind: &'static str,
    name: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    alternate_name: Vec<&'a String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    in_defined_term_set: Option<Box<Thing<'a>>>,
}

/// Returns the home page's JSON-LD: a `DefinedTermSet`.
pub fn of_home(metadata: &Metadata) -> String {
    script_text(Thing { description: metadata.description.as_deref(), ..glossary(metadata) })
}

/// Returns an entry's JSON-LD: a `TechArticle` for a lesson, and otherwise a `DefinedTerm`.
pub fn of_entry(metadata: &Metadata, info: &EntryInfo) -> String {
    let common = Thing {
        alternate_name: info.abbreviation.iter().chain(&info.aliases).collect(),
        description: Some(&info.summary),
        url: absolute_base_url(metadata).map(|_| entry_url(metadata, info)),
        ..Thing::default()
    };
    script_text(match info.kind {
        Kind::Lesson => Thing { kind: "TechArticle", name: &info.title, ..common },
        Kind::Term | Kind::Error => Thing {
            kind: "DefinedTerm",
            name: &info.term,
            in_defined_term_set: Some(Box::new(glossary(metadata))),
            ..common
        },
    })
}

fn glossary(metadata: &Metadata) -> Thing<'_> {
    let url = absolute_base_url(metadata).map(str::to_owned);
    Thing { kind: "DefinedTermSet", name: &metadata.title, url, ..Thing::default() }
}

/// Serializes `thing` with `<` escaped, so that the JSON cannot close its `<script>` element.
fn script_text(thing: Thing) -> String {
    let thing = Thing { context: Some("https://schema.org"), ..thing };
    serde_json::to_string(&thing).expect("a thing is plain data").replace('<', "\\u003c")
}
