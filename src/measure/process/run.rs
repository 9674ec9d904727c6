//! Runs a program to its end, with limits on its time and its output.

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use super::child::{self, Child};
use crate::evaluator::gpu::{MAX_PRINTED_BYTES, RunError};

/// How long after the deadline the last output may arrive.
const LAST_OUTPUT: Duration = Duration::from_secs(1);

/// A time limit that is running.
#[derive(Clone, Copy)]
pub struct Deadline {
    start: Instant,
    allowed: Duration,
}

impl Deadline {
    pub fn after(allowed: Duration) -> Self {
        Self { start: Instant::now(), allowed }
    }

    pub fn left(&self) -> Duration {
        self.allowed.saturating_sub(self.start.elapsed())
    }

    pub fn missed(&self) -> RunError {
        RunError::Timeout(self.allowed.as_secs_f64())
    }

    /// Does `work`, and does not count its time.
    pub fn pause_for<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let paused = Instant::now();
        let result = work();
        self.start += paused.elapsed();
        result
    }
}

pub struct Exited {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

pub fn run_to_end(mut command: Command, deadline: Deadline) -> Result<Exited, RunError> {
    let (stdout, to_stdout) = io::pipe()?;
    command.stdout(to_stdout);
    run(command, Some(stdout), deadline)
}

/// Like [`run_to_end`], with its standard output going to a file.
pub fn run_to_end_into(
    mut command: Command,
    file: File,
    deadline: Deadline,
) -> Result<Exited, RunError> {
    command.stdout(file);
    run(command, None, deadline)
}

fn run(
    mut command: Command,
    stdout: Option<PipeReader>,
    deadline: Deadline,
) -> Result<Exited, RunError> {
    let (stderr, to_stderr) = io::pipe()?;
    command.stdin(Stdio::null()).stderr(to_stderr);
    child::tie_to_this_thread(&mut command);
    let child = Child::spawn(command)?;
    let (stdout, stderr) = (stdout.map(collect).transpose()?, collect(stderr)?);
    let status = wait_for(&child, deadline)?;
    // What the program left running would hold the pipes open.
    drop(child);
    let text = |collected: Receiver<Vec<u8>>| match collected
        .recv_timeout(deadline.left() + LAST_OUTPUT)
    {
        Ok(bytes) if bytes.len() > MAX_PRINTED_BYTES => Err(RunError::TooMuchOutput),
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        Err(_) => Err(deadline.missed()),
    };
    Ok(Exited {
        status,
        stdout: stdout.map(text).transpose()?.unwrap_or_default(),
        stderr: text(stderr)?,
    })
}

pub fn wait_for(child: &Child, deadline: Deadline) -> Result<ExitStatus, RunError> {
    child.wait(deadline.left())?.ok_or_else(|| deadline.missed())
}

/// Closes the pipe once there is too much, which ends a program that would print for ever.
fn collect(pipe: PipeReader) -> io::Result<Receiver<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        let _ = pipe.take(MAX_PRINTED_BYTES as u64 + 1).read_to_end(&mut bytes);
        sender.send(bytes)
    })?;
    Ok(receiver)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_stopped_for_its_time_or_its_output() {
        let run = |script: &str, seconds: f64| {
            let mut command = Command::new("sh");
            command.args(["-c", script]);
            run_to_end(command, Deadline::after(Duration::from_secs_f64(seconds)))
        };
        assert!(matches!(run("sleep 30", 0.05), Err(RunError::Timeout(_))));
        assert!(matches!(run("yes", 30.0), Err(RunError::TooMuchOutput)));
        let ended = run("sleep 300 & echo out; echo err >&2; exit 3", 30.0).unwrap();
        assert_eq!(
            (ended.status.code(), &*ended.stdout, &*ended.stderr),
            (Some(3), "out\n", "err\n")
        );
    }
}
