//! The part of `glossgen migrate` that keeps existing unsigned seals publishable.
//!
//! glossgen 0.1 let a person who has `keys` seal a review without signing it. Anyone can compute
//! such a seal, so only the seals listed in `book.toml` are accepted. That file also holds the
//! keys, so the list is as trustworthy as the keys.

use std::collections::BTreeMap;

use crate::assessment::Assessment;
use crate::book::CONFIG_FILE;
use crate::input::files::MAX_TEXT_BYTES;
use crate::input::text::{self, Encoding};
use crate::review::signature::unsigned_seal_id;
use crate::support::atomic;
use crate::support::diagnostic::{Code, Diagnostic, Location};

const TABLE_HEADER: &str = "
# Reviews that were sealed before a person with `keys` had to sign with one. `glossgen migrate` wrote this.
[unsigned_seals]
";

/// Appends `[unsigned_seals]` to `book.toml`, and returns the listed slugs. An existing table is
/// never changed, so that a later migration cannot accept a newer seal.
pub fn list_in_config(assessment: &Assessment) -> Result<Vec<String>, Diagnostic> {
    let (book, at) = (&assessment.book, Location::start_of(CONFIG_FILE));
    if book.config.unsigned_seals.is_some() || book.config.review.require_signature {
        return Ok(Vec::new());
    }
    let mut slugs = BTreeMap::new();
    for (entry, decision) in assessment.entries() {
        let lacks_signature =
            decision.diagnostics.iter().any(|problem| problem.code == Code::MissingSignature);
        if let Some(seal) = entry.front.seal.as_ref().filter(|_| lacks_signature) {
            slugs.insert(entry.slug.clone(), unsigned_seal_id(&seal.text));
        }
    }
    if slugs.is_empty() {
        return Ok(Vec::new());
    }
    let mut table = TABLE_HEADER.to_owned();
    for (slug, id) in &slugs {
        table += &format!("{} = \"{id}\"\n", toml::Value::from(slug.as_str()));
    }
    let bytes = book.files.read(CONFIG_FILE, MAX_TEXT_BYTES, &at, Code::InvalidConfig)?;
    let encoding = Encoding::of(&bytes);
    let config = text::decode_keeping_line_endings(bytes, CONFIG_FILE)?;
    let line_ending = if config.contains("\r\n") { "\r\n" } else { "\n" };
    let last_line_ending = if config.ends_with('\n') { "" } else { line_ending };
    let config = config + last_line_ending + &table.replace('\n', line_ending);
    let path =
        book.files.canonicalize_in_book(&book.files.root().join(CONFIG_FILE), CONFIG_FILE, &at)?;
    atomic::replace(&[(&path, &encoding.encode(&config))]).map_err(|error| {
        let message = format!("cannot write `{CONFIG_FILE}`: {}", error.kind());
        Diagnostic::error(
            Code::UnwritableFile,
            &at,
            message,
            "check its permissions and the free disk space",
        )
    })?;
    Ok(slugs.into_keys().collect())
}
