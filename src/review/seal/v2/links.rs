//! Seals the destinations of an entry's links.
//!
//! A link to another entry is sealed as the target's slug. The seal ignores whether the target is
//! published. Otherwise two entries that link to each other could never both be signed.

use super::Digest;
use crate::book::EntryHead;
use crate::resolve::Target;
use crate::review::seal::Subject;
use crate::support::html::is_web_url;

/// The most combinations of former slugs to try: enough for links to 12 renamed entries.
const MAX_COMBINATIONS: usize = 4096;

/// The destination of the link at index `link`, such as `/warp/#lanes` or `https://example.org/`.
pub fn destination(subject: Subject, link: usize) -> String {
    destination_with(subject, link, &|entry| &entry.slug)
}

type SlugOf<'s> = &'s dyn for<'e> Fn(&'e EntryHead) -> &'e str;

fn destination_with(subject: Subject, link: usize, slug_of: SlugOf) -> String {
    let written = &subject.entry.references.links[link];
    let url = written.target.text.trim();
    // Seal absolute URLs as written, because `--base-url` decides whether they resolve into the
    // book.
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

/// Hashes the current destinations of `links`.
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

/// Tries the linked entries' former slugs, and returns the first digest that `is_sealed` accepts,
/// or else the current digest. An entry renamed with `redirect_from` counts as the same link
/// target.
pub fn digest_before_renames(
    subject: Subject,
    links: &[usize],
    is_sealed: impl Fn(&str) -> bool,
) -> String {
    let current = digest(subject, links);
    if is_sealed(&current) {
        return current;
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
    digests.find(|digest| is_sealed(digest)).unwrap_or(current)
}

/// Picks the slug of `entry`. `combination` is a mixed-radix number with one digit per renamed
/// entry, and the digit 0 selects the current slug.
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
