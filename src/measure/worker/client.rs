//! The parent's side of the worker protocol: sends requests, and waits for replies with a deadline.

use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Read, Write};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::protocol::{REPLY_PREFIX, Request};
use crate::evaluator::gpu::{MAX_PRINTED_BYTES, RunError};
use crate::measure::process::{Child, Deadline, wait_for};
use crate::support::hinted::HintedError;

/// How long the driver or NVRTC may take to start.
const STARTUP_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a worker may take to exit by itself before it is killed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_LINE_BYTES: u64 = 1 << 30;
/// The most bytes of a crashed worker's output to quote in the error message.
const MAX_CRASH_OUTPUT_BYTES: usize = 500;

/// A worker's answer to one request.
pub struct Reply<T> {
    pub answer: T,
    /// The output that the worker printed since its previous reply.
    pub printed: Vec<u8>,
}

/// A handle to a worker process, which is killed on drop.
pub struct Worker {
    requests: PipeWriter,
    /// Each answer is JSON, or empty if the worker has exited.
    replies: Receiver<Reply<Vec<u8>>>,
    process: Child,
}

impl Worker {
    pub fn start(command: Command) -> Result<Self, HintedError> {
        Self::spawn(command).map_err(|error| {
            let message = format!("cannot start a worker process: {error}");
            HintedError::new(message, "free some memory or processes, and try again")
        })
    }

    fn spawn(mut command: Command) -> io::Result<Self> {
        let ((input, requests), (from_worker, output)) = (io::pipe()?, io::pipe()?);
        command.stdin(input).stdout(output.try_clone()?).stderr(output);
        let (sender, replies) = mpsc::channel();
        let process = Child::spawn(command)?;
        std::thread::Builder::new().spawn(move || read_replies(from_worker, &sender))?;
        Ok(Self { requests, replies, process })
    }

    /// Sends a request. Write errors are ignored, because [`Self::receive`] detects a dead worker.
    pub fn send(&mut self, request: &Request) {
        let mut line = serde_json::to_vec(request).unwrap_or_default();
        line.push(b'\n');
        let _ = self.requests.write_all(&line);
    }

    pub fn receive<T: DeserializeOwned>(
        &mut self,
        deadline: Deadline,
    ) -> Result<Reply<T>, RunError> {
        let Reply { answer, printed } = match self.replies.recv_timeout(deadline.remaining()) {
            Ok(reply) => reply,
            Err(RecvTimeoutError::Timeout) => return Err(deadline.timeout_error()),
            Err(RecvTimeoutError::Disconnected) => {
                return Err(RunError::Broken("its worker process ended".to_owned()));
            }
        };
        let Ok(answer) = serde_json::from_slice(&answer) else {
            let tail = String::from_utf8_lossy(
                &printed[printed.len().saturating_sub(MAX_CRASH_OUTPUT_BYTES)..],
            );
            let cause = format!("its worker process crashed {}", tail.trim());
            return Err(RunError::Broken(cause.trim().to_owned()));
        };
        Ok(Reply { answer, printed })
    }

    /// Sends a request that the worker answers with a `T` or a [`RunError`].
    pub fn request<T: DeserializeOwned>(
        &mut self,
        request: &Request,
        deadline: Deadline,
    ) -> Result<Reply<T>, RunError> {
        self.send(request);
        let Reply { answer, printed } = self.receive::<Result<T, RunError>>(deadline)?;
        Ok(Reply { answer: answer?, printed })
    }

    /// Tells the worker to exit, and waits for the tool that wraps it.
    pub fn finish(mut self, deadline: Deadline) -> Result<(), RunError> {
        self.send(&Request::Exit);
        wait_for(&self.process, deadline).map(drop)
    }

    /// Closes the worker's input, which makes it exit. A kill would destroy the sandbox's namespaces
    /// while the driver releases the GPU, and each would wait for the other in the kernel.
    pub fn close(self) {
        drop(self.requests);
        let _ = self.process.wait(EXIT_TIMEOUT);
    }

    /// Receives the reply to a request that initializes `component`, which error messages name.
    pub fn receive_startup<T: DeserializeOwned>(
        &mut self,
        component: &str,
    ) -> Result<T, HintedError> {
        let cause = match self.receive(Deadline::after(STARTUP_TIMEOUT)) {
            Ok(reply) => return reply.answer,
            Err(RunError::Broken(cause)) => cause,
            Err(_) => "timed out".to_owned(),
        };
        Err(HintedError::new(
            format!("{component} did not start: {cause}"),
            "check its installation",
        ))
    }
}

/// Reads the worker's output, and separates replies from printed text. Keeps one byte more than the
/// output limit, so that the caller can detect excess output.
fn read_replies(from_worker: PipeReader, replies: &Sender<Reply<Vec<u8>>>) {
    let mut reader = BufReader::new(from_worker);
    let mut printed = Vec::new();
    loop {
        let mut line = Vec::new();
        if !matches!(reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line), Ok(1..)) {
            let _ = replies.send(Reply { answer: Vec::new(), printed });
            return;
        }
        let reply_start = memchr::memmem::find(&line, REPLY_PREFIX);
        printed.extend(&line[..reply_start.unwrap_or(line.len())]);
        printed.truncate(MAX_PRINTED_BYTES + 1);
        if let Some(start) = reply_start {
            let answer = line.split_off(start + REPLY_PREFIX.len());
            let _ = replies.send(Reply { answer, printed: std::mem::take(&mut printed) });
        }
    }
}
