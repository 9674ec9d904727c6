//! seccomp's user notifications: receiving a system call, reading its arguments, and answering it.

use std::ffi::{CStr, c_int, c_long};
use std::io::{IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};

use rustix::io::{Errno, Result};
use rustix::net::{
    self, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};
use seccompiler::BpfProgram;

use crate::measure::process::sandbox::system::checked;

/// The smallest page size. A read within one aligned block cannot fail halfway.
const BLOCK_BYTES: usize = 4096;
/// `SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP`: the caller and the supervisor take turns on one CPU.
const SYNC_WAKE_UP: u64 = 1;

pub type PathBuffer = [u8; libc::PATH_MAX as usize];
pub const EMPTY_PATH: PathBuffer = [0; libc::PATH_MAX as usize];

/// Formats a C string in `buffer`.
pub fn format_path<'a>(buffer: &'a mut [u8], text: std::fmt::Arguments) -> Result<&'a CStr> {
    write!(&mut *buffer, "{text}\0").map_err(|_| Errno::NAMETOOLONG)?;
    CStr::from_bytes_until_nul(buffer).map_err(|_| Errno::NAMETOOLONG)
}

/// The supervisor's response to a call that it allows.
pub enum Response {
    /// The kernel performs the call. The caller may have changed its memory by then, so this is
    /// safe only if Landlock checks the call, or if the decision used only register arguments.
    Continue,
    /// The supervisor has performed the call, which returns 0.
    Done,
    /// The call returns a new descriptor for this file.
    File { file: OwnedFd, close_on_exec: bool },
}

/// The seccomp notification descriptor, from which the supervisor receives calls.
pub struct Listener(pub OwnedFd);

impl Listener {
    /// Applies `filter` to this process, and returns the filter's listener.
    pub fn install(filter: &BpfProgram) -> Result<Self> {
        let program = libc::sock_fprog {
            len: filter.len() as u16,
            filter: filter.as_ptr().cast_mut().cast(),
        };
        let install = |flags: libc::c_ulong| {
            let flags = flags | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
            // SAFETY: `program` describes `filter`, whose instructions have the kernel's layout.
            checked(unsafe {
                libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
            })
        };
        // On Linux 5.19 and later, this flag stops signals from interrupting a supervised call.
        let file = install(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(0))?;
        // SAFETY: the call has returned a new descriptor, which nothing else owns.
        Ok(Self(unsafe { OwnedFd::from_raw_fd(file as c_int) }))
    }

    /// Passes the listener to the process at the other end of `socket`.
    pub fn send(self, socket: &OwnedFd) -> Result<()> {
        let (files, mut space) =
            ([self.0.as_fd()], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&files));
        net::sendmsg(socket, &[IoSlice::new(&[0])], &mut control, SendFlags::NOSIGNAL).map(drop)
    }

    /// Receives the listener. Returns `None` if the other process failed before sending it.
    pub fn receive(socket: &OwnedFd) -> Option<Self> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        net::recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::empty())
            .ok()?;
        let RecvAncillaryMessage::ScmRights(mut files) = control.drain().next()? else {
            return None;
        };
        let file = files.next()?;
        // SAFETY: the ioctl takes its flags by value. It fails before Linux 6.6, which only makes
        // supervision slower.
        unsafe { libc::ioctl(file.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
        Some(Self(file))
    }

    /// Receives the next call. Fails if the caller has since been interrupted or killed.
    pub fn next_request(&self) -> Result<Request> {
        // SAFETY: the struct holds only integers, and the kernel requires it to be zeroed.
        let mut request: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: the ioctl writes one `seccomp_notif`.
        checked(unsafe {
            libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut request)
        })?;
        Ok(Request(request))
    }

    /// Resumes the caller with a response or an error number.
    pub fn answer(&self, request: &Request, answer: Result<Response>) {
        let mut response =
            libc::seccomp_notif_resp { id: request.0.id, val: 0, error: 0, flags: 0 };
        let value = answer.and_then(|answer| match answer {
            Response::Continue => {
                response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
                Ok(0)
            }
            Response::Done => Ok(0),
            Response::File { file, close_on_exec } => self.add_file(request, &file, close_on_exec),
        });
        match value {
            Ok(value) => response.val = value as _,
            Err(error) => response.error = -error.raw_os_error(),
        }
        // SAFETY: the ioctl reads one `seccomp_notif_resp`. It fails only if the caller is gone.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &response) };
    }

    /// Installs `file` in the calling process, and returns the new descriptor's number.
    fn add_file(&self, request: &Request, file: &OwnedFd, close_on_exec: bool) -> Result<c_long> {
        let addition = libc::seccomp_notif_addfd {
            id: request.0.id,
            flags: 0,
            srcfd: file.as_raw_fd() as u32,
            newfd: 0,
            newfd_flags: if close_on_exec { libc::O_CLOEXEC as u32 } else { 0 },
        };
        // SAFETY: the ioctl reads one `seccomp_notif_addfd`.
        checked(unsafe {
            libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &addition)
        })
    }
}

/// An intercepted system call. The caller is blocked until the supervisor responds.
pub struct Request(libc::seccomp_notif);

impl Request {
    pub fn call(&self) -> c_long {
        self.0.data.nr.into()
    }

    /// The id of the calling thread.
    pub fn thread(&self) -> c_int {
        self.0.pid as c_int
    }

    pub fn argument(&self, index: usize) -> u64 {
        self.0.data.args[index]
    }

    /// An argument of type `int`, whose upper half the kernel ignores.
    pub fn int(&self, index: usize) -> c_int {
        self.argument(index) as c_int
    }

    /// Fills `buffer` from the caller's memory at `address`.
    pub fn read(&self, address: u64, buffer: &mut [u8]) -> Result<()> {
        let local = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
        let remote = libc::iovec { iov_base: address as *mut _, iov_len: buffer.len() };
        // SAFETY: `local` describes `buffer`, and the kernel checks `remote`.
        let count = unsafe { libc::process_vm_readv(self.thread(), &local, 1, &remote, 1, 0) };
        if checked(count as c_long)? as usize == buffer.len() { Ok(()) } else { Err(Errno::FAULT) }
    }

    /// Copies the path that argument `index` points to out of the caller's memory.
    pub fn path<'a>(&self, index: usize, buffer: &'a mut PathBuffer) -> Result<&'a CStr> {
        let mut length = 0;
        while length < buffer.len() && !buffer[..length].contains(&0) {
            let address = self.argument(index).wrapping_add(length as u64);
            let end = (length + BLOCK_BYTES - address as usize % BLOCK_BYTES).min(buffer.len());
            self.read(address, &mut buffer[length..end])?;
            length = end;
        }
        CStr::from_bytes_until_nul(&buffer[..length]).map_err(|_| Errno::NAMETOOLONG)
    }
}
