//! Prepares the `--key` file so that `ssh-keygen` can load it.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::input::text;
use crate::support::hinted::HintedError;

/// A 16,384-bit RSA key takes 13 KB.
const MAX_KEY_BYTES: u64 = 64 << 10;

/// A key file, with a normalised copy if `ssh-keygen` could not read the original.
pub struct KeyFile {
    /// The absolute path of the original file.
    pub path: PathBuf,
    /// A normalised copy, if an editor or clipboard changed the private key's line endings or
    /// encoding.
    repaired: Option<PrivateCopy>,
}

impl KeyFile {
    pub fn open(written: &Path) -> Result<Self, HintedError> {
        const HELP: &str = "name a private key, such as ~/.ssh/id_ed25519, or the `.pub` file of a key that your agent holds";
        let path = expand_home(written);
        if !path.is_file() {
            return Err(HintedError::new(
                format!("there is no key file `{}`", path.display()),
                HELP,
            ));
        }
        let unreadable = |error: io::Error| {
            HintedError::new(
                format!("cannot read the key `{}`: {}", path.display(), error.kind()),
                HELP,
            )
        };
        let mut bytes = Vec::new();
        File::open(&path)
            .and_then(|file| file.take(MAX_KEY_BYTES).read_to_end(&mut bytes))
            .map_err(unreadable)?;
        if bytes.starts_with(b"PuTTY-User-Key-File") {
            let message =
                format!("`{}` is in PuTTY's format, which ssh-keygen cannot read", path.display());
            let help = "convert it: `puttygen KEY.ppk -O private-openssh -o KEY`";
            return Err(HintedError::new(message, help));
        }
        let repaired = match normalized_private_key(&bytes) {
            Some(key) if key.as_bytes() != bytes => Some(PrivateCopy::of(&key).map_err(|error| {
                let message = format!(
                    "the key `{}` has line endings that ssh-keygen cannot read, and a corrected copy could not be made: {}",
                    path.display(),
                    error.kind()
                );
                HintedError::new(message, "save it with LF line endings and a final newline")
            })?),
            _ => None,
        };
        Ok(Self { path: std::path::absolute(&path).map_err(unreadable)?, repaired })
    }

    /// The path to pass to `ssh-keygen`.
    pub fn path_for_ssh(&self) -> PathBuf {
        self.repaired.as_ref().map_or_else(|| self.path.clone(), PrivateCopy::path)
    }
}

/// Expands a leading `~`. Shells do not expand it in `--key=~/.ssh/id` or in a quoted path.
fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(below_home), Some(home)) if !path.exists() => home.join(below_home),
        _ => path.to_owned(),
    }
}

/// Converts a private key to UTF-8, with LF line endings and no indentation. Returns `None` if the
/// file is not a PEM key.
fn normalized_private_key(bytes: &[u8]) -> Option<String> {
    let text = text::decode(bytes.to_vec(), "").ok()?;
    let text = text.trim_start_matches('\u{FEFF}').trim();
    text.starts_with("-----BEGIN ")
        .then(|| text.lines().flat_map(|line| [line.trim(), "\n"]).collect())
}

/// A temporary file that only its owner can read. On Linux the file is unlinked, so a killed
/// process cannot leave it behind.
#[cfg(target_os = "linux")]
struct PrivateCopy(File);

#[cfg(target_os = "linux")]
impl PrivateCopy {
    fn of(key: &str) -> io::Result<Self> {
        let mut file = tempfile::NamedTempFile::new()?.into_file();
        file.write_all(key.as_bytes())?;
        Ok(Self(file))
    }

    fn path(&self) -> PathBuf {
        use std::os::fd::AsRawFd;
        format!("/proc/{}/fd/{}", std::process::id(), self.0.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
struct PrivateCopy(tempfile::TempPath);

#[cfg(not(target_os = "linux"))]
impl PrivateCopy {
    fn of(key: &str) -> io::Result<Self> {
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(key.as_bytes())?;
        Ok(Self(file.into_temp_path()))
    }

    fn path(&self) -> PathBuf {
        self.0.to_path_buf()
    }
}
