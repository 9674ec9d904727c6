//! The SSH public keys in `[people]`.

use std::collections::HashMap;

use ssh_key::PublicKey;
use ssh_key::public::KeyData;

use super::reader::{Item, Reader};

/// Whose each key is, of those read so far. A shared key would let one person sign as two.
#[derive(Default)]
pub struct Owners(HashMap<KeyData, String>);

impl Owners {
    /// Reads one key or a list of them, for the person `id`.
    pub fn read(&mut self, reader: &mut Reader, id: &str, value: Option<&Item>) -> Vec<PublicKey> {
        let items: Vec<&Item> = match value.and_then(|value| value.get_ref().as_array()) {
            Some(list) => list.iter().collect(),
            None => Vec::from_iter(value),
        };
        items.into_iter().flat_map(|item| self.read_string(reader, id, item)).collect()
    }

    /// A string may hold several keys, as `https://github.com/USER.keys` lists them.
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
            reader.error(offset, message, "give each person keys of their own");
            return None;
        }
        Some(key)
    }
}

/// The type and the Base64 of each key in `text`, without comments. The first two words always
/// count as a key, so that a string with no key in it is reported.
fn split_keys(text: &str) -> Vec<String> {
    /// Every key's Base64 starts with the zero bytes of a length.
    const BASE64_START: &str = "AAAA";
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let words =
        lines.flat_map(|line| line.split(|c: char| c.is_whitespace() || c == ',' || c == ';'));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let first = words[..words.len().min(2)].join(" ");
    let others = words.windows(2).skip(1).filter(|pair| pair[1].starts_with(BASE64_START));
    std::iter::once(first).chain(others.map(|pair| pair.join(" "))).collect()
}
