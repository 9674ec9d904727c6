//! A progress bar that appears only on a terminal, and only after a short delay.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::support::progress::Progress;

/// Work that finishes sooner shows no bar, to avoid flicker.
const DELAY: Duration = Duration::from_millis(300);

/// A progress bar on standard error, cleared on drop.
pub struct DelayedBar {
    bar: Option<ProgressBar>,
    started: Instant,
    revealed: std::sync::Once,
}

impl DelayedBar {
    pub fn new() -> Self {
        let is_terminal = std::io::stderr().is_terminal();
        let bar = match ProgressStyle::with_template("{msg:>9} [{bar:30}] {pos}/{len}") {
            Ok(style) if is_terminal => {
                Some(ProgressBar::hidden().with_style(style.progress_chars("=> ")))
            }
            _ => None,
        };
        Self { bar, started: Instant::now(), revealed: std::sync::Once::new() }
    }

    /// Redraws the bar, so that it appears after the delay even if no step has finished.
    pub fn tick(&self) {
        if let Some(bar) = &self.bar {
            self.reveal_after_delay(bar);
            bar.tick();
        }
    }

    fn reveal_after_delay(&self, bar: &ProgressBar) {
        if self.started.elapsed() > DELAY {
            self.revealed.call_once(|| bar.set_draw_target(ProgressDrawTarget::stderr()));
        }
    }

    /// Hides the bar while `print` runs.
    pub fn suspend(&self, print: impl FnOnce()) {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

impl Progress for DelayedBar {
    fn begin(&self, stage: &'static str, steps: usize) {
        if let Some(bar) = &self.bar {
            bar.set_position(0);
            bar.set_length(steps as u64);
            bar.set_message(stage);
        }
    }

    fn step(&self) {
        if let Some(bar) = &self.bar {
            self.reveal_after_delay(bar);
            bar.inc(1);
        }
    }
}

impl Drop for DelayedBar {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}
