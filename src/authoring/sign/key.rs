//! Signs with `ssh-keygen`, as git does, so that passphrases, agents and hardware keys all work.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::Refusal;
use super::key_file::KeyFile;
use crate::book::Member;
use crate::review::seal::v2::Seal;
use crate::review::signature;
use crate::support::hinted::HintedError;

/// One signature for each seal, as an entry stores it. A passphrase is asked for only once.
pub fn sign_all(key: &Path, reviewer: &Member, seals: &[Seal]) -> Result<Vec<String>, Refusal> {
    let key = KeyFile::open(key).map_err(Refusal::Key)?;
    let folder = tempfile::tempdir().map_err(no_scratch_files)?;
    let names: Vec<PathBuf> = (0..seals.len()).map(|number| number.to_string().into()).collect();
    for (name, seal) in names.iter().zip(seals) {
        fs::write(folder.path().join(name), signature::message(seal, reviewer))
            .map_err(no_scratch_files)?;
    }
    run_ssh_keygen(&key, folder.path(), &names)?;
    let mut signatures = Vec::new();
    for (name, seal) in names.iter().zip(seals) {
        let pem = fs::read_to_string(folder.path().join(name).with_extension("sig"))
            .map_err(no_scratch_files)?;
        let stored = signature::on_one_line(&pem);
        signature::verify(&stored, seal, &[reviewer]).map_err(Refusal::Key)?;
        signatures.push(stored);
    }
    Ok(signatures)
}

/// Writes `NAME.sig` beside each of the files `names` in `folder`.
fn run_ssh_keygen(key: &KeyFile, folder: &Path, names: &[PathBuf]) -> Result<(), Refusal> {
    // It keeps the terminal, on which it asks for a passphrase or a touch and explains a failure.
    let status = Command::new("ssh-keygen")
        .args(["-q", "-Y", "sign", "-n", signature::NAMESPACE, "-f"])
        .arg(key.path_for_ssh())
        .args(names)
        .current_dir(folder)
        .stdout(Stdio::null())
        .status();
    match status {
        Ok(status) if status.success() => Ok(()),
        Ok(_) => Err(Refusal::Key(HintedError::new(
            format!(
                "ssh-keygen could not sign with `{}`; its own message is above",
                key.path.display()
            ),
            "give a private key that only you can read, or run `ssh-add` and give the `.pub` file",
        ))),
        Err(error) => {
            let cause = match error.kind() {
                ErrorKind::NotFound => "is not installed".to_owned(),
                kind => format!("could not be run: {kind}"),
            };
            let message = format!("--key needs ssh-keygen, which {cause}");
            Err(Refusal::NoSshKeygen(HintedError::new(message, "install OpenSSH 8.2 or later")))
        }
    }
}

fn no_scratch_files(error: io::Error) -> Refusal {
    let message = format!("cannot use the temporary files for ssh-keygen: {error}");
    Refusal::Key(HintedError::new(message, "make room for temporary files"))
}
