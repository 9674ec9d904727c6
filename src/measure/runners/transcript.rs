//! The part of a transcript that describes the runs of a program.

use rustc_hash::FxHashSet;

use crate::results::Results;
use crate::spec::OutputKind;

/// The command, output and exit status of one run.
pub struct TranscribedRun {
    pub command: String,
    pub stdout: Vec<String>,
    pub stderr: Vec<String>,
    pub status: Option<i32>,
}

/// Formats the runs. A transcript is published without review, so it includes only the printed
/// lines that are also in `results`, which `measure` and the page display.
pub fn lines(runs: &[TranscribedRun], results: &Results) -> Vec<String> {
    let shown = |kind: OutputKind| {
        results.shown.values().filter_map(move |texts| texts.get(kind.name())).flatten()
    };
    let shown_stdout: FxHashSet<&String> =
        shown(OutputKind::Output).chain(&results.output).collect();
    let shown_stderr: FxHashSet<&String> = shown(OutputKind::Stderr).collect();
    let mut lines = Vec::new();
    for TranscribedRun { command, stdout, stderr, status } in runs {
        lines.push(command.clone());
        lines.extend(stdout.iter().filter(|line| shown_stdout.contains(line)).cloned());
        let stderr = stderr.iter().filter(|line| shown_stderr.contains(line));
        lines.extend(stderr.map(|line| format!("stderr: {line}")));
        lines.extend(status.map(|status| format!("exit status {status}")));
    }
    lines
}
