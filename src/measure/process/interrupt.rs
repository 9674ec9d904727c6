//! Handles Ctrl-C: kills every child, and never leaves a record half written.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{child, scratch};

/// The conventional exit status after Ctrl-C.
const INTERRUPTED: i32 = 130;

static WRITING: Mutex<()> = Mutex::new(());

/// Defers the Ctrl-C handler until the returned guard is dropped.
pub fn defer_interrupt() -> MutexGuard<'static, ()> {
    WRITING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Installs a Ctrl-C handler that cleans up, calls `announce` and exits.
pub fn exit_on_interrupt(announce: fn()) {
    on_interrupt(move || {
        let _guard = defer_interrupt();
        child::kill_all();
        scratch::remove_all();
        announce();
        std::process::exit(INTERRUPTED);
    });
}

/// Runs `handler` on `SIGINT`, `SIGTERM` and `SIGHUP`. If `SIGHUP` was ignored, as under `nohup`,
/// it stays ignored.
#[cfg(unix)]
#[allow(unsafe_code)]
fn on_interrupt(handler: impl FnOnce() + Send + 'static) {
    // SAFETY: ignoring a signal installs no handler.
    let ignores_hangups = unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) } == libc::SIG_IGN;
    let hangup = (!ignores_hangups).then_some(libc::SIGHUP);
    let signals = [libc::SIGINT, libc::SIGTERM].into_iter().chain(hangup);
    if let Ok(mut signals) = signal_hook::iterator::Signals::new(signals) {
        std::thread::spawn(move || signals.forever().next().map(|_| handler()));
    }
}

#[cfg(not(unix))]
fn on_interrupt(handler: impl FnMut() + Send + 'static) {
    let _ = ctrlc::set_handler(handler);
}
