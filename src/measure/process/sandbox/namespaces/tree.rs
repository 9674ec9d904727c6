//! Plans the tree of files that a sandboxed process has for its root.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::measure::process::sandbox::Policy;
use crate::measure::tools::toolkit::{items, name_of};

/// Each process gets empty ones, in memory, which vanish with it.
const PRIVATE_FOLDERS: [&str; 2] = ["/tmp", "/dev/shm"];
const DEVICE_LINKS: [(&str, &str); 4] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
];

/// One thing to do at a place in the new tree.
pub struct Step {
    pub place: CString,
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
    /// Leaves what is mounted below the place as it is.
    MakeReadOnly,
}

pub fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

/// The steps that build the tree in the folder `stage`. Every path keeps its name there.
pub fn steps(stage: &Path, policy: &Policy) -> io::Result<Vec<Step>> {
    let mut links: BTreeMap<PathBuf, PathBuf> =
        DEVICE_LINKS.iter().map(|(link, target)| (link.into(), target.into())).collect();
    let (paths, mut plain) = (policy.readable.iter().chain(&policy.devices), FxHashSet::default());
    let existing = paths.filter(|path| path.exists());
    let real: FxHashSet<PathBuf> =
        existing.map(|path| follow(path, &mut links, &mut plain)).collect();
    let is_inside_another = |path: &Path| path.ancestors().skip(1).any(|it| real.contains(it));

    let mut tree = Tree { stage, steps: Vec::new(), folders: FxHashSet::default() };
    tree.add(Path::new("/"), Action::MountTmpfs)?;
    for folder in PRIVATE_FOLDERS.map(Path::new) {
        tree.make_folders(folder)?;
        tree.add(folder, Action::MountTmpfs)?;
    }
    for (link, target) in links.iter().filter(|(link, _)| !is_inside_another(link)) {
        tree.make(link, Action::LinkTo(c_path(target)?))?;
    }
    for path in real.iter().filter(|path| !is_inside_another(path)) {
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

/// The real path of one that exists. Notes every link on the way, and in `plain` every other path.
fn follow(
    path: &Path,
    links: &mut BTreeMap<PathBuf, PathBuf>,
    plain: &mut FxHashSet<PathBuf>,
) -> PathBuf {
    let mut real = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(component);
        if plain.contains(&real) {
            continue;
        }
        if let Ok(target) = real.read_link() {
            links.insert(real.clone(), target.clone());
            real.pop();
            real = follow(&real.join(target), links, plain);
        } else {
            plain.insert(real.clone());
        }
    }
    real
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
        self.steps.push(Step { place: self.staged(path)?, action });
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

    /// The driver does not start unless it can name its threads in `/proc`. The kernel's settings
    /// are there too, and root may change them with no privilege but its user id.
    fn add_proc(&mut self) -> io::Result<()> {
        let proc = Path::new("/proc");
        self.make_folders(proc)?;
        self.add(proc, Action::MountProc)?;
        for item in items(proc).iter().filter(|item| name_of(item).parse::<u32>().is_err()) {
            let about = item.symlink_metadata()?;
            if about.is_dir() || about.is_file() && about.permissions().mode() & 0o222 != 0 {
                self.add(item, Action::BindReadOnly(self.staged(item)?))?;
            } else if about.is_file() && is_private(item, about.permissions().mode()) {
                self.add(item, Action::BindReadOnly(c"/dev/null".to_owned()))?;
            }
        }
        Ok(())
    }
}

/// Whether a file of `/proc` is for root alone, or lists the user's keys.
fn is_private(file: &Path, mode: u32) -> bool {
    mode & 0o004 == 0 || name_of(file) == "keys"
}
