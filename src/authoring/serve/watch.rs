//! Waits for changes to the book's files.
//!
//! The watches are on folders, not files, because many editors save by renaming a new file over the
//! old one.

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

/// A save or a checkout causes many events. They are merged until a pause of this length, or until
/// [`MAX_DEBOUNCE`] has passed.
const DEBOUNCE: Duration = Duration::from_millis(10);
const MAX_DEBOUNCE: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// Large or frequently changing folders in the book's root that are not inputs to any page.
const IGNORED_FOLDERS: [&str; 4] = ["public", "preview", "target", "node_modules"];
/// The files in the git folder or its `reftable/` that signal a change in history, which typed
/// reviews depend on. Git removes `HEAD.lock` after the current branch moves.
const HISTORY_FILES: [&str; 4] = ["HEAD", "HEAD.lock", "shallow", "tables.list"];

/// Watches a book's folders and its git history.
pub struct Watch {
    root: PathBuf,
    signal: Signal,
    changes: Receiver<Change>,
    watcher: Box<dyn Watcher>,
}

/// The channel on which the watcher's thread reports changes.
#[derive(Clone)]
struct Signal {
    sender: Sender<Change>,
    is_pending: Arc<AtomicBool>,
}

struct Change {
    /// Whether the change may have created or replaced a folder.
    has_new_folder: bool,
}

impl Watch {
    pub fn new(root: &Path) -> notify::Result<Self> {
        let (sender, changes) = mpsc::channel();
        let signal = Signal { sender, is_pending: Arc::default() };
        Ok(Self { watcher: watcher(root, &signal)?, root: root.to_owned(), signal, changes })
    }

    /// Blocks until a file changes.
    pub fn wait(&mut self) {
        let mut has_new_folder = self.changes.recv().is_ok_and(|change| change.has_new_folder);
        let started = Instant::now();
        while started.elapsed() < MAX_DEBOUNCE
            && let Ok(change) = self.changes.recv_timeout(DEBOUNCE)
        {
            has_new_folder |= change.has_new_folder;
        }
        self.signal.is_pending.store(false, Ordering::SeqCst);
        if has_new_folder && let Ok(watcher) = watcher(&self.root, &self.signal) {
            self.watcher = watcher;
        }
    }

    /// Returns a function that tells whether a change is pending for the next [`Self::wait`].
    pub fn has_change(&self) -> impl Fn() -> bool + Sync {
        let is_pending = &self.signal.is_pending;
        || is_pending.load(Ordering::SeqCst)
    }
}

/// Creates a native watcher, or a polling watcher if that fails, as when the system runs out of
/// watches.
fn watcher(root: &Path, signal: &Signal) -> notify::Result<Box<dyn Watcher>> {
    watch_with::<RecommendedWatcher>(root, signal)
        .or_else(|_| watch_with::<PollWatcher>(root, signal))
}

fn watch_with<W: Watcher + 'static>(
    root: &Path,
    signal: &Signal,
) -> notify::Result<Box<dyn Watcher>> {
    let (watched_root, signal) = (root.to_owned(), signal.clone());
    let git_folder = Repository::containing(root).map(|repository| repository.git_folder());
    let git_folders: Vec<PathBuf> =
        git_folder.into_iter().flat_map(|folder| [folder.join("reftable"), folder]).collect();
    let history_files: Vec<PathBuf> =
        git_folders.iter().flat_map(|folder| HISTORY_FILES.map(|name| folder.join(name))).collect();
    let on_event = move |event: notify::Result<Event>| {
        let Ok(event) = event else { return };
        let matters =
            |path: &PathBuf| history_files.contains(path) || is_watched(&watched_root, path);
        if event.need_rescan() || event.paths.iter().any(matters) {
            let adds_name =
                matches!(event.kind, EventKind::Create(_) | EventKind::Modify(ModifyKind::Name(_)));
            let has_new_folder =
                event.need_rescan() || (adds_name && event.paths.iter().any(|path| path.is_dir()));
            // Set the flag before sending, so that it cannot stay set after the channel is drained.
            signal.is_pending.store(true, Ordering::SeqCst);
            let _ = signal.sender.send(Change { has_new_folder });
        }
    };
    // Without the mask, the build's own reads would count as changes.
    let config = Config::default()
        .with_event_kinds(EventKindMask::CORE)
        .with_follow_symlinks(false)
        .with_poll_interval(POLL_INTERVAL);
    let mut watcher = W::new(on_event, config)?;
    watcher.watch(root, RecursiveMode::NonRecursive)?;
    for folder in &git_folders {
        // If this watch fails, a new commit is only noticed at the next edit.
        let _ = watcher.watch(folder, RecursiveMode::NonRecursive);
    }
    for item in std::fs::read_dir(root)?.flatten() {
        let is_folder = item.file_type().is_ok_and(|kind| kind.is_dir());
        if !is_folder || !is_watched(root, &item.path()) {
            continue;
        }
        // Any other error means that the folder is missing or unreadable, which the build reports.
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
    !IGNORED_FOLDERS.iter().any(|folder| inside.starts_with(folder))
        && !inside.iter().any(is_hidden)
}
