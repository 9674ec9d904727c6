//! Simulates more restricted machines.

use std::path::PathBuf;
use std::process::Command;

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

pub use crate::fake::binary;
use crate::fake::{Card, H100, Machine, beside};
use crate::scratch::{Book, Run};

/// The kind of machine to simulate.
#[derive(Clone, Copy, Debug)]
pub enum Host {
    WithNamespaces,
    /// Denies the calls that Docker's default seccomp profile denies.
    Container,
    /// A container on a kernel without Landlock.
    WithoutSandbox,
}

/// One host for each backend of the sandbox.
pub const SANDBOXED: [Host; 2] = [Host::WithNamespaces, Host::Container];

impl Host {
    pub fn run(self, mut command: Command) -> Run {
        let denied = [libc::SYS_unshare, libc::SYS_pidfd_getfd, libc::SYS_landlock_create_ruleset];
        let denied = match self {
            Self::WithNamespaces => return command.output().unwrap().into(),
            Self::Container => &denied[..2],
            Self::WithoutSandbox => &denied[..],
        };
        let rules = denied.iter().map(|&call| (call, Vec::new())).collect();
        let (refusal, architecture) =
            (SeccompAction::Errno(libc::EPERM as u32), std::env::consts::ARCH.try_into().unwrap());
        let filter = SeccompFilter::new(rules, SeccompAction::Allow, refusal, architecture);
        let filter: BpfProgram = filter.unwrap().try_into().unwrap();
        // A filter applies only to the installing thread and its children.
        let thread = std::thread::spawn(move || {
            seccompiler::apply_filter(&filter).unwrap();
            command.output().unwrap().into()
        });
        thread.join().unwrap()
    }
}

pub fn glossgen(book: &Book, arguments: &[&str]) -> Command {
    in_book(book, &binary(), arguments)
}

/// A command that uses the book's fake driver if it has one, and a cache folder beside the book.
pub fn in_book(book: &Book, program: &str, arguments: &[&str]) -> Command {
    let outer = book.root().parent().unwrap().to_owned();
    let mut command = Command::new(program);
    command.args(arguments).current_dir(book.root()).env_remove("GLOSSGEN_NO_SANDBOX");
    command.env("LD_LIBRARY_PATH", outer.join("driver")).env("XDG_CACHE_HOME", outer.join("cache"));
    command
}

/// Builds a fake driver beside the book. `device_file` is a file that the driver creates when it
/// first starts.
pub fn with_driver(book: Book, device_file: Option<PathBuf>) -> Book {
    let machine = Machine { device_file, ..Machine::with(&[Card { name: "", ..H100 }]) };
    machine.build_driver(&beside(&book, "driver"));
    book
}

/// The concatenated text of every stored record and transcript.
pub fn stored(book: &Book) -> String {
    book.files("measurements").values().map(|bytes| String::from_utf8_lossy(bytes)).collect()
}

/// A draft entry with a Python experiment.
pub fn python(script: &str, keys: &str) -> String {
    let blocks =
        format!("```python name=s\n{script}\n```\n\n```measure\nid: t\npython: s\n{keys}\n```");
    crate::scratch::draft("A", "", &blocks)
}

/// A draft entry with a `compile` experiment.
pub fn compiled(code: &str, keys: &str) -> String {
    super::program(code, keys).replace("program: k", "compile: k")
}
