//! Reads all the `measure` blocks of an entry, within the limits for one entry.

use crate::code::Snippet;
use crate::input::{Files, SpannedText};
use crate::spec::{Experiment, Language, read};
use crate::support::diagnostic::{Code, Diagnostic};

// Limits on the totals over all experiments of one entry.
const MAX_ENTRY_ROWS: usize = 20_000;
const MAX_ENTRY_CELLS: usize = 200_000;
const MAX_ENTRY_CODE_BYTES: usize = 16 << 20;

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
        if rows >= MAX_ENTRY_ROWS || cells >= MAX_ENTRY_CELLS || code_bytes >= MAX_ENTRY_CODE_BYTES
        {
            let message =
                "this entry's experiments add up to 20,000 rows, 200,000 cells or 16 MiB of code";
            diagnostics.push(Diagnostic::error(
                Code::LimitExceeded,
                &block.at,
                message,
                "split the entry",
            ));
            break;
        }
        experiments.push(experiment);
    }
    experiments.resize(blocks.len(), None);
    experiments
}

/// Attaches the files that only the `measure` block names to the experiment's first code block, so
/// that the page offers those files and a seal covers them.
fn attach_files(experiment: &Experiment, snippets: &mut [Snippet]) {
    let Some(first) = experiment.sources.first() else { return };
    let Some(snippet) = snippets.iter_mut().find(|snippet| snippet.source == *first) else {
        return;
    };
    let has_own_files = !experiment.linked.is_empty() || !experiment.include_folders.is_empty();
    if has_own_files || experiment.kind.language() == Language::Python {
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
