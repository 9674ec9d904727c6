//! Fills an experiment's table by asking a runner's [`Instruments`].
//!
//! Cells and variables are evaluated on demand, and a launch runs when a cell first needs it. A dry
//! run does the same with no instruments: every result is `none`, so it finds the editor's mistakes
//! and learns what must be compiled.

mod arguments;
mod dry_run;
mod evaluation;
pub mod evidence;
pub mod gpu;
mod helpers;
mod launches;
mod plan;
mod program;
mod readings;
mod scope;
#[cfg(test)]
mod tests;
mod variables;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use dry_run::{dry_run, lost_fractions, mistakes};
pub use helpers::HelperCounters;
pub use plan::{CHECKSUM, HOLD, HOLD_SOURCE, Plan, TYPE_CHECKS, TablePlan};

use crate::device::Device;
use crate::expr::Truncation;
use crate::expr::value::CellValue;
use crate::results::Results;
use crate::spec::{Check, Execution, Experiment, Layer, fingerprint};
use crate::support::diagnostic::Diagnostic;
use crate::support::maps::IndexMap;
use evidence::{CompilerOutput, Findings, Instruments, Invocation, KernelCounters};
use gpu::{LaunchResult, Timing};

type Evaluated<T> = Result<T, Diagnostic>;

/// A table that has run.
pub struct RunOutput {
    pub results: Results,
    pub transcript: Vec<String>,
    pub warnings: Vec<Diagnostic>,
}

/// All that a real run has and a dry run lacks.
pub struct Equipment<'a> {
    /// `None` for code that is only compiled.
    pub device: Option<&'a Device>,
    /// One for each of the plan's builds.
    pub compiled: &'a [CompilerOutput],
    pub instruments: Instruments<'a>,
}

/// `plan` is what [`dry_run`] gave for this device.
pub fn fill(
    experiment: &Experiment,
    plan: &TablePlan,
    equipment: Equipment,
) -> Evaluated<RunOutput> {
    match &experiment.execution {
        Execution::Process(program) => program::fill(experiment, program, plan, equipment),
        Execution::Launches | Execution::CompileOnly => {
            let Equipment { device, compiled, mut instruments } = equipment;
            let equipment = Equipment { device, compiled, instruments: instruments.reborrow() };
            Table::new(experiment, plan.clone()).equipped(equipment).fill()
        }
    }
}

/// One row under one of the columns' distinct `with`s: one set of launches, or one run of a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Case {
    row: usize,
    group: usize,
}

#[derive(Default)]
struct CaseState {
    build: Option<usize>,
    result: Option<LaunchResult>,
    timing: Option<Timing>,
    /// A cell describes the launch, so it must really be tried.
    is_described: bool,
    /// A cell would show a refusal.
    is_status_shown: bool,
}

/// What a tool has watched. The rows that one run of a program prints share that run.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Watched {
    Launches(Case),
    Program(Invocation),
}

/// Something whose evaluation may need other things to be evaluated first.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Pending {
    Column(usize),
    Variable(String),
    Launch,
}

/// A case, perhaps one of its several launches, and what is evaluated there.
type Key = (Case, Option<usize>, Pending);

struct Table<'a> {
    experiment: &'a Experiment,
    device: Option<&'a Device>,
    compiled: &'a [CompilerOutput],
    /// `None` in a dry run.
    instruments: Option<Instruments<'a>>,
    plan: TablePlan,
    /// The columns' distinct `with`s, and which of them each column has.
    groups: Vec<&'a Layer>,
    group_of: Vec<usize>,
    cache: Cache,
    progress: Progress,
    output: Output,
}

/// What has been evaluated already, so that nothing is launched or computed twice.
#[derive(Default)]
struct Cache {
    /// By row and column.
    cells: FxHashMap<(usize, usize), CellValue>,
    /// The cells whose value is a `float`.
    floats: FxHashSet<(usize, usize)>,
    variables: FxHashMap<Key, (CellValue, Truncation)>,
    states: FxHashMap<Case, CaseState>,
    counters: FxHashMap<Watched, Rc<[KernelCounters]>>,
    /// By the workload, the sanitizer's check, and the bytes of padding.
    findings: FxHashMap<(Watched, Check, u64), Findings>,
    /// The case whose buffers are on the GPU, as one run left them.
    case_on_gpu: Option<Case>,
}

/// The state that detects cycles and bounds a dry run.
#[derive(Default)]
struct Progress {
    /// The evaluations in progress, outermost first.
    pending: Vec<Key>,
    /// How many cells, variables and launches have been evaluated.
    steps: usize,
}

/// The text that an evaluation produces besides its cells.
#[derive(Default)]
struct Output {
    /// What the kernels printed.
    printed: String,
    /// The transcript.
    log: Vec<String>,
    warnings: Vec<Diagnostic>,
}

/// The scope in which one expression of a case is evaluated.
struct CellScope<'t, 'a> {
    table: &'t mut Table<'a>,
    case: Case,
    /// Which of several launches adds its variables.
    step: Option<usize>,
    /// The largest spread among the timings read so far.
    spread: Option<f64>,
    truncation: Truncation,
}

impl<'a> Table<'a> {
    fn new(experiment: &'a Experiment, plan: TablePlan) -> Self {
        let mut groups: IndexMap<String, &Layer> = IndexMap::default();
        let columns = experiment.columns.values();
        let group_of = columns
            .map(|column| groups.insert_full(fingerprint::layer(&column.with), &column.with).0)
            .collect();
        Self {
            experiment,
            device: None,
            compiled: &[],
            instruments: None,
            plan,
            groups: groups.into_values().collect(),
            group_of,
            cache: Cache::default(),
            progress: Progress::default(),
            output: Output::default(),
        }
    }

    fn equipped(self, Equipment { device, compiled, instruments }: Equipment<'a>) -> Self {
        Self { device, compiled, instruments: Some(instruments), ..self }
    }

    fn is_dry_run(&self) -> bool {
        self.instruments.is_none()
    }

    fn scope(&mut self, case: Case, step: Option<usize>) -> CellScope<'_, 'a> {
        CellScope { table: self, case, step, spread: None, truncation: Truncation::Nothing }
    }

    fn state(&mut self, case: Case) -> &mut CaseState {
        self.cache.states.entry(case).or_default()
    }

    /// The case of a row by itself, with no column's variables.
    fn plain_case(&self, row: usize) -> Case {
        let group = self.groups.iter().position(|with| with.is_empty());
        Case { row, group: group.unwrap_or(self.groups.len()) }
    }

    fn row_id(&self, row: usize) -> &'a str {
        self.experiment.rows.get_index(row).map_or("", |(id, _)| id)
    }

    fn column_id(&self, column: usize) -> &'a str {
        self.experiment.columns.get_index(column).map_or("", |(id, _)| id)
    }

    /// A case in words, to start a message with.
    fn subject(&self, case: Case) -> String {
        let mut subject = match self.experiment.execution {
            Execution::Process(_) => format!("the program `{}`", self.experiment.id),
            Execution::Launches | Execution::CompileOnly => format!("`{}`", self.experiment.id),
        };
        if self.experiment.rows.len() > 1 {
            subject = format!("the row `{}` of {subject}", self.row_id(case.row));
        }
        match self.group_of.iter().position(|&group| group == case.group) {
            Some(column) if self.groups.len() > 1 => {
                format!("the column `{}` in {subject}", self.column_id(column))
            }
            _ => subject,
        }
    }
}
