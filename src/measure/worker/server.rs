//! The worker's side of the protocol: reads requests and writes replies.

use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver};

use serde::Serialize;

use super::protocol::{REPLY_PREFIX, Request};

/// Reads requests from standard input on a new thread. Calls `on_hang_up` as soon as standard input
/// closes, even while a request is in progress.
pub fn requests(on_hang_up: fn() -> !) -> Receiver<Request> {
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        for line in io::stdin().lines().map_while(Result::ok) {
            let Ok(request) = serde_json::from_str(&line) else { break };
            let _ = sender.send(request);
        }
        on_hang_up()
    });
    requests
}

/// Writes one reply to standard output.
pub fn reply(answer: impl Serialize) {
    let line = [REPLY_PREFIX, &serde_json::to_vec(&answer).unwrap_or_default(), b"\n"].concat();
    let _ = io::stdout().write_all(&line);
}
