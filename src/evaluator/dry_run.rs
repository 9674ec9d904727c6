//! Evaluates a table with no instruments, to find mistakes and to plan the real run.

use super::plan::TablePlan;
use super::{Table, program};
use crate::device::Device;
use crate::expr::value::Value;
use crate::expr::{BinaryOperator, Term, integer_division_warning};
use crate::results::Results;
use crate::spec::{Column, Execution, Experiment};
use crate::support::diagnostic::Diagnostic;

/// `build` evaluates no more than this, so that no table can make it slow.
const BRIEF_STEPS: usize = 5000;
const MAX_PROBLEMS: usize = 20;

/// Without a `device`, its properties are `none` too.
pub fn dry_run(
    experiment: &Experiment,
    device: Option<&Device>,
) -> Result<TablePlan, Vec<Diagnostic>> {
    dry_run_within(experiment, device, usize::MAX)
}

/// The errors or the warnings of a brief dry run.
pub fn mistakes(experiment: &Experiment) -> Vec<Diagnostic> {
    dry_run_within(experiment, None, BRIEF_STEPS).map_or_else(|errors| errors, |plan| plan.warnings)
}

/// Warns of the columns whose format shows a fraction that a division has dropped from `results`.
pub fn lost_fractions(experiment: &Experiment, results: &Results) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let mut has_zero = false;
    for (id, column) in
        experiment.columns.iter().filter(|(_, column)| column.format.shows_fraction())
    {
        let Some(formula) = column.value.as_ref().filter(|_| divides(column)) else { continue };
        let mut values = results.rows.values().filter_map(|cells| Some(&cells.get(id)?.value));
        if values.clone().any(|value| matches!(value, Value::Integer(_))) {
            warnings.push(integer_division_warning(&format!("the column `{id}`"), &formula.at));
        } else {
            has_zero |= values.any(|value| *value == Value::Real(0.0));
        }
    }
    // As in `a / b * 100.0`. Only evaluating it tells that from a true zero.
    if has_zero {
        warnings.extend(mistakes(experiment).into_iter().filter(|problem| !problem.is_error()));
    }
    warnings
}

fn divides(column: &Column) -> bool {
    let mut found = false;
    if let Some(formula) = &column.value {
        formula
            .term
            .walk(&mut |term| found |= matches!(term, Term::Binary(BinaryOperator::Divide, _)));
    }
    found
}

fn dry_run_within(
    experiment: &Experiment,
    device: Option<&Device>,
    steps: usize,
) -> Result<TablePlan, Vec<Diagnostic>> {
    let with_stand_in = match &experiment.execution {
        Execution::Process(program) => Some(program::with_stand_in_row(experiment, program)),
        Execution::Launches | Execution::CompileOnly => None,
    };
    let experiment = with_stand_in.as_ref().unwrap_or(experiment);
    let mut table = Table { device, ..Table::new(experiment, TablePlan::default()) };
    let mut problems: Vec<Diagnostic> = Vec::new();
    for row in 0..experiment.rows.len() {
        let cells = (0..experiment.columns.len())
            .map_while(|column| (table.progress.steps < steps).then(|| table.cell(row, column)));
        let mut found: Vec<_> = cells.filter_map(Result::err).take(MAX_PROBLEMS).collect();
        found.extend(table.finish_row(row).err());
        if experiment.kind.is_program() {
            let case = table.plain_case(row);
            found.extend(table.scope(case, None).build().err());
        }
        for problem in found {
            if !problems.iter().any(|known| known.at == problem.at) {
                problems.push(problem);
            }
        }
        if problems.len() >= MAX_PROBLEMS || table.progress.steps >= steps {
            break;
        }
    }
    if !problems.is_empty() {
        return Err(problems);
    }
    // Code that no cell needs must compile all the same.
    if table.plan.builds.is_empty() {
        table.plan.builds.entry(experiment.with.options.build()).or_default();
    }
    Ok(TablePlan { warnings: table.output.warnings, ..table.plan })
}
