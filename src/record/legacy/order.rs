//! Recovers the order of a program's rows and columns in a record of format 1 or 2.
//!
//! Those formats store the order as JSON key order, which a formatter may change. The transcript
//! has the table as the program printed it.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use crate::results::Results;
use crate::support::maps::{IndexMap, IndexSet};

/// Restores the printed order of `results`, if a formatter may have changed the order.
pub fn restore(results: &mut Results, transcript: &[String]) {
    let Some(names) = &mut results.names else { return };
    if !may_be_reordered(&names.rows) && !may_be_reordered(&names.columns) {
        return;
    }
    if let Some((headings, row_names)) = printed_table(transcript) {
        sort_by_position(&mut names.columns, &headings, |_, name| name);
        sort_by_position(&mut names.rows, &row_names, |_, name| name);
    }
    // A row that was only timed is not in the printed table, but its cells are logged in order.
    let logged = transcript.iter().filter_map(|line| line.split_once(" = ")?.0.split_once('.'));
    let logged: IndexSet<String> = logged.map(|(row, _)| row.to_owned()).collect();
    sort_by_position(&mut names.rows, &Vec::from_iter(logged), |id, _| id);
    if !names.rows.is_empty() {
        results.rows.sort_by_cached_key(|id, _| names.rows.get_index_of(id));
    }
}

/// Formatters either sort keys or, as JavaScript does, put the integer keys first.
fn may_be_reordered(names: &IndexMap<String, String>) -> bool {
    let starts_with_integer = names.keys().next().is_some_and(|id| id.parse::<u32>().is_ok());
    names.len() > 1 && (starts_with_integer || names.keys().is_sorted())
}

/// Sorts `names` by the position of each `key` in `order`. Does nothing if `order` repeats a key,
/// or lacks one, as a truncated transcript may.
fn sort_by_position(
    names: &mut IndexMap<String, String>,
    order: &[String],
    key: for<'a> fn(&'a String, &'a String) -> &'a String,
) {
    let positions: FxHashMap<&String, usize> = order.iter().zip(0..).collect();
    if positions.len() == order.len()
        && names.iter().all(|(id, name)| positions.contains_key(key(id, name)))
    {
        names.sort_by_cached_key(|id, name| positions[key(id, name)]);
    }
}

/// The headings and the row names of the CSV or JSON that the first run of the program printed.
fn printed_table(transcript: &[String]) -> Option<(Vec<String>, Vec<String>)> {
    let is_command = |line: &String| line.starts_with("$ ");
    let start =
        transcript.windows(2).position(|pair| is_command(&pair[0]) && !is_command(&pair[1]))?;
    let is_output =
        |line: &&String| !line.starts_with("exit status") && !line.starts_with("stderr:");
    let lines: Vec<&str> =
        transcript[start + 1..].iter().take_while(is_output).map(String::as_str).collect();
    let output = lines.join("\n");
    if output.trim_start().starts_with(['[', '{']) {
        json_table(&output)
    } else {
        csv_table(&output)
    }
}

fn csv_table(output: &str) -> Option<(Vec<String>, Vec<String>)> {
    let mut reader = csv::ReaderBuilder::new()
        .trim(csv::Trim::All)
        .flexible(true)
        .from_reader(output.as_bytes());
    let headings = reader.headers().ok()?.iter().map(String::from).collect();
    let row_names = reader.records().flatten().filter_map(|row| row.get(0).map(String::from));
    Some((headings, row_names.collect()))
}

fn json_table(output: &str) -> Option<(Vec<String>, Vec<String>)> {
    let documents = serde_json::Deserializer::from_str(output).into_iter().map_while(Result::ok);
    let rows: Vec<Json> = documents
        .flat_map(|document| match document {
            Json::Array(rows) => rows,
            row => vec![row],
        })
        .collect();
    let headings: Vec<String> = rows.first()?.as_object()?.keys().cloned().collect();
    let heading = headings.first()?;
    let name =
        |row: &Json| row[heading].as_str().map_or_else(|| row[heading].to_string(), Into::into);
    let row_names = rows.iter().map(name).collect();
    Some((headings, row_names))
}
