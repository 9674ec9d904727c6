//! Ctrl-C: ends every child, and never tears a record.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{child, scratch};

/// The status of a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

static WRITING: Mutex<()> = Mutex::new(());

/// Ctrl-C waits until the guard is dropped.
pub fn delay_interrupt() -> MutexGuard<'static, ()> {
    WRITING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// On Ctrl-C, cleans up, calls `announce` and exits.
pub fn exit_on_interrupt(announce: fn()) {
    on_interrupt(move || {
        let _guard = delay_interrupt();
        child::end_all();
        scratch::remove_all();
        announce();
        std::process::exit(INTERRUPTED);
    });
}

/// Runs `handler` on Ctrl-C, termination or a hang-up, unless hang-ups are ignored, as under `nohup`.
#[allow(unsafe_code)]
fn on_interrupt(handler: impl FnMut() + Send + 'static) {
    // SAFETY: ignoring a signal installs no handler.
    #[cfg(unix)]
    let ignores_hangups = unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) } == libc::SIG_IGN;
    let _ = ctrlc::set_handler(handler);
    #[cfg(unix)]
    if ignores_hangups {
        // SAFETY: ignoring a signal installs no handler.
        unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    }
}
