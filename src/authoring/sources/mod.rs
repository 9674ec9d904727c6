//! Checks the URLs in the entries' `sources`. No other module opens an outgoing connection.

mod address;
mod client;
mod host;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use url::Url;

use crate::assessment::Assessment;
use crate::input::SpannedText;
use crate::review::gate::State;
use crate::support::diagnostic::{Code, Diagnostic};
use crate::support::progress::Progress;
use client::Client;
use host::{HostQueue, LinkStatus};

const THREADS: usize = 16;
const REQUESTS_PER_HOST: usize = 2;

/// The link checker's options.
pub struct Settings {
    /// The time limit for one URL, including redirects.
    pub timeout: Duration,
    /// The hosts that may have a private address, each as `host` or `host:port`.
    pub allowed: Vec<String>,
}

/// The results of checking every source URL.
pub struct LinkReport {
    /// The number of distinct URLs.
    pub urls: usize,
    /// The number of URLs that returned a success status.
    pub alive: usize,
    pub diagnostics: Vec<Diagnostic>,
}

/// One mention of a URL in an entry's `sources`.
struct Citation<'a> {
    written: &'a SpannedText,
    request_url: String,
    is_in_draft: bool,
}

/// Requests each distinct source URL, and reports dead and unchecked sources.
pub fn check_links(
    assessment: &Assessment,
    settings: Settings,
    progress: &dyn Progress,
) -> LinkReport {
    let mut citations = Vec::new();
    for (entry, decision) in assessment.entries() {
        for written in entry.front.sources.iter().filter_map(|source| source.url.as_ref()) {
            citations.push(Citation {
                written,
                request_url: request_url(&written.text),
                is_in_draft: decision.state == State::Draft,
            });
        }
    }
    let urls: BTreeSet<&str> = citations.iter().map(|citation| &*citation.request_url).collect();
    progress.begin("Asking", urls.len());
    let statuses = check_all(&urls, &Client::new(settings), progress);
    let diagnostics = citations
        .iter()
        .filter_map(|citation| diagnose(statuses.get(&*citation.request_url)?, citation))
        .collect();
    let alive =
        statuses.values().filter(|link_status| matches!(link_status, LinkStatus::Alive)).count();
    LinkReport { urls: urls.len(), alive, diagnostics }
}

/// The URL that a browser would request. Invalid URLs are returned unchanged, so that the request
/// reports the error.
fn request_url(written: &str) -> String {
    let Ok(mut url) = Url::parse(written) else { return written.to_owned() };
    url.set_fragment(None);
    url.into()
}

fn check_all<'a>(
    urls: &BTreeSet<&'a str>,
    client: &Client,
    progress: &dyn Progress,
) -> BTreeMap<&'a str, LinkStatus> {
    let mut by_host: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for url in urls {
        let host = Url::parse(url).ok().and_then(|url| url.host_str().map(str::to_owned));
        by_host.entry(host.unwrap_or_default()).or_default().push(url);
    }
    let hosts: Vec<HostQueue> = by_host.into_values().map(HostQueue::new).collect();
    // Each host is assigned to `REQUESTS_PER_HOST` threads, which work on it until its queue is
    // empty.
    let next_turn = AtomicUsize::new(0);
    let (sender, statuses) = mpsc::channel();
    let work = || {
        loop {
            let turn = next_turn.fetch_add(1, Ordering::Relaxed);
            let Some(host) = hosts.get(turn / REQUESTS_PER_HOST) else { return };
            while let Some(url) = host.next_url() {
                let _ = sender.send((url, host.check(client, url)));
                progress.step();
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(work);
        }
    });
    statuses.try_iter().collect()
}

fn diagnose(link_status: &LinkStatus, citation: &Citation) -> Option<Diagnostic> {
    let SpannedText { text, at } = citation.written;
    Some(match link_status {
        LinkStatus::Alive => return None,
        LinkStatus::Dead(status) => {
            let report = if citation.is_in_draft { Diagnostic::warning } else { Diagnostic::error };
            let message = format!("the source `{text}` is dead: it answered {status}");
            report(Code::DeadSource, at, message, "update the URL, or cite another source")
        }
        LinkStatus::Private(host) => Diagnostic::warning(
            Code::UncheckedSource,
            at,
            format!("refused to follow `{text}` to `{host}`, a loopback or private address"),
            format!("if you trust the URL, add `--allow-private {host}`"),
        ),
        LinkStatus::Inconclusive(reason) => Diagnostic::warning(
            Code::UncheckedSource,
            at,
            format!("could not tell whether `{text}` is alive: {reason}"),
            "open the URL in a browser",
        ),
    })
}
