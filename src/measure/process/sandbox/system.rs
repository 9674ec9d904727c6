//! System calls that both backends make between `fork` and `exec`, where nothing may allocate.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_long, c_uint};
use std::io;
use std::os::fd::{OwnedFd, RawFd};

use rustix::io::Errno;
use rustix::process::{self, DumpableBehavior, Pid, PidfdFlags};
use rustix::thread::{self, CapabilitySet, CapabilitySets};

/// Converts the result of a setup step. On failure, prints the step's name to standard error,
/// because only the error number reaches glossgen.
pub fn step<T>(name: &CStr, result: rustix::io::Result<T>) -> io::Result<T> {
    result.map_err(|error| {
        for text in [name.to_bytes(), b": "] {
            let _ = rustix::io::write(rustix::stdio::stderr(), text);
        }
        error.into()
    })
}

/// Converts the return value of a libc function that returns -1 and sets `errno` on failure.
pub fn checked(result: impl Into<c_long>) -> rustix::io::Result<c_long> {
    match result.into() {
        -1 => Err(Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::IO)),
        value => Ok(value),
    }
}

/// Returns the child's id in the parent, and `None` in the child.
pub fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: the caller is already the child of a `fork`, and so has only one thread.
    let id = step(c"starting a process", checked(unsafe { libc::fork() }))?;
    Ok(Pid::from_raw(id as c_int))
}

/// Opens a pidfd that becomes readable when glossgen, the parent of this process, exits.
pub fn watch_parent() -> io::Result<OwnedFd> {
    let parent = process::getppid().ok_or(Errno::SRCH);
    step(c"watching glossgen", parent.and_then(|id| process::pidfd_open(id, PidfdFlags::empty())))
}

/// Protects a helper process, which is a fork of glossgen and holds the user's environment. The
/// helper becomes non-dumpable, and is renamed so that `killall glossgen` cannot kill it before it
/// has killed the program.
pub fn become_helper() -> io::Result<()> {
    step(c"naming a process", thread::set_name(c"sandbox"))?;
    step(c"hiding memory", process::set_dumpable_behavior(DumpableBehavior::NotDumpable))
}

/// Drops every capability except `CAP_PERFMON`, which GPU counters need, and sets `no_new_privs`.
pub fn drop_privileges() -> io::Result<()> {
    let name = c"dropping privileges";
    let current = step(name, thread::capabilities(None))?;
    let permitted = current.permitted & CapabilitySet::PERFMON;
    let inheritable = current.inheritable & permitted;
    let kept = CapabilitySets { effective: permitted, permitted, inheritable };
    step(name, thread::set_capabilities(None, kept))?;
    step(name, thread::set_no_new_privs(true))
}

/// Stops the program from inheriting the descriptors that glossgen inherited.
pub fn close_files_on_exec() -> io::Result<()> {
    let flag = libc::CLOSE_RANGE_CLOEXEC;
    // SAFETY: the call takes no pointer, and closes nothing before `exec`.
    let result = unsafe { libc::syscall(libc::SYS_close_range, 3, c_uint::MAX, flag) };
    step(c"closing files", checked(result)).map(drop)
}

/// Closes every descriptor except `kept`, because glossgen waits for EOF on some inherited pipes.
///
/// # Safety
/// The caller must never use or drop another file that is open now.
pub unsafe fn close_all_but<const N: usize>(mut kept: [RawFd; N]) {
    kept.sort_unstable();
    let mut first = 0;
    for file in kept.into_iter().chain([RawFd::MAX]) {
        if first < file {
            // SAFETY: the caller has given up these files.
            unsafe { libc::syscall(libc::SYS_close_range, first, file - 1, 0) };
        }
        first = file.saturating_add(1);
    }
}

/// Exits with the exit code or the signal in the wait status `status`.
pub fn exit_with_status(status: c_int) -> ! {
    if libc::WIFSIGNALED(status) {
        // SAFETY: restoring a signal's default action installs no handler.
        unsafe { libc::signal(libc::WTERMSIG(status), libc::SIG_DFL) };
        // SAFETY: the call takes no pointer, and signals only this process.
        unsafe { libc::kill(libc::getpid(), libc::WTERMSIG(status)) };
    }
    // SAFETY: `_exit` runs none of the exit handlers that were copied from glossgen.
    unsafe { libc::_exit(libc::WEXITSTATUS(status)) }
}
