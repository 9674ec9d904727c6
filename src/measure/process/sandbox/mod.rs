//! The sandbox: a command gets no network, no other process, and only the files of its [`Policy`].
//!
//! Two backends enforce a policy. Namespaces hide everything else, and are tried first. Landlock
//! denies everything else, and needs no privilege, so it also works in an ordinary container.

mod cache;
mod devices;
mod filter;
mod landlock;
mod namespaces;
mod python;
mod readable;
mod system;
#[cfg(test)]
mod tests;

use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

pub use devices::lacks_device_files;

use super::{Access, Child, Scratch, environment};
use crate::measure::tools::toolkit;

const TRIAL_TIME: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Backend {
    Namespaces,
    /// Uses the features of this ABI version that the kernel has.
    Landlock(::landlock::ABI),
}

/// The files of one command.
struct Policy {
    readable: Vec<PathBuf>,
    /// Folders whose names can be listed, though only their `readable` items can be read.
    listable: Vec<PathBuf>,
    devices: Vec<PathBuf>,
    /// Real paths, with no symbolic link in them.
    writable: Vec<PathBuf>,
    /// An empty folder for the backend's own use, which the command cannot reach.
    private: PathBuf,
}

pub struct Sandbox {
    backend: Backend,
    /// The real path of the book.
    book: Option<PathBuf>,
    readable: Vec<PathBuf>,
    /// Holds the home folder of each command.
    scratch: Scratch,
}

impl Sandbox {
    /// Chooses the first backend in which `worker` runs. The error says why none does.
    pub fn new(worker: &[OsString], book: Option<&Path>) -> Result<Self, String> {
        let mut sandbox = Self::untried(Backend::Namespaces, Path::new(&worker[0]), book)
            .map_err(|error| error.to_string())?;
        let Err(namespaces) = sandbox.try_out(worker) else { return Ok(sandbox) };
        sandbox.backend = Backend::Landlock(landlock::NEWEST_ABI);
        let Err(landlock) = sandbox.try_out(worker) else { return Ok(sandbox) };
        Err(format!("neither with namespaces ({namespaces}) nor with Landlock ({landlock})"))
    }

    fn untried(backend: Backend, worker: &Path, book: Option<&Path>) -> io::Result<Self> {
        // The processes of a killed sandbox then become children of this one, which waits for them.
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
        let book = book.map(Path::canonicalize).transpose()?;
        let readable = [readable::paths(), vec![worker.to_owned()]].concat();
        let readable = readable::without_private(readable, book.as_deref());
        Ok(Self { backend, book, readable, scratch: Scratch::new()? })
    }

    pub fn name(&self) -> &'static str {
        match self.backend {
            Backend::Namespaces => "namespaces and seccomp",
            Backend::Landlock(_) => "Landlock and seccomp",
        }
    }

    /// The folder that holds every scratch folder.
    pub fn scratch_root(&self) -> &Path {
        self.scratch.root()
    }

    pub fn command(&self, program: &OsStr, access: &Access) -> io::Result<Command> {
        let folder = tempfile::Builder::new().prefix("").tempdir_in(self.scratch.path())?.keep();
        let (home, private) = (folder.join("home"), folder.join("private"));
        std::fs::create_dir(&home)?;
        std::fs::create_dir(&private)?;

        let mut command = Command::new(program);
        environment::restrict(&mut command);
        command.env("HOME", &home).env("TMPDIR", &home).env("USER", "sandbox").current_dir(&home);
        command.envs(toolkit::pip_user_folder().map(|folder| ("PYTHONUSERBASE", folder)));

        let book = self.book.as_deref();
        let python = access.python.as_deref().map(|path| python::environment(path, book));
        let python::Environment { readable, listable } = python.unwrap_or_default();
        let added = readable::without_private([readable, access.readable.clone()].concat(), book);
        let mut policy = Policy {
            readable: [self.readable.clone(), added].concat(),
            listable,
            devices: devices::paths(),
            writable: [vec![home], access.writable.clone()].concat(),
            private,
        };
        // Without a cache the tools use the home folder, and are only slower.
        if let Some(cache) = book.zip(access.cache_key.as_deref()).and_then(cache::folder) {
            command.envs(cache::variables(&cache));
            policy.writable.push(cache);
        }
        match self.backend {
            Backend::Namespaces => namespaces::confine(&mut command, &policy)?,
            Backend::Landlock(abi) => landlock::confine(&mut command, &policy, abi)?,
        }
        Ok(command)
    }

    /// Runs a worker with no requests, which should succeed at once.
    fn try_out(&self, worker: &[OsString]) -> io::Result<()> {
        let mut command = self.command(&worker[0], &Access::default())?;
        let (mut printed, stderr) = io::pipe()?;
        command.args(&worker[1..]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(stderr);
        let outcome = match Child::spawn(command).and_then(|child| child.wait(TRIAL_TIME)) {
            Ok(Some(status)) if status.success() => return Ok(()),
            Ok(Some(status)) => format!("a trial ended with {status}"),
            Ok(None) => "a trial hangs".to_owned(),
            Err(error) => error.to_string(),
        };
        let mut failed_step = String::new();
        let _ = printed.read_to_string(&mut failed_step);
        Err(io::Error::other(failed_step.replace('\n', ": ") + &outcome))
    }
}
