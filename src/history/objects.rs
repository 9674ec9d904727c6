//! Reads any number of git objects through one `git cat-file --batch`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command};

use crate::input::files::MAX_FILE_BYTES;

/// A running `git cat-file --batch` process, which is killed on drop.
pub struct ObjectReader {
    child: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

/// A git object: a blob, a tree or a commit.
pub struct Object {
    pub hash: String,
    /// The contents, truncated to `MAX_FILE_BYTES + 1` so that a build still rejects an oversized
    /// file.
    pub bytes: Vec<u8>,
}

impl ObjectReader {
    pub(super) fn start(mut command: Command) -> io::Result<Self> {
        let mut child = command.spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (requests, replies) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self { child, requests, replies: BufReader::with_capacity(64 << 10, replies) })
    }

    /// Reads one object. `name` is a hash or `COMMIT:PATH`.
    pub fn read(&mut self, name: &str) -> io::Result<Object> {
        self.requests.write_all(format!("{name}\n").as_bytes())?;
        read_reply(&mut self.replies, name)
    }

    /// Calls `consume` with the index and the contents of each object, in order. An error kills the
    /// git process, so later reads fail.
    pub fn read_each(
        &mut self,
        hashes: &[&str],
        mut consume: impl FnMut(usize, Vec<u8>) -> io::Result<()>,
    ) -> io::Result<()> {
        let Self { child, requests, replies } = self;
        let lines: String = hashes.iter().flat_map(|hash| [hash, "\n"]).collect();
        std::thread::scope(|scope| {
            scope.spawn(move || requests.write_all(lines.as_bytes()));
            let mut numbered = hashes.iter().enumerate();
            let outcome = numbered.try_for_each(|(position, hash)| {
                consume(position, read_reply(replies, hash)?.bytes)
            });
            if outcome.is_err() {
                // Otherwise git would block on its full output pipe, and the writer thread with it.
                let _ = child.kill();
            }
            outcome
        })
    }
}

impl Drop for ObjectReader {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Reads one reply: the line `HASH TYPE SIZE`, the contents and a newline.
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
