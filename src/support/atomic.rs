//! Replaces files atomically, so that a crash or a full disk cannot leave a file half written.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// Temporary files are hidden, so that a build ignores any left by a killed process.
const TEMPORARY_PREFIX: &str = ".glossgen-";
const TEMPORARY_SUFFIX: &str = ".tmp";

/// Writes all `contents` to temporary files, and then renames them into place in order. Existing
/// files keep their permissions. [`failed_path`] gets the path from an error.
///
/// A failure leaves no temporary file and no new empty folder. Temporary files left by a killed
/// process are removed from each destination folder, so callers that write to the same folders must
/// hold the same [`FolderLock`](super::lock::FolderLock).
pub fn replace(contents: &[(&Path, &[u8])]) -> io::Result<()> {
    let folders: BTreeSet<&Path> = contents.iter().map(|(path, _)| folder_of(path)).collect();
    let mut missing_folders: BTreeSet<PathBuf> = BTreeSet::new();
    for folder in folders {
        remove_stale_temporaries(folder);
        missing_folders.extend(
            folder.ancestors().take_while(|ancestor| !ancestor.exists()).map(Path::to_owned),
        );
    }
    write_and_rename(contents).inspect_err(|_| {
        // Remove the deepest folders first. `remove_dir` leaves non-empty folders alone.
        for folder in missing_folders.iter().rev() {
            let _ = fs::remove_dir(folder);
        }
    })
}

/// Whether `name` is the name of a temporary file created by [`replace`].
pub fn is_temporary(name: &str) -> bool {
    name.starts_with(TEMPORARY_PREFIX) && name.ends_with(TEMPORARY_SUFFIX)
}

fn write_and_rename(contents: &[(&Path, &[u8])]) -> io::Result<()> {
    let mut written = Vec::new();
    for &(path, bytes) in contents {
        written.push((write_temporary(path, bytes).map_err(|error| with_path(path, error))?, path));
    }
    for (temporary, path) in written {
        temporary.persist(path).map_err(|failure| with_path(path, failure.error))?;
    }
    Ok(())
}

/// Writes a temporary file in the folder of `path`. The file is closed on return, so that writing
/// many files needs only one descriptor.
fn write_temporary(path: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    let permissions = fs::metadata(path).ok().map(|old| old.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let folder = folder_of(path);
    fs::create_dir_all(folder)?;
    // `create_new` applies the default permissions; `tempfile` would make the file owner-only.
    let mut file = tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .suffix(TEMPORARY_SUFFIX)
        .make_in(folder, |path| File::create_new(path))?;
    file.write_all(bytes)?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    file.as_file().sync_data()?;
    Ok(file.into_temp_path())
}

fn remove_stale_temporaries(folder: &Path) {
    for item in fs::read_dir(folder).into_iter().flatten().flatten() {
        if item.file_name().to_str().is_some_and(is_temporary) {
            // A leftover that cannot be removed does no harm to this write.
            let _ = fs::remove_file(item.path());
        }
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn with_path(path: &Path, cause: io::Error) -> io::Error {
    io::Error::new(cause.kind(), WriteError { path: path.to_owned(), cause })
}

/// The path that [`replace`] failed to write, if `error` came from that function.
pub fn failed_path(error: &io::Error) -> Option<&Path> {
    Some(&error.get_ref()?.downcast_ref::<WriteError>()?.path)
}

#[derive(Debug)]
struct WriteError {
    path: PathBuf,
    cause: io::Error,
}

impl fmt::Display for WriteError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.cause.fmt(f)
    }
}

impl std::error::Error for WriteError {}

#[cfg(test)]
mod tests {
    use super::*;

    fn names_in(folder: &Path) -> BTreeSet<String> {
        let items = fs::read_dir(folder).unwrap();
        items.map(|item| item.unwrap().file_name().into_string().unwrap()).collect()
    }

    #[test]
    fn a_failure_changes_nothing_and_names_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        fs::write(path("old"), "before").unwrap();
        let (old, new, impossible) = (path("old"), path("a/b/new"), path("old/below"));
        let error = replace(&[(&old, b"after"), (&new, b""), (&impossible, b"")]).unwrap_err();
        assert_eq!(failed_path(&error), Some(&*impossible));
        assert_eq!(names_in(folder.path()), ["old".to_owned()].into());
        assert_eq!(fs::read(old).unwrap(), b"before");
    }
}
