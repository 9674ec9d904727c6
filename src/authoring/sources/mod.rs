//! Tries the URLs of the entries' sources. No other module opens an outgoing connection.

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
use host::{Finding, Host};

const THREADS: usize = 16;
const REQUESTS_PER_HOST: usize = 2;

pub struct Settings {
    /// For one URL, redirects included.
    pub timeout: Duration,
    /// Each a `host` or a `host:port` that may be at a private address.
    pub allowed: Vec<String>,
}

pub struct Survey {
    /// How many different URLs there are, and how many of them answered.
    pub urls: usize,
    pub alive: usize,
    pub diagnostics: Vec<Diagnostic>,
}

/// One mention of a URL in an entry's `sources`.
struct Citation<'a> {
    written: &'a SpannedText,
    request_url: String,
    is_in_draft: bool,
}

pub fn survey(assessment: &Assessment, settings: Settings, progress: &dyn Progress) -> Survey {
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
    let findings = ask_all(&urls, &Client::new(settings), progress);
    let diagnostics = citations
        .iter()
        .filter_map(|citation| diagnose(findings.get(&*citation.request_url)?, citation))
        .collect();
    let alive = findings.values().filter(|finding| matches!(finding, Finding::Alive)).count();
    Survey { urls: urls.len(), alive, diagnostics }
}

/// What a browser would ask for. Text that is no URL stays as it is, and the request says why.
fn request_url(written: &str) -> String {
    let Ok(mut url) = Url::parse(written) else { return written.to_owned() };
    url.set_fragment(None);
    url.into()
}

fn ask_all<'a>(
    urls: &BTreeSet<&'a str>,
    client: &Client,
    progress: &dyn Progress,
) -> BTreeMap<&'a str, Finding> {
    let mut by_host: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for url in urls {
        let host = Url::parse(url).ok().and_then(|url| url.host_str().map(str::to_owned));
        by_host.entry(host.unwrap_or_default()).or_default().push(url);
    }
    let hosts: Vec<Host> = by_host.into_values().map(Host::new).collect();
    // Each host is handed to `REQUESTS_PER_HOST` threads, which stay with it until it is done.
    let next_turn = AtomicUsize::new(0);
    let (sender, findings) = mpsc::channel();
    let work = || {
        loop {
            let turn = next_turn.fetch_add(1, Ordering::Relaxed);
            let Some(host) = hosts.get(turn / REQUESTS_PER_HOST) else { return };
            while let Some(url) = host.next_url() {
                let _ = sender.send((url, host.ask(client, url)));
                progress.step();
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(work);
        }
    });
    findings.try_iter().collect()
}

fn diagnose(finding: &Finding, citation: &Citation) -> Option<Diagnostic> {
    let SpannedText { text, at } = citation.written;
    Some(match finding {
        Finding::Alive => return None,
        Finding::Dead(status) => {
            let report = if citation.is_in_draft { Diagnostic::warning } else { Diagnostic::error };
            let message = format!("the source `{text}` is dead: it answered {status}");
            report(Code::DeadSource, at, message, "find where it moved, or cite another")
        }
        Finding::Private(host) => Diagnostic::warning(
            Code::UncheckedSource,
            at,
            format!("refused to follow `{text}` to `{host}`, a loopback or private address"),
            format!("if you trust the URL, add `--allow-private {host}`"),
        ),
        Finding::Unclear(reason) => Diagnostic::warning(
            Code::UncheckedSource,
            at,
            format!("could not tell whether `{text}` is alive: {reason}"),
            "open it in a browser",
        ),
    })
}
