//! Decides which processes belong to the sandbox, and which parts of `/proc` they may open.
//!
//! Landlock cannot tell one process's folder in `/proc` from another's, so it denies all of `/proc`
//! and the supervisor opens the permitted files.

use std::ffi::c_int;
use std::os::fd::OwnedFd;

use rustix::fs::{self, Mode, OFlags, ResolveFlags};
use rustix::io::{Errno, Result};
use rustix::process::{self, Pid};

use super::request::{EMPTY_PATH, Request, format_path};

/// The entries of `/proc` that describe the machine or its driver, and no process or user.
const PUBLIC: &[&str] = &[
    "cpuinfo",
    "devices",
    "driver",
    "filesystems",
    "loadavg",
    "meminfo",
    "modules",
    "stat",
    "sys",
    "uptime",
    "version",
];

/// Whether a process or thread is in the sandbox, that is, in the supervisor's process group.
pub fn is_sandboxed(id: c_int) -> bool {
    let supervisor = process::getpid();
    let id = if id > 0 { Pid::from_raw(id) } else { None };
    id.is_some_and(|id| id != supervisor && process::getpgid(Some(id)) == Ok(supervisor))
}

/// Opens `/proc/{path}` for the caller. `None` leaves the call to Landlock, which denies it unless
/// the path is a link to a permitted file, such as `self/exe` or `self/fd/1`.
pub fn open(request: &Request, path: &str, flags: OFlags) -> Result<Option<OwnedFd>> {
    let (first, rest) = path.split_once('/').unwrap_or((path, ""));
    let (owner, rest) = match first {
        "self" => (Some(process_of(request.thread())?), rest),
        "thread-self" => (Some(request.thread()), rest),
        "mounts" => (Some(request.thread()), path),
        _ if PUBLIC.contains(&first) => (None, path),
        _ => match first.parse() {
            Ok(id) if is_sandboxed(id) => (Some(id), rest),
            _ => return Ok(None),
        },
    };
    // The driver fails to initialize unless it can name its threads.
    let is_writable = owner.is_some() && rest.rsplit('/').next() == Some("comm");
    let access = flags & (OFlags::WRONLY | OFlags::RDWR);
    if rest.split('/').any(|part| part == ".." || part == "net")
        || !(access.is_empty() || is_writable)
    {
        return Ok(None);
    }
    let mut buffer = EMPTY_PATH;
    let path = match owner {
        Some(id) => format_path(&mut buffer, format_args!("/proc/{id}/{rest}")),
        None => format_path(&mut buffer, format_args!("/proc/{rest}")),
    }?;
    let flags = access | flags & (OFlags::DIRECTORY | OFlags::NONBLOCK);
    match fs::openat2(fs::CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
        Err(Errno::LOOP) => Ok(None),
        opened => opened.map(Some),
    }
}

/// The id of the process that a thread belongs to.
fn process_of(thread: c_int) -> Result<c_int> {
    let (mut path, mut status) = ([0; 32], [0; 256]);
    let path = format_path(&mut path, format_args!("/proc/{thread}/status"))?;
    let length = rustix::io::read(fs::open(path, OFlags::RDONLY, Mode::empty())?, &mut status)?;
    let mut lines = status[..length].split(|&byte| byte == b'\n');
    let id = lines.find_map(|line| str::from_utf8(line.strip_prefix(b"Tgid:")?).ok());
    id.and_then(|id| id.trim().parse().ok()).ok_or(Errno::SRCH)
}
