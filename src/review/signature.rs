//! Verifies reviewers' SSH signatures, without the network or any external program.
//!
//! An entry stores each signature as one line of Base64, taken from the output of `ssh-keygen -Y
//! sign`.

use sha2::{Digest, Sha256};
use ssh_key::public::KeyData;
use ssh_key::{HashAlg, PublicKey, SshSig};

use super::seal::v2;
use crate::book::PersonConfig;
use crate::support::hinted::HintedError;

/// The SSHSIG namespace. It keeps a signature made for another purpose, such as a commit, from
/// being accepted as a review.
pub const NAMESPACE: &str = "glossgen-review";
const PEM_LINE_LENGTH: usize = 70;

/// The message that a reviewer signs. Books store signatures, so the format must never change.
pub fn message(seal: &v2::Seal, reviewer: &PersonConfig) -> String {
    format!("seal: {}\nreviewer: {}\n", seal.signed_part(), reviewer.id)
}

/// Converts a PEM signature from `ssh-keygen` to the single line that an entry stores.
pub fn on_one_line(pem: &str) -> String {
    pem.lines().map(str::trim).filter(|line| !line.starts_with("-----")).collect()
}

/// The key's `SHA256:` fingerprint, as `ssh-keygen -l` and GitHub show it.
pub fn key_fingerprint(key: &KeyData) -> String {
    key.fingerprint(HashAlg::Sha256).to_string()
}

/// Verifies the `stored` signature of `seal`, and returns the reviewer and key that made it.
pub fn verify<'m>(
    stored: &str,
    seal: &v2::Seal,
    reviewers: &[&'m PersonConfig],
) -> Result<(&'m PersonConfig, &'m PublicKey), HintedError> {
    const SIGN_AGAIN: &str = "have the reviewer sign again, with `--key FILE`";
    let Some(signature) = parse(stored) else {
        return Err(HintedError::new("this is not an SSH signature, or it is damaged", SIGN_AGAIN));
    };
    let with_this_key = |&reviewer: &&'m PersonConfig| {
        let key = reviewer.keys.iter().find(|key| key.key_data() == signature.public_key())?;
        Some((reviewer, key))
    };
    let Some((reviewer, key)) = reviewers.iter().find_map(with_this_key) else {
        let message = format!(
            "the review is signed with the key {}, which [people] does not list for its reviewer",
            key_fingerprint(signature.public_key())
        );
        let help = "sign with one of the reviewer's own `keys`; a new key must first be added to \
            book.toml";
        return Err(HintedError::new(message, help));
    };
    if key.verify(NAMESPACE, message(seal, reviewer).as_bytes(), &signature).is_err() {
        let message = format!("the signature by `{}` does not match this seal", reviewer.id);
        return Err(HintedError::new(message, SIGN_AGAIN));
    }
    Ok((reviewer, key))
}

fn parse(stored: &str) -> Option<SshSig> {
    let base64: Vec<u8> = stored.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
    let mut pem = b"-----BEGIN SSH SIGNATURE-----\n".to_vec();
    for line in base64.chunks(PEM_LINE_LENGTH) {
        pem.extend(line);
        pem.push(b'\n');
    }
    pem.extend(b"-----END SSH SIGNATURE-----\n");
    SshSig::from_pem(pem).ok()
}

/// A seal's id in `[unsigned_seals]` in `book.toml`. Books store the id, so it must not change.
pub fn unsigned_seal_id(seal: &str) -> String {
    base16ct::lower::encode_string(&Sha256::digest(seal)[..16])
}
