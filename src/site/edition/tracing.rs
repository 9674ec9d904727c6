//! Where each quoted value leads: to its cell, or to its formula and from there to its operands.
//!
//! A value that reads a cell of an entry outside the edition leads nowhere and shows no formula.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{ComputedValue, Edition, FormulaOperand, QuotedCell, ShownValue};
use crate::record::ExperimentRuns;
use crate::view::trace::{FormulaPiece, Operand, quote_formula};

/// The links of one page's quotes.
pub struct QuoteLinks<'a> {
    /// For each quote.
    pub hrefs: Vec<Option<String>>,
    pub computed_values: Vec<ComputedValue<'a>>,
    /// The page's own cells that some page of the edition quotes.
    pub quoted_cells: BTreeSet<QuotedCell>,
}

/// A cell that a quote reads, in the entry with this number.
struct Located {
    number: usize,
    cell: QuotedCell,
}

impl QuotedCell {
    /// The id of the cell's place on its page. No heading's id has a full stop.
    pub fn anchor(&self) -> String {
        let Self { experiment, row, column, run, .. } = self;
        let run = if *run == 0 { String::new() } else { run.to_string() };
        let parts = ["cell", experiment, row, column, &run];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".")
    }

    pub fn shown<'a>(&self, runs: &'a ExperimentRuns) -> ShownValue<'a> {
        ShownValue {
            text: self.text.clone(),
            unit: runs.unit(&self.column).filter(|_| !self.row.is_empty()),
            labels: runs.labels(self.run, &self.row, &self.column),
            origin: runs.fresh[self.run].platform.to_string(),
        }
    }
}

impl<'a> Edition<'a> {
    /// Any other quote reads its own entry's cells, and is traced when that page is made.
    pub(super) fn find_cells_quoted_by_name(&self) -> Vec<BTreeSet<QuotedCell>> {
        let cells_read_by = |number: usize| {
            let quotes = self.inputs[number].entry.references.quotes.iter().enumerate();
            let with_name = quotes.filter(|(_, written)| written.text.contains('#'));
            with_name.filter_map(move |(quote, _)| self.trace(number, quote)).flatten()
        };
        let all = (0..self.inputs.len()).into_par_iter();
        let pieces: Vec<FormulaPiece<Located>> = all.flat_map_iter(cells_read_by).collect();
        let mut quoted = vec![BTreeSet::new(); self.inputs.len()];
        for piece in pieces {
            if let FormulaPiece::Cell(Located { number, cell }) = piece {
                quoted[number].insert(cell);
            }
        }
        quoted
    }

    pub(super) fn quote_links(&self, number: usize, root: &str) -> QuoteLinks<'a> {
        let mut links = QuoteLinks {
            hrefs: Vec::new(),
            computed_values: Vec::new(),
            quoted_cells: self.cells_quoted_by_name[number].clone(),
        };
        // The same quote twice on a page shares one formula.
        let mut known: FxHashMap<&str, Option<String>> = FxHashMap::default();
        for (quote, written) in self.inputs[number].entry.references.quotes.iter().enumerate() {
            let href = known
                .entry(&written.text)
                .or_insert_with(|| self.quote_link(number, quote, root, &mut links));
            links.hrefs.push(href.clone());
        }
        links
    }

    /// Adds the quote's cells to `links`, and its formula if the value is computed.
    fn quote_link(
        &self,
        number: usize,
        quote: usize,
        root: &str,
        links: &mut QuoteLinks<'a>,
    ) -> Option<String> {
        let cell_href = |at: &Located| self.href(number, root, at.number, Some(&at.cell.anchor()));
        let traced = self.trace(number, quote)?;
        for piece in &traced {
            if let FormulaPiece::Cell(at) = piece
                && at.number == number
            {
                links.quoted_cells.insert(at.cell.clone());
            }
        }
        if let [FormulaPiece::Cell(only)] = &traced[..] {
            return Some(cell_href(only));
        }
        let mut pieces = Vec::new();
        for piece in traced {
            pieces.push(piece.try_map(|at| {
                let runs =
                    self.inputs[at.number].entry.measurements.runs_of(&at.cell.experiment)?;
                Some(FormulaOperand { url: cell_href(&at), value: at.cell.shown(runs) })
            })?);
        }
        let id = format!("formula.{}", links.computed_values.len() + 1);
        let text = &self.inputs[number].resolved.quotes[quote].as_ref()?.text;
        links.computed_values.push(ComputedValue { id: id.clone(), text, pieces });
        Some(format!("#{id}"))
    }

    /// `None` unless the quote has a value, and the edition has every entry that it names.
    fn trace(&self, number: usize, quote: usize) -> Option<Vec<FormulaPiece<'a, Located>>> {
        let input = self.inputs[number];
        input.resolved.quotes[quote].as_ref()?;
        let number_of = |slug: &str| {
            if slug == input.entry.slug { Some(number) } else { self.number_of(slug) }
        };
        let measurements_of = |slug: &str| Some(&self.inputs[number_of(slug)?].entry.measurements);
        let written = &input.entry.references.quotes[quote];
        let locate = |Operand { cell, run, text }| {
            let number = number_of(&cell.slug)?;
            let (experiment, row, column) = (cell.experiment, cell.row, cell.column);
            Some(Located { number, cell: QuotedCell { experiment, row, column, run, text } })
        };
        let pieces = quote_formula(written, &input.entry.slug, &measurements_of)?;
        pieces.into_iter().map(|piece| piece.try_map(locate)).collect()
    }
}
