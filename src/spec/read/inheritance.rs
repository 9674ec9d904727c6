//! Propagates `varies` and `tolerance` from counters and columns to the columns that read them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::expr::Term;
use crate::expr::value::Tolerance;
use crate::spec::built_ins::{Repeatability, Requirement};
use crate::spec::{Column, ColumnDeclaration, Experiment, built_ins};
use crate::support::maps::IndexMap;

/// The inputs of one column's formula, directly or through variables.
#[derive(Default)]
struct Inputs {
    columns: BTreeSet<usize>,
    /// The repeatability of each built-in, buffer element or printed value that the formula reads.
    readings: Vec<Repeatability>,
}

/// Updates each column's `varies`, `tolerance` and `is_derived` from the column's inputs.
pub fn propagate_variation(experiment: &mut Experiment) {
    let mut definitions: BTreeMap<&str, Vec<&Term>> = BTreeMap::new();
    for (name, value) in experiment.layers().into_iter().flat_map(|layer| &layer.variables) {
        definitions.entry(name).or_default().push(&value.term);
    }
    let inputs: Vec<Inputs> = experiment
        .columns
        .values()
        .map(|column| inputs_of(column, experiment, &definitions))
        .collect();
    let mut is_done = vec![false; inputs.len()];
    for index in 0..inputs.len() {
        inherit(index, &inputs, &mut is_done, experiment, 0);
    }
}

fn inputs_of(
    column: &Column,
    experiment: &Experiment,
    definitions: &BTreeMap<&str, Vec<&Term>>,
) -> Inputs {
    let mut inputs = Inputs::default();
    let mut pending: Vec<&Term> = column.value.iter().map(|formula| &formula.term).collect();
    let mut seen_variables = BTreeSet::new();
    while let Some(formula) = pending.pop() {
        formula.walk(&mut |term| {
            if let Some((name, terms)) =
                term.word().and_then(|name| definitions.get_key_value(name))
            {
                if seen_variables.insert(name) {
                    pending.extend(terms);
                }
            } else if let Some(built_in) = built_ins::read_by(term, experiment) {
                inputs
                    .readings
                    .extend((built_in.needs != Requirement::Nothing).then_some(built_in.repeats));
            } else if let Term::Name(name) = term {
                match experiment.columns.get_index_of(name.last_part()) {
                    Some(index) => drop(inputs.columns.insert(index)),
                    // A program may print a column that the block does not mention.
                    None => inputs
                        .readings
                        .extend(experiment.kind.is_program().then_some(Repeatability::Exactly)),
                }
            } else if let Term::Element(..) = term {
                inputs.readings.push(Repeatability::Exactly);
            }
        });
    }
    inputs
}

fn inherit(
    index: usize,
    inputs: &[Inputs],
    is_done: &mut [bool],
    experiment: &mut Experiment,
    depth: usize,
) {
    // The evaluator rejects a longer chain of columns.
    const MAX_DEPTH: usize = 100;
    if is_done[index] || depth > MAX_DEPTH {
        return;
    }
    is_done[index] = true;
    let (mut varies, mut tolerances) = (false, Vec::new());
    for &other in inputs[index].columns.iter().filter(|&&other| other != index) {
        inherit(other, inputs, is_done, experiment, depth + 1);
        varies |= experiment.columns[other].varies;
        tolerances.extend(experiment.columns[other].tolerance);
    }
    for repeats in &inputs[index].readings {
        match repeats {
            Repeatability::Exactly => {}
            Repeatability::Within(tolerance) => tolerances.push(*tolerance),
            Repeatability::Never => varies = true,
        }
    }
    let column = &mut experiment.columns[index];
    column.varies |= varies;
    if column.tolerance.is_none() {
        column.tolerance = (!tolerances.is_empty())
            .then(|| tolerances.into_iter().fold(Tolerance::Amount(0.0), Tolerance::plus));
        column.is_derived = column.tolerance.is_some() && inputs[index].readings.is_empty();
    }
}

/// Records each column's declared settings. Call this before [`propagate_variation`].
pub fn declarations(columns: &IndexMap<String, Column>) -> Arc<[ColumnDeclaration]> {
    let is_plain = |column: &Column| !column.varies && column.tolerance.is_none();
    if columns.values().all(is_plain) {
        return Arc::default();
    }
    let declaration = |(id, column): (&String, &Column)| {
        let names = column.value.iter().flat_map(|formula| formula.term.names());
        ColumnDeclaration {
            id: id.as_str().into(),
            varies: column.varies,
            has_tolerance: column.tolerance.is_some(),
            names: names.map(|name| name.last_part().into()).collect(),
        }
    };
    columns.iter().map(declaration).collect()
}
