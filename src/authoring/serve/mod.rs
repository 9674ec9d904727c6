//! A live preview, which follows the book's files.

mod http;
mod overlay;
mod site;
#[cfg(test)]
mod tests;
mod watch;

use std::sync::Arc;

use tokio::sync::watch::{Receiver, Sender};

pub use http::{listen, start};
pub use watch::Watch;

use crate::assessment::{Assessment, Options};
use crate::input::Files;
use crate::site::{base_path, check_templates};
use crate::support::diagnostic::Diagnostic;
use crate::support::progress::Progress;
use site::Site;

/// All that the server knows. It serves only what a build would write.
#[derive(Default)]
pub struct Snapshot {
    /// Pages reload when this changes.
    version: u128,
    /// Where there are errors, the last site without any.
    site: Option<Site>,
    pub diagnostics: Vec<Diagnostic>,
    pub entry_count: usize,
}

/// The server's end of a [`Preview`].
pub type Snapshots = Receiver<Arc<Snapshot>>;

pub struct Preview {
    files: Files,
    latest: Option<Arc<Assessment>>,
    /// Whether every page of `latest` has been tried with the book's own templates.
    is_checked: bool,
    /// Whether those templates are new, or failed when they were last tried.
    doubts_templates: bool,
    last_good: Option<Site>,
    snapshots: Sender<Arc<Snapshot>>,
}

impl Preview {
    pub fn new(files: &Files) -> Self {
        Self {
            files: files.watched(),
            latest: None,
            is_checked: false,
            doubts_templates: false,
            last_good: None,
            snapshots: Sender::default(),
        }
    }

    pub fn snapshots(&self) -> Snapshots {
        self.snapshots.subscribe()
    }

    pub fn base_path(&self) -> &str {
        let latest = self.latest.as_ref().map(|latest| base_path(&latest.book.config.book));
        self.last_good.as_ref().map(Site::base_path).or(latest).unwrap_or("/")
    }

    /// Catches up with the book. Gives `None` where nothing has changed, and where it left off
    /// because `has_new_change` says that it will be called again.
    pub fn refresh(
        &mut self,
        progress: &dyn Progress,
        has_new_change: impl Fn() -> bool + Sync,
    ) -> Option<Arc<Snapshot>> {
        let assessment = Arc::new(self.assess(progress));
        let earlier = self.latest.replace(assessment.clone());
        if self.is_checked && earlier.as_ref().is_some_and(|earlier| assessment.is_same_as(earlier))
        {
            return None;
        }
        let site = (!assessment.has_errors()).then(|| Site::new(assessment.clone()));
        let mut diagnostics = assessment.diagnostics.clone();
        let entry_count = assessment.decisions.len();

        // Trying every page takes as long as a build, so templates that worked are trusted meanwhile.
        let mut shown = None;
        if assessment.has_own_templates() {
            let has_same_theme = earlier.is_some_and(|earlier| assessment.has_theme_of(&earlier));
            self.doubts_templates |= !has_same_theme;
            if site.is_some() && !self.doubts_templates {
                shown = Some(self.show(site.clone(), diagnostics.clone(), entry_count));
            }
            self.is_checked = false;
            let (edition, theme) = assessment.edition()?;
            let problems = check_templates(&edition, theme, has_new_change)?;
            self.doubts_templates = !problems.is_empty();
            diagnostics.extend(problems);
            diagnostics.sort();
        }
        self.is_checked = true;
        if !diagnostics.iter().any(Diagnostic::is_error) {
            self.last_good = site;
        }
        let shown = shown.filter(|_| !self.doubts_templates);
        Some(shown.unwrap_or_else(|| self.show(self.last_good.clone(), diagnostics, entry_count)))
    }

    fn assess(&self, progress: &dyn Progress) -> Assessment {
        let options = Options { preview: true, is_local: true, ..Options::default() };
        match &self.latest {
            Some(latest) => latest.updated(progress),
            None => Assessment::new(&self.files, options, progress),
        }
    }

    fn show(
        &self,
        site: Option<Site>,
        diagnostics: Vec<Diagnostic>,
        entry_count: usize,
    ) -> Arc<Snapshot> {
        let version = version_after(self.snapshots.borrow().version);
        let snapshot = Arc::new(Snapshot { version, site, diagnostics, entry_count });
        self.snapshots.send_replace(snapshot.clone());
        snapshot
    }
}

impl Snapshot {
    /// The problems of the entry whose page is the file `name`.
    fn problems_of_page(&self, name: &str) -> Option<Vec<Diagnostic>> {
        let assessment = &self.site.as_ref()?.assessment;
        let index = assessment.book.position(name.strip_suffix("/index.html")?)?;
        let mut problems = assessment.problems_with_hints(index);
        // A first sentence that is also the summary has its problems found twice.
        problems.sort();
        problems.dedup();
        Some(problems)
    }
}

/// It follows the clock, so that a page left open also reloads when the server starts again.
fn version_after(last: u128) -> u128 {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    now.max(last + 1)
}
