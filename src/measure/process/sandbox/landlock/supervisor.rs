//! The supervisor process: handles the program's system calls, and kills every process that the
//! program started.

use std::ffi::c_int;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use libc::*;
use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitOptions};

use super::calls::{PROCESS_MODIFYING_CALLS, SIGNAL_CALLS, SYS_FCHMODAT2};
use super::files::{PathArgument, WritableFolders};
use super::proc::is_sandboxed;
use super::request::{Listener, Request, Response};
use super::sockets::Sockets;
use crate::measure::process::sandbox::system::{self, checked, step};

/// The wait status for exit code 126, which a shell uses for "cannot execute".
const CANNOT_SUPERVISE: c_int = 126 << 8;

/// The handles with which the supervisor detects that the program or glossgen has exited.
pub struct Lifecycle {
    glossgen: OwnedFd,
    glossgen_group: Pid,
    /// A signalfd that becomes readable when a child exits.
    child_signals: OwnedFd,
}

impl Lifecycle {
    /// Makes this process a process group leader and a subreaper.
    pub fn new(glossgen: OwnedFd) -> io::Result<Self> {
        let name = c"watching the program";
        let glossgen_group = step(name, process::getpgid(process::getppid()))?;
        step(name, process::setpgid(None, None))?;
        step(name, process::set_child_subreaper(Some(process::getpid())))?;
        let signals = mask_child_signal(SIG_BLOCK)?;
        // SAFETY: `signals` is an initialised set.
        let file = step(name, checked(unsafe { signalfd(-1, &signals, SFD_CLOEXEC) }))?;
        // SAFETY: the call has returned a new descriptor, which nothing else owns.
        let child_signals = unsafe { OwnedFd::from_raw_fd(file as c_int) };
        Ok(Self { glossgen, glossgen_group, child_signals })
    }

    /// Restores the signal mask in the program's process, which does not supervise.
    pub fn restore_signal_mask(self) -> io::Result<()> {
        mask_child_signal(SIG_UNBLOCK).map(drop)
    }

    /// Handles the program's calls until it exits, then exits with the same status.
    pub fn supervise(
        self,
        program: Pid,
        listener: Option<Listener>,
        folders: &WritableFolders,
        sockets: Sockets,
    ) -> ! {
        let status = match listener {
            Some(listener) => self.serve(program, &listener, folders, sockets),
            // The program's process is reporting its error, and will exit.
            None => process::waitpid(Some(program), WaitOptions::empty()).map_or(0, |_| SIGKILL),
        };
        // Leave the group before killing it, so that the supervisor survives to reap the others.
        let _ = process::setpgid(None, Some(self.glossgen_group));
        let _ = process::kill_process_group(process::getpid(), Signal::KILL);
        while process::wait(WaitOptions::empty()).is_ok() {}
        system::exit_with_status(status)
    }

    /// Runs the event loop, and returns the program's wait status.
    fn serve(
        &self,
        program: Pid,
        listener: &Listener,
        folders: &WritableFolders,
        mut sockets: Sockets,
    ) -> c_int {
        let files = [&listener.0, &self.child_signals, &self.glossgen];
        let [calls, children, glossgen] = files.map(AsRawFd::as_raw_fd);
        // SAFETY: the supervisor uses no other file that is open now, and exits without dropping any.
        unsafe { system::close_all_but([calls, children, glossgen, STDERR_FILENO]) };
        let mut has_read_memory = false;
        loop {
            let mut watched = files.map(|file| PollFd::new(file, PollFlags::IN));
            let _ = rustix::event::poll(&mut watched, None);
            let [has_call, has_child_ended, has_glossgen_ended] =
                watched.map(|file| file.revents().contains(PollFlags::IN));
            if has_glossgen_ended {
                return SIGKILL;
            }
            if has_child_ended && let Some(status) = self.reap(program) {
                return status;
            }
            if has_call && let Ok(request) = listener.next_request() {
                // If the system forbids reading the program's memory, the sandbox's probe must fail
                // with that reason.
                if !has_read_memory && request.call() == SYS_openat {
                    let read = request.read(request.argument(1), &mut [0]);
                    if step(c"reading the program's memory", read).is_err() {
                        return CANNOT_SUPERVISE;
                    }
                    has_read_memory = true;
                }
                listener.answer(&request, answer(&request, folders, &mut sockets));
            }
        }
    }

    /// Reaps the children that have exited. Returns the program's status if it is among them.
    fn reap(&self, program: Pid) -> Option<c_int> {
        let _ = rustix::io::read(&self.child_signals, &mut [0; size_of::<signalfd_siginfo>()]);
        let mut ended = std::iter::from_fn(|| process::wait(WaitOptions::NOHANG).ok()?);
        ended.find(|(id, _)| *id == program).map(|(_, status)| status.as_raw())
    }
}

/// Blocks or unblocks `SIGCHLD`, and returns a signal set that contains only `SIGCHLD`.
fn mask_child_signal(how: c_int) -> io::Result<sigset_t> {
    // SAFETY: all zeros is the empty set.
    let mut signals: sigset_t = unsafe { std::mem::zeroed() };
    // SAFETY: both calls get an initialised set, and the old mask is not asked for.
    let result = unsafe {
        sigaddset(&mut signals, SIGCHLD);
        sigprocmask(how, &signals, std::ptr::null_mut())
    };
    step(c"masking a signal", checked(result)).map(|_| signals)
}

/// Dispatches a supervised call to its handler.
#[allow(non_upper_case_globals)]
fn answer(
    request: &Request,
    folders: &WritableFolders,
    sockets: &mut Sockets,
) -> rustix::io::Result<Response> {
    #[cfg(target_arch = "x86_64")]
    let plain = PathArgument::plain;
    let at = PathArgument::at;
    let allow_if = |is_allowed| if is_allowed { Ok(Response::Continue) } else { Err(Errno::SRCH) };
    match request.call() {
        SYS_openat => folders.open(request, 1),
        SYS_fchmod => folders.chmod(request, PathArgument::descriptor(0), 1),
        SYS_fchmodat | SYS_FCHMODAT2 => folders.chmod(request, at(0), 2),
        SYS_utimensat => folders.utimensat(request),
        SYS_truncate => folders.truncate(request),
        SYS_renameat => folders.rename(request, [at(0), at(2)], 0),
        SYS_renameat2 => folders.rename(request, [at(0), at(2)], request.int(4)),
        SYS_linkat => folders.link(request, [at(0), at(2)]),
        SYS_unlinkat => folders.unlink(request, 1),
        #[cfg(target_arch = "x86_64")]
        SYS_open => folders.open(request, 0),
        #[cfg(target_arch = "x86_64")]
        SYS_chmod => folders.chmod(request, plain(0), 1),
        #[cfg(target_arch = "x86_64")]
        SYS_rename => folders.rename(request, [plain(0), plain(1)], 0),
        #[cfg(target_arch = "x86_64")]
        SYS_link => folders.link(request, [plain(0), plain(1)]),
        #[cfg(target_arch = "x86_64")]
        SYS_unlink => folders.unlink(request, 0),
        SYS_socket => sockets.create(request),
        SYS_bind => sockets.bind(request, folders),
        SYS_connect => sockets.connect(request, folders),
        SYS_setpriority => allow_if(
            request.int(0) == PRIO_PROCESS as c_int
                && (request.int(1) == 0 || is_sandboxed(request.int(1))),
        ),
        call if SIGNAL_CALLS.contains(&call) || PROCESS_MODIFYING_CALLS.contains(&call) => {
            allow_if(is_sandboxed(request.int(0)))
        }
        _ => Err(Errno::PERM),
    }
}
