//! Where an entry's links lead.
//!
//! A link to another entry is sealed by that entry's slug. Whether the entry is published yet does
//! not count, or two entries that link to each other could never both be signed.

use super::Digest;
use crate::book::EntryHead;
use crate::resolve::Target;
use crate::review::seal::Subject;
use crate::support::html::is_web_url;

/// How many combinations of former slugs are tried: enough for 12 renamed entries on one page.
const MAX_COMBINATIONS: usize = 4096;

/// Where link number `link` leads, such as `/warp/#lanes` or `https://example.org/`.
pub fn destination(subject: Subject, link: usize) -> String {
    destination_with(subject, link, &|entry| &entry.slug)
}

type SlugOf<'s> = &'s dyn for<'e> Fn(&'e EntryHead) -> &'e str;

fn destination_with(subject: Subject, link: usize, slug_of: SlugOf) -> String {
    let written = &subject.entry.references.links[link];
    let url = written.target.text.trim();
    // Whether a whole URL is one of the book's own pages depends on `--base-url`.
    if !written.by_name && (is_web_url(url) || url.starts_with("//")) {
        return url.to_owned();
    }
    match &subject.resolved.links[link] {
        None => "(nowhere)".to_owned(),
        Some(Target::Entry { index, anchor }) => {
            let anchor = anchor.as_ref().map_or(String::new(), |anchor| format!("#{anchor}"));
            match &subject.book.entries[*index] {
                entry if entry.slug == subject.entry.slug => format!("(this page){anchor}"),
                entry => format!("/{}/{anchor}", slug_of(entry)),
            }
        }
        Some(Target::Section(folder)) => format!("/{folder}/"),
        Some(Target::Site(path)) => format!("/{path}"),
        Some(Target::File(_)) => format!("the file {url}"),
        Some(Target::Web(url)) => url.clone(),
    }
}

pub fn digest(subject: Subject, links: &[usize]) -> String {
    digest_with(subject, links, &|entry| &entry.slug)
}

fn digest_with(subject: Subject, links: &[usize], slug_of: SlugOf) -> String {
    let mut digest = Digest::default();
    for &link in links {
        digest.field("link", destination_with(subject, link, slug_of));
    }
    digest.finish()
}

/// The digest that `is_sealed` accepts under some of the linked entries' former slugs, or else
/// today's. An entry that was renamed with `redirect_from` is still the page that was linked.
pub fn digest_before_renames(
    subject: Subject,
    links: &[usize],
    is_sealed: impl Fn(&str) -> bool,
) -> String {
    let today = digest(subject, links);
    if is_sealed(&today) {
        return today;
    }
    let mut renamed: Vec<&EntryHead> = Vec::new();
    for &link in links {
        if let Some(Target::Entry { index, .. }) = subject.resolved.links[link] {
            renamed.push(&subject.book.entries[index]);
        }
    }
    renamed.retain(|entry| !entry.former_slugs.is_empty());
    renamed.sort_by_key(|entry| &entry.slug);
    renamed.dedup_by_key(|entry| &entry.slug);

    let mut combinations: usize = 1;
    for entry in &renamed {
        combinations = combinations.saturating_mul(entry.former_slugs.len() + 1);
    }
    let digest_of = |combination| {
        digest_with(subject, links, &|entry| slug_in_combination(entry, &renamed, combination))
    };
    let mut digests = (1..combinations.min(MAX_COMBINATIONS)).map(digest_of);
    digests.find(|digest| is_sealed(digest)).unwrap_or(today)
}

/// Reads `combination` as a number with one digit for each renamed entry. 0 is today's slug.
fn slug_in_combination<'e>(
    entry: &'e EntryHead,
    renamed: &[&EntryHead],
    mut combination: usize,
) -> &'e str {
    for other in renamed {
        let choices = other.former_slugs.len() + 1;
        let digit = combination % choices;
        if other.slug == entry.slug && digit > 0 {
            return &entry.former_slugs[digit - 1].text;
        }
        combination /= choices;
    }
    &entry.slug
}
