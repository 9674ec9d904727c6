//! What `measure` tells its caller: each experiment as it ends, and a summary.

use std::collections::{BTreeMap, BTreeSet};

use crate::device::Device;
use crate::support::diagnostic::{Code, Diagnostic};
use crate::support::hinted::HintedError;
use crate::view::table::Body;

/// Is told of a run as it goes on.
pub trait Observer {
    /// Each problem comes once.
    fn problems(&mut self, problems: &[Diagnostic]);
    /// `device` is `None` where nothing will run on a GPU.
    fn started(&mut self, device: Option<&Device>, experiments: usize);
    /// Called a few times a second while an experiment runs.
    fn waiting(&mut self);
    fn ended(&mut self, report: &Report);
    fn pruned(&mut self, id: &str, record: &str);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Compiled,
    Saved,
    Unchanged,
    Agrees,
    Compared,
    /// It needs another kind of machine, by its own word.
    Skipped,
    /// The machine lacks a tool or a package for it.
    LeftOut,
    Differs,
    Failed,
}

/// How one experiment ended.
#[derive(Clone, Debug)]
pub struct Report {
    /// `slug#id`.
    pub name: String,
    pub outcome: Outcome,
    /// The heading above the rows' labels, and the results.
    pub table: Option<(String, Body)>,
    /// How the saved results differ from the ones that they replace.
    pub changes: Vec<String>,
    /// The record that was written.
    pub record: Option<String>,
    /// Why it ended so, where the outcome alone does not say.
    pub reason: Option<String>,
    /// For a comparison: each platform that has a record, and its results.
    pub published: Vec<(String, Body)>,
}

impl Report {
    pub fn new(name: String, outcome: Outcome) -> Self {
        Self {
            name,
            outcome,
            table: None,
            changes: Vec::new(),
            record: None,
            reason: None,
            published: Vec::new(),
        }
    }
}

#[derive(Debug, Default)]
pub struct Summary {
    pub outcomes: BTreeMap<Outcome, usize>,
    pub problems: BTreeSet<Diagnostic>,
    /// What the machine lacks.
    pub missing: Vec<HintedError>,
    pub pruning: Pruning,
    /// Whether errors in `book.toml` or in the book's folders stopped the run at its start.
    pub is_book_unreadable: bool,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub enum Pruning {
    #[default]
    NotDone,
    StoppedByErrors,
    Dropped(usize),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Conclusion {
    Success,
    BookHasErrors,
    MachineLacksSomething,
}

impl Summary {
    pub fn has_errors(&self) -> bool {
        self.problems.iter().any(|problem| problem.is_error() && problem.code != Code::MissingTool)
    }

    pub fn lacks_nothing(&self) -> bool {
        self.missing.is_empty() && !self.outcomes.contains_key(&Outcome::LeftOut)
    }

    pub fn has_run(&self) -> bool {
        !self.outcomes.is_empty()
    }

    pub fn has_written(&self) -> bool {
        self.outcomes.contains_key(&Outcome::Saved)
    }

    pub fn conclusion(&self) -> Conclusion {
        if self.has_errors() && (self.lacks_nothing() || self.has_run()) {
            Conclusion::BookHasErrors
        } else if self.lacks_nothing() {
            Conclusion::Success
        } else {
            Conclusion::MachineLacksSomething
        }
    }
}

/// Passes events on to an observer, and adds them up.
pub(super) struct Reporter<'a> {
    pub observer: &'a mut dyn Observer,
    pub summary: Summary,
}

impl<'a> Reporter<'a> {
    pub fn new(observer: &'a mut dyn Observer) -> Self {
        Self { observer, summary: Summary::default() }
    }

    pub fn problems(&mut self, mut problems: Vec<Diagnostic>) {
        problems.sort();
        problems.retain(|problem| self.summary.problems.insert(problem.clone()));
        self.observer.problems(&problems);
    }

    pub fn ended(&mut self, report: &Report, problems: Vec<Diagnostic>) {
        *self.summary.outcomes.entry(report.outcome).or_default() += 1;
        self.observer.ended(report);
        self.problems(problems);
    }
}

/// The first few changes, and the number of the rest.
pub(super) fn abridged(mut changes: Vec<String>) -> Vec<String> {
    const MAX_SHOWN: usize = 10;
    if changes.len() > MAX_SHOWN + 1 {
        let more = changes.split_off(MAX_SHOWN).len();
        changes.push(format!("and {more} more"));
    }
    changes
}
