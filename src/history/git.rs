//! Read-only access to a repository through the `git` command.
//!
//! The commands used here read only objects, never the working tree. Git therefore starts no
//! filter, hook, diff driver or file monitor that the repository configures.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use super::objects::ObjectReader;

/// The length of a SHA-1 hash. A SHA-256 hash is longer.
const MIN_HASH_DIGITS: usize = 40;

/// A failure to read the repository.
pub enum Error {
    /// Git is not installed, or could not be started.
    GitUnavailable,
    /// Git cannot open the repository. Holds the cause, which is git's message if there was one.
    NoRepository(String),
    /// The revision does not name a commit.
    NoRevision,
    /// The clone has no common ancestor of `HEAD` and the revision.
    NoMergeBase,
    /// A git command or a file operation failed.
    Unreadable(io::Error),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error)
    }
}

/// The git repository that contains a book.
#[derive(Clone)]
pub struct Repository {
    top: PathBuf,
    /// The book's folder, relative to the repository's root. Either empty or ending in `/`.
    pub folder: String,
}

/// One version of a file in git.
#[derive(Clone, PartialEq, Eq)]
pub struct Blob {
    pub hash: String,
    pub is_link: bool,
}

/// A file that differs between a tree and its parent trees.
pub struct FileChange {
    pub path: String,
    /// The file's version in each parent that has the file. A merge has several parents.
    pub before: Vec<Blob>,
    /// The new version, or `None` if the file was deleted.
    pub after: Option<Blob>,
}

/// The changes of one commit, or between two trees.
pub struct Diff {
    /// The commit's hash, or the two trees' hashes.
    pub header: String,
    pub changes: Vec<FileChange>,
}

impl Repository {
    /// Finds the repository that contains `root`. This starts no process, so it works without git.
    pub fn containing(root: &Path) -> Option<Self> {
        let top = root.ancestors().find(|folder| is_working_tree(folder))?;
        let parts = root.strip_prefix(top).into_iter().flatten();
        let folder = parts.map(|part| format!("{}/", part.display())).collect();
        Some(Self { top: top.to_owned(), folder })
    }

    /// The root of the working tree.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// The folder that contains `HEAD`. In a linked worktree, `.git` is a file with that folder's
    /// path.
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
    pub fn resolve_commit(&self, revision: &str) -> Result<String, Error> {
        self.head()?;
        let name = format!("{revision}^{{commit}}");
        let output = self.output(&["rev-parse", "--verify", "--end-of-options", &name], "")?;
        let hash = text(&output.stdout);
        let is_hash =
            hash.len() >= MIN_HASH_DIGITS && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        if output.status.success() && is_hash { Ok(hash) } else { Err(Error::NoRevision) }
    }

    /// The common ancestor of `HEAD` and `revision`. Comparing with this commit, as a pull request
    /// does, excludes later changes on `revision`.
    pub fn merge_base(&self, revision: &str) -> Result<String, Error> {
        let named = self.resolve_commit(revision)?;
        self.read(&["merge-base", &named, "HEAD"], "")
            .map_err(|_| Error::NoMergeBase)
            .map(|hash| text(&hash))
    }

    pub fn is_shallow(&self) -> bool {
        self.read(&["rev-parse", "--is-shallow-repository"], "")
            .is_ok_and(|answer| text(&answer) == "true")
    }

    /// The commits reachable from `tip` that have no parent in this clone.
    pub fn roots(&self, tip: &str) -> Result<Vec<String>, Error> {
        Ok(lines(&self.read(&["rev-list", "--max-parents=0", tip, "--"], "")?))
    }

    /// Up to `max` commits reachable from `tip` that added or removed `needle` under `path`, newest
    /// first.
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

    /// Every commit reachable from `tip` that changed a file in `folders`, children before parents.
    /// A merge lists only the files that differ from all its parents.
    pub fn log(&self, tip: &str, folders: &[String]) -> Result<Vec<Diff>, Error> {
        let whole_tree = folders.iter().any(String::is_empty);
        let paths: Vec<&str> = folders.iter().map(String::as_str).filter(|_| !whole_tree).collect();
        let list = ["rev-list", "--topo-order", "--full-history", tip, "--"];
        let commits = self.read(&[&list[..], &paths].concat(), "")?;
        self.diffs(&String::from_utf8_lossy(&commits), &paths)
    }

    /// The changes under `paths` for each line of `requests`. A line names a commit or two trees.
    /// Commits without changes are omitted.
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

    /// Lists the files in `folder` at `commit` as additions, with paths relative to `folder`. A
    /// non-empty `paths` restricts the list to those files and folders.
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

    /// Starts a git process for reading objects.
    pub fn objects(&self) -> Result<ObjectReader, Error> {
        ObjectReader::start(self.command(&["cat-file", "--batch"])?)
            .map_err(|_| Error::GitUnavailable)
    }

    /// Runs git and returns its standard output. On failure, the error has git's standard error.
    fn read(&self, args: &[&str], input: &str) -> Result<Vec<u8>, Error> {
        let output = self.output(args, input)?;
        if !output.status.success() {
            return Err(io::Error::other(text(&output.stderr)).into());
        }
        Ok(output.stdout)
    }

    fn output(&self, args: &[&str], input: &str) -> Result<Output, Error> {
        let mut child = self
            .command(args)?
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|_| Error::GitUnavailable)?;
        let stdin = child.stdin.take();
        std::thread::scope(|scope| {
            scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
            Ok(child.wait_with_output()?)
        })
    }

    fn command(&self, args: &[&str]) -> Result<Command, Error> {
        let mut command = Command::new(git_program().ok_or(Error::GitUnavailable)?);
        // Run in the repository's root, so that git cannot mistake a book folder for a bare
        // repository.
        command.current_dir(&self.top);
        command
            .args(["-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit"])
            .args(args);
        // Git sets these variables for hooks, relative to the hook's working directory.
        command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
        // A partial clone would fetch missing objects through a transport that its config chooses.
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
        command.env("GIT_LITERAL_PATHSPECS", "1").env("GIT_NO_REPLACE_OBJECTS", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        Ok(command)
    }
}

/// Whether `folder` is the root of a repository, a linked worktree or a submodule.
pub fn is_working_tree(folder: &Path) -> bool {
    // Either folder is enough, so that a damaged repository is reported rather than ignored.
    let dot_git = folder.join(".git");
    dot_git.is_file() || dot_git.join("objects").exists() || dot_git.join("refs").exists()
}

/// Finds git on `PATH`. Relative folders are skipped, since they could find a `git` among the
/// book's files.
fn git_program() -> Option<PathBuf> {
    let name = format!("git{}", std::env::consts::EXE_SUFFIX);
    let path = std::env::var_os("PATH")?;
    let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(&name)).find(|program| program.is_file())
}

impl Blob {
    /// Returns `None` if `mode` denotes an absent file or a submodule.
    fn new(mode: &str, hash: &str) -> Option<Self> {
        let is_link = mode == "120000";
        (is_link || mode.starts_with("100")).then(|| Self { hash: hash.to_owned(), is_link })
    }
}

/// Parses the output of `diff-tree --raw -z`: headers, each followed by records of the form
/// `:MODES HASHES STATUS\0PATH\0`.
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
