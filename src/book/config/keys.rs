//! Parses the SSH public keys in `[people]`.

use std::collections::HashMap;

use ssh_key::PublicKey;
use ssh_key::public::KeyData;

use super::reader::{Item, Reader};

/// The owner of each key read so far. Keys must be unique, because a shared key would let one
/// person sign as two.
#[derive(Default)]
pub struct KeyOwners(HashMap<KeyData, String>);

impl KeyOwners {
    /// Reads the `keys` value of the person `id`: a string or a list of strings.
    pub fn read(&mut self, reader: &mut Reader, id: &str, value: Option<&Item>) -> Vec<PublicKey> {
        let items: Vec<&Item> = match value.and_then(|value| value.get_ref().as_array()) {
            Some(list) => list.iter().collect(),
            None => Vec::from_iter(value),
        };
        items.into_iter().flat_map(|item| self.read_string(reader, id, item)).collect()
    }

    /// Reads every key in one string. `https://github.com/USER.keys`, for example, lists several.
    fn read_string(&mut self, reader: &mut Reader, id: &str, item: &Item) -> Vec<PublicKey> {
        let Some(text) = reader.text(Some(item)) else { return Vec::new() };
        let keys = split_keys(&text);
        keys.iter().filter_map(|key| self.read_key(reader, id, key, item.span().start)).collect()
    }

    fn read_key(
        &mut self,
        reader: &mut Reader,
        id: &str,
        text: &str,
        offset: usize,
    ) -> Option<PublicKey> {
        let Ok(key) = PublicKey::from_openssh(text) else {
            let help = "paste the one line of the key's `.pub` file, such as `ssh-ed25519 AAAA...`";
            reader.error(offset, format!("this key of `{id}` is not an SSH public key"), help);
            return None;
        };
        let owner = self.0.entry(key.key_data().clone()).or_insert_with(|| id.to_owned());
        if owner != id {
            let message = format!("this key of `{id}` belongs to `{owner}` already");
            reader.error(offset, message, "give each person a different key");
            return None;
        }
        Some(key)
    }
}

/// Splits `text` into keys of the form `TYPE BASE64`, dropping comments. The first two words always
/// count as a key, so that a string without a valid key is reported.
fn split_keys(text: &str) -> Vec<String> {
    /// A key starts with a 32-bit length, whose leading zero bytes have this Base64 encoding.
    const BASE64_START: &str = "AAAA";
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let words =
        lines.flat_map(|line| line.split(|c: char| c.is_whitespace() || c == ',' || c == ';'));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let first = words[..words.len().min(2)].join(" ");
    let others = words.windows(2).skip(1).filter(|pair| pair[1].starts_with(BASE64_START));
    std::iter::once(first).chain(others.map(|pair| pair.join(" "))).collect()
}
