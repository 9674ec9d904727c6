//! The labels along an x axis. One that would run into its neighbour moves down a row.

use crate::figure::percent;
use crate::support::html::push_plain_text;

/// The widths at which figures.css rearranges the labels, with the characters that each holds.
const WIDTHS: [(&str, f64); 3] = [("narrow", NARROW_CHARACTERS), ("medium", 58.0), ("wide", 78.0)];
const NARROW_CHARACTERS: f64 = 36.0;
/// A label that fits in none of these rows is left out at that width.
const ROWS: usize = 3;

/// Each label is markup, with its place as a share of the axis.
pub fn draw(mut labels: Vec<(f64, String)>) -> String {
    labels.sort_by(|a, b| a.0.total_cmp(&b.0));
    // For each width and row, the share of the axis from which the row is free.
    let mut free_from = [[f64::NEG_INFINITY; ROWS]; WIDTHS.len()];
    let mut out = String::new();
    for (share, html) in labels {
        let mut style = format!("margin-left:{}", percent(share, 1.0));
        let mut omitted = Vec::new();
        for ((width, characters), rows) in WIDTHS.into_iter().zip(&mut free_from) {
            let half = longest_word(&html) / characters / 2.0;
            let Some(row) = rows.iter().position(|&free| share - half >= free) else {
                omitted.push(format!("not-{width}"));
                continue;
            };
            rows[row] = share + half;
            if row > 0 {
                style += &format!(";--{width}-row:{}", row + 1);
            }
        }
        out += "<span";
        if !omitted.is_empty() {
            out += &format!(" class=\"{}\"", omitted.join(" "));
        }
        out += &format!(" style=\"{style}\">{html}</span>");
    }
    out
}

/// The share of a narrow axis that the label takes on each side of its place.
pub fn overhang(html: &str) -> f64 {
    longest_word(html) / NARROW_CHARACTERS / 2.0
}

/// Labels wrap, so the longest word and one space decide the width.
fn longest_word(html: &str) -> f64 {
    let mut text = String::new();
    push_plain_text(&mut text, html);
    text.split(' ').map(|word| word.chars().count()).max().unwrap_or(0) as f64 + 1.0
}
