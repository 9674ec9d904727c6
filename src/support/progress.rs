//! Progress reporting, so that long-running work can update `cli` without printing anything itself.

/// Receives progress updates, possibly from several threads.
pub trait Progress: Sync {
    /// Starts a named stage with the given number of steps.
    fn begin(&self, _stage: &'static str, _steps: usize) {}
    /// Records that one step of the current stage is complete.
    fn step(&self) {}
}

/// Ignores all progress updates.
pub struct Silent;

impl Progress for Silent {}
