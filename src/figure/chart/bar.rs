//! Bar charts. The bars are horizontal, which keeps long labels legible on a narrow screen.

use super::axis::range_with_zero;
use super::plot::{Plot, colour, number};
use crate::figure::percent;
use crate::support::html::escape;

/// Renders the plot as HTML, with one group of bars per category.
pub fn draw(plot: &Plot) -> String {
    let (low, high) = range_with_zero(&plot.ys());
    let length = |amount: f64| percent(amount, high - low);
    let mut guides = String::new();
    for (_, guide, class, _) in plot.merged_guides() {
        let x = length(guide.value - low);
        guides += &format!("<line class=\"{class}\" x1=\"{x}\" x2=\"{x}\" y2=\"100%\"/>");
    }
    let mut out = plot.heading() + "<div class=\"bars\">";
    for (row, category) in plot.categories.iter().enumerate() {
        out += &format!("<p>{category}</p><div>");
        if !guides.is_empty() {
            out += &format!("<svg>{guides}</svg>");
        }
        for (index, (_, series)) in plot.series().enumerate() {
            let cell = &series.cells[row];
            let value = number(cell).unwrap_or(0.0);
            out += &format!(
                "<div class=\"bar {}\"><i style=\"margin-left:{};width:{}\"></i><span>{}</span></div>",
                colour(index),
                length(value.min(0.0) - low),
                length(value.abs()),
                escape(cell.as_ref().map_or("not run", |cell| &cell.text)),
            );
        }
        out += "</div>";
    }
    out + "</div>"
}
