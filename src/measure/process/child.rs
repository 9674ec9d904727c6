//! Child processes, kept on one list so that Ctrl-C leaves none behind.

use std::collections::BTreeMap;
use std::io;
use std::process::{Command, ExitStatus};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, mpsc};
use std::time::Duration;

#[cfg(unix)]
use rustix::process::{Pid, Signal, WaitOptions};
use shared_child::SharedChild;

type Children = BTreeMap<u32, Arc<SharedChild>>;

static CHILDREN: Mutex<Children> = Mutex::new(BTreeMap::new());
/// Held for reading while a child starts, so that several can start at once and none is missed.
static STARTING: RwLock<()> = RwLock::new(());

fn children() -> MutexGuard<'static, Children> {
    CHILDREN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends every child. The caller must then exit: any thread that goes on to start or to drop a
/// child blocks for ever, and so reports nothing false.
pub fn end_all() {
    std::mem::forget(STARTING.write());
    let children = children();
    children.values().for_each(|child| kill_group(child));
    children.values().for_each(|child| reap_group(child));
    std::mem::forget(children);
}

/// A process that is killed, with its process group, when this is dropped.
pub struct Child(Arc<SharedChild>);

impl Child {
    /// Takes the command, so that its ends of any pipes are closed.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let _starting = STARTING.read();
        let child = Arc::new(SharedChild::spawn(&mut command)?);
        children().insert(child.id(), Arc::clone(&child));
        Ok(Self(child))
    }

    /// `None` if the process is still running after `timeout`.
    pub fn wait(&self, timeout: Duration) -> io::Result<Option<ExitStatus>> {
        let (child, (sender, status)) = (Arc::clone(&self.0), mpsc::channel());
        std::thread::Builder::new().spawn(move || sender.send(child.wait()))?;
        status.recv_timeout(timeout).ok().transpose()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        {
            let mut children = children();
            children.remove(&self.0.id());
            kill_group(&self.0);
        }
        // Freeing a GPU takes a while, in which the list should not be locked.
        reap_group(&self.0);
    }
}

#[cfg(unix)]
fn group_of(child: &SharedChild) -> Option<Pid> {
    Pid::from_raw(child.id().try_into().ok()?)
}

fn kill_group(child: &SharedChild) {
    #[cfg(unix)]
    if let Some(group) = group_of(child) {
        let _ = rustix::process::kill_process_group(group, Signal::KILL);
    }
    let _ = child.kill();
}

fn reap_group(child: &SharedChild) {
    let _ = child.wait();
    // This process adopts what is left of a sandbox, which may still hold the GPU.
    #[cfg(unix)]
    if let Some(group) = group_of(child) {
        while rustix::process::waitpgid(group, WaitOptions::empty()).is_ok() {}
    }
}

/// Has Linux end the child if this process is killed outright. Workers notice that for themselves.
#[allow(unsafe_code)]
pub fn tie_to_this_thread(_command: &mut Command) {
    // SAFETY: the closure makes one system call, and neither allocates nor takes a lock.
    #[cfg(target_os = "linux")]
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(_command, || {
            Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?)
        });
    }
}
