//! Makes the command of every process that `measure` starts.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Once, OnceLock};

use super::sandbox::{self, Sandbox};
use super::{Access, Wrapper, environment};
use crate::support::hinted::HintedError;

const NO_SANDBOX_HELP: &str = "`--no-sandbox` would let the book's code read and change your files \
    and use the network; use it only for code that you trust";

pub struct Launcher {
    /// The program and the arguments that start a worker.
    worker: Vec<OsString>,
    /// `None` if the user has turned the sandbox off.
    sandbox: Option<LazySandbox>,
    driver_started: Once,
}

/// Made for the first command, so that a `measure` that starts no process needs no sandbox.
struct LazySandbox {
    book: Option<PathBuf>,
    made: OnceLock<Result<Sandbox, String>>,
}

impl Launcher {
    /// Runs every command in a sandbox that hides the folder `book`.
    pub fn sandboxed(book: Option<&Path>) -> io::Result<Self> {
        let sandbox = LazySandbox { book: book.map(Path::to_owned), made: OnceLock::new() };
        Ok(Self { sandbox: Some(sandbox), ..Self::unsandboxed()? })
    }

    /// Runs every command with the user's permissions. Workers are copies of this program.
    pub fn unsandboxed() -> io::Result<Self> {
        Ok(Self::with_worker(std::env::current_exe()?, &["measure", "--worker"]))
    }

    /// Has no sandbox.
    pub fn with_worker(program: impl Into<OsString>, arguments: &[&str]) -> Self {
        Self {
            worker: [program.into()].into_iter().chain(arguments.iter().map(Into::into)).collect(),
            sandbox: None,
            driver_started: Once::new(),
        }
    }

    fn sandbox(&self) -> Result<Option<&Sandbox>, HintedError> {
        let Some(LazySandbox { book, made }) = &self.sandbox else { return Ok(None) };
        let made = made.get_or_init(|| Sandbox::new(&self.worker, book.as_deref()));
        made.as_ref().map(Some).map_err(|cause| {
            HintedError::new(
                format!("this machine cannot make a sandbox: {cause}"),
                NO_SANDBOX_HELP,
            )
        })
    }

    /// The mechanism that the sandbox uses, or `None` if it is turned off.
    pub fn sandbox_name(&self) -> Result<Option<&'static str>, HintedError> {
        Ok(self.sandbox()?.map(Sandbox::name))
    }

    /// The caller may add arguments and variables, and choose a working folder from `access`.
    pub fn command(
        &self,
        program: impl AsRef<OsStr>,
        access: &Access,
    ) -> Result<Command, HintedError> {
        let Some(sandbox) = self.sandbox()? else { return Ok(unsandboxed_command(program)) };
        sandbox.command(program.as_ref(), access).map_err(|error| {
            let help = "free some space in the temporary folder, or set TMPDIR to another";
            HintedError::new(format!("cannot get a sandbox: {error}"), help)
        })
    }

    /// The command of a worker that uses the GPU, started by `wrapper` if there is one.
    pub fn gpu_worker(&self, wrapper: Option<&Wrapper>) -> Result<Command, HintedError> {
        match wrapper {
            Some(Wrapper { words, folder }) => self.worker(words, &Access::writing(folder)),
            None => self.worker(&[], &Access::default()),
        }
    }

    /// The command of an NVRTC worker, which serves many experiments and runs none of their code.
    pub fn compiler_worker(&self) -> Result<Command, HintedError> {
        let access = self.sandbox()?.map(|sandbox| Access::writing(sandbox.scratch_root()));
        self.worker(&[], &access.unwrap_or_default())
    }

    fn worker(&self, prefix: &[OsString], access: &Access) -> Result<Command, HintedError> {
        let words = [prefix, &self.worker].concat();
        let mut command = self.command(&words[0], access)?;
        command.args(&words[1..]);
        Ok(command)
    }

    /// The driver creates its device files on first use after boot, which takes a setuid helper
    /// that no sandbox can run. If they are missing, this calls `start_driver` once with the command
    /// of an unsandboxed worker, which must be given nothing from the book.
    pub fn create_device_files(
        &self,
        start_driver: impl FnOnce(Command),
    ) -> Result<(), HintedError> {
        if self.sandbox()?.is_some() && sandbox::lacks_device_files() {
            let mut command = unsandboxed_command(&self.worker[0]);
            // An empty entry in `LD_LIBRARY_PATH` would otherwise name the book's folder.
            command.args(&self.worker[1..]).current_dir("/");
            self.driver_started.call_once(|| start_driver(command));
        }
        Ok(())
    }
}

fn unsandboxed_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    environment::restrict(&mut command);
    environment::inherit(&mut command, environment::USER_VARIABLES);
    command
}
