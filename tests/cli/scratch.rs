//! A book in a temporary folder, and what came of running glossgen in it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

pub const BYLINE: &str = "author: Ada Example\nreviewer: Ben Sample\n";

/// An entry that passes the gate. `front` is further front matter, with its last newline.
pub fn signed(title: &str, front: &str, body: &str) -> String {
    format!("---\ntitle: {title}\n{BYLINE}{front}---\n\n{body}\n")
}

pub fn draft(title: &str, front: &str, body: &str) -> String {
    format!("---\ntitle: {title}\n{front}---\n\n{body}\n")
}

pub struct Book {
    /// Holds the book's folder, so that tests have a place outside the book too.
    outer: tempfile::TempDir,
}

impl Book {
    pub fn empty() -> Self {
        let book = Self { outer: tempfile::tempdir().unwrap() };
        fs::create_dir(book.root()).unwrap();
        book
    }

    pub fn new() -> Self {
        Self::empty().with("book.toml", "[book]\ntitle = \"Scratch\"\n")
    }

    pub fn root(&self) -> PathBuf {
        self.outer.path().join("book")
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root().join(path)
    }

    pub fn with(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(path, content);
        self
    }

    /// Adds `entries/<slug>.md`.
    pub fn entry(self, slug: &str, content: impl AsRef<[u8]>) -> Self {
        self.with(&format!("entries/{slug}.md"), content)
    }

    /// Copies in a folder of this repository, such as `tests/fixtures/x`, at `to`.
    pub fn copy(self, from: &str, to: &str) -> Self {
        for (path, bytes) in tree(&Path::new(env!("CARGO_MANIFEST_DIR")).join(from)) {
            self.write(Path::new(to).join(path).to_str().unwrap(), bytes);
        }
        self
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    #[track_caller]
    pub fn replace(&self, path: &str, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "{path} has no {from:?}:\n{text}");
        self.write(path, text.replace(from, to));
    }

    pub fn exists(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    /// Every file under `folder`, by its path from there.
    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        tree(&self.path(folder))
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_glossgen"));
        command.args(args).current_dir(self.root()).env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        self.command(args).output().unwrap().into()
    }

    /// Rewrites the made-up records of format 1, which are not published as they are.
    #[track_caller]
    pub fn migrate(&self) -> &Self {
        self.run(&["migrate"]).exits(0);
        self
    }

    /// Builds, and returns the published page of `slug`.
    #[track_caller]
    pub fn page(&self, slug: &str) -> String {
        self.run(&["build"]).exits(0);
        self.read(&format!("public/{slug}/index.html"))
    }

    /// What `check --format json` says.
    #[track_caller]
    pub fn check(&self) -> Report {
        let run = self.run(&["check", "--format", "json"]);
        Report(
            serde_json::from_str(&run.stdout)
                .unwrap_or_else(|_| panic!("not JSON:\n{}", run.all())),
        )
    }
}

fn tree(top: &Path) -> BTreeMap<String, Vec<u8>> {
    let files =
        walkdir::WalkDir::new(top).into_iter().flatten().filter(|item| item.file_type().is_file());
    let name = |path: &Path| path.strip_prefix(top).unwrap().to_str().unwrap().replace('\\', "/");
    files.map(|item| (name(item.path()), fs::read(item.path()).unwrap())).collect()
}

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        // Otherwise a test that only looks for the absence of a message would pass after a panic.
        assert_lacks(&text(&output.stderr), "panicked at");
        Self {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Run {
    pub fn all(&self) -> String {
        format!("{}{}", self.stderr, self.stdout)
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status, Some(status), "{}", self.all());
        self
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert_has(&self.all(), text);
        self
    }

    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Self {
        assert_lacks(&self.all(), text);
        self
    }
}

pub struct Report(pub Value);

impl Report {
    pub fn diagnostics(&self) -> &[Value] {
        self.0["diagnostics"].as_array().unwrap()
    }

    pub fn codes(&self) -> Vec<&str> {
        self.diagnostics().iter().map(|problem| problem["code"].as_str().unwrap()).collect()
    }

    #[track_caller]
    pub fn state(&self, slug: &str) -> &str {
        let entry =
            self.0["entries"].as_array().unwrap().iter().find(|entry| entry["slug"] == slug);
        entry.unwrap_or_else(|| panic!("no entry {slug} in {:#}", self.0))["state"]
            .as_str()
            .unwrap()
    }

    /// Asserts a diagnostic such as `error broken-link entries/a.md:7`, with `text` in its cause or remedy.
    #[track_caller]
    pub fn has(&self, heading: &str, text: &str) -> &Self {
        let matches = |problem: &Value| {
            let field = |name: &str| problem[name].as_str().unwrap();
            format!("{} {} {}:{}", field("severity"), field("code"), field("file"), problem["line"])
                == heading
                && (field("message").contains(text) || field("help").contains(text))
        };
        assert!(
            self.diagnostics().iter().any(matches),
            "no `{heading}` with {text:?} in {:#}",
            self.0["diagnostics"]
        );
        self
    }

    #[track_caller]
    pub fn is_clean(&self) -> &Self {
        assert!(self.diagnostics().is_empty(), "{:#}", self.0["diagnostics"]);
        self
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}
