//! Charts of measured tables.
//!
//! A [`Chart`] is the parsed block. `selection` resolves its table, row and column names, `plot`
//! collects the numbers for each GPU, and `bar` and `plane` render them.

mod axis;
mod bar;
mod guides;
mod labels;
mod plane;
mod plot;
mod selection;

use super::{ShownResults, key};
use crate::expr::Name;
use crate::input::SpannedText;
use crate::input::fields::Reader;
use crate::input::yaml::Node;
use crate::support::diagnostic::{Code, Location};
use crate::view::EntryRecords;
use axis::Scale;
use guides::GuideSpec;
use plot::Plot;
pub use selection::RunFilter;
use selection::Selection;

/// The keys specific to bar charts.
pub const BAR_KEYS: &[&str] = &[key::TABLE, key::ROWS, key::COLUMNS, key::LINES];
/// The keys specific to line and point charts.
pub const XY_KEYS: &[&str] =
    &[key::TABLE, key::ROWS, key::COLUMNS, key::LINES, key::X, key::X_SCALE, key::Y_SCALE];

const SCALES: &[(&str, Scale)] = &[("linear", Scale::Linear), ("log", Scale::Log)];
const MAX_TABLES: usize = 8;
/// The number of series colours that figures.css defines.
const COLOURS: usize = 6;

/// How a chart draws its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChartKind {
    Bar,
    Line,
    Points,
}

/// A parsed chart block. [`Self::check`] validates its names against the tables later.
#[derive(Clone, Debug)]
pub struct Chart {
    kind: ChartKind,
    at: Location,
    /// The ids of the experiments to draw.
    pub tables: Vec<SpannedText>,
    rows: Vec<SpannedText>,
    columns: Vec<SpannedText>,
    x: Option<SpannedText>,
    x_scale: Scale,
    y_scale: Scale,
    guides: Vec<GuideSpec>,
}

impl Chart {
    /// Parses a chart's keys, and reports errors to `reader`.
    pub fn read(reader: &mut Reader, map: &Node, kind: ChartKind) -> Option<Self> {
        let help = "add `table:` with the `id` of a `measure` block";
        let tables = reader.required(map, key::TABLE, help);
        let mut chart = Self {
            kind,
            at: map.at.clone(),
            tables: reader.list(tables),
            rows: reader.list(map.filled(key::ROWS)),
            columns: reader.list(map.filled(key::COLUMNS)),
            x: None,
            x_scale: Scale::Linear,
            y_scale: Scale::Linear,
            guides: guides::read(reader, map),
        };
        if kind != ChartKind::Bar {
            chart.x = reader.spanned_text(map.filled(key::X));
            chart.x_scale = reader.choice(map.filled(key::X_SCALE), SCALES).unwrap_or_default();
            chart.y_scale = reader.choice(map.filled(key::Y_SCALE), SCALES).unwrap_or_default();
        }
        if !(1..=MAX_TABLES).contains(&chart.tables.len()) {
            let message = format!("a chart draws 1 to {MAX_TABLES} tables");
            return reader.fail(
                tables?.at(),
                message,
                "list their ids, as in `[kernels, library]`",
            );
        }
        if chart.x.is_none()
            && let Some(feature) = chart.feature_requiring_x()
        {
            let help = match kind {
                ChartKind::Bar => "use `y` in a bar chart, or draw `type: points`",
                ChartKind::Line | ChartKind::Points => "name the column of x values in `x`",
            };
            return reader.fail(&map.at, format!("{feature} needs `x`"), help);
        }
        Some(chart)
    }

    fn feature_requiring_x(&self) -> Option<&'static str> {
        if self.kind == ChartKind::Points {
            return Some("a chart of points");
        }
        if self.x_scale == Scale::Log {
            return Some("`x_scale`");
        }
        let has_x_line =
            self.guides.iter().any(|guide| guide.direction != guides::Direction::Horizontal);
        has_x_line.then_some("a line with `x` or `slope`")
    }

    /// Reports errors in the chart's references to `records`, even before the experiments have run.
    pub fn check(&self, reader: &mut Reader, records: &EntryRecords) {
        self.plot(reader, records, RunFilter::All);
    }

    /// Renders the chart as HTML. Returns `None` if a table is unmeasured or the chart has errors.
    pub fn draw(&self, records: &EntryRecords, runs: RunFilter) -> Option<String> {
        let plot =
            self.plot(&mut Reader::new(Code::InvalidFigure, &mut Vec::new()), records, runs)?;
        Some(match self.kind {
            ChartKind::Bar => bar::draw(&plot),
            ChartKind::Line => plane::draw_lines(&plot),
            ChartKind::Points => plane::draw_points(&plot),
        })
    }

    /// Lists the cells and labels that the chart displays, including the cells that its lines read.
    pub fn shown_results(&self, records: &EntryRecords) -> Option<ShownResults> {
        let selection =
            Selection::new(self, &mut Reader::new(Code::InvalidFigure, &mut Vec::new()), records)?;
        let columns = || selection.x.iter().chain(&selection.columns);
        let mut shown = ShownResults::default();
        shown
            .labels
            .extend(selection.tables.iter().map(|table| table.table_view.row_heading.clone()));
        for column in columns() {
            shown.labels.push(column.label.clone());
            shown.labels.extend(column.unit.clone());
        }
        for row in &selection.rows {
            let table_id = &selection.tables[row.table].table_view.id;
            shown.labels.push(row.label.clone());
            shown
                .cells
                .extend(columns().map(|column| format!("{table_id}.{}.{}", row.id, column.id)));
        }
        for guide in &self.guides {
            shown.cells.extend(guide.formula.term.names().into_iter().map(Name::to_string));
        }
        Some(shown)
    }

    fn plot(&self, reader: &mut Reader, records: &EntryRecords, runs: RunFilter) -> Option<Plot> {
        for guide in &self.guides {
            guide.check_names(reader, records);
        }
        let selection = Selection::new(self, reader, records)?;
        if reader.has_failed() || !selection.is_measured() {
            return None;
        }
        Plot::new(self, &selection, runs, reader, records)
    }
}
