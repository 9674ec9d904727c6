//! Other processes: starting them, limiting their time and output, and leaving none behind.

mod access;
mod child;
mod environment;
mod interrupt;
mod launcher;
mod run;
#[cfg_attr(not(target_os = "linux"), path = "no_sandbox.rs")]
mod sandbox;
mod scratch;

pub use access::{Access, Wrapper};
pub use child::Child;
pub use interrupt::{delay_interrupt, exit_on_interrupt};
pub use launcher::Launcher;
pub use run::{Deadline, Exited, run_to_end, run_to_end_into, wait_for};
pub use scratch::Scratch;
