//! Writes the site of an assessed book to a folder, completely or not at all.

use std::path::Path;

use crate::assessment::Assessment;
use crate::site::offline::OfflineSink;
use crate::site::output::{OutputChanges, OutputFolder};
use crate::site::{NullSink, Sink};
use crate::support::hinted::HintedError;
use crate::support::progress::Progress;

/// Renders the site into `folder`. If the book has errors, returns `None` and leaves the folder
/// unchanged. An `offline` site works when opened from disk.
pub fn write_site(
    assessment: &mut Assessment,
    folder: &Path,
    offline: bool,
    progress: &dyn Progress,
) -> Result<Option<OutputChanges>, HintedError> {
    if assessment.has_errors() {
        // Render anyway, to report template errors in the same run.
        assessment.render(&NullSink);
        return Ok(None);
    }
    let output = OutputFolder::open(folder)?;
    progress.begin("Writing", assessment.book.entries.len());
    let sink = WithProgress { output: &output, progress };
    if offline {
        let sink = OfflineSink::new(&sink);
        assessment.render(&sink);
        sink.finish();
    } else {
        assessment.render(&sink);
    }
    if assessment.has_errors() {
        return Ok(None);
    }
    output.commit().map(Some)
}

/// A sink that advances the progress bar for each page written.
struct WithProgress<'a> {
    output: &'a OutputFolder,
    progress: &'a dyn Progress,
}

impl Sink for WithProgress<'_> {
    fn write(&self, path: &str, pieces: &[&[u8]]) {
        self.output.write(path, pieces);
        if path.ends_with("/index.html") {
            self.progress.step();
        }
    }
}
