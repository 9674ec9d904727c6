//! Lays out x-axis labels. A label that would overlap its neighbour moves down a row.

use crate::figure::percent;
use crate::support::html::push_plain_text;

/// The breakpoints at which figures.css rearranges the labels, each with its width in characters.
const BREAKPOINTS: [(&str, f64); 3] =
    [("narrow", NARROW_CHARACTERS), ("medium", 58.0), ("wide", 78.0)];
const NARROW_CHARACTERS: f64 = 36.0;
/// A label that fits in none of these rows is hidden at that breakpoint.
const MAX_ROWS: usize = 3;

/// Renders the labels. Each item is a position, as a fraction of the axis, and the label's HTML.
pub fn draw(mut labels: Vec<(f64, String)>) -> String {
    labels.sort_by(|a, b| a.0.total_cmp(&b.0));
    // For each breakpoint and row, the position at which the row's free space starts.
    let mut free_from = [[f64::NEG_INFINITY; MAX_ROWS]; BREAKPOINTS.len()];
    let mut out = String::new();
    for (fraction, html) in labels {
        let mut style = format!("margin-left:{}", percent(fraction, 1.0));
        let mut omitted = Vec::new();
        for ((width, characters), rows) in BREAKPOINTS.into_iter().zip(&mut free_from) {
            let half = longest_word(&html) / characters / 2.0;
            let Some(row) = rows.iter().position(|&free| fraction - half >= free) else {
                omitted.push(format!("not-{width}"));
                continue;
            };
            rows[row] = fraction + half;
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

/// Returns half the label's width, as a fraction of the axis at the narrow breakpoint.
pub fn overhang(html: &str) -> f64 {
    longest_word(html) / NARROW_CHARACTERS / 2.0
}

/// Returns a label's width in characters. Labels wrap, so the width is the longest word plus a
/// space.
fn longest_word(html: &str) -> f64 {
    let mut text = String::new();
    push_plain_text(&mut text, html);
    text.split(' ').map(|word| word.chars().count()).max().unwrap_or(0) as f64 + 1.0
}
