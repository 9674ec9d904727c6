//! Figures drawn at build time from `figure` blocks, and editors' own SVG made harmless.
//!
//! A drawing is markup with classes and no colours, so the theme's figures.css suits it to either scheme.

mod borrowing;
mod chart;
mod coverage;
mod key;
mod launch;
mod shape;
mod svg;
mod tracer;
mod variants;

pub use borrowing::{Borrowing, ShownResults};
pub use chart::RunFilter;
pub use svg::sanitize_svg;
pub use variants::{gpu_names, variant_names};

use crate::input::fields::Reader;
use crate::input::{SpannedText, yaml};
use crate::support::diagnostic::{Code, Diagnostic};
use crate::support::html::escape;
use crate::view::EntryRecords;
use crate::view::table::TableView;
use chart::Form;

const COMMON_KEYS: &[&str] = &[key::ALT, key::CAPTION, key::TYPE];

#[derive(Clone, Copy)]
enum Type {
    Coverage,
    Launch,
    Chart(Form),
    Table,
    Tracer,
}

const TYPES: &[(&str, Type)] = &[
    ("coverage", Type::Coverage),
    ("launch", Type::Launch),
    ("bar", Type::Chart(Form::Bar)),
    ("line", Type::Chart(Form::Line)),
    ("points", Type::Chart(Form::Points)),
    ("table", Type::Table),
    ("tracer", Type::Tracer),
];

impl Type {
    /// The keys that it has beside [`COMMON_KEYS`].
    fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Coverage => coverage::KEYS,
            Self::Launch => launch::KEYS,
            Self::Chart(Form::Bar) => chart::BAR_KEYS,
            Self::Chart(Form::Line | Form::Points) => chart::PLANE_KEYS,
            Self::Table => borrowing::TABLE_KEYS,
            Self::Tracer => tracer::KEYS,
        }
    }
}

/// A parsed `figure` block.
#[derive(Clone, Debug)]
pub struct Figure {
    /// Inline Markdown, which may quote values; so is the caption.
    pub alt: SpannedText,
    pub caption: Option<SpannedText>,
    /// Set if it shows another entry's results.
    pub borrowing: Option<Borrowing>,
    drawing: Drawing,
}

#[derive(Clone, Debug)]
enum Drawing {
    Coverage(coverage::Coverage),
    Launch(launch::Launch),
    Chart(chart::Chart),
    /// Another entry's Measured table, which the theme draws.
    Table,
    Tracer(tracer::Tracer),
}

impl Figure {
    /// Reads the block's keys. The tables that a chart names are left to [`Self::check`].
    pub fn parse(block: &SpannedText, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        let node = yaml::parse(&block.text, &block.at, Code::Figure, diagnostics)?;
        let reader = &mut Reader::new(Code::Figure, diagnostics);
        if node.pairs().is_none() {
            return reader.fail(&node.at, "a figure needs keys", "write `key: value` on each line");
        }
        let mut alt = reader.spanned_text(node.filled(key::ALT));
        // A table is text, which needs no alternative.
        if node.get(key::TYPE).and_then(|name| name.text()) == Some("table") {
            alt.get_or_insert_with(|| SpannedText::new("", block.at.clone()));
        }
        if alt.is_none() {
            let message = "this figure has no alt text";
            let help = "add `alt:` with what the figure shows, for a reader who cannot see it";
            reader.report(Diagnostic::error(Code::AltText, &block.at, message, help));
        }
        let caption = reader.spanned_text(node.filled(key::CAPTION));
        let names: Vec<&str> = TYPES.iter().map(|&(name, _)| name).collect();
        let help = format!("add `type:` with one of `{}`", names.join("`, `"));
        let type_field = reader.required(&node, key::TYPE, &help);
        let figure_type = reader.choice(type_field, TYPES)?;
        let mut borrowing = None;
        let drawing = match figure_type {
            Type::Coverage => coverage::Coverage::read(reader, &node).map(Drawing::Coverage),
            Type::Launch => launch::Launch::read(reader, &node).map(Drawing::Launch),
            Type::Chart(form) => chart::Chart::read(reader, &node, form).map(|mut chart| {
                borrowing = borrowing::take_slug(reader, &mut chart.tables);
                Drawing::Chart(chart)
            }),
            Type::Table => {
                borrowing = borrowing::read_table(reader, &node);
                Some(Drawing::Table)
            }
            Type::Tracer => tracer::Tracer::read(reader, &node).map(Drawing::Tracer),
        };
        reader.check_keys(&node, &[COMMON_KEYS, figure_type.keys()].concat());
        if reader.has_failed() {
            return None;
        }
        Some(Self { alt: alt?, caption, borrowing, drawing: drawing? })
    }

    /// Like [`Self::check_against`], with the entry's own measurements. It leaves a figure that
    /// shows another entry's for later, when that entry is known.
    pub fn check(&self, own: &EntryRecords, diagnostics: &mut Vec<Diagnostic>) -> bool {
        self.borrowing.is_some() || self.check_against(own, diagnostics)
    }

    /// Reports what a chart cannot draw of `measurements`. Returns whether all is well.
    pub fn check_against(
        &self,
        measurements: &EntryRecords,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> bool {
        let Drawing::Chart(chart) = &self.drawing else { return true };
        let reader = &mut Reader::new(Code::Figure, diagnostics);
        chart.check(reader, measurements);
        !reader.has_failed()
    }

    /// For `type: table`, the table among the other entry's `measurements`.
    pub fn table<'m>(&self, measurements: &'m EntryRecords) -> Option<&'m TableView> {
        let (Drawing::Table, Some(borrowing)) = (&self.drawing, &self.borrowing) else {
            return None;
        };
        let mut tables = measurements.tables.iter().flatten();
        tables.find(|table| borrowing.experiment_ids.contains(&table.id))
    }

    pub fn shown_results(&self, measurements: &EntryRecords) -> ShownResults {
        let shown = match &self.drawing {
            Drawing::Chart(chart) => chart.shown_results(measurements),
            _ => {
                self.table(measurements).map(|table| borrowing::shown_by_table(table, measurements))
            }
        };
        shown.unwrap_or_default()
    }

    /// The picture as HTML, without its caption. `alt` is plain text.
    pub fn draw(&self, measurements: &EntryRecords, runs: RunFilter, alt: &str) -> String {
        let picture = match &self.drawing {
            Drawing::Coverage(coverage) => coverage.draw(),
            Drawing::Launch(launch) => launch.draw(),
            Drawing::Chart(chart) => match chart.draw(measurements, runs) {
                Some(picture) => picture,
                None => {
                    return format!(
                        "<p class=\"unmeasured\">This chart waits for a measurement. {}</p>",
                        escape(alt)
                    );
                }
            },
            Drawing::Table => return String::new(),
            Drawing::Tracer(tracer) => return tracer.draw(alt),
        };
        let may_scroll = matches!(&self.drawing, Drawing::Launch(launch) if launch.may_scroll());
        let scrolling = if may_scroll { " class=\"scrolls\" tabindex=\"0\"" } else { "" };
        format!("<div role=\"img\" aria-label=\"{}\"{scrolling}>{picture}</div>", escape(alt))
    }
}

/// A whole number with commas between its thousands.
fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let mut out = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            out.push(',');
        }
        out.push(digit);
    }
    out
}

/// `1 block`, `2,000 blocks`.
fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// `part` of `whole` as a CSS or SVG length.
fn percent(part: f64, whole: f64) -> String {
    let to_three_decimals = (part / whole * 1e5).round() / 1e3;
    // Adding zero turns -0 into 0.
    format!("{}%", to_three_decimals + 0.0)
}
