//! Resolves figures that show another entry's table or chart.
//!
//! The cells and labels of such a figure are added to the entry's quotes. The gate, the seal,
//! `diff` and the pull request report then treat them like any other quoted value.

use std::ops::Range;

use super::Resolved;
use super::links::LinkResolver;
use crate::book::Entry;
use crate::figure::{BorrowedTables, Figure};
use crate::input::SpannedText;
use crate::support::diagnostic::{Code, Diagnostic};
use crate::view;
use crate::view::table::{CellOrigin, Quoted, Variation};

/// The limit on cells in one figure, since a seal stores a number for each quoted timing.
const MAX_CELLS: usize = 1000;

/// The results that one figure borrows from another entry.
pub struct BorrowedResults {
    /// The index of the entry that has the results. `None` if an error was reported.
    pub source: Option<usize>,
    /// The figure's range in [`Resolved::quotes`].
    pub quotes: Range<usize>,
    /// The names of the quoted cells, as `experiment.row.column` or `experiment.output`.
    pub cells: Vec<String>,
}

/// Adds an item to `resolved.borrowed` for each `figure` block.
pub fn resolve_figures(entry: &Entry, linker: &LinkResolver, resolved: &mut Resolved) {
    for block in &entry.figures {
        let figure = block.as_ref().map(|block| &block.figure);
        let borrowed = figure.and_then(|figure| {
            let borrowing = figure.borrowing.as_ref()?;
            let start = resolved.quotes.len();
            let mut borrower = Borrower { entry, linker, borrowing, resolved, cells: Vec::new() };
            let (source, cells) = (borrower.borrow(figure), borrower.cells);
            Some(BorrowedResults { source, quotes: start..resolved.quotes.len(), cells })
        });
        resolved.borrowed.push(borrowed);
    }
}

struct Borrower<'a> {
    entry: &'a Entry,
    linker: &'a LinkResolver<'a>,
    borrowing: &'a BorrowedTables,
    resolved: &'a mut Resolved,
    cells: Vec<String>,
}

impl Borrower<'_> {
    fn borrow(&mut self, figure: &Figure) -> Option<usize> {
        let BorrowedTables { slug, experiment_ids, at } = self.borrowing;
        // Every experiment has an `output`, so quoting that checks that the experiment is quotable.
        let mut outputs = Vec::new();
        for id in experiment_ids {
            match self.quote(&format!("{id}.output")) {
                Ok(quoted) => outputs.push(quoted),
                Err(problem) => return self.fail(id, problem),
            }
        }
        let problems = outputs.iter().filter_map(|quoted| quoted.problem.as_deref().cloned());
        self.resolved.diagnostics.extend(problems);
        let source = self.linker.names.by_slug(slug.trim_start_matches('/'))?;
        let measurements = &self.linker.consult(source)?.records;
        if !figure.check_against(measurements, &mut self.resolved.diagnostics) {
            return None;
        }
        let shown = figure.shown_results(measurements);
        let first_id = experiment_ids.first()?;
        if shown.cells.len() > MAX_CELLS {
            let message = format!("this figure shows over {MAX_CELLS} cells of `{slug}`");
            let help = "link to that entry's table instead";
            return self.fail(first_id, Diagnostic::error(Code::LimitExceeded, at, message, help));
        }
        let output = outputs.into_iter().next()?;
        let exact =
            |origin: &CellOrigin| CellOrigin { variation: Variation::None, ..origin.clone() };
        let labels = Quoted {
            text: shown.labels.join("; "),
            number: None,
            variation: Variation::None,
            origins: output.origins.iter().map(exact).collect(),
            ..output
        };
        self.add(&format!("{first_id} (labels)"), Some(labels));
        for cell in &shown.cells {
            match self.quote(cell) {
                Ok(quoted) => {
                    self.add(cell, Some(quoted));
                    self.cells.push(cell.clone());
                }
                // A table may show an empty cell as a dash, although prose may not quote that cell.
                Err(problem) if problem.code == Code::InvalidQuote => {}
                Err(problem) => return self.fail(cell, problem),
            }
        }
        Some(source)
    }

    fn quote(&self, name: &str) -> Result<Quoted, Diagnostic> {
        let records_of = |slug: &str| self.linker.records_of(slug);
        let written = self.written(name);
        view::quote(&written.text, &written.at, &self.entry.slug, &records_of)
    }

    fn written(&self, name: &str) -> SpannedText {
        SpannedText::new(format!("{}#{name}", self.borrowing.slug), self.borrowing.at.clone())
    }

    fn add(&mut self, name: &str, quoted: Option<Quoted>) {
        let written = self.written(name);
        self.resolved.borrowed_quotes.push(written);
        self.resolved.quotes.push(quoted);
    }

    /// Reports `problem` and adds a quote without a value, which blocks signing as it does in
    /// prose.
    fn fail(&mut self, name: &str, mut problem: Diagnostic) -> Option<usize> {
        if matches!(problem.code, Code::MissingMeasurement | Code::StaleMeasurement) {
            problem.message =
                format!("there is no fresh record to show for `{}`", self.written(name).text);
        }
        self.add(name, None);
        self.resolved.diagnostics.push(problem);
        None
    }
}
