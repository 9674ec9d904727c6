//! Plans the mounts and links that form a sandboxed process's root file system.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::measure::process::sandbox::Policy;
use crate::measure::tools::toolkit::{file_name_of, list_dir};

/// Folders that each command gets as an empty tmpfs, which disappears when the command exits.
const PRIVATE_FOLDERS: [&str; 2] = ["/tmp", "/dev/shm"];
const DEVICE_LINKS: [(&str, &str); 4] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
];

/// An action to perform at a path in the new root.
pub struct Step {
    pub path: CString,
    pub action: Action,
}

pub enum Action {
    MakeFolder,
    MakeFile,
    LinkTo(CString),
    MountTmpfs,
    MountProc,
    BindReadOnly(CString),
    BindWritable(CString),
    /// Makes one mount read-only, without affecting the mounts below it.
    MakeReadOnly,
}

pub fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

/// The steps that build the root in the folder `stage`. Every file keeps its original path.
pub fn steps(stage: &Path, policy: &Policy) -> io::Result<Vec<Step>> {
    let mut links: BTreeMap<PathBuf, PathBuf> =
        DEVICE_LINKS.iter().map(|(link, target)| (link.into(), target.into())).collect();
    let (paths, mut non_links) =
        (policy.readable.iter().chain(&policy.devices), FxHashSet::default());
    let existing = paths.filter(|path| path.exists());
    let canonical: FxHashSet<PathBuf> =
        existing.map(|path| resolve_links(path, &mut links, &mut non_links)).collect();
    let is_inside_another =
        |path: &Path| path.ancestors().skip(1).any(|parent| canonical.contains(parent));

    let mut tree = Tree { stage, steps: Vec::new(), folders: FxHashSet::default() };
    tree.add(Path::new("/"), Action::MountTmpfs)?;
    for folder in PRIVATE_FOLDERS.map(Path::new) {
        tree.make_folders(folder)?;
        tree.add(folder, Action::MountTmpfs)?;
    }
    for (link, target) in links.iter().filter(|(link, _)| !is_inside_another(link)) {
        tree.make(link, Action::LinkTo(c_path(target)?))?;
    }
    for path in canonical.iter().filter(|path| !is_inside_another(path)) {
        tree.make(path, if path.is_dir() { Action::MakeFolder } else { Action::MakeFile })?;
        tree.add(path, Action::BindReadOnly(c_path(path)?))?;
    }
    for folder in &policy.writable {
        tree.make_folders(folder)?;
        tree.add(folder, Action::BindWritable(c_path(folder)?))?;
    }
    tree.add_proc()?;
    tree.add(Path::new("/"), Action::MakeReadOnly)?;
    Ok(tree.steps)
}

/// Canonicalizes an existing path. Records each symlink on the way in `links`, and caches every
/// other component in `non_links`.
fn resolve_links(
    path: &Path,
    links: &mut BTreeMap<PathBuf, PathBuf>,
    non_links: &mut FxHashSet<PathBuf>,
) -> PathBuf {
    let mut canonical = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            canonical.pop();
            continue;
        }
        canonical.push(component);
        if non_links.contains(&canonical) {
            continue;
        }
        if let Ok(target) = canonical.read_link() {
            links.insert(canonical.clone(), target.clone());
            canonical.pop();
            canonical = resolve_links(&canonical.join(target), links, non_links);
        } else {
            non_links.insert(canonical.clone());
        }
    }
    canonical
}

struct Tree<'a> {
    stage: &'a Path,
    steps: Vec<Step>,
    folders: FxHashSet<PathBuf>,
}

impl Tree<'_> {
    fn staged(&self, path: &Path) -> io::Result<CString> {
        c_path(&self.stage.join(path.strip_prefix("/").unwrap_or(path)))
    }

    fn add(&mut self, path: &Path, action: Action) -> io::Result<()> {
        self.steps.push(Step { path: self.staged(path)?, action });
        Ok(())
    }

    fn make(&mut self, path: &Path, action: Action) -> io::Result<()> {
        path.parent().map_or(Ok(()), |parent| self.make_folders(parent))?;
        self.add(path, action)
    }

    fn make_folders(&mut self, path: &Path) -> io::Result<()> {
        if self.folders.insert(path.to_owned()) {
            self.make(path, Action::MakeFolder)?;
        }
        Ok(())
    }

    /// Mounts `/proc`, which must be writable because the driver names its threads there. Kernel
    /// settings are remounted read-only, because root can change them without any capability.
    fn add_proc(&mut self) -> io::Result<()> {
        let proc = Path::new("/proc");
        self.make_folders(proc)?;
        self.add(proc, Action::MountProc)?;
        for item in list_dir(proc).iter().filter(|item| file_name_of(item).parse::<u32>().is_err())
        {
            let metadata = item.symlink_metadata()?;
            if metadata.is_dir() || metadata.is_file() && metadata.permissions().mode() & 0o222 != 0
            {
                self.add(item, Action::BindReadOnly(self.staged(item)?))?;
            } else if metadata.is_file() && is_private(item, metadata.permissions().mode()) {
                self.add(item, Action::BindReadOnly(c"/dev/null".to_owned()))?;
            }
        }
        Ok(())
    }
}

/// Whether a file in `/proc` is readable only by root, or lists the user's keys.
fn is_private(file: &Path, mode: u32) -> bool {
    mode & 0o004 == 0 || file_name_of(file) == "keys"
}
