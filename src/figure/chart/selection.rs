//! Resolves the table, row and column names in a chart.

use super::Chart;
use crate::input::SpannedText;
use crate::input::fields::Reader;
use crate::record::{ExperimentRuns, StoredRun};
use crate::support::diagnostic::suggest;
use crate::view;
use crate::view::EntryRecords;
use crate::view::table::{Body, Cell, Column, TableView};

const MAX_ROWS: usize = 64;
const MAX_COLUMNS: usize = 8;

/// Which of a table's fresh runs a chart draws.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RunFilter {
    All,
    /// Only the preferred run, which is the run that prose quotes and that a seal covers.
    Preferred,
}

impl RunFilter {
    /// Returns the runs that pass the filter.
    pub fn apply(self, runs: &ExperimentRuns) -> &[StoredRun] {
        match self {
            Self::All => &runs.fresh,
            Self::Preferred => &runs.fresh[..runs.fresh.len().min(1)],
        }
    }
}

/// The tables, rows and columns that a chart draws.
pub struct Selection<'a> {
    pub tables: Vec<Table<'a>>,
    pub rows: Vec<SelectedRow>,
    /// The columns as defined in the first table. Every table has columns with these ids.
    pub columns: Vec<Column>,
    pub x: Option<Column>,
}

/// One experiment that a chart draws.
pub struct Table<'a> {
    pub runs: &'a ExperimentRuns,
    pub table_view: &'a TableView,
    /// The preferred run's results or, before any run, an empty table with the same ids.
    body: Body,
}

/// One row that a chart draws.
#[derive(Clone)]
pub struct SelectedRow {
    /// An index into [`Selection::tables`].
    pub table: usize,
    pub id: String,
    pub label: String,
}

impl<'a> Selection<'a> {
    /// Resolves the chart's names. Returns `None` after an error, or if a table's ids are unknown
    /// until the experiment has run.
    pub fn new(chart: &Chart, reader: &mut Reader, records: &'a EntryRecords) -> Option<Self> {
        let tables = collect_all(chart.tables.iter().map(|id| Table::find(reader, id, records)))?;
        let rows = select_rows(reader, &chart.rows, &tables);
        let x = chart.x.as_ref().map(|name| shared_column(reader, name, &tables));
        let columns = match chart.columns.as_slice() {
            [] => default_column(chart, reader, &tables[0])
                .and_then(|id| {
                    shared_column(reader, &SpannedText::new(id, chart.at.clone()), &tables)
                })
                .map(|column| vec![column]),
            names => collect_all(names.iter().map(|name| shared_column(reader, name, &tables))),
        };
        let x = match x {
            Some(found) => Some(found?),
            None => None,
        };
        let (rows, columns) = (rows?, columns?);
        if rows.len() > MAX_ROWS || columns.len() > MAX_COLUMNS {
            let message = format!("a chart has at most {MAX_ROWS} rows and {MAX_COLUMNS} columns");
            return reader.fail(&chart.at, message, "choose fewer with `rows` and `columns`");
        }
        if columns.iter().any(|column| column.unit != columns[0].unit) {
            let message = "these columns have different units";
            return reader.fail(&chart.at, message, "draw one chart for each unit");
        }
        Some(Self { tables, rows, columns, x })
    }

    /// Whether every table has a fresh run.
    pub fn is_measured(&self) -> bool {
        self.tables.iter().all(Table::is_measured)
    }
}

/// Collects into an `Option` without short-circuiting, so that every error is reported.
fn collect_all<T>(items: impl Iterator<Item = Option<T>>) -> Option<Vec<T>> {
    items.collect::<Vec<_>>().into_iter().collect()
}

impl<'a> Table<'a> {
    fn find(reader: &mut Reader, id: &SpannedText, records: &'a EntryRecords) -> Option<Self> {
        let Some(runs) = records.runs.iter().find(|runs| runs.outline.id == id.text) else {
            // An invalid `measure` block has no id to match, and its error is already reported.
            if records.has_errors() {
                return None;
            }
            let ids = records.runs.iter().map(|runs| runs.outline.id.as_str());
            let help = suggest(&id.text, ids, "give the `id` of a `measure` block in this entry");
            return reader.fail(&id.at, format!("this entry has no table `{}`", id.text), help);
        };
        let table_view = records.tables.iter().flatten().find(|table| table.id == id.text)?;
        let body = match runs.fresh.first() {
            Some(stored) => view::body_with_hidden(&runs.outline, &stored.run.results),
            None => view::body_with_hidden(&runs.outline, runs.outline.skeleton()?),
        };
        Some(Self { runs, table_view, body })
    }

    fn is_measured(&self) -> bool {
        !self.runs.fresh.is_empty()
    }

    pub fn is_hidden(&self, column_id: &str) -> bool {
        self.runs.outline.columns.get(column_id).is_some_and(|column| column.hidden)
    }

    /// Returns the columns that hold numbers. Before any run, every column qualifies.
    fn numeric_columns(&self) -> Vec<&Column> {
        let has_number =
            |index: usize| self.body.rows.iter().any(|row| row.cells[index].number.is_some());
        let columns = self.body.columns.iter().enumerate();
        columns
            .filter(|&(index, _)| !self.is_measured() || has_number(index))
            .map(|(_, column)| column)
            .collect()
    }
}

/// Looks up a cell by its row and column ids.
pub fn cell<'a>(body: &'a Body, row_id: &str, column_id: &str) -> Option<&'a Cell> {
    let row = body.rows.iter().find(|row| row.id == row_id)?;
    row.cells.get(body.columns.iter().position(|column| column.id == column_id)?)
}

/// Resolves `names`, each written as `row` or `table.row`. An empty list selects all rows.
fn select_rows(
    reader: &mut Reader,
    names: &[SpannedText],
    tables: &[Table],
) -> Option<Vec<SelectedRow>> {
    let mut rows = Vec::new();
    for (index, table) in tables.iter().enumerate() {
        for row in &table.body.rows {
            // A single-row table has no row label, so the table's id is used.
            let needs_label = row.label.is_empty() && tables.len() > 1;
            let label = if needs_label { &table.table_view.id } else { &row.label };
            rows.push(SelectedRow { table: index, id: row.id.clone(), label: label.clone() });
        }
    }
    if names.is_empty() {
        return Some(rows);
    }
    if names.len() > MAX_ROWS {
        let message = format!("a chart has at most {MAX_ROWS} rows");
        return reader.fail(&names[0].at, message, "list fewer ids in `rows`");
    }
    collect_all(names.iter().map(|name| named_row(reader, name, &rows, tables)))
}

fn named_row(
    reader: &mut Reader,
    name: &SpannedText,
    rows: &[SelectedRow],
    tables: &[Table],
) -> Option<SelectedRow> {
    let table_id = |row: &SelectedRow| tables[row.table].table_view.id.as_str();
    let is_named = |row: &&SelectedRow| {
        row.id == name.text || name.text.split_once('.') == Some((table_id(row), &row.id))
    };
    match rows.iter().filter(is_named).collect::<Vec<_>>()[..] {
        [row] => Some(row.clone()),
        [] => {
            let help =
                suggest(&name.text, rows.iter().map(|row| row.id.as_str()), "use a row's id");
            reader.fail(&name.at, format!("the table has no row `{}`", name.text), help)
        }
        [first, ..] => {
            let help =
                format!("prefix the row with its table, as in `{}.{}`", table_id(first), first.id);
            reader.fail(&name.at, format!("several tables have a row `{}`", name.text), help)
        }
    }
}

/// Returns the first table's column `name`, provided that every table has that column in the same
/// unit.
fn shared_column(reader: &mut Reader, name: &SpannedText, tables: &[Table]) -> Option<Column> {
    let mut first: Option<&Column> = None;
    for table in tables {
        let (id, numeric) = (&table.table_view.id, table.numeric_columns());
        let Some(&column) = numeric.iter().find(|column| column.id == name.text) else {
            let help =
                suggest(&name.text, numeric.iter().map(|each| &*each.id), "use a column's id");
            let message = format!("the table `{id}` has no column of numbers `{}`", name.text);
            return reader.fail(&name.at, message, help);
        };
        if first.get_or_insert(column).unit != column.unit {
            let first_id = &tables[0].table_view.id;
            let message = format!("`{}` has different units in `{first_id}` and `{id}`", name.text);
            return reader.fail(
                &name.at,
                message,
                "measure both columns in the same unit, and set `unit` on both",
            );
        }
    }
    first.cloned()
}

/// Returns the column to draw when `columns` is omitted: the table's only visible numeric column.
fn default_column(chart: &Chart, reader: &mut Reader, table: &Table) -> Option<String> {
    if !table.is_measured() {
        return None;
    }
    let x_id = chart.x.as_ref().map(|x| x.text.as_str());
    let mut ids: Vec<&str> = table.numeric_columns().iter().map(|column| &*column.id).collect();
    ids.retain(|&id| Some(id) != x_id && !table.is_hidden(id));
    match ids[..] {
        [only] => Some(only.to_owned()),
        [] => {
            let help = "name a hidden column in `columns`, or chart another table";
            reader.fail(&chart.at, "this table has no column of numbers to draw", help)
        }
        _ => {
            let help = format!("add `columns:` with some of `{}`", ids.join("`, `"));
            reader.fail(&chart.at, "this table has several columns of numbers", help)
        }
    }
}
