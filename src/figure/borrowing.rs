//! A figure that shows another entry's results, which it names as `table: slug#id`.

use super::key;
use crate::input::SpannedText;
use crate::input::fields::Reader;
use crate::input::yaml::Node;
use crate::support::diagnostic::Location;
use crate::view::EntryRecords;
use crate::view::table::TableView;

pub const TABLE_KEYS: &[&str] = &[key::TABLE];

#[derive(Clone, Debug)]
pub struct Borrowing {
    /// The other entry, as it is written.
    pub slug: String,
    pub experiment_ids: Vec<String>,
    pub at: Location,
}

/// What a figure shows of its tables, and so what a review of it covers.
#[derive(Default)]
pub struct ShownResults {
    /// As a quote names them: `experiment.row.column`.
    pub cells: Vec<String>,
    /// Headings, labels and units.
    pub labels: Vec<String>,
}

/// Takes the `slug#` off each of `tables`. It gives `None` if they are the entry's own.
pub fn take_slug(reader: &mut Reader, tables: &mut [SpannedText]) -> Option<Borrowing> {
    let first = tables.iter().find(|table| table.text.contains('#'))?.clone();
    let slug = first.text.rsplit_once('#')?.0.trim();
    for table in tables.iter_mut() {
        match table.text.rsplit_once('#') {
            Some((own_slug, id)) if own_slug.trim() == slug => table.text = id.trim().to_owned(),
            _ => {
                let help = format!("start each with `{slug}#`, or draw a chart for each entry");
                return reader.fail(&table.at, "a chart draws the tables of one entry", help);
            }
        }
    }
    let experiment_ids = tables.iter().map(|table| table.text.clone()).collect();
    Some(Borrowing { slug: slug.to_owned(), experiment_ids, at: first.at })
}

/// Reads a figure of `type: table`.
pub fn read_table(reader: &mut Reader, map: &Node) -> Option<Borrowing> {
    let help = "name the other entry and its experiment, as in `table: grid#coverage`";
    let field = reader.required(map, key::TABLE, help);
    let table = reader.spanned_text(field)?;
    if !table.text.contains('#') {
        return reader.fail(&table.at, "`type: table` shows a table of another entry", help);
    }
    take_slug(reader, &mut [table])
}

pub fn shown_by_table(measured: &TableView, measurements: &EntryRecords) -> ShownResults {
    let mut shown = ShownResults::default();
    let Some(body) = measurements.bodies(measured).into_iter().next() else { return shown };
    let id = &measured.id;
    shown.labels.push(measured.row_heading.clone());
    for column in &body.columns {
        shown.labels.push(column.label.clone());
        shown.labels.extend(column.unit.clone());
    }
    for row in &body.rows {
        shown.labels.push(row.label.clone());
        let name = |column_id: &str| format!("{id}.{}.{column_id}", row.id);
        shown.cells.extend(body.columns.iter().map(|column| name(&column.id)));
    }
    if body.output.is_some() {
        shown.cells.push(format!("{id}.output"));
    }
    shown
}
