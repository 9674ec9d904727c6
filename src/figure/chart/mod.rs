//! Charts of measured tables: what a block asks for, the numbers that it selects, and the drawing.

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

pub const BAR_KEYS: &[&str] = &[key::TABLE, key::ROWS, key::COLUMNS, key::LINES];
pub const PLANE_KEYS: &[&str] =
    &[key::TABLE, key::ROWS, key::COLUMNS, key::LINES, key::X, key::X_SCALE, key::Y_SCALE];

const SCALES: &[(&str, Scale)] = &[("linear", Scale::Linear), ("log", Scale::Log)];
const MAX_TABLES: usize = 8;
/// figures.css has this many colours for series.
const COLOURS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Bar,
    Line,
    Points,
}

/// A chart as its block describes it. Its names are checked against the tables later.
#[derive(Clone, Debug)]
pub struct Chart {
    form: Form,
    at: Location,
    pub tables: Vec<SpannedText>,
    rows: Vec<SpannedText>,
    columns: Vec<SpannedText>,
    x: Option<SpannedText>,
    x_scale: Scale,
    y_scale: Scale,
    guides: Vec<GuideSpec>,
}

impl Chart {
    pub fn read(reader: &mut Reader, map: &Node, form: Form) -> Option<Self> {
        let help = "add `table:` with the `id` of a `measure` block";
        let tables = reader.required(map, key::TABLE, help);
        let mut chart = Self {
            form,
            at: map.at.clone(),
            tables: reader.list(tables),
            rows: reader.list(map.filled(key::ROWS)),
            columns: reader.list(map.filled(key::COLUMNS)),
            x: None,
            x_scale: Scale::Linear,
            y_scale: Scale::Linear,
            guides: guides::read(reader, map),
        };
        if form != Form::Bar {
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
            && let Some(what) = chart.what_needs_x()
        {
            let help = match form {
                Form::Bar => "use `y` in a bar chart, or draw `type: points`",
                Form::Line | Form::Points => "name the column of x values in `x`",
            };
            return reader.fail(&map.at, format!("{what} needs `x`"), help);
        }
        Some(chart)
    }

    fn what_needs_x(&self) -> Option<&'static str> {
        if self.form == Form::Points {
            return Some("a chart of points");
        }
        if self.x_scale == Scale::Log {
            return Some("`x_scale`");
        }
        let has_x_line =
            self.guides.iter().any(|guide| guide.direction != guides::Direction::Level);
        has_x_line.then_some("a line with `x` or `slope`")
    }

    /// Reports what the chart cannot draw of `measurements`, whether or not they have been run.
    pub fn check(&self, reader: &mut Reader, measurements: &EntryRecords) {
        self.plot(reader, measurements, RunFilter::All);
    }

    /// `None` while one of its tables is unmeasured.
    pub fn draw(&self, measurements: &EntryRecords, runs: RunFilter) -> Option<String> {
        let plot =
            self.plot(&mut Reader::new(Code::Figure, &mut Vec::new()), measurements, runs)?;
        Some(match self.form {
            Form::Bar => bar::draw(&plot),
            Form::Line => plane::draw_lines(&plot),
            Form::Points => plane::draw_points(&plot),
        })
    }

    pub fn shown_results(&self, measurements: &EntryRecords) -> Option<ShownResults> {
        let selection =
            Selection::of(self, &mut Reader::new(Code::Figure, &mut Vec::new()), measurements)?;
        let columns = || selection.x.iter().chain(&selection.columns);
        let mut shown = ShownResults::default();
        shown
            .labels
            .extend(selection.tables.iter().map(|table| table.measured.row_heading.clone()));
        for column in columns() {
            shown.labels.push(column.label.clone());
            shown.labels.extend(column.unit.clone());
        }
        for row in &selection.rows {
            let table_id = &selection.tables[row.table].measured.id;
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

    fn plot(
        &self,
        reader: &mut Reader,
        measurements: &EntryRecords,
        runs: RunFilter,
    ) -> Option<Plot> {
        for guide in &self.guides {
            guide.check_names(reader, measurements);
        }
        let selection = Selection::of(self, reader, measurements)?;
        if reader.has_failed() || !selection.is_measured() {
            return None;
        }
        Plot::of(self, &selection, runs, reader, measurements)
    }
}
