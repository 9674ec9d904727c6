//! The numbers that a chart draws, for each GPU that gave different ones. All text here is markup.

use super::axis::Scale;
use super::guides::{Direction, run_on};
use super::selection::{RunFilter, Selection, cell};
use super::{COLOURS, Chart, Form};
use crate::device::Platform;
use crate::expr::format::Format;
use crate::expr::value::Value;
use crate::figure::variants::names_of_groups;
use crate::input::fields::Reader;
use crate::support::html::{escape, label};
use crate::view;
use crate::view::EntryRecords;
use crate::view::table::{Body, Cell, Column, Provenance};

/// figures.css has this many dash patterns for reference lines.
const DASHES: usize = 6;

pub struct Plot {
    pub title: String,
    pub x_title: String,
    pub x_scale: Scale,
    pub y_scale: Scale,
    pub categories: Vec<String>,
    pub gpus: Vec<Gpu>,
}

/// What one GPU gave, or several that agree.
pub struct Gpu {
    pub name: String,
    pub series: Vec<Series>,
    /// Where each category lies along the x axis, if a column says so.
    pub xs: Option<Vec<Option<Cell>>>,
    pub guides: Vec<Guide>,
}

pub struct Series {
    /// The column's label, where the chart has several.
    pub column: Option<String>,
    /// One for each category.
    pub cells: Vec<Option<Cell>>,
}

#[derive(Clone, PartialEq)]
pub struct Guide {
    /// The class that gives the line its dashes.
    pub class: String,
    pub label: String,
    pub direction: Direction,
    pub value: f64,
    /// The value with its unit.
    pub text: String,
}

/// The runs on one platform.
struct Results {
    /// One for each table.
    bodies: Vec<Option<Body>>,
    guides: Vec<Guide>,
    /// Equal for platforms that would be drawn alike.
    likeness: Vec<String>,
    runs: Vec<Provenance>,
}

impl Plot {
    pub fn of(
        chart: &Chart,
        selection: &Selection,
        filter: RunFilter,
        reader: &mut Reader,
        measurements: &EntryRecords,
    ) -> Option<Self> {
        let mut distinct: Vec<Results> = Vec::new();
        for platform in platforms(selection, filter) {
            let guides = guides_on(platform, chart, selection, reader, measurements);
            let results = Results::on(platform, selection, filter, guides);
            match distinct.iter_mut().find(|known| known.likeness == results.likeness) {
                Some(known) => known.runs.extend(results.runs),
                None => distinct.push(results),
            }
        }
        let Selection { rows, columns, x, tables } = selection;
        // The bars of a lone row are its columns.
        let by_column = chart.form == Form::Bar && rows.len() == 1 && columns.len() > 1;
        let groups: Vec<&[Provenance]> = distinct.iter().map(|each| &each.runs[..]).collect();
        let names = names_of_groups(&groups);
        let gpus = distinct.iter().zip(names);
        let plot = Self {
            title: match &columns[..] {
                [only] => with_unit(only),
                _ => escape(columns.first()?.unit.as_deref().unwrap_or("")),
            },
            x_title: x.as_ref().map_or_else(|| label(&tables[0].measured.row_heading), with_unit),
            x_scale: chart.x_scale,
            y_scale: chart.y_scale,
            categories: match by_column {
                true => columns.iter().map(|column| label(&column.label)).collect(),
                false => rows.iter().map(|row| label(&row.label)).collect(),
            },
            gpus: gpus.map(|(results, name)| results.to_gpu(&name, selection, by_column)).collect(),
        };
        plot.check_log_scales(chart, reader);
        (!reader.has_failed()).then_some(plot)
    }

    fn check_log_scales(&self, chart: &Chart, reader: &mut Reader) {
        let has_falling_slope = self.guides(Direction::Sloped).any(|slope| slope <= 0.0);
        let axes = [("an x", self.x_scale, self.xs()), ("a y", self.y_scale, self.ys())];
        for (name, scale, values) in axes {
            if scale == Scale::Log && values.iter().any(|&value| value <= 0.0) {
                let message = format!("a log scale cannot place {name} of zero or less");
                reader.error(&chart.at, message, "leave that row out with `rows`");
            }
        }
        if has_falling_slope {
            reader.error(&chart.at, "a line's `slope` is zero or less", "use `y` for a level line");
        }
    }

    /// Every value along the x axis, those of upright lines included.
    pub fn xs(&self) -> Vec<f64> {
        let cells = self.gpus.iter().flat_map(|gpu| gpu.xs.iter().flatten());
        cells.filter_map(number).chain(self.guides(Direction::Upright)).collect()
    }

    /// Every value along the y axis, those of level lines included.
    pub fn ys(&self) -> Vec<f64> {
        let cells = self.series().flat_map(|(_, series)| &series.cells);
        cells.filter_map(number).chain(self.guides(Direction::Level)).collect()
    }

    fn guides(&self, direction: Direction) -> impl Iterator<Item = f64> {
        self.gpus.iter().flat_map(move |gpu| gpu.guide_values(direction))
    }

    /// In the order of their colours.
    pub fn series(&self) -> impl Iterator<Item = (&Gpu, &Series)> {
        self.gpus.iter().flat_map(|gpu| gpu.series.iter().map(move |series| (gpu, series)))
    }

    /// The lines of all GPUs for one drawing, each with its classes and its words in the legend.
    /// A line that differs between GPUs takes the colour of each one's first series.
    pub fn shared_guides(&self) -> Vec<(&Gpu, &Guide, String, String)> {
        let mut shared = Vec::new();
        for (index, gpu) in self.gpus.iter().enumerate() {
            for guide in &gpu.guides {
                if !self.gpus.iter().all(|other| other.guides.contains(guide)) {
                    let class = format!("{} {}", guide.class, colour(index * gpu.series.len()));
                    let words = format!("{}, {}: {}", guide.label, gpu.name, guide.text);
                    shared.push((gpu, guide, class, words));
                } else if index == 0 {
                    shared.push((gpu, guide, guide.class.clone(), guide.words()));
                }
            }
        }
        shared
    }

    /// The title and legends of a drawing that has all GPUs in it.
    pub fn heading(&self) -> String {
        let mut legend = String::new();
        for (index, (gpu, series)) in self.series().enumerate() {
            let column = series.column.as_ref().map(|column| format!("{column}, "));
            let name = column.unwrap_or_default() + &gpu.name;
            legend += &format!("<span class=\"{}\">{name}</span> ", colour(index));
        }
        let guides = self.shared_guides().into_iter().map(|(_, _, class, words)| (class, words));
        title_line(&self.title, &legend) + &guide_legend(guides)
    }
}

impl Gpu {
    pub fn guide_values(&self, direction: Direction) -> impl Iterator<Item = f64> {
        let guides = self.guides.iter().filter(move |guide| guide.direction == direction);
        guides.map(|guide| guide.value)
    }
}

impl Guide {
    pub fn words(&self) -> String {
        format!("{}: {}", self.label, self.text)
    }
}

impl Results {
    fn on(
        platform: &Platform,
        selection: &Selection,
        filter: RunFilter,
        guides: Vec<Guide>,
    ) -> Self {
        let likeness = guides.iter().map(Guide::words).collect();
        let mut results = Self { bodies: Vec::new(), guides, likeness, runs: Vec::new() };
        for (index, table) in selection.tables.iter().enumerate() {
            let is_drawn =
                |stored: &&_| filter.of(table.runs).iter().any(|run| std::ptr::eq(run, *stored));
            let Some(stored) = run_on(table.runs, platform).filter(is_drawn) else {
                results.bodies.push(None);
                continue;
            };
            let body = view::whole_body(&table.runs.outline, &stored.run.results);
            // The page's table has merged the runs that agree, but only in the columns it shows.
            let is_this_run =
                |run: &&Provenance| run.gpu == platform.gpu && run.cuda == stored.platform.cuda;
            for (number, variant) in table.measured.variants.iter().enumerate() {
                let Some(run) = variant.runs.iter().find(is_this_run) else { continue };
                results.likeness.push(format!("table {index}, variant {number}"));
                if results.runs.is_empty() {
                    results.runs.push(run.clone());
                }
            }
            let drawn = selection.columns.iter().chain(&selection.x);
            for column in drawn.filter(|column| table.is_hidden(&column.id)) {
                let rows = selection.rows.iter().filter(|row| row.table == index);
                let cells = rows.filter_map(|row| cell(&body, &row.id, &column.id));
                results.likeness.extend(cells.map(|cell| cell.text.clone()));
            }
            results.bodies.push(Some(body));
        }
        results
    }

    fn to_gpu(&self, name: &str, selection: &Selection, by_column: bool) -> Gpu {
        let cells_of = |column: &Column| -> Vec<Option<Cell>> {
            let rows = selection.rows.iter();
            rows.map(|row| cell(self.bodies[row.table].as_ref()?, &row.id, &column.id).cloned())
                .collect()
        };
        let columns = &selection.columns;
        let series = if by_column {
            vec![Series { column: None, cells: columns.iter().flat_map(cells_of).collect() }]
        } else {
            let series_of = |column: &Column| Series {
                column: (columns.len() > 1).then(|| label(&column.label)),
                cells: cells_of(column),
            };
            columns.iter().map(series_of).collect()
        };
        let xs = selection.x.as_ref().map(cells_of);
        Gpu { name: escape(name), series, xs, guides: self.guides.clone() }
    }
}

/// Those of the first table, and then the GPUs that ran only a later one.
fn platforms<'a>(selection: &Selection<'a>, filter: RunFilter) -> Vec<&'a Platform> {
    let mut platforms: Vec<&Platform> = Vec::new();
    for table in &selection.tables {
        let known = platforms.clone();
        let own = filter.of(table.runs).iter().map(|stored| &stored.platform);
        platforms
            .extend(own.filter(|platform| known.iter().all(|other| other.gpu != platform.gpu)));
    }
    platforms
}

fn guides_on(
    platform: &Platform,
    chart: &Chart,
    selection: &Selection,
    reader: &mut Reader,
    measurements: &EntryRecords,
) -> Vec<Guide> {
    let x_unit = selection.x.as_ref().and_then(|column| column.unit.clone());
    let y_unit = selection.columns.first().and_then(|column| column.unit.clone());
    let mut guides = Vec::new();
    for (index, spec) in chart.guides.iter().enumerate() {
        let Some(value) = spec.value_on(platform, reader, measurements) else { continue };
        let unit = match spec.direction {
            Direction::Level => y_unit.clone(),
            Direction::Upright => x_unit.clone(),
            Direction::Sloped => {
                y_unit.as_ref().zip(x_unit.as_ref()).map(|(y, x)| format!("{y} per {x}"))
            }
        };
        let mut text = Format::Automatic.apply(&Value::Real(value));
        if let Some(unit) = unit {
            text += &format!(" {unit}");
        }
        guides.push(Guide {
            class: format!("guide guide-{}", index % DASHES),
            label: label(&spec.label),
            direction: spec.direction,
            value,
            text: escape(&text),
        });
    }
    guides
}

pub fn number(cell: &Option<Cell>) -> Option<f64> {
    cell.as_ref()?.number
}

/// The class that colours the series `index`.
pub fn colour(index: usize) -> String {
    format!("series-{}", index % COLOURS)
}

pub fn title_line(title: &str, legend: &str) -> String {
    format!("<p class=\"chart-title\"><b>{title}</b> <span class=\"legend\">{legend}</span></p>")
}

/// A sample of each reference line, from its classes and its words.
pub fn guide_legend(guides: impl Iterator<Item = (String, String)>) -> String {
    let mut items = String::new();
    for (class, words) in guides {
        let sample =
            format!("<svg><line class=\"{class}\" x2=\"100%\" y1=\"50%\" y2=\"50%\"/></svg>");
        items += &format!("<span>{sample}{words}</span> ");
    }
    if items.is_empty() { items } else { format!("<p class=\"guide-legend\">{items}</p>") }
}

fn with_unit(column: &Column) -> String {
    match &column.unit {
        Some(unit) if *unit != column.label => {
            format!("{} ({})", label(&column.label), escape(unit))
        }
        _ => label(&column.label),
    }
}
