//! Signs with `ssh-keygen`, as git does, so that passphrases, agents and hardware keys all work.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::Refusal;
use super::key_file::KeyFile;
use crate::book::PersonConfig;
use crate::review::seal::v2::Seal;
use crate::review::signature;
use crate::support::hinted::HintedError;

/// Signs each seal, and returns the signatures in their stored form. Runs `ssh-keygen` once, so the
/// user enters a passphrase only once.
pub fn sign_all(
    key: &Path,
    reviewer: &PersonConfig,
    seals: &[Seal],
) -> Result<Vec<String>, Refusal> {
    let key = KeyFile::open(key).map_err(Refusal::Key)?;
    let folder = tempfile::tempdir().map_err(temp_file_error)?;
    let names: Vec<PathBuf> = (0..seals.len()).map(|number| number.to_string().into()).collect();
    for (name, seal) in names.iter().zip(seals) {
        fs::write(folder.path().join(name), signature::message(seal, reviewer))
            .map_err(temp_file_error)?;
    }
    run_ssh_keygen(&key, folder.path(), &names)?;
    let mut signatures = Vec::new();
    for (name, seal) in names.iter().zip(seals) {
        let pem = fs::read_to_string(folder.path().join(name).with_extension("sig"))
            .map_err(temp_file_error)?;
        let stored = signature::on_one_line(&pem);
        signature::verify(&stored, seal, &[reviewer]).map_err(Refusal::Key)?;
        signatures.push(stored);
    }
    Ok(signatures)
}

/// Signs each of the files `names` in `folder`, and writes the signature to `NAME.sig`.
fn run_ssh_keygen(key: &KeyFile, folder: &Path, names: &[PathBuf]) -> Result<(), Refusal> {
    // ssh-keygen inherits the terminal, to prompt for a passphrase or a touch and to report
    // failures.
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
                "ssh-keygen could not sign with `{}`; see the ssh-keygen message above",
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

fn temp_file_error(error: io::Error) -> Refusal {
    let message = format!("cannot use the temporary files for ssh-keygen: {error}");
    Refusal::Key(HintedError::new(message, "free disk space for temporary files"))
}
