//! File operations that the supervisor performs on behalf of the sandboxed program.
//!
//! The supervisor copies each path out of the program's memory and opens it once. The check and the
//! operation use the same descriptor, so the program cannot swap the file between them.

use std::ffi::{CStr, CString, c_int};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;

use rustix::fs::{self, AtFlags, Mode, OFlags, RenameFlags, ResolveFlags, Timespec, Timestamps};
use rustix::io::{Errno, Result};

use super::proc;
use super::request::{EMPTY_PATH, PathBuffer, Request, Response, format_path};
use crate::measure::process::sandbox::Policy;

/// The argument indices of a path, and of the descriptor that it is relative to.
#[derive(Clone, Copy)]
pub struct PathArgument {
    pub base: Option<usize>,
    pub path: Option<usize>,
}

impl PathArgument {
    /// As in `chmod(path, ...)`.
    pub fn plain(path: usize) -> Self {
        Self { base: None, path: Some(path) }
    }

    /// As in `fchmodat(base, path, ...)`.
    pub fn at(base: usize) -> Self {
        Self { base: Some(base), path: Some(base + 1) }
    }

    /// As in `fchmod(file, ...)`.
    pub fn descriptor(file: usize) -> Self {
        Self { base: Some(file), path: None }
    }

    fn read<'a>(self, request: &Request, buffer: &'a mut PathBuffer) -> Result<(c_int, &'a CStr)> {
        let base = self.base.map_or(libc::AT_FDCWD, |index| request.int(index));
        match self.path.filter(|&index| request.argument(index) != 0) {
            Some(index) => Ok((base, request.path(index, buffer)?)),
            None => Ok((base, c"")),
        }
    }
}

/// The folders in which the program may change files.
pub struct WritableFolders {
    writable: Vec<Vec<u8>>,
    /// The folder that replaces `/dev/shm`. Only the supervisor can access this folder, so it holds
    /// only regular files.
    shared_memory: CString,
}

impl WritableFolders {
    pub fn new(policy: &Policy) -> std::io::Result<Self> {
        Ok(Self {
            writable: policy
                .writable
                .iter()
                .map(|folder| folder.as_os_str().as_bytes().into())
                .collect(),
            shared_memory: CString::new(policy.private.as_os_str().as_bytes())?,
        })
    }

    /// Whether `path` is inside a writable folder. `path` must contain no `..` and no symlink.
    pub fn contains(&self, path: &[u8]) -> bool {
        let mut suffixes = self.writable.iter().filter_map(|folder| path.strip_prefix(&**folder));
        suffixes.any(|rest| rest.is_empty() || rest.starts_with(b"/"))
    }

    /// Opens `path` as the calling thread would resolve it. Fails outside the writable folders.
    pub fn resolve(&self, request: &Request, base: c_int, path: &CStr) -> Result<OwnedFd> {
        // glibc refers to descriptors through `/proc/self`, which here would mean the supervisor.
        let named =
            path.to_str().ok().and_then(|text| text.strip_prefix("/proc/self/fd/")?.parse().ok());
        let (base, path) = named.map_or((base, path), |descriptor| (descriptor, c""));
        let (thread, mut link) = (request.thread(), [0; 48]);
        let link = match base {
            libc::AT_FDCWD => format_path(&mut link, format_args!("/proc/{thread}/cwd")),
            _ => format_path(&mut link, format_args!("/proc/{thread}/fd/{base}")),
        }?;
        let mut file = fs::open(link, OFlags::PATH, Mode::empty())?;
        if !path.is_empty() {
            file =
                fs::openat2(file, path, OFlags::PATH, Mode::empty(), ResolveFlags::NO_MAGICLINKS)?;
        }
        let mut canonical = EMPTY_PATH;
        let length =
            fs::readlinkat_raw(fs::CWD, descriptor_path(&file, &mut [0; 32])?, &mut canonical)?;
        if self.contains(&canonical[..length]) { Ok(file) } else { Err(Errno::PERM) }
    }

    /// Calls `change` with a path to the file that `argument` names, if that file is writable.
    fn change(
        &self,
        request: &Request,
        argument: PathArgument,
        change: impl FnOnce(&CStr) -> Result<()>,
    ) -> Result<Response> {
        let mut buffer = EMPTY_PATH;
        let (base, path) = argument.read(request, &mut buffer)?;
        let file = self.resolve(request, base, path)?;
        change(descriptor_path(&file, &mut [0; 32])?).map(|()| Response::Done)
    }

    pub fn chmod(&self, request: &Request, file: PathArgument, mode: usize) -> Result<Response> {
        let mode = Mode::from(request.int(mode) as u32 & 0o777);
        self.change(request, file, |path| fs::chmod(path, mode))
    }

    pub fn truncate(&self, request: &Request) -> Result<Response> {
        self.change(request, PathArgument::plain(0), |path| {
            let file = fs::open(path, OFlags::WRONLY | OFlags::NONBLOCK, Mode::empty())?;
            fs::ftruncate(file, request.argument(1))
        })
    }

    pub fn utimensat(&self, request: &Request) -> Result<Response> {
        let mut fields = [0, fs::UTIME_NOW, 0, fs::UTIME_NOW].map(i64::to_ne_bytes);
        if request.argument(2) != 0 {
            request.read(request.argument(2), fields.as_flattened_mut())?;
        }
        let [access, access_ns, change, change_ns] = fields.map(i64::from_ne_bytes);
        let times = Timestamps {
            last_access: Timespec { tv_sec: access, tv_nsec: access_ns },
            last_modification: Timespec { tv_sec: change, tv_nsec: change_ns },
        };
        self.change(request, PathArgument::at(0), |path| {
            fs::utimensat(fs::CWD, path, &times, AtFlags::empty())
        })
    }

    /// Handles opens of `/proc`, `/dev/shm` and `tmpfile`, and leaves all other paths to Landlock.
    /// `index` is the path argument, which the flags and the mode follow.
    pub fn open(&self, request: &Request, index: usize) -> Result<Response> {
        let flags = OFlags::from_bits_retain(request.int(index + 1) as u32);
        let mut buffer = EMPTY_PATH;
        let path = match request.path(index, &mut buffer) {
            Ok(path) if !flags.contains(OFlags::PATH) => path,
            _ => return Ok(Response::Continue),
        };
        let open_private = |name: &CStr| {
            let mode = Mode::from(request.int(index + 2) as u32 & 0o777);
            fs::openat(self.open_shared_memory()?, name, flags, mode).map(Some)
        };
        let file = if let Some(name) = shared_memory_name(path) {
            open_private(name)?
        } else if path == c"/tmp" && flags.contains(OFlags::TMPFILE) {
            open_private(c".")?
        } else if let Some(path) = path.to_str().ok().and_then(|text| text.strip_prefix("/proc/")) {
            proc::open(request, path, flags)?
        } else {
            None
        };
        let close_on_exec = flags.contains(OFlags::CLOEXEC);
        Ok(file.map_or(Response::Continue, |file| Response::File { file, close_on_exec }))
    }

    pub fn unlink(&self, request: &Request, index: usize) -> Result<Response> {
        let mut buffer = EMPTY_PATH;
        let Some(name) = request.path(index, &mut buffer).ok().and_then(shared_memory_name) else {
            return Ok(Response::Continue);
        };
        fs::unlinkat(self.open_shared_memory()?, name, AtFlags::empty()).map(|()| Response::Done)
    }

    pub fn rename(
        &self,
        request: &Request,
        paths: [PathArgument; 2],
        flags: c_int,
    ) -> Result<Response> {
        let flags = RenameFlags::from_bits_retain(flags as u32);
        if flags.contains(RenameFlags::WHITEOUT) {
            return Err(Errno::PERM);
        }
        self.between_folders(request, paths, |from, old, to, new| {
            fs::renameat_with(from, old, to, new, flags)
        })
    }

    pub fn link(&self, request: &Request, paths: [PathArgument; 2]) -> Result<Response> {
        self.between_folders(request, paths, |from, old, to, new| {
            fs::linkat(from, old, to, new, AtFlags::empty())
        })
    }

    /// Performs a rename or a link. Landlock ABI 1 forbids both across folders, but compile caches
    /// rely on them.
    fn between_folders(
        &self,
        request: &Request,
        [old, new]: [PathArgument; 2],
        operation: impl FnOnce(OwnedFd, &CStr, OwnedFd, &CStr) -> Result<()>,
    ) -> Result<Response> {
        let (mut old_buffer, mut new_buffer) = (EMPTY_PATH, EMPTY_PATH);
        let (old, new) = (old.read(request, &mut old_buffer)?, new.read(request, &mut new_buffer)?);
        let (from, to) = match (shared_memory_name(old.1), shared_memory_name(new.1)) {
            (Some(old), Some(new)) => {
                ((self.open_shared_memory()?, old), (self.open_shared_memory()?, new))
            }
            _ => match (self.split(request, old), self.split(request, new)) {
                (Some(from), Some(to)) => (from, to),
                _ => return Ok(Response::Continue),
            },
        };
        operation(from.0, from.1, to.0, to.1).map(|()| Response::Done)
    }

    /// Splits a path into its parent folder, which must be writable, and its last component.
    fn split<'a>(
        &self,
        request: &Request,
        (base, path): (c_int, &'a CStr),
    ) -> Option<(OwnedFd, &'a CStr)> {
        let bytes = path.to_bytes();
        let start = bytes.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1);
        let mut folder = EMPTY_PATH;
        folder[..start].copy_from_slice(&bytes[..start]);
        let folder = self.resolve(request, base, CStr::from_bytes_until_nul(&folder).ok()?).ok()?;
        Some((folder, file_name(&path.to_bytes_with_nul()[start..])?))
    }

    fn open_shared_memory(&self) -> Result<OwnedFd> {
        fs::open(&*self.shared_memory, OFlags::PATH, Mode::empty())
    }
}

/// The `/proc/self/fd` path of one of the supervisor's descriptors.
fn descriptor_path<'a>(file: &OwnedFd, buffer: &'a mut [u8; 32]) -> Result<&'a CStr> {
    format_path(buffer, format_args!("/proc/self/fd/{}", file.as_raw_fd()))
}

fn shared_memory_name(path: &CStr) -> Option<&CStr> {
    file_name(path.to_bytes_with_nul().strip_prefix(b"/dev/shm/")?)
}

/// Converts to a C string, if the bytes are a single path component other than `.` and `..`.
fn file_name(with_nul: &[u8]) -> Option<&CStr> {
    let name = CStr::from_bytes_with_nul(with_nul).ok()?;
    (!with_nul.contains(&b'/') && ![c"", c".", c".."].contains(&name)).then_some(name)
}
