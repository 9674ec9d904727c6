//! Experiments as data. Nothing here needs a GPU.
//!
//! `spec` turns a `measure` block into an `Experiment`. `table` evaluates its cells by asking
//! a `table::gpu::Gpu`. `record` stores the results and reads them back. [`EntryRecords`] matches
//! an entry's experiments with its records and judges their `claims`, and `view` formats that for
//! pages and quotes.

mod claims;
pub mod device;
mod measurements;
mod outline;
pub mod record;
mod settings;
pub mod spec;
pub mod table;
#[cfg(test)]
mod tests;
pub mod view;

pub use measurements::{EntryRecords, ExperimentRuns};
pub use outline::Outline;
pub use settings::Settings;
pub use spec::read::seconds;
pub use view::measured;
pub use view::quote::quote;

use crate::code::Snippet;
use crate::input::{Files, SpannedText};
use crate::support::diagnostic::{Code, Diagnostic};
use spec::{Experiment, Kind, read};

// One entry's experiments must stay under these together.
const ENTRY_ROWS: usize = 20_000;
const ENTRY_CELLS: usize = 200_000;
const ENTRY_CODE_BYTES: usize = 16 << 20;

/// Reads an entry's `measure` blocks. A block that has errors gives `None`.
pub fn read_blocks(
    blocks: &[SpannedText],
    snippets: &mut [Snippet],
    files: &Files,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Option<Experiment>> {
    let mut experiments = Vec::new();
    let (mut rows, mut cells, mut code_bytes) = (0, 0, 0);
    for block in blocks {
        let experiment = read::experiment(block, snippets, files, diagnostics);
        if let Some(experiment) = &experiment {
            attach_files(experiment, snippets);
            rows += experiment.rows.len();
            cells += experiment.rows.len() * experiment.columns.len();
            code_bytes += experiment.code_bytes();
        }
        if rows >= ENTRY_ROWS || cells >= ENTRY_CELLS || code_bytes >= ENTRY_CODE_BYTES {
            let message =
                "this entry's experiments add up to 20,000 rows, 200,000 cells or 16 MiB of code";
            diagnostics.push(Diagnostic::error(Code::Limit, &block.at, message, "split the entry"));
            break;
        }
        experiments.push(experiment);
    }
    experiments.resize(blocks.len(), None);
    experiments
}

/// Makes the files that only the block names part of its first code block, so that the page offers
/// them and a seal covers them.
fn attach_files(experiment: &Experiment, snippets: &mut [Snippet]) {
    let Some(first) = experiment.sources.first() else { return };
    let Some(snippet) = snippets.iter_mut().find(|snippet| snippet.source == *first) else {
        return;
    };
    let has_own_files = !experiment.linked.is_empty() || !experiment.include_folders.is_empty();
    if has_own_files || matches!(experiment.kind, Kind::Python(_)) {
        let files = experiment
            .linked
            .iter()
            .chain(&experiment.headers)
            .filter(|code| code.at.file != snippet.at.file);
        let new: Vec<SpannedText> =
            files.filter(|file| !snippet.files().any(|known| known == *file)).cloned().collect();
        snippet.companions.extend(new);
    }
}
