//! Waits for a change in the book's files.
//!
//! It watches folders, never files, since many editors save by renaming a new file over the old.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use notify::event::ModifyKind;
use notify::{
    Config, Event, EventKind, EventKindMask, PollWatcher, RecommendedWatcher, RecursiveMode,
    Watcher,
};

use crate::history::git::Repository;
use crate::input::files::is_hidden_or_backup;

/// A save or a checkout is many events. They count as one until they pause, or go on for too long.
const QUIET: Duration = Duration::from_millis(10);
const LONGEST_BURST: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// Large or busy folders at the top of a book, which no page is built from.
const UNWATCHED: [&str; 4] = ["public", "preview", "target", "node_modules"];
/// The files in git's folder, or in its `reftable/`, that change with the history that reviews are
/// judged by. Git removes `HEAD.lock` once the current branch has moved.
const HISTORY_FILES: [&str; 4] = ["HEAD", "HEAD.lock", "shallow", "tables.list"];

pub struct Watch {
    root: PathBuf,
    signal: Signal,
    changes: Receiver<Change>,
    watcher: Box<dyn Watcher>,
}

/// How the watcher's thread tells of a change.
#[derive(Clone)]
struct Signal {
    sender: Sender<Change>,
    is_pending: Arc<AtomicBool>,
}

struct Change {
    /// Whether it may have made or replaced a folder.
    has_new_folder: bool,
}

impl Watch {
    pub fn new(root: &Path) -> notify::Result<Self> {
        let (sender, changes) = mpsc::channel();
        let signal = Signal { sender, is_pending: Arc::default() };
        Ok(Self { watcher: watcher(root, &signal)?, root: root.to_owned(), signal, changes })
    }

    /// Returns once something has changed.
    pub fn wait(&mut self) {
        let mut has_new_folder = self.changes.recv().is_ok_and(|change| change.has_new_folder);
        let started = Instant::now();
        while started.elapsed() < LONGEST_BURST
            && let Ok(change) = self.changes.recv_timeout(QUIET)
        {
            has_new_folder |= change.has_new_folder;
        }
        self.signal.is_pending.store(false, Ordering::SeqCst);
        if has_new_folder && let Ok(watcher) = watcher(&self.root, &self.signal) {
            self.watcher = watcher;
        }
    }

    /// A test of whether the next [`Self::wait`] has a change to return for.
    pub fn has_change(&self) -> impl Fn() -> bool + Sync {
        let is_pending = &self.signal.is_pending;
        || is_pending.load(Ordering::SeqCst)
    }
}

/// Falls back on polling where the system has run out of watches.
fn watcher(root: &Path, signal: &Signal) -> notify::Result<Box<dyn Watcher>> {
    watch_with::<RecommendedWatcher>(root, signal)
        .or_else(|_| watch_with::<PollWatcher>(root, signal))
}

fn watch_with<W: Watcher + 'static>(
    root: &Path,
    signal: &Signal,
) -> notify::Result<Box<dyn Watcher>> {
    let (own_root, signal) = (root.to_owned(), signal.clone());
    let git_folder = Repository::containing(root).map(|repository| repository.git_folder());
    let git_folders: Vec<PathBuf> =
        git_folder.into_iter().flat_map(|folder| [folder.join("reftable"), folder]).collect();
    let history_files: Vec<PathBuf> =
        git_folders.iter().flat_map(|folder| HISTORY_FILES.map(|name| folder.join(name))).collect();
    let on_event = move |event: notify::Result<Event>| {
        let Ok(event) = event else { return };
        let matters = |path: &PathBuf| history_files.contains(path) || is_watched(&own_root, path);
        if event.need_rescan() || event.paths.iter().any(matters) {
            let adds_name =
                matches!(event.kind, EventKind::Create(_) | EventKind::Modify(ModifyKind::Name(_)));
            let has_new_folder =
                event.need_rescan() || (adds_name && event.paths.iter().any(|path| path.is_dir()));
            // Set first, so that it is never set with nothing left to receive.
            signal.is_pending.store(true, Ordering::SeqCst);
            let _ = signal.sender.send(Change { has_new_folder });
        }
    };
    // Without the mask, a build's own reading would count as a change.
    let config = Config::default()
        .with_event_kinds(EventKindMask::CORE)
        .with_follow_symlinks(false)
        .with_poll_interval(POLL_INTERVAL);
    let mut watcher = W::new(on_event, config)?;
    watcher.watch(root, RecursiveMode::NonRecursive)?;
    for folder in &git_folders {
        // Without this watch, a new commit is noticed at the next edit.
        let _ = watcher.watch(folder, RecursiveMode::NonRecursive);
    }
    for item in std::fs::read_dir(root)?.flatten() {
        let is_folder = item.file_type().is_ok_and(|kind| kind.is_dir());
        if !is_folder || !is_watched(root, &item.path()) {
            continue;
        }
        // Any other error means that the folder is gone or unreadable, which the build reports.
        if let Err(error) = watcher.watch(&item.path(), RecursiveMode::Recursive)
            && matches!(error.kind, notify::ErrorKind::MaxFilesWatch)
        {
            return Err(error);
        }
    }
    Ok(Box::new(watcher))
}

fn is_watched(root: &Path, path: &Path) -> bool {
    let inside = path.strip_prefix(root).unwrap_or(path);
    if inside.starts_with("static/.well-known") {
        return true;
    }
    let is_hidden = |name: &OsStr| is_hidden_or_backup(&name.to_string_lossy());
    !UNWATCHED.iter().any(|folder| inside.starts_with(folder)) && !inside.iter().any(is_hidden)
}
