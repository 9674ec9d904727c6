//! Figures that show another entry's results, referenced as `table: slug#id`.

use super::key;
use crate::input::SpannedText;
use crate::input::fields::Reader;
use crate::input::yaml::Node;
use crate::support::diagnostic::Location;
use crate::view::EntryRecords;
use crate::view::table::TableView;

/// The keys specific to `type: table`.
pub const TABLE_KEYS: &[&str] = &[key::TABLE];

/// A figure's reference to the tables of another entry.
#[derive(Clone, Debug)]
pub struct BorrowedTables {
    /// The other entry's slug, as written in the block.
    pub slug: String,
    pub experiment_ids: Vec<String>,
    pub at: Location,
}

/// The parts of its tables that a figure displays. A review of the figure covers exactly these.
#[derive(Default)]
pub struct ShownResults {
    /// Cell names in quote syntax: `experiment.row.column`.
    pub cells: Vec<String>,
    /// Headings, labels and units.
    pub labels: Vec<String>,
}

/// Strips the `slug#` prefix from each of `tables`, and returns the reference to that entry.
///
/// Returns `None` if no table has a prefix, or after reporting that the prefixes differ.
pub fn strip_slug(reader: &mut Reader, tables: &mut [SpannedText]) -> Option<BorrowedTables> {
    let first = tables.iter().find(|table| table.text.contains('#'))?.clone();
    let slug = first.text.rsplit_once('#')?.0.trim();
    for table in tables.iter_mut() {
        match table.text.rsplit_once('#') {
            Some((table_slug, id)) if table_slug.trim() == slug => {
                table.text = id.trim().to_owned()
            }
            _ => {
                let help =
                    format!("start each table with `{slug}#`, or draw a chart for each entry");
                return reader.fail(
                    &table.at,
                    "a chart can only draw the tables of one entry",
                    help,
                );
            }
        }
    }
    let experiment_ids = tables.iter().map(|table| table.text.clone()).collect();
    Some(BorrowedTables { slug: slug.to_owned(), experiment_ids, at: first.at })
}

/// Parses a figure of `type: table`.
pub fn read_table(reader: &mut Reader, map: &Node) -> Option<BorrowedTables> {
    let help = "name the other entry and its experiment, as in `table: grid#coverage`";
    let field = reader.required(map, key::TABLE, help);
    let table = reader.spanned_text(field)?;
    if !table.text.contains('#') {
        return reader.fail(&table.at, "`type: table` shows a table of another entry", help);
    }
    strip_slug(reader, &mut [table])
}

/// Lists the cells and labels that a borrowed table displays for the preferred run.
pub fn shown_results_of_table(table_view: &TableView, records: &EntryRecords) -> ShownResults {
    let mut shown = ShownResults::default();
    let Some(body) = records.bodies(table_view).into_iter().next() else { return shown };
    let id = &table_view.id;
    shown.labels.push(table_view.row_heading.clone());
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
