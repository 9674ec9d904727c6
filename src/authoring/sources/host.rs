//! Requests the URLs of one host from a queue, and honours `Retry-After`.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::address::PrivateAddress;
use super::client::Client;

const MAX_RETRY_WAIT: Duration = Duration::from_secs(30);
const MAX_ATTEMPTS: usize = 3;

/// The result of checking one URL.
pub enum LinkStatus {
    Alive,
    /// The server returned this status, 404 or 410.
    Dead(u16),
    /// The URL leads to this private `host:port`, so no connection was made to it.
    Private(String),
    /// The check was inconclusive, for this reason.
    Inconclusive(String),
}

/// One host's URL queue and back-off time, shared between threads.
pub struct HostQueue<'a>(Mutex<Queue<'a>>);

struct Queue<'a> {
    urls: std::vec::IntoIter<&'a str>,
    not_before: Instant,
}

impl<'a> HostQueue<'a> {
    pub fn new(urls: Vec<&'a str>) -> Self {
        Self(Mutex::new(Queue { urls: urls.into_iter(), not_before: Instant::now() }))
    }

    fn queue(&self) -> MutexGuard<'_, Queue<'a>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn next_url(&self) -> Option<&'a str> {
        self.queue().urls.next()
    }

    /// Checks `url`, retrying if the server sends `Retry-After`.
    pub fn check(&self, client: &Client, url: &str) -> LinkStatus {
        let mut status = 0;
        for _ in 0..MAX_ATTEMPTS {
            if !self.wait() {
                return LinkStatus::Inconclusive(
                    "its server asked for a long wait before the next request".to_owned(),
                );
            }
            // The body is never read.
            let response = match client.get(url) {
                Ok(response) => response,
                Err(error) => return status_of_error(&error),
            };
            status = response.status().as_u16();
            let header =
                response.headers().get("retry-after").and_then(|value| value.to_str().ok());
            match (status, header.and_then(|header| retry_after(header, Timestamp::now()))) {
                (200..=299, _) => return LinkStatus::Alive,
                (404 | 410, _) => return LinkStatus::Dead(status),
                (429 | 503, Some(pause)) => {
                    let mut queue = self.queue();
                    queue.not_before = queue.not_before.max(Instant::now() + pause);
                }
                _ => break,
            }
        }
        LinkStatus::Inconclusive(format!("it answered {status}"))
    }

    /// Sleeps until the back-off ends. Returns `false` immediately if the wait would be too long.
    fn wait(&self) -> bool {
        loop {
            let left = self.queue().not_before.saturating_duration_since(Instant::now());
            if left.is_zero() || left > MAX_RETRY_WAIT {
                return left.is_zero();
            }
            std::thread::sleep(left);
        }
    }
}

fn status_of_error(error: &ureq::Error) -> LinkStatus {
    match error {
        ureq::Error::Other(cause) => match cause.downcast_ref::<PrivateAddress>() {
            Some(PrivateAddress(host)) => LinkStatus::Private(host.clone()),
            None => LinkStatus::Inconclusive(cause.to_string()),
        },
        ureq::Error::Timeout(_) => LinkStatus::Inconclusive("it timed out".to_owned()),
        ureq::Error::Io(cause) => LinkStatus::Inconclusive(cause.to_string()),
        _ => LinkStatus::Inconclusive(error.to_string()),
    }
}

/// Parses a `Retry-After` header: seconds or a date. The result is capped, so that adding it to an
/// `Instant` cannot overflow.
fn retry_after(header: &str, now: Timestamp) -> Option<Duration> {
    const DAY: Duration = Duration::from_secs(24 * 60 * 60);
    let header = header.trim();
    let pause = if !header.is_empty() && header.bytes().all(|byte| byte.is_ascii_digit()) {
        header.parse().map_or(DAY, Duration::from_secs)
    } else {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header).ok()?;
        date.duration_since(now).try_into().unwrap_or_default()
    };
    Some(pause.min(DAY))
}

#[cfg(test)]
mod tests {
    use super::retry_after;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let seconds = |header| {
            retry_after(header, "2026-08-30T12:00:00Z".parse().unwrap())
                .map(|pause| pause.as_secs())
        };
        assert_eq!(seconds(" 7"), Some(7));
        assert_eq!(seconds("Sun, 30 Aug 2026 12:00:20 GMT"), Some(20));
        assert_eq!(seconds("Sun, 30 Aug 2026 11:00:00 GMT"), Some(0));
        assert_eq!(seconds("99999999999999999999999"), Some(86_400));
        assert_eq!(seconds("soon"), None);
    }
}
