//! An advisory lock that stops glossgen processes from changing a folder at the same time.

use std::fs::File;
use std::io;
use std::path::Path;

/// An exclusive lock on a folder, released on drop or when the process exits.
pub struct FolderLock {
    _file: Option<File>,
}

impl FolderLock {
    /// Blocks until the lock is free. If locking fails, as on some network file systems, this
    /// continues without a lock.
    pub fn acquire(folder: &Path) -> Self {
        Self { _file: open(folder).ok().filter(|file| file.lock().is_ok()) }
    }
}

/// Opens the folder itself, so that no lock file is left behind.
#[cfg(unix)]
fn open(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

/// Windows cannot lock a folder, so this opens a temporary file named after the folder.
#[cfg(not(unix))]
fn open(folder: &Path) -> io::Result<File> {
    use std::hash::BuildHasher;
    let name = format!("glossgen-{:016x}.lock", rustc_hash::FxBuildHasher.hash_one(folder));
    File::options().create(true).append(true).read(true).open(std::env::temp_dir().join(name))
}
