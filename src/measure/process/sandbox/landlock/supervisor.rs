//! The supervisor: answers the program's system calls, and ends every process that the program started.

use std::ffi::c_int;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use libc::*;
use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitOptions};

use super::calls::{CHANGING_A_PROCESS, SIGNALLING, SYS_FCHMODAT2};
use super::files::{Folders, PathArgument};
use super::proc::is_sandboxed;
use super::request::{Answer, Listener, Request};
use super::sockets::Sockets;
use crate::measure::process::sandbox::system::{self, checked, step};

/// The wait status of a shell's "cannot execute".
const CANNOT_SUPERVISE: c_int = 126 << 8;

/// What the supervisor needs in order to notice the end of the program or of glossgen.
pub struct Lifecycle {
    glossgen: OwnedFd,
    glossgen_group: Pid,
    /// Readable when a child has ended.
    child_signals: OwnedFd,
}

impl Lifecycle {
    /// Makes this process the leader of a process group, and the parent of its orphans.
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

    /// Undoes in the program's process what only the supervisor needs.
    pub fn leave_to_supervisor(self) -> io::Result<()> {
        mask_child_signal(SIG_UNBLOCK).map(drop)
    }

    /// Serves the program until it ends, and then ends as it did.
    pub fn supervise(
        self,
        program: Pid,
        listener: Option<Listener>,
        folders: &Folders,
        sockets: Sockets,
    ) -> ! {
        let status = match listener {
            Some(listener) => self.serve(program, &listener, folders, sockets),
            // The program's process is reporting its error, and will exit.
            None => process::waitpid(Some(program), WaitOptions::empty()).map_or(0, |_| SIGKILL),
        };
        // The supervisor leaves the group first, so that it survives to wait for the others.
        let _ = process::setpgid(None, Some(self.glossgen_group));
        let _ = process::kill_process_group(process::getpid(), Signal::KILL);
        while process::wait(WaitOptions::empty()).is_ok() {}
        system::exit_like(status)
    }

    /// Returns the program's wait status.
    fn serve(
        &self,
        program: Pid,
        listener: &Listener,
        folders: &Folders,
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
                // Where the system forbids this, the sandbox's trial should fail and say so.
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

    /// Collects the children that have ended. Returns the program's status if it is among them.
    fn reap(&self, program: Pid) -> Option<c_int> {
        let _ = rustix::io::read(&self.child_signals, &mut [0; size_of::<signalfd_siginfo>()]);
        let mut ended = std::iter::from_fn(|| process::wait(WaitOptions::NOHANG).ok()?);
        ended.find(|(id, _)| *id == program).map(|(_, status)| status.as_raw())
    }
}

/// Blocks or unblocks `SIGCHLD`, and returns the set that holds it.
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

#[allow(non_upper_case_globals)]
fn answer(
    request: &Request,
    folders: &Folders,
    sockets: &mut Sockets,
) -> rustix::io::Result<Answer> {
    #[cfg(target_arch = "x86_64")]
    let plain = PathArgument::plain;
    let at = PathArgument::at;
    let allow_if = |is_allowed| if is_allowed { Ok(Answer::Continue) } else { Err(Errno::SRCH) };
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
        call if SIGNALLING.contains(&call) || CHANGING_A_PROCESS.contains(&call) => {
            allow_if(is_sandboxed(request.int(0)))
        }
        _ => Err(Errno::PERM),
    }
}
