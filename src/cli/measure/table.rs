//! A Measured table as text for a terminal.

use unicode_width::UnicodeWidthStr;

use crate::cli::terminal::{BAD, GOOD, harmless};
use crate::support::html::label_text;
use crate::view::table::{Body, Column, Row, Style};

/// So many rows, and lines of each text, are shown of results that are not being stored.
pub const MAX_LINES: usize = 40;
const MAX_COLUMN_WIDTH: usize = 200;

type Line = Vec<(String, Style)>;

pub fn text(row_heading: &str, body: &Body, max_lines: usize) -> String {
    let mut grid = vec![headings(&[row_heading], body)];
    grid.extend(
        body.rows.iter().take(max_lines).map(|row| cells(&[&row.label], row, body, &body.columns)),
    );
    aligned(&grid) + &left_out(body.rows.len(), "rows", max_lines) + &texts(body, max_lines)
}

/// Each row of this run, and below it the same row of each recorded one.
pub fn comparison(row_heading: &str, body: &Body, recorded: &[(String, Body)]) -> String {
    let mut grid = vec![headings(&[row_heading, "Run"], body)];
    for row in body.rows.iter().take(MAX_LINES) {
        grid.push(cells(&[&row.label, "this machine"], row, body, &body.columns));
        for (platform, other) in recorded {
            let twin = other.rows.iter().find(|twin| twin.id == row.id);
            grid.extend(twin.map(|twin| cells(&["", platform], twin, other, &body.columns)));
        }
    }
    let mut text = aligned(&grid) + &left_out(body.rows.len(), "rows", MAX_LINES);
    let own_texts = texts(body, MAX_LINES);
    text += &own_texts;
    for (platform, other) in recorded {
        match texts(other, MAX_LINES) {
            same if same == own_texts && same.is_empty() => {}
            same if same == own_texts => {
                text += &format!("  The same on {}.\n", harmless(platform))
            }
            differing => text += &format!("  On {}:\n{differing}", harmless(platform)),
        }
    }
    text
}

fn headings(first: &[&str], body: &Body) -> Line {
    let mut line = labels(first);
    for (index, column) in body.columns.iter().enumerate() {
        let unit = column.unit.as_ref().map_or_else(String::new, |unit| format!(" ({unit})"));
        let is_numeric = body.rows.iter().all(|row| row.cells[index].style == Style::Number);
        line.push((
            label_text(&column.label) + &unit,
            if is_numeric { Style::Number } else { Style::Text },
        ));
    }
    line
}

/// `row` is one of `body`, and is shown under `columns`.
fn cells(first: &[&str], row: &Row, body: &Body, columns: &[Column]) -> Line {
    let mut line = labels(first);
    for column in columns {
        let cell =
            body.columns.iter().position(|own| own.id == column.id).map(|index| &row.cells[index]);
        line.push(match cell {
            None => (String::new(), Style::Text),
            Some(cell) => {
                let spread =
                    cell.spread.as_ref().map_or_else(String::new, |spread| format!(" {spread}"));
                (cell.text.replace('\n', " ") + &spread, cell.style)
            }
        });
    }
    line
}

fn labels(labels: &[&str]) -> Line {
    labels.iter().map(|label| (label_text(label), Style::Text)).collect()
}

/// Nothing, where there are only the headings.
fn aligned(grid: &[Line]) -> String {
    let [headings, _, ..] = grid else { return String::new() };
    let width = |column: usize| {
        grid.iter().map(|line| line[column].0.width()).max().unwrap_or(0).min(MAX_COLUMN_WIDTH)
    };
    let widths: Vec<usize> = (0..headings.len()).map(width).collect();
    let mut text = String::new();
    for line in grid {
        let mut written = String::new();
        for ((cell, style), &width) in line.iter().zip(&widths).filter(|(_, width)| **width > 0) {
            let (padding, cell) = (" ".repeat(width.saturating_sub(cell.width())), harmless(cell));
            written += &match style {
                Style::Number => format!("  {padding}{cell}"),
                Style::Good => format!("  {GOOD}{cell}{GOOD:#}{padding}"),
                Style::Bad => format!("  {BAD}{cell}{BAD:#}{padding}"),
                Style::Text | Style::Code => format!("  {cell}{padding}"),
            };
        }
        text += &format!("{}\n", written.trim_end());
    }
    text
}

fn texts(body: &Body, max_lines: usize) -> String {
    let mut text = quoted(body.output.as_deref().unwrap_or_default().lines().collect(), max_lines);
    for shown in &body.texts {
        let rows = if shown.rows.is_empty() {
            String::new()
        } else {
            format!(" of {}", label_text(&shown.rows.join("; ")))
        };
        text += &harmless(&format!("  {}{rows}:\n", shown.kind.name()));
        text += &quoted(shown.lines.iter().map(|line| line.text.as_str()).collect(), max_lines);
    }
    text
}

fn quoted(lines: Vec<&str>, max_lines: usize) -> String {
    let shown: String =
        lines.iter().take(max_lines).map(|line| format!("  | {}\n", harmless(line))).collect();
    shown + &left_out(lines.len(), "lines", max_lines)
}

fn left_out(total: usize, things: &str, max_lines: usize) -> String {
    if total > max_lines {
        format!("  ... and {} more {things}\n", total - max_lines)
    } else {
        String::new()
    }
}
