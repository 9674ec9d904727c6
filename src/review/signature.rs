//! Verifies reviewers' SSH signatures, with no network and no other program.
//!
//! An entry stores each as the Base64 of what `ssh-keygen -Y sign` writes, on one line.

use sha2::{Digest, Sha256};
use ssh_key::public::KeyData;
use ssh_key::{HashAlg, PublicKey, SshSig};

use super::seal::v2;
use crate::book::Member;
use crate::support::hinted::HintedError;

/// Keeps a signature that was made for something else, such as a commit, from passing as a review.
pub const NAMESPACE: &str = "glossgen-review";
const PEM_LINE_LENGTH: usize = 70;

/// The text that a reviewer signs. Books store signatures, so it can never change.
pub fn message(seal: &v2::Seal, reviewer: &Member) -> String {
    format!("seal: {}\nreviewer: {}\n", seal.signed_part(), reviewer.id)
}

/// What an entry stores of a file that `ssh-keygen` wrote.
pub fn on_one_line(pem: &str) -> String {
    pem.lines().map(str::trim).filter(|line| !line.starts_with("-----")).collect()
}

/// As `ssh-keygen -l` and GitHub show it: `SHA256:` and a digest.
pub fn key_name(key: &KeyData) -> String {
    key.fingerprint(HashAlg::Sha256).to_string()
}

/// The one of `reviewers` who made the `stored` signature for `seal`, and their key.
pub fn verify<'m>(
    stored: &str,
    seal: &v2::Seal,
    reviewers: &[&'m Member],
) -> Result<(&'m Member, &'m PublicKey), HintedError> {
    const SIGN_AGAIN: &str = "have the reviewer sign again, with `--key FILE`";
    let Some(signature) = parse(stored) else {
        return Err(HintedError::new("this is not an SSH signature, or it is damaged", SIGN_AGAIN));
    };
    let with_this_key = |&reviewer: &&'m Member| {
        let key = reviewer.keys.iter().find(|key| key.key_data() == signature.public_key())?;
        Some((reviewer, key))
    };
    let Some((reviewer, key)) = reviewers.iter().find_map(with_this_key) else {
        let message = format!(
            "the review is signed with the key {}, which [people] does not list for its reviewer",
            key_name(signature.public_key())
        );
        let help = "sign with one of the reviewer's own `keys`; a new key must first be added to \
            book.toml";
        return Err(HintedError::new(message, help));
    };
    if key.verify(NAMESPACE, message(seal, reviewer).as_bytes(), &signature).is_err() {
        let message = format!("the signature by `{}` is not one of this seal", reviewer.id);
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

/// The id by which `[unsigned_seals]` in `book.toml` names a seal. Books store it, so it may not change.
pub fn unsigned_seal_id(seal: &str) -> String {
    base16ct::lower::encode_string(&Sha256::digest(seal)[..16])
}
