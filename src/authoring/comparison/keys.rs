//! Finds changes to people's SSH keys and to the signature requirements.

use std::collections::BTreeSet;

use super::{Note, Topic};
use crate::book::{CONFIG_FILE, Config};
use crate::review::signature::key_fingerprint;

/// A note for each change to the keys or the signature requirements.
pub fn notes(old: &Config, new: &Config) -> Vec<Note> {
    let (before, after) = (key_holders(old), key_holders(new));
    let mut details = Vec::new();
    for (person, key) in after.difference(&before) {
        details.push(format!("`{person}` gains the key `{key}`"));
    }
    for (person, key) in before.difference(&after) {
        details.push(format!("`{person}` loses the key `{key}`"));
    }
    // A signature verifies whichever name the page displays, so report name changes too.
    for member in new.people.iter().flatten().filter(|member| !member.keys.is_empty()) {
        let earlier = old.people.iter().flatten().find(|earlier| earlier.id == member.id);
        if let Some(earlier) = earlier.filter(|earlier| earlier.name != member.name) {
            details.push(format!("the keys of `{}` now sign as `{}`", earlier.name, member.name));
        }
    }
    let added_seals = new.unsigned_seals.iter().flatten();
    let is_new = |id: &&String| old.unsigned_seals.as_ref().is_none_or(|ids| !ids.contains(*id));
    if let added @ 1.. = added_seals.filter(is_new).count() {
        details.push(format!("`[unsigned_seals]` accepts {added} more without a signature"));
    }
    if old.review.require_signature && !new.review.require_signature {
        details.push("`require_signature` is turned off".to_owned());
    }
    details.into_iter().map(|detail| Note::on_file(Topic::Keys, CONFIG_FILE, detail)).collect()
}

/// Each `(person, key fingerprint)` pair in `[people]`.
fn key_holders(config: &Config) -> BTreeSet<(&str, String)> {
    let mut key_holders = BTreeSet::new();
    for member in config.people.iter().flatten() {
        key_holders.extend(
            member.keys.iter().map(|key| (member.id.as_str(), key_fingerprint(key.key_data()))),
        );
    }
    key_holders
}
