//! Temporary folders. They share one private parent folder, so that Ctrl-C can remove them all.

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tempfile::TempDir;

static ROOT: Mutex<Weak<TempDir>> = Mutex::new(Weak::new());

/// Removes every scratch folder. The caller must then exit, because creating another scratch folder
/// blocks forever.
pub fn remove_all() {
    let root = ROOT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(folder) = root.upgrade() {
        let _ = std::fs::remove_dir_all(folder.path());
    }
    std::mem::forget(root);
}

/// A temporary folder that is removed on drop.
pub struct ScratchDir {
    folder: TempDir,
    root: Arc<TempDir>,
}

impl ScratchDir {
    pub fn new() -> io::Result<Self> {
        let mut shared = ROOT.lock().unwrap_or_else(PoisonError::into_inner);
        let root = match shared.upgrade() {
            Some(root) => root,
            None => {
                let mut temporary = std::env::temp_dir();
                // The sandbox compares canonical paths.
                if cfg!(target_os = "linux") {
                    temporary = temporary.canonicalize()?;
                }
                Arc::new(private_folder().prefix("glossgen-").tempdir_in(temporary)?)
            }
        };
        *shared = Arc::downgrade(&root);
        Ok(Self { folder: private_folder().prefix("").tempdir_in(root.path())?, root })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The parent of all scratch folders. It exists for at least as long as `self`.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub fn root(&self) -> &Path {
        self.root.path()
    }

    /// Fails if the disk is full, in which case a tool may have silently lost output.
    pub fn check_space(&self) -> io::Result<()> {
        io::Write::write_all(&mut tempfile::tempfile_in(self.root.path())?, &[1; 16 << 10])
    }
}

#[cfg_attr(not(unix), allow(unused_mut))]
fn private_folder() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder
}
