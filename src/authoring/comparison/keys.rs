//! Changes to who holds which key, and to whether reviews must be signed.

use std::collections::BTreeSet;

use super::{Note, Topic};
use crate::book::{CONFIG_FILE, Config};
use crate::review::signature::key_name;

pub fn notes(old: &Config, new: &Config) -> Vec<Note> {
    let (before, after) = (holders(old), holders(new));
    let mut details = Vec::new();
    for (person, key) in after.difference(&before) {
        details.push(format!("`{person}` gains the key `{key}`"));
    }
    for (person, key) in before.difference(&after) {
        details.push(format!("`{person}` loses the key `{key}`"));
    }
    // A key vouches for whatever name the page shows beside it.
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

/// Each person in `[people]` with the fingerprint of each of their keys.
fn holders(config: &Config) -> BTreeSet<(&str, String)> {
    let mut holders = BTreeSet::new();
    for member in config.people.iter().flatten() {
        holders
            .extend(member.keys.iter().map(|key| (member.id.as_str(), key_name(key.key_data()))));
    }
    holders
}
