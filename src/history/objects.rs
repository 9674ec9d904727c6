//! Reads any number of git objects through one `git cat-file --batch`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command};

use crate::input::files::MAX_FILE_BYTES;

pub struct Objects {
    child: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

pub struct Object {
    pub hash: String,
    /// Cut one byte after the size at which a build would refuse the file.
    pub bytes: Vec<u8>,
}

impl Objects {
    pub(super) fn start(mut command: Command) -> io::Result<Self> {
        let mut child = command.spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (requests, replies) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self { child, requests, replies: BufReader::with_capacity(64 << 10, replies) })
    }

    /// `name` is a hash, or `COMMIT:PATH`.
    pub fn read(&mut self, name: &str) -> io::Result<Object> {
        self.requests.write_all(format!("{name}\n").as_bytes())?;
        read_reply(&mut self.replies, name)
    }

    /// Calls `take` with the position and the bytes of each object, in order. After an error,
    /// nothing more can be read.
    pub fn read_each(
        &mut self,
        hashes: &[&str],
        mut take: impl FnMut(usize, Vec<u8>) -> io::Result<()>,
    ) -> io::Result<()> {
        let Self { child, requests, replies } = self;
        let lines: String = hashes.iter().flat_map(|hash| [hash, "\n"]).collect();
        std::thread::scope(|scope| {
            scope.spawn(move || requests.write_all(lines.as_bytes()));
            let mut numbered = hashes.iter().enumerate();
            let outcome = numbered
                .try_for_each(|(position, hash)| take(position, read_reply(replies, hash)?.bytes));
            if outcome.is_err() {
                // Otherwise git, and so the thread that writes to it, would wait for a reader.
                let _ = child.kill();
            }
            outcome
        })
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A reply is the line `HASH TYPE SIZE`, the bytes, and a line break.
fn read_reply(replies: &mut impl BufRead, name: &str) -> io::Result<Object> {
    let mut header = String::new();
    replies.read_line(&mut header)?;
    let mut words = header.split_whitespace();
    let hash = words.next().unwrap_or("").to_owned();
    let Some(size) = words.next_back().and_then(|size| size.parse::<u64>().ok()) else {
        return Err(io::Error::other(format!("the clone lacks the object {name}")));
    };
    let kept = size.min(MAX_FILE_BYTES + 1);
    let mut bytes = vec![0; kept as usize];
    replies.read_exact(&mut bytes)?;
    let skipped = size - kept + "\n".len() as u64;
    io::copy(&mut replies.by_ref().take(skipped), &mut io::sink())?;
    Ok(Object { hash, bytes })
}
