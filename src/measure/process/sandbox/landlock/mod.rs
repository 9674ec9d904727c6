//! The backend that needs no namespaces and no privilege.
//!
//! Landlock limits which files the program opens, and keeps it from tracing other processes. It
//! does not cover files' metadata, and its older versions cover neither sockets nor signals. So
//! seccomp denies those calls, or hands them to a *supervisor*: glossgen's child and the program's
//! parent, which performs the harmless ones on the program's behalf. Only Landlock's first version
//! (Linux 5.13) is relied on. Everything after [`confine`] runs after a `fork`, and must not allocate.

#![allow(unsafe_code)]

mod calls;
mod files;
mod proc;
mod request;
mod sockets;
mod supervisor;

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use landlock::{
    ABI, Access, AccessFs, BitFlags, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, Scope,
    path_beneath_rules,
};
use rustix::net::{self, AddressFamily, SocketFlags, SocketType};
use seccompiler::BpfProgram;

use super::system::{self, checked, step};
use super::{Policy, filter};
use files::Folders;
use request::Listener;
use sockets::Sockets;

pub const NEWEST_ABI: ABI = ABI::V6;

struct Confinement {
    ruleset: OwnedFd,
    filters: Vec<BpfProgram>,
    supervised: BpfProgram,
    folders: Folders,
    /// Starts the name of each of the command's abstract sockets.
    socket_prefix: String,
}

pub fn confine(command: &mut Command, policy: &Policy, abi: ABI) -> io::Result<()> {
    let ruleset = ruleset(policy, abi).map_err(io::Error::other)?;
    let confinement = Confinement {
        ruleset: ruleset.ok_or_else(|| io::Error::other("this kernel does not offer it"))?,
        filters: calls::filters()?,
        supervised: calls::supervised().notifying()?,
        folders: Folders::new(policy)?,
        socket_prefix: format!("{:016x}", fastrand::u64(..)),
    };
    // SAFETY: `enter` makes only system calls: it neither allocates nor takes a lock.
    unsafe { command.pre_exec(move || confinement.enter()) };
    Ok(())
}

/// `None` if the kernel has no Landlock.
fn ruleset(policy: &Policy, abi: ABI) -> Result<Option<OwnedFd>, RulesetError> {
    let all = AccessFs::from_all(abi);
    let mut ruleset = Ruleset::default().handle_access(all)?;
    if !Scope::from_all(abi).is_empty() {
        ruleset = ruleset.scope(Scope::from_all(abi))?;
    }
    let device = AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::ReadDir | AccessFs::IoctlDev;
    let special = AccessFs::MakeChar | AccessFs::MakeBlock | AccessFs::MakeSym;
    let grants: [(&[PathBuf], BitFlags<AccessFs>); 4] = [
        (&policy.readable, AccessFs::from_read(abi)),
        (&policy.listable, AccessFs::ReadDir.into()),
        (&policy.devices, all & device),
        (&policy.writable, all & !special),
    ];
    let rules = grants.into_iter().flat_map(|(paths, access)| path_beneath_rules(paths, access));
    Ok(ruleset.create()?.add_rules(rules)?.into())
}

impl Confinement {
    /// Returns in the program's process, or with an error.
    fn enter(&self) -> io::Result<()> {
        let glossgen = system::watch_parent()?;
        // The supervisor acts for the program, so it must have no more privileges.
        system::drop_privileges()?;
        system::become_helper()?;
        let lifecycle = supervisor::Lifecycle::new(glossgen)?;
        let pair =
            net::socketpair(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None);
        let (receiver, sender) = step(c"making a socket", pair)?;
        if let Some(program) = system::fork()? {
            drop(sender);
            let sockets = Sockets::new(self.socket_prefix.as_bytes());
            lifecycle.supervise(program, Listener::receive(&receiver), &self.folders, sockets);
        }
        lifecycle.leave_to_supervisor()?;
        system::close_files_on_exec()?;
        let (call, ruleset) = (libc::SYS_landlock_restrict_self, self.ruleset.as_raw_fd());
        // SAFETY: the call takes no pointer.
        step(c"applying Landlock", checked(unsafe { libc::syscall(call, ruleset, 0) }))?;
        let listener = step(c"supervising system calls", Listener::install(&self.supervised))?;
        step(c"starting the supervisor", listener.send(&sender))?;
        filter::install(&self.filters)
    }
}
