//! Tests `glossgen serve` over plain HTTP. The browser tests are in tests/browser/serve.test.js.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::scratch::{Book, assert_has, draft};

/// The heading of the diagnostics panel in a completely served page.
#[track_caller]
fn panel_heading(reply: &str) -> Option<&str> {
    assert_has(reply, "200 OK");
    let (_, panel) = reply.split_once("id=\"glossgen-problems\"")?;
    Some(crate::site::between(panel, "<summary>", "</summary>"))
}

pub struct Server {
    child: Child,
    host: String,
    /// The path of the URL that the server printed.
    path: String,
}

impl Server {
    pub fn start(book: &Book) -> Self {
        let mut command = book.command(&["serve", "--port", "0"]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        let address =
            lines.find_map(|line| Some(line.split_once("http://")?.1.to_owned())).unwrap();
        let (host, path) = address.split_at(address.find('/').unwrap());
        Self { child, host: host.to_owned(), path: path.to_owned() }
    }

    /// The whole response, including headers.
    fn request(&self, line: &str, host: &str) -> String {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        write!(stream, "{line} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        reply
    }

    fn get(&self, path: &str) -> String {
        self.request(&format!("GET {path}"), &self.host)
    }

    #[track_caller]
    pub fn wait_for(&self, path: &str, text: &str) -> String {
        let started = Instant::now();
        loop {
            let reply = self.get(path);
            if reply.contains(text) {
                return reply;
            }
            assert!(
                started.elapsed() < Duration::from_secs(30),
                "{text:?} never came to:\n{reply}"
            );
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn drafts_are_served_at_the_root_and_under_the_base_path() {
    let config = "[book]\ntitle = \"T\"\nbase_url = \"https://example.org/docs/terms\"\n";
    let book =
        Book::empty().with("book.toml", config).entry("é", draft("T", "", "Unsigned words."));
    let server = Server::start(&book);
    assert!(server.host.starts_with("127.0.0.1:") && server.path == "/docs/terms/");
    for path in ["/%C3%A9/", "/docs/terms/%C3%A9/?q", "/docs/terms/%C3%A9/index.html"] {
        for part in ["200 OK", "text/html", "no-store", "Unsigned words.", "noindex", "reload.js"] {
            assert_has(&server.get(path), part);
        }
    }
    assert_has(&server.get("/docs/terms/%C3%A9?q"), "location: /docs/terms/%C3%A9/?q\r\n");
    assert_has(&server.get("/docs/terms"), "location: /docs/terms/\r\n");
    assert_has(&server.get("/theme/site.js"), "text/javascript");
    assert_eq!(book.files("").len(), 2);
}

#[test]
fn only_site_files_are_served_and_only_to_localhost() {
    let book = Book::new()
        .entry("a", draft("T", "", ""))
        .with("../outside.txt", "secret")
        .with(".env", "secret");
    let server = Server::start(&book);
    let absolute = format!("/{}", book.path(".env").display());
    for path in [
        "/book.toml",
        "/entries/a.md",
        "/.env",
        "/../outside.txt",
        "/%2e%2e/outside.txt",
        "/..%5c.env",
        "//a",
        "/%ff",
        &absolute,
    ] {
        let reply = server.get(path);
        assert!(reply.starts_with("HTTP/1.1 404") && !reply.contains("secret"), "{path}: {reply}");
    }
    for host in ["example.org", "localhost.example.org:80", "127.0.0.1.example.org", ""] {
        assert_has(&server.request("GET /a/", host), "403 Forbidden");
    }
    assert_has(&server.request("GET /a/", "localhost:1"), "200 OK");
    assert_has(&server.request("PUT /a/", "localhost"), "405");
}

#[test]
fn every_kind_of_save_is_detected() {
    let entry =
        |words: &str| draft("T", "", &format!("{words}\n\n```text file=../code/k.txt\n```"));
    let book = Book::new().entry("a", entry("First.")).with("code/k.txt", "one");
    let server = Server::start(&book);
    for words in ["Renamed once.", "Renamed twice."] {
        book.write("entries/.a.md.tmp", entry(words));
        fs::rename(book.path("entries/.a.md.tmp"), book.path("entries/a.md")).unwrap();
        server.wait_for("/a/", words);
    }
    book.write("code/k.txt", "changed code");
    server.wait_for("/a/", "changed code");
    for name in ["made", "edited"] {
        book.write("templates/head.html", format!("<meta name=\"{name}\">"));
        server.wait_for("/a/", &format!("name=\"{name}\""));
    }
    book.replace("book.toml", "Scratch", "Retitled");
    server.wait_for("/a/", "Retitled");
    fs::rename(book.path("entries"), book.path("../away")).unwrap();
    server.wait_for("/a/", "404 Not Found");
    for words in ["Made deep.", "Edited deep."] {
        book.write("entries/new/deep.md", draft("T", "", words));
        server.wait_for("/new/deep/", words);
    }
}

#[test]
fn errors_overlay_the_last_good_site_until_they_are_fixed() {
    let book = Book::new().entry("a", "---\ntitle: [<b>\n---\n");
    let server = Server::start(&book);
    for part in ["503", "entries/a.md:2", "not valid YAML", "reload.js"] {
        assert_has(&server.get("/a/"), part);
    }
    book.write("entries/a.md", draft("T", "", "Good words."));
    assert_eq!(panel_heading(&server.wait_for("/a/", "Good words.")), None);

    book.write("templates/head.html", "{{ no_such_name }}");
    let covered = server.wait_for("/a/", "templates/head.html");
    assert_has(&covered, "Good words.");
    assert_eq!(panel_heading(&covered), Some("The preview is out of date. Errors: 1"));
    fs::remove_file(book.path("book.toml")).unwrap();
    server.wait_for("/a/", "book.toml:1");
    book.write("book.toml", "[book]\ntitle = \"Back\"\n");
    fs::remove_dir_all(book.path("templates")).unwrap();
    assert_eq!(panel_heading(&server.wait_for("/a/", "· Back")), None);
}

#[test]
fn a_page_shows_its_own_warnings_as_text() {
    let book =
        Book::new().entry("a", draft("T", "<img src=x>: 1\n", "")).entry("b", draft("T", "", ""));
    let server = Server::start(&book);
    assert_has(&server.get("/a/"), "unknown key <code>&lt;img src=x&gt;</code>");
    assert_eq!(panel_heading(&server.get("/")), Some("Problems in this book: 1"));
    assert_eq!(panel_heading(&server.get("/a/")), Some("Problems in this entry: 1"));
    assert_eq!(panel_heading(&server.get("/b/")), None);
}

#[test]
fn a_port_in_use_is_named_as_the_cause() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    Book::new().run(&["serve", "--port", &port]).exits(3).says("choose another port with --port");
}
