//! What one command may reach from inside the sandbox.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The files that a command gets in addition to the system's and the toolkit's.
#[derive(Clone, Default)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub struct Access {
    pub readable: Vec<PathBuf>,
    /// Scratch folders. A command cannot see the scratch folders that are not listed.
    pub writable: Vec<PathBuf>,
    /// An interpreter whose installation and packages are readable.
    pub python: Option<PathBuf>,
    /// Commands of one book with the same key share a compile cache, which outlasts `measure`.
    pub cache_key: Option<String>,
}

impl Access {
    pub fn writing(folder: &Path) -> Self {
        Self { writable: vec![folder.to_owned()], ..Self::default() }
    }
}

/// A tool, such as a profiler, that starts the program whose command line follows its own.
pub struct Wrapper {
    /// The tool and its arguments.
    pub words: Vec<OsString>,
    /// The scratch folder in which the tool writes its report.
    pub folder: PathBuf,
}
