//! Line and point charts, which have two axes.
//!
//! The x coordinates are percentages, so a chart stretches while its text keeps its size.

use super::axis::{Axis, Scale};
use super::guides::Direction;
use super::labels;
use super::plot::{GpuData, Guide, Plot, Series, colour, guide_legend, number, title_line};
use crate::figure::percent;
use crate::support::html::escape;
use crate::view::table::Cell;

const LINES_HEIGHT: f64 = 220.0;
const POINTS_HEIGHT: f64 = 280.0;
/// The bounds of the padding at each end of a line chart, as fractions of its width.
const MIN_INSET: f64 = 0.04;
const MAX_INSET: f64 = 0.2;
/// How far the last label may extend past the chart's edge, as a fraction of the width.
const MAX_OVERHANG: f64 = 0.05;
/// The factor by which the x axis extends past a roofline's corner, so that the flat part shows.
const ROOF_CORNER_MARGIN: f64 = 2.0;
/// A sloped line is a curve when exactly one axis is logarithmic, and is drawn in this many
/// segments.
const CURVE_SEGMENTS: u32 = 32;

/// The coordinate system of one chart.
struct Plane {
    x: Axis,
    y: Axis,
    inset: f64,
    height: f64,
}

/// Renders one chart with a line for each column and GPU.
pub fn draw_lines(plot: &Plot) -> String {
    let Some(first_gpu) = plot.gpus.first() else { return String::new() };
    let mut xs = x_extent(plot);
    if first_gpu.xs.is_none() {
        xs = vec![0.0, plot.categories.len().saturating_sub(1) as f64];
    }
    let mut labels = row_labels(plot, first_gpu);
    labels.sort_by(|a, b| a.0.total_cmp(&b.0));
    let overhang = labels.last().map_or(0.0, |(_, label)| labels::overhang(label));
    let plane = Plane {
        x: Axis::tight(plot.x_scale, &xs),
        y: Axis::rounded(plot.y_scale, &plot.ys()),
        inset: (overhang - MAX_OVERHANG).clamp(MIN_INSET, MAX_INSET),
        height: LINES_HEIGHT,
    };
    let mut svg = plane.grid();
    for (gpu, guide, class, _) in plot.merged_guides() {
        svg += &plane.guide(guide, gpu, &class);
    }
    for (index, (gpu, series)) in plot.series().enumerate() {
        let mut points: Vec<(f64, f64)> = points(gpu, series).map(|(_, point)| point).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        svg += &format!("<g class=\"{}\">", colour(index));
        for pair in points.windows(2) {
            svg += &plane.line("", pair[0], pair[1]);
        }
        for point in points {
            svg += &plane.marker(index, point);
        }
        svg += "</g>";
    }
    plot.heading() + &plane.frame(&svg, labels, &plot.x_title)
}

/// Renders one panel per GPU, with a numbered point for each row. All panels have the same axes.
pub fn draw_points(plot: &Plot) -> String {
    let plane = Plane {
        x: Axis::rounded(plot.x_scale, &x_extent(plot)),
        y: Axis::rounded(plot.y_scale, &plot.ys()),
        inset: 0.0,
        height: POINTS_HEIGHT,
    };
    let mut out = String::new();
    for gpu in &plot.gpus {
        let mut svg = plane.grid();
        for guide in &gpu.guides {
            svg += &plane.guide(guide, gpu, &guide.class);
        }
        let mut legend = String::new();
        for (index, series) in gpu.series.iter().enumerate() {
            if let Some(column) = &series.column {
                legend += &format!("<span class=\"{}\">{column}</span> ", colour(index));
            }
            svg += &format!("<g class=\"points {}\">", colour(index));
            for (row, point) in points(gpu, series) {
                svg += &plane.numbered_marker(index, point, row + 1);
            }
            svg += "</g>";
        }
        out += "<div class=\"chart-panel\">";
        out += &title_line(&format!("{} on {}", plot.title, gpu.name), &legend);
        out += &guide_legend(
            gpu.guides.iter().map(|guide| (guide.class.clone(), guide.legend_text())),
        );
        out += &plane.frame(&svg, plane.x.ticks.clone(), &plot.x_title);
        out += &point_legend(plot, gpu);
        out += "</div>";
    }
    out
}

/// Returns the values that the x axis must include.
fn x_extent(plot: &Plot) -> Vec<f64> {
    let mut xs = plot.xs();
    for gpu in &plot.gpus {
        let Some(ceiling) = gpu.guide_values(Direction::Horizontal).reduce(f64::max) else {
            continue;
        };
        let corners = gpu.guide_values(Direction::Sloped).map(|slope| ceiling / slope);
        xs.extend(
            corners.flat_map(|corner| [corner / ROOF_CORNER_MARGIN, corner * ROOF_CORNER_MARGIN]),
        );
    }
    xs
}

fn x_of(gpu: &GpuData, row: usize) -> Option<f64> {
    match &gpu.xs {
        Some(cells) => number(&cells[row]),
        None => Some(row as f64),
    }
}

/// Returns the row index and the point of each row that has both an x and a y value.
fn points(gpu: &GpuData, series: &Series) -> impl Iterator<Item = (usize, (f64, f64))> {
    let cells = series.cells.iter().enumerate();
    cells.filter_map(|(row, cell)| Some((row, (x_of(gpu, row)?, number(cell)?))))
}

fn cell_text(cell: &Option<Cell>) -> String {
    escape(cell.as_ref().map_or("not run", |cell| &cell.text))
}

/// Returns each row's x value and axis label.
fn row_labels(plot: &Plot, gpu: &GpuData) -> Vec<(f64, String)> {
    let label = |row: usize| match &gpu.xs {
        Some(cells) => cell_text(&cells[row]),
        None => plot.categories[row].clone(),
    };
    (0..plot.categories.len()).filter_map(|row| Some((x_of(gpu, row)?, label(row)))).collect()
}

/// Renders the legend that gives each numbered point's label and values.
fn point_legend(plot: &Plot, gpu: &GpuData) -> String {
    let mut items = String::new();
    for (row, category) in plot.categories.iter().enumerate() {
        let ys: Vec<String> =
            gpu.series.iter().map(|series| cell_text(&series.cells[row])).collect();
        let x = gpu.xs.as_ref().map(|cells| cell_text(&cells[row])).unwrap_or_default();
        let (number, ys) = (row + 1, ys.join(" and "));
        items += &format!("<span><b>{number}</b> {category}: <i>{ys} at {x}</i></span> ");
    }
    format!("<p class=\"point-key\">{items}</p>")
}

impl Plane {
    fn x_fraction(&self, x: f64) -> f64 {
        self.inset + (1.0 - 2.0 * self.inset) * self.x.fraction(x)
    }

    fn position(&self, (x, y): (f64, f64)) -> (String, String) {
        (percent(self.x_fraction(x), 1.0), self.y_position(y))
    }

    fn y_position(&self, y: f64) -> String {
        format!("{:.1}", (1.0 - self.y.fraction(y)) * self.height)
    }

    fn line(&self, class: &str, from: (f64, f64), to: (f64, f64)) -> String {
        let ((x1, y1), (x2, y2)) = (self.position(from), self.position(to));
        let class = if class.is_empty() { String::new() } else { format!(" class=\"{class}\"") };
        format!("<line{class} x1=\"{x1}\" y1=\"{y1}\" x2=\"{x2}\" y2=\"{y2}\"/>")
    }

    fn grid(&self) -> String {
        let mut svg = String::new();
        for (value, text) in &self.y.ticks {
            let class = if *value == 0.0 { "axis" } else { "rule" };
            let y = self.y_position(*value);
            svg += &format!("<line class=\"{class}\" x2=\"100%\" y1=\"{y}\" y2=\"{y}\"/>");
            svg += &format!("<text x=\"-8\" y=\"{y}\">{text}</text>");
        }
        for &(value, _) in &self.x.ticks {
            svg += &self.line("rule", (value, self.y.low), (value, self.y.high));
        }
        svg
    }

    /// Renders a reference line. Horizontal and sloped lines end where they meet, forming a
    /// roofline.
    fn guide(&self, guide: &Guide, gpu: &GpuData, class: &str) -> String {
        let value = guide.value;
        match guide.direction {
            Direction::Vertical => self.line(class, (value, self.y.low), (value, self.y.high)),
            Direction::Horizontal => {
                let steepest = gpu.guide_values(Direction::Sloped).reduce(f64::max);
                let start = steepest.map_or(self.x.low, |slope| (value / slope).max(self.x.low));
                self.line(class, (start, value), (self.x.high, value))
            }
            Direction::Sloped => {
                let ceiling = gpu.guide_values(Direction::Horizontal).reduce(f64::max);
                let start = self.x.low.max(self.y.low / value);
                let end = self.x.high.min(ceiling.unwrap_or(self.y.high) / value);
                self.slope(class, value, &Axis::tight(self.x.scale, &[start, end.max(start)]))
            }
        }
    }

    fn slope(&self, class: &str, slope: f64, span: &Axis) -> String {
        if span.high <= span.low {
            return String::new();
        }
        let is_straight = matches!(
            (self.x.scale, self.y.scale),
            (Scale::Linear, Scale::Linear) | (Scale::Log, Scale::Log)
        );
        let segments = if is_straight { 1 } else { CURVE_SEGMENTS };
        let point = |segment: u32| {
            let x = span.value_at(f64::from(segment) / f64::from(segments));
            (x, slope * x)
        };
        (0..segments).map(|segment| self.line(class, point(segment), point(segment + 1))).collect()
    }

    /// Renders a point. Consecutive series alternate shapes, so that they differ by more than
    /// colour.
    fn marker(&self, series: usize, point: (f64, f64)) -> String {
        self.shape(series, point, if series.is_multiple_of(2) { 4.0 } else { 3.5 })
    }

    fn numbered_marker(&self, series: usize, point: (f64, f64), number: usize) -> String {
        let (x, y) = self.position(point);
        self.shape(series, point, 8.5) + &format!("<text x=\"{x}\" y=\"{y}\">{number}</text>")
    }

    fn shape(&self, series: usize, point: (f64, f64), radius: f64) -> String {
        let (x, y) = self.position(point);
        if series.is_multiple_of(2) {
            return format!("<circle cx=\"{x}\" cy=\"{y}\" r=\"{radius}\"/>");
        }
        let side = 2.0 * radius;
        format!(
            "<rect x=\"{x}\" y=\"{y}\" width=\"{side}\" height=\"{side}\" \
             transform=\"translate(-{radius} -{radius})\"/>"
        )
    }

    /// Wraps `svg` with a margin for the y-axis labels, and adds the x-axis labels and title.
    fn frame(&self, svg: &str, x_labels: Vec<(f64, String)>, x_title: &str) -> String {
        let margin = self.y.ticks.iter().map(|(_, text)| text.len()).max().unwrap_or(1);
        let positioned = x_labels.into_iter().map(|(x, label)| (self.x_fraction(x), label));
        format!(
            "<div class=\"lines\" style=\"--margin:{margin}ch\">\
             <svg width=\"100%\" height=\"{}\">{svg}</svg>\
             <div class=\"x-labels\">{}</div><p class=\"x-title\">{x_title}</p></div>",
            self.height,
            labels::draw(positioned.collect()),
        )
    }
}
