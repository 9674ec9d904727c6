//! Reference lines ("guides"), positioned by formulas over the entry's measured cells.

use crate::device::Platform;
use crate::expr::value::Value;
use crate::expr::{Expr, Name, Scope, Term};
use crate::figure::key;
use crate::input::fields::Reader;
use crate::input::yaml::Node;
use crate::record::{ExperimentRuns, StoredRun};
use crate::support::diagnostic::{Code, Diagnostic, Location, suggest};
use crate::view::EntryRecords;

const KEYS: &[&str] = &[key::LABEL, key::Y, key::X, key::SLOPE];
const MAX_GUIDES: usize = 6;

/// The orientation of a reference line, which decides what its value means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The line `y = value`.
    Horizontal,
    /// The line `x = value`.
    Vertical,
    /// The line `y = value * x`.
    Sloped,
}

const DIRECTIONS: [(&str, Direction); 3] = [
    (key::Y, Direction::Horizontal),
    (key::X, Direction::Vertical),
    (key::SLOPE, Direction::Sloped),
];

/// One item of a chart's `lines`, with its formula parsed but not evaluated.
#[derive(Clone, Debug)]
pub struct GuideSpec {
    pub label: String,
    pub direction: Direction,
    pub formula: Expr,
}

/// Parses a chart's `lines`. Invalid items are reported and skipped.
pub fn read(reader: &mut Reader, map: &Node) -> Vec<GuideSpec> {
    let Some(list) = map.filled(key::LINES) else { return Vec::new() };
    if list.items().len() > MAX_GUIDES {
        reader.error(
            list.at(),
            format!("a chart has at most {MAX_GUIDES} lines"),
            "remove some lines",
        );
        return Vec::new();
    }
    list.items().filter_map(|item| GuideSpec::read(reader, item.node)).collect()
}

impl GuideSpec {
    fn read(reader: &mut Reader, map: &Node) -> Option<Self> {
        reader.check_keys(map, KEYS);
        map.pairs()?;
        let label =
            reader.required(map, key::LABEL, "add `label:` with the line's text in the legend");
        let label = reader.text(label);
        let mut given =
            DIRECTIONS.iter().filter_map(|&(key, direction)| Some((map.filled(key)?, direction)));
        let (Some((field, direction)), None) = (given.next(), given.next()) else {
            let help = "set exactly one of these keys, as in `y: experiment.row.column`";
            return reader.fail(&map.at, "a line takes one of `y`, `x` and `slope`", help);
        };
        match Expr::parse(&reader.text(field)?, field.at()) {
            Ok(formula) => Some(Self { label: label?, direction, formula }),
            Err(diagnostic) => report(reader, diagnostic),
        }
    }

    /// Reports each name in the formula that cannot refer to a cell of any run.
    pub fn check_names(&self, reader: &mut Reader, records: &EntryRecords) {
        self.formula.term.walk(&mut |term| {
            if let Term::Name(name) = term
                && let Err(diagnostic) = check_name(name, &self.formula.at, records)
            {
                report::<()>(reader, diagnostic);
            }
        });
    }

    /// Evaluates the formula for `platform`. Returns `None` after reporting an error, or if a
    /// referenced cell has no value on that GPU.
    pub fn value_on(
        &self,
        platform: &Platform,
        reader: &mut Reader,
        records: &EntryRecords,
    ) -> Option<f64> {
        let mut cells = CellScope { platform, records, has_missing_cell: false };
        match self.formula.term.evaluate(&mut cells, &self.formula.at) {
            _ if cells.has_missing_cell => None,
            Ok(value) => value.number().filter(|number| number.is_finite()).or_else(|| {
                let message = format!("the line `{}` has no number on {platform}", self.label);
                reader.fail(
                    &self.formula.at,
                    message,
                    "compute the line from cells that hold numbers",
                )
            }),
            Err(diagnostic) => report(reader, diagnostic),
        }
    }
}

fn report<T>(reader: &mut Reader, diagnostic: Diagnostic) -> Option<T> {
    reader.report(Diagnostic { code: Code::InvalidFigure, ..diagnostic });
    None
}

fn experiment<'a>(id: &str, records: &'a EntryRecords) -> Option<&'a ExperimentRuns> {
    records.runs.iter().find(|runs| runs.outline.id == id)
}

fn check_name(name: &Name, at: &Location, records: &EntryRecords) -> Result<(), Diagnostic> {
    if name.entry.is_some() || !name.records.is_empty() {
        let message = "a line's formula cannot name another entry or a specific GPU";
        return Err(Diagnostic::error(
            Code::InvalidFigure,
            at,
            message,
            "write `experiment.row.column`",
        ));
    }
    let parts = name.parts();
    let (id, cell) = (parts[0], &parts[1..]);
    let Some(runs) = experiment(id, records) else {
        if records.has_errors() {
            return Ok(());
        }
        let ids = records.runs.iter().map(|runs| runs.outline.id.as_str());
        let help = suggest(id, ids, "write `experiment.row.column`");
        let message = format!("this entry has no experiment `{id}`");
        return Err(Diagnostic::error(Code::InvalidFigure, at, message, help));
    };
    if let Some(stored) = runs.fresh.first() {
        stored.run.results.find(cell, at)?;
    } else if let Some(skeleton) = runs.outline.skeleton() {
        skeleton.find(cell, at)?;
    }
    Ok(())
}

/// Returns the fresh run on `platform`, or else another fresh run on the same GPU. The fallback is
/// needed because two experiments may use compilers of different versions.
pub fn run_on<'a>(runs: &'a ExperimentRuns, platform: &Platform) -> Option<&'a StoredRun> {
    let on_same_gpu = || runs.fresh.iter().find(|stored| stored.platform.gpu == platform.gpu);
    runs.fresh_on(platform).or_else(on_same_gpu)
}

/// Resolves the names in a formula to the cells measured on one platform.
struct CellScope<'a> {
    platform: &'a Platform,
    records: &'a EntryRecords,
    has_missing_cell: bool,
}

impl Scope for CellScope<'_> {
    fn name(&mut self, name: &Name, at: &Location) -> Result<Value, Diagnostic> {
        let parts = name.parts();
        let runs = experiment(parts[0], self.records);
        let stored = runs.and_then(|runs| run_on(runs, self.platform));
        let found = stored.and_then(|stored| stored.run.results.find(&parts[1..], at).ok());
        let value = found.map_or(Value::None, |found| found.reading.value);
        self.has_missing_cell |= value == Value::None;
        Ok(value)
    }
}
