//! Tests `check --links` against mock servers on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use crate::scratch::{Book, Run, draft, signed};

#[derive(Default)]
struct Log {
    requests: Vec<(String, Instant)>,
    open: usize,
    most_open: usize,
}

struct Mock {
    host: String,
    log: Arc<Mutex<Log>>,
}

impl Mock {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { host: listener.local_addr().unwrap().to_string(), log: Arc::default() };
        let log = mock.log.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let log = log.clone();
                thread::spawn(move || answer(stream, &log));
            }
        });
        mock
    }

    fn url(&self, path: &str) -> String {
        format!("http://{}/{path}", self.host)
    }

    fn paths(&self) -> Vec<String> {
        self.log.lock().unwrap().requests.iter().map(|(path, _)| path.clone()).collect()
    }

    /// Checks a published entry that cites `paths`.
    fn check(&self, paths: &[&str], flags: &[&str]) -> Run {
        let urls: Vec<String> = paths.iter().map(|path| self.url(path)).collect();
        let book = Book::new().entry("a", signed("A", &sources(&urls), ""));
        book.run(&[&["check", "--links", "--allow-private", &self.host], flags].concat())
    }
}

fn answer(mut stream: TcpStream, log: &Mutex<Log>) {
    let head: Vec<String> = BufReader::new(&stream)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let path = head[0].split(' ').nth(1).unwrap()[1..].to_owned();
    let is_first = {
        let mut log = log.lock().unwrap();
        log.requests.push((path.clone(), Instant::now()));
        log.open += 1;
        log.most_open = log.most_open.max(log.open);
        log.requests.len() == 1
    };
    let reply = match path.split_once('/').unwrap_or((&path, "")) {
        ("status", status) => format!("{status} X"),
        ("to", target) => format!("302 X\r\nLocation: {target}"),
        ("query", "page") => "302 X\r\nLocation: ?ok=1".to_owned(),
        ("query", rest) if rest != "page?ok=1" => "404 X".to_owned(),
        ("up", "a/b") => "301 X\r\nLocation: ..".to_owned(),
        ("up", "far") => "308 X\r\nLocation: ../../up/./x/../#part".to_owned(),
        ("up", rest) if !rest.is_empty() => "404 X".to_owned(),
        ("loop", _) => "302 X\r\nLocation: /loop".to_owned(),
        ("busy-once", seconds) if is_first => format!("429 X\r\nRetry-After: {seconds}"),
        ("busy", seconds) => format!("429 X\r\nRetry-After: {seconds}"),
        ("silent", _) => return drop(std::io::copy(&mut stream, &mut std::io::sink())),
        ("slow", _) => {
            // Delay the first request until a second arrives, and delay each long enough to detect
            // a third.
            let started = Instant::now();
            while log.lock().unwrap().most_open < 2 && started.elapsed() < Duration::from_secs(10) {
                thread::sleep(Duration::from_millis(5));
            }
            thread::sleep(Duration::from_millis(50));
            "200 X".to_owned()
        }
        _ => "200 X".to_owned(),
    };
    log.lock().unwrap().open -= 1;
    let _ = stream.write_all(
        format!("HTTP/1.1 {reply}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n").as_bytes(),
    );
}

fn sources(urls: &[String]) -> String {
    urls.iter().fold("sources:\n".to_owned(), |front, url| format!("{front}- url: {url}\n"))
}

#[test]
fn only_404_and_410_are_dead() {
    let mock = Mock::start();
    mock.check(
        &["ok", "status/404", "status/410", "to//status/404", "to//ok"],
        &["--format", "github"],
    )
    .exits(1)
    .says("::error file=entries/a.md,line=7,col=8,title=dead-source::")
    .says("Found 3 errors and 0 warnings")
    .says("Tried 5 source URLs: 2 alive");
    mock.check(
        &["status/403", "status/429", "status/500", "loop", "silent"],
        &["--link-timeout", "2"],
    )
    .exits(0)
    .says("could not tell")
    .says("it answered 403")
    .says("it answered 429")
    .says("it timed out")
    .says("Found 0 errors and 5 warnings");
}

#[test]
fn redirects_and_dot_segments_are_resolved_as_a_browser_would() {
    let cases = [
        ("query/page", &["query/page", "query/page?ok=1"][..]),
        ("up/a/b", &["up/a/b", "up/"]),
        ("up/far", &["up/far", "up/"]),
        ("status/404/../../ok", &["ok"]),
    ];
    for (cited, requested) in cases {
        let mock = Mock::start();
        mock.check(&[cited], &[]).exits(0).says("1 alive");
        assert_eq!(mock.paths(), requested);
    }
    Mock::start().check(&["to/ftp:x"], &[]).exits(0).says("could not tell");
}

#[test]
fn each_url_is_requested_once_and_a_dead_url_in_a_draft_is_a_warning() {
    let mock = Mock::start();
    let front = sources(&["status/404#a", "status/404#b", "naïve page"].map(|path| mock.url(path)));
    let book = Book::new().entry("a", draft("A", &front, "")).entry("b", draft("B", &front, ""));
    book.run(&["check"]).exits(0);
    assert!(mock.paths().is_empty());
    book.run(&["check", "--links", "--allow-private", "127.0.0.1"])
        .exits(0)
        .says("0 errors and 4 warnings");
    let mut paths = mock.paths();
    paths.sort();
    assert_eq!(paths, ["na%C3%AFve%20page", "status/404"]);
}

#[test]
fn a_host_gets_two_requests_at_a_time() {
    let mock = Mock::start();
    mock.check(&["slow/1", "slow/2", "slow/3", "slow/4", "slow/5", "slow/6"], &[])
        .exits(0)
        .says("6 alive");
    assert_eq!(mock.log.lock().unwrap().most_open, 2);
}

#[test]
fn retry_after_is_respected() {
    let mock = Mock::start();
    mock.check(&["busy-once/1"], &[]).exits(0).says("1 alive");
    let times: Vec<Instant> =
        mock.log.lock().unwrap().requests.iter().map(|(_, time)| *time).collect();
    assert!(times[1] - times[0] >= Duration::from_secs(1));

    let mock = Mock::start();
    mock.check(&["busy/0"], &[]).exits(0).says("it answered 429");
    assert_eq!(mock.paths().len(), 3);

    let mock = Mock::start();
    mock.check(&["busy/3600", "busy/3601", "ok/1", "ok/2"], &[])
        .exits(0)
        .says("a long wait")
        .says("4 warnings");
    assert!(mock.paths().len() <= 2);
}

#[test]
fn a_private_address_is_refused_by_any_name_and_after_a_redirect() {
    let (allowed, other) = (Mock::start(), Mock::start());
    let spellings = ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "user@127.0.0.1"];
    let urls = spellings.map(|host| other.url("ok").replace("127.0.0.1", host));
    let book = Book::new().entry("a", signed("A", &sources(&urls), ""));
    let run = book.run(&["check", "--links"]);
    assert_eq!(
        run.exits(0).stdout.matches("a loopback or private address").count(),
        urls.len(),
        "{}",
        run.all()
    );

    allowed
        .check(&[&format!("to/{}", other.url("ok"))], &[])
        .says(&format!("`--allow-private {}`", other.host));
    assert_eq!((allowed.paths().len(), other.paths().len()), (1, 0));
}

#[test]
fn a_proxy_cannot_bypass_the_private_address_check() {
    let (proxy, target) = (Mock::start(), Mock::start());
    let book = Book::new().entry("a", signed("A", &sources(&[target.url("ok")]), ""));
    let mut command = book.command(&["check", "--links", "--allow-private", &proxy.host]);
    command.env("ALL_PROXY", proxy.url("")).env_remove("NO_PROXY").env_remove("no_proxy");
    Run::from(command.output().unwrap()).says("private address");
    assert!(proxy.paths().is_empty() && target.paths().is_empty());
}
