//! Reads a repository through the `git` command, and changes nothing in it.
//!
//! Only commands that read objects are used. None looks at the working tree, so no filter, hook,
//! diff driver or file monitor that a repository's files name is ever started.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use super::objects::Objects;

/// With SHA-256 a hash is longer.
const MIN_HASH_DIGITS: usize = 40;

pub enum Error {
    NoGit,
    /// With the cause, in git's own words if it gave any.
    NoRepository(String),
    NoRevision,
    /// The clone has no commit that both `HEAD` and the revision descend from.
    NoMergeBase,
    Unreadable(io::Error),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error)
    }
}

/// The repository that holds a book.
#[derive(Clone)]
pub struct Repository {
    top: PathBuf,
    /// The book's folder, from the top: empty, or ending in `/`.
    pub folder: String,
}

/// A file's contents in a commit.
#[derive(Clone, PartialEq, Eq)]
pub struct Blob {
    pub hash: String,
    pub is_link: bool,
}

/// A file that differs between a tree and the trees before it.
pub struct FileChange {
    pub path: String,
    /// The file in each earlier tree that has it. A merge has several.
    pub before: Vec<Blob>,
    pub after: Option<Blob>,
}

/// The changes of one commit, or between two trees.
pub struct Diff {
    /// The commit's hash, or the two trees' hashes.
    pub header: String,
    pub changes: Vec<FileChange>,
}

impl Repository {
    /// The repository that `root` is in. This starts no process, so it works without git.
    pub fn containing(root: &Path) -> Option<Self> {
        let top = root.ancestors().find(|folder| is_working_tree(folder))?;
        let parts = root.strip_prefix(top).into_iter().flatten();
        let folder = parts.map(|part| format!("{}/", part.display())).collect();
        Some(Self { top: top.to_owned(), folder })
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    /// The folder that holds `HEAD`. In a linked worktree, `.git` is a file that names it.
    pub fn git_folder(&self) -> PathBuf {
        let dot_git = self.top.join(".git");
        let pointer = std::fs::read_to_string(&dot_git).unwrap_or_default();
        pointer.strip_prefix("gitdir:").map_or(dot_git, |path| self.top.join(path.trim()))
    }

    /// The commit that is checked out. `None` in a repository with no commits.
    pub fn head(&self) -> Result<Option<String>, Error> {
        let output = self.output(&["rev-parse", "--quiet", "--verify", "HEAD"], "")?;
        match output.status.code() {
            Some(0) => Ok(Some(text(&output.stdout))),
            Some(1) => Ok(None),
            _ => Err(Error::NoRepository(text(&output.stderr))),
        }
    }

    /// The full hash of the commit that `revision` names.
    pub fn commit_of(&self, revision: &str) -> Result<String, Error> {
        self.head()?;
        let name = format!("{revision}^{{commit}}");
        let output = self.output(&["rev-parse", "--verify", "--end-of-options", &name], "")?;
        let hash = text(&output.stdout);
        let is_hash =
            hash.len() >= MIN_HASH_DIGITS && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        if output.status.success() && is_hash { Ok(hash) } else { Err(Error::NoRevision) }
    }

    /// The commit at which the branch left `revision`. As in a pull request, others' later work on
    /// `revision` then does not look like a change of ours.
    pub fn merge_base(&self, revision: &str) -> Result<String, Error> {
        let named = self.commit_of(revision)?;
        self.read(&["merge-base", &named, "HEAD"], "")
            .map_err(|_| Error::NoMergeBase)
            .map(|hash| text(&hash))
    }

    pub fn is_shallow(&self) -> bool {
        self.read(&["rev-parse", "--is-shallow-repository"], "")
            .is_ok_and(|answer| text(&answer) == "true")
    }

    /// The commits below `tip` for which the clone has no parent.
    pub fn roots(&self, tip: &str) -> Result<Vec<String>, Error> {
        Ok(lines(&self.read(&["rev-list", "--max-parents=0", tip, "--"], "")?))
    }

    /// The newest commits from `tip`, up to `max`, that added or removed `needle` at or below `path`.
    pub fn commits_changing(
        &self,
        tip: &str,
        needle: &str,
        path: &str,
        max: usize,
    ) -> Result<Vec<String>, Error> {
        let (search, limit) = (format!("-S{needle}"), format!("--max-count={max}"));
        let options =
            ["log", "--format=%H", "--no-show-signature", "--no-textconv", "--no-ext-diff"];
        Ok(lines(&self.read(&[&options[..], &[&limit, &search, tip, "--", path]].concat(), "")?))
    }

    /// Every commit from `tip` that changed something in `folders`, children before parents. Of a
    /// merge, only the files that differ from all its parents are listed.
    pub fn log(&self, tip: &str, folders: &[String]) -> Result<Vec<Diff>, Error> {
        let whole_tree = folders.iter().any(String::is_empty);
        let paths: Vec<&str> = folders.iter().map(String::as_str).filter(|_| !whole_tree).collect();
        let list = ["rev-list", "--topo-order", "--full-history", tip, "--"];
        let commits = self.read(&[&list[..], &paths].concat(), "")?;
        self.diffs(&String::from_utf8_lossy(&commits), &paths)
    }

    /// For each line of `requests`, which is a commit or two trees, the changes in `paths`. A commit
    /// with no changes is left out.
    pub fn diffs(&self, requests: &str, paths: &[&str]) -> Result<Vec<Diff>, Error> {
        let options = [
            "diff-tree",
            "--stdin",
            "-r",
            "-c",
            "--root",
            "--raw",
            "-z",
            "--no-renames",
            "--no-abbrev",
            "--",
        ];
        Ok(parse_diffs(&String::from_utf8_lossy(
            &self.read(&[&options[..], paths].concat(), requests)?,
        )))
    }

    /// The files in `folder` at `commit`, as additions with paths relative to `folder`: all of
    /// them, or only those at or below `paths`.
    pub fn files(
        &self,
        commit: &str,
        folder: &str,
        paths: &[String],
    ) -> Result<Vec<FileChange>, Error> {
        let mut wanted: Vec<String> = paths.iter().map(|path| format!("{folder}{path}")).collect();
        if wanted.is_empty() && !folder.is_empty() {
            wanted.push(folder.to_owned());
        }
        let mut args = vec!["ls-tree", "-r", "-z", commit, "--"];
        args.extend(wanted.iter().map(String::as_str));
        let listing = self.read(&args, "")?;
        let addition = |line: &str| {
            let (details, path) = line.split_once('\t')?;
            let [mode, _, hash] = details.split(' ').collect::<Vec<_>>()[..] else { return None };
            let path = path.strip_prefix(folder)?.to_owned();
            Some(FileChange { path, before: Vec::new(), after: Some(Blob::new(mode, hash)?) })
        };
        Ok(String::from_utf8_lossy(&listing).split('\0').filter_map(addition).collect())
    }

    pub fn objects(&self) -> Result<Objects, Error> {
        Objects::start(self.command(&["cat-file", "--batch"])?).map_err(|_| Error::NoGit)
    }

    /// What git printed. A failure is an error in git's own words.
    fn read(&self, args: &[&str], input: &str) -> Result<Vec<u8>, Error> {
        let output = self.output(args, input)?;
        if !output.status.success() {
            return Err(io::Error::other(text(&output.stderr)).into());
        }
        Ok(output.stdout)
    }

    fn output(&self, args: &[&str], input: &str) -> Result<Output, Error> {
        let mut child =
            self.command(args)?.stderr(Stdio::piped()).spawn().map_err(|_| Error::NoGit)?;
        let stdin = child.stdin.take();
        std::thread::scope(|scope| {
            scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
            Ok(child.wait_with_output()?)
        })
    }

    fn command(&self, args: &[&str]) -> Result<Command, Error> {
        let mut command = Command::new(git_program().ok_or(Error::NoGit)?);
        // Started at the top, git cannot mistake a folder of the book for a bare repository.
        command.current_dir(&self.top);
        command
            .args(["-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit"])
            .args(args);
        // A hook sets these, relative to its own folder.
        command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
        // A partial clone would fetch a missing object, with a transport that its settings choose.
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
        command.env("GIT_LITERAL_PATHSPECS", "1").env("GIT_NO_REPLACE_OBJECTS", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        Ok(command)
    }
}

/// Whether `folder` is the top of a repository, a linked worktree or a submodule.
pub fn is_working_tree(folder: &Path) -> bool {
    // Either folder is enough, so that a damaged repository is reported rather than ignored.
    let dot_git = folder.join(".git");
    dot_git.is_file() || dot_git.join("objects").exists() || dot_git.join("refs").exists()
}

/// Relative folders on `PATH` are skipped, since they would find a `git` among the book's files.
fn git_program() -> Option<PathBuf> {
    let name = format!("git{}", std::env::consts::EXE_SUFFIX);
    let path = std::env::var_os("PATH")?;
    let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(&name)).find(|program| program.is_file())
}

impl Blob {
    /// `None` for an absent file and for a submodule.
    fn new(mode: &str, hash: &str) -> Option<Self> {
        let is_link = mode == "120000";
        (is_link || mode.starts_with("100")).then(|| Self { hash: hash.to_owned(), is_link })
    }
}

/// Reads `diff-tree --raw -z`: headers, each followed by records of `:MODES HASHES STATUS\0PATH\0`.
fn parse_diffs(mut rest: &str) -> Vec<Diff> {
    let mut diffs: Vec<Diff> = Vec::new();
    while let Some((field, after)) = rest.split_once(['\0', '\n']) {
        rest = after;
        if !field.starts_with(':') {
            diffs.push(Diff { header: field.to_owned(), changes: Vec::new() });
            continue;
        }
        let Some((path, after)) = rest.split_once('\0') else { break };
        rest = after;
        let words: Vec<&str> = field.trim_start_matches(':').split(' ').collect();
        let (modes, hashes) = words.split_at(words.len() / 2);
        let mut blobs = modes.iter().zip(hashes).map(|(mode, hash)| Blob::new(mode, hash));
        let after = blobs.next_back().flatten();
        if let Some(diff) = diffs.last_mut() {
            diff.changes.push(FileChange {
                path: path.to_owned(),
                before: blobs.flatten().collect(),
                after,
            });
        }
    }
    diffs
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_ascii().to_owned()
}

fn lines(bytes: &[u8]) -> Vec<String> {
    text(bytes).lines().map(str::to_owned).collect()
}
