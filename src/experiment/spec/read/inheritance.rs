//! Passes `varies` and `tolerance` on, from counters and columns to the columns that read them.

use std::collections::{BTreeMap, BTreeSet};

use crate::experiment::spec::{Column, Experiment};
use crate::experiment::table::columns::{self, Need, Repeats};
use crate::expr::Term;
use crate::expr::value::Tolerance;

/// What one column's formula reads, through any variables.
#[derive(Default)]
struct Inputs {
    columns: BTreeSet<usize>,
    /// How each built-in or element among them repeats.
    readings: Vec<Repeats>,
}

pub fn pass_on_variation(experiment: &mut Experiment) {
    mark_exact_in_seal_v1(experiment);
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
    let mut unread: Vec<&Term> = column.value.iter().map(|formula| &formula.term).collect();
    let mut seen_variables = BTreeSet::new();
    while let Some(formula) = unread.pop() {
        formula.walk(&mut |term| {
            if let Some((name, terms)) =
                term.word().and_then(|name| definitions.get_key_value(name))
            {
                if seen_variables.insert(name) {
                    unread.extend(terms);
                }
            } else if let Some(built_in) = columns::read_by(term, experiment) {
                inputs
                    .readings
                    .extend((built_in.needs != Need::Nothing).then_some(built_in.repeats));
            } else if let Term::Name(name) = term {
                match experiment.columns.get_index_of(name.last_part()) {
                    Some(index) => drop(inputs.columns.insert(index)),
                    // A program may print a column that the block does not mention.
                    None => inputs.readings.extend(experiment.program().map(|_| Repeats::Exactly)),
                }
            } else if let Term::Element(..) = term {
                inputs.readings.push(Repeats::Exactly);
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
    // A table refuses a longer chain of columns when it is evaluated.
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
            Repeats::Exactly => {}
            Repeats::Within(tolerance) => tolerances.push(*tolerance),
            Repeats::Never => varies = true,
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

/// The rule of seal v1, which may not change: a column is exact unless it declares a tolerance or
/// varies, or its own formula names a column that varies.
fn mark_exact_in_seal_v1(experiment: &mut Experiment) {
    let columns = &mut experiment.columns;
    for column in columns.values_mut() {
        column.is_exact_in_seal_v1 = !column.varies && column.tolerance.is_none();
    }
    let mut varying: Vec<usize> =
        (0..columns.len()).filter(|&index| columns[index].varies).collect();
    if varying.is_empty() {
        return;
    }
    let mut dependents: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (index, column) in columns.values().enumerate() {
        for name in column.value.iter().flat_map(|formula| formula.term.names()) {
            dependents.entry(name.last_part().to_owned()).or_default().push(index);
        }
    }
    while let Some((id, _)) = varying.pop().and_then(|index| columns.get_index(index)) {
        for dependent in dependents.remove(id).unwrap_or_default() {
            columns[dependent].is_exact_in_seal_v1 = false;
            varying.push(dependent);
        }
    }
}
