//! Reference lines, whose places are formulas over the entry's measured cells.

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// At one value of y.
    Level,
    /// At one value of x.
    Upright,
    /// y is x times the value.
    Sloped,
}

const DIRECTIONS: [(&str, Direction); 3] =
    [(key::Y, Direction::Level), (key::X, Direction::Upright), (key::SLOPE, Direction::Sloped)];

#[derive(Clone, Debug)]
pub struct GuideSpec {
    pub label: String,
    pub direction: Direction,
    pub formula: Expr,
}

pub fn read(reader: &mut Reader, map: &Node) -> Vec<GuideSpec> {
    let Some(list) = map.filled(key::LINES) else { return Vec::new() };
    if list.items().len() > MAX_GUIDES {
        reader.error(list.at(), format!("a chart has at most {MAX_GUIDES} lines"), "draw fewer");
        return Vec::new();
    }
    list.items().filter_map(|item| GuideSpec::read(reader, item.node)).collect()
}

impl GuideSpec {
    fn read(reader: &mut Reader, map: &Node) -> Option<Self> {
        reader.check_keys(map, KEYS);
        map.pairs()?;
        let label = reader.required(map, key::LABEL, "say what the line stands for");
        let label = reader.text(label);
        let mut given = DIRECTIONS.iter().filter_map(|&(key, way)| Some((map.filled(key)?, way)));
        let (Some((field, direction)), None) = (given.next(), given.next()) else {
            let help = "give it one, as in `y: experiment.row.column`";
            return reader.fail(&map.at, "a line takes one of `y`, `x` and `slope`", help);
        };
        match Expr::parse(&reader.text(field)?, field.at()) {
            Ok(formula) => Some(Self { label: label?, direction, formula }),
            Err(problem) => report(reader, problem),
        }
    }

    /// Reports each name that no run could give a value.
    pub fn check_names(&self, reader: &mut Reader, measurements: &EntryRecords) {
        self.formula.term.walk(&mut |term| {
            if let Term::Name(name) = term
                && let Err(problem) = check_name(name, &self.formula.at, measurements)
            {
                report::<()>(reader, problem);
            }
        });
    }

    /// `None` after a mistake, and where a cell has no number on that GPU.
    pub fn value_on(
        &self,
        platform: &Platform,
        reader: &mut Reader,
        measurements: &EntryRecords,
    ) -> Option<f64> {
        let mut cells = Cells { platform, measurements, lacks_a_value: false };
        match self.formula.term.evaluate(&mut cells, &self.formula.at) {
            _ if cells.lacks_a_value => None,
            Ok(value) => value.number().filter(|number| number.is_finite()).or_else(|| {
                let message = format!("the line `{}` has no number on {platform}", self.label);
                reader.fail(&self.formula.at, message, "compute it from cells that hold numbers")
            }),
            Err(problem) => report(reader, problem),
        }
    }
}

fn report<T>(reader: &mut Reader, problem: Diagnostic) -> Option<T> {
    reader.report(Diagnostic { code: Code::Figure, ..problem });
    None
}

fn experiment<'a>(id: &str, measurements: &'a EntryRecords) -> Option<&'a ExperimentRuns> {
    measurements.runs.iter().find(|runs| runs.outline.id == id)
}

fn check_name(name: &Name, at: &Location, measurements: &EntryRecords) -> Result<(), Diagnostic> {
    if name.entry.is_some() || !name.records.is_empty() {
        let message = "a line reads its own entry's cells, on the GPU that is drawn";
        return Err(Diagnostic::error(Code::Figure, at, message, "write `experiment.row.column`"));
    }
    let parts = name.parts();
    let (id, cell) = (parts[0], &parts[1..]);
    let Some(runs) = experiment(id, measurements) else {
        if measurements.has_errors() {
            return Ok(());
        }
        let ids = measurements.runs.iter().map(|runs| runs.outline.id.as_str());
        let help = suggest(id, ids, "write `experiment.row.column`");
        let message = format!("this entry has no experiment `{id}`");
        return Err(Diagnostic::error(Code::Figure, at, message, help));
    };
    if let Some(stored) = runs.fresh.first() {
        stored.run.results.find(cell, at)?;
    } else if let Some(skeleton) = runs.outline.skeleton() {
        skeleton.find(cell, at)?;
    }
    Ok(())
}

/// The run on `platform` or else one on the same GPU, since two compilers may differ in version.
pub fn run_on<'a>(runs: &'a ExperimentRuns, platform: &Platform) -> Option<&'a StoredRun> {
    let on_same_gpu = || runs.fresh.iter().find(|stored| stored.platform.gpu == platform.gpu);
    runs.fresh_on(platform).or_else(on_same_gpu)
}

struct Cells<'a> {
    platform: &'a Platform,
    measurements: &'a EntryRecords,
    lacks_a_value: bool,
}

impl Scope for Cells<'_> {
    fn name(&mut self, name: &Name, at: &Location) -> Result<Value, Diagnostic> {
        let parts = name.parts();
        let runs = experiment(parts[0], self.measurements);
        let stored = runs.and_then(|runs| run_on(runs, self.platform));
        let found = stored.and_then(|stored| stored.run.results.find(&parts[1..], at).ok());
        let value = found.map_or(Value::None, |found| found.reading.value);
        self.lacks_a_value |= value == Value::None;
        Ok(value)
    }
}
