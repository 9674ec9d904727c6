//! Finds the tables, rows and columns that a chart names.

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
    /// Only the run that prose quotes, and so the only one that a seal covers.
    Preferred,
}

impl RunFilter {
    pub fn of(self, runs: &ExperimentRuns) -> &[StoredRun] {
        match self {
            Self::All => &runs.fresh,
            Self::Preferred => &runs.fresh[..runs.fresh.len().min(1)],
        }
    }
}

pub struct Selection<'a> {
    pub tables: Vec<Table<'a>>,
    pub rows: Vec<SelectedRow>,
    /// As the first table has them. Every table has their ids.
    pub columns: Vec<Column>,
    pub x: Option<Column>,
}

pub struct Table<'a> {
    pub runs: &'a ExperimentRuns,
    pub measured: &'a TableView,
    /// The preferred run's table, or an empty one with the same ids before any run.
    body: Body,
}

#[derive(Clone)]
pub struct SelectedRow {
    /// An index into [`Selection::tables`].
    pub table: usize,
    pub id: String,
    pub label: String,
}

impl<'a> Selection<'a> {
    /// `None` after a mistake, and where a table's ids will be known only once it has run.
    pub fn of(chart: &Chart, reader: &mut Reader, measurements: &'a EntryRecords) -> Option<Self> {
        let tables = all(chart.tables.iter().map(|id| Table::find(reader, id, measurements)))?;
        let rows = select_rows(reader, &chart.rows, &tables);
        let x = chart.x.as_ref().map(|name| shared_column(reader, name, &tables));
        let columns = match chart.columns.as_slice() {
            [] => only_column(chart, reader, &tables[0])
                .and_then(|id| {
                    shared_column(reader, &SpannedText::new(id, chart.at.clone()), &tables)
                })
                .map(|column| vec![column]),
            names => all(names.iter().map(|name| shared_column(reader, name, &tables))),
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

    pub fn is_measured(&self) -> bool {
        self.tables.iter().all(Table::is_measured)
    }
}

/// Like collecting into an `Option`, but it goes on after a `None`, so that each mistake is reported.
fn all<T>(items: impl Iterator<Item = Option<T>>) -> Option<Vec<T>> {
    items.collect::<Vec<_>>().into_iter().collect()
}

impl<'a> Table<'a> {
    fn find(reader: &mut Reader, id: &SpannedText, measurements: &'a EntryRecords) -> Option<Self> {
        let Some(runs) = measurements.runs.iter().find(|runs| runs.outline.id == id.text) else {
            // A block with errors has no id to match, and is reported already.
            if measurements.has_errors() {
                return None;
            }
            let ids = measurements.runs.iter().map(|runs| runs.outline.id.as_str());
            let help = suggest(&id.text, ids, "give the `id` of a `measure` block in this entry");
            return reader.fail(&id.at, format!("this entry has no table `{}`", id.text), help);
        };
        let measured = measurements.tables.iter().flatten().find(|table| table.id == id.text)?;
        let body = match runs.fresh.first() {
            Some(stored) => view::whole_body(&runs.outline, &stored.run.results),
            None => view::whole_body(&runs.outline, runs.outline.skeleton()?),
        };
        Some(Self { runs, measured, body })
    }

    fn is_measured(&self) -> bool {
        !self.runs.fresh.is_empty()
    }

    pub fn is_hidden(&self, column_id: &str) -> bool {
        self.runs.outline.columns.get(column_id).is_some_and(|column| column.hidden)
    }

    /// Before any run, every column may turn out to hold numbers.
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

pub fn cell<'a>(body: &'a Body, row_id: &str, column_id: &str) -> Option<&'a Cell> {
    let row = body.rows.iter().find(|row| row.id == row_id)?;
    row.cells.get(body.columns.iter().position(|column| column.id == column_id)?)
}

/// The rows that `names` give as `row` or `table.row`, or all rows if there are no names.
fn select_rows(
    reader: &mut Reader,
    names: &[SpannedText],
    tables: &[Table],
) -> Option<Vec<SelectedRow>> {
    let mut rows = Vec::new();
    for (index, table) in tables.iter().enumerate() {
        for row in &table.body.rows {
            // The row of a table that has only one is unlabelled.
            let needs_label = row.label.is_empty() && tables.len() > 1;
            let label = if needs_label { &table.measured.id } else { &row.label };
            rows.push(SelectedRow { table: index, id: row.id.clone(), label: label.clone() });
        }
    }
    if names.is_empty() {
        return Some(rows);
    }
    if names.len() > MAX_ROWS {
        let message = format!("a chart has at most {MAX_ROWS} rows");
        return reader.fail(&names[0].at, message, "list fewer");
    }
    all(names.iter().map(|name| named_row(reader, name, &rows, tables)))
}

fn named_row(
    reader: &mut Reader,
    name: &SpannedText,
    rows: &[SelectedRow],
    tables: &[Table],
) -> Option<SelectedRow> {
    let table_id = |row: &SelectedRow| tables[row.table].measured.id.as_str();
    let is_named = |row: &&SelectedRow| {
        row.id == name.text || name.text.split_once('.') == Some((table_id(row), &row.id))
    };
    match rows.iter().filter(is_named).collect::<Vec<_>>()[..] {
        [row] => Some(row.clone()),
        [] => {
            let help = suggest(&name.text, rows.iter().map(|row| row.id.as_str()), "give its id");
            reader.fail(&name.at, format!("the table has no row `{}`", name.text), help)
        }
        [first, ..] => {
            let help = format!("name its table too, as in `{}.{}`", table_id(first), first.id);
            reader.fail(&name.at, format!("several tables have a row `{}`", name.text), help)
        }
    }
}

/// The column `name` of the first table, provided that every table has it with the same unit.
fn shared_column(reader: &mut Reader, name: &SpannedText, tables: &[Table]) -> Option<Column> {
    let mut first: Option<&Column> = None;
    for table in tables {
        let (id, numeric) = (&table.measured.id, table.numeric_columns());
        let Some(&column) = numeric.iter().find(|column| column.id == name.text) else {
            let help = suggest(&name.text, numeric.iter().map(|each| &*each.id), "give its id");
            let message = format!("the table `{id}` has no column of numbers `{}`", name.text);
            return reader.fail(&name.at, message, help);
        };
        if first.get_or_insert(column).unit != column.unit {
            let first_id = &tables[0].measured.id;
            let message = format!("`{}` has different units in `{first_id}` and `{id}`", name.text);
            return reader.fail(
                &name.at,
                message,
                "measure both in one unit, and name it in `unit`",
            );
        }
    }
    first.cloned()
}

/// The column that a chart with no `columns` draws.
fn only_column(chart: &Chart, reader: &mut Reader, table: &Table) -> Option<String> {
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
