//! Looks up a case's variables and options in the layers of its launch, column, row and table.

use super::plan::BuildPlan;
use super::{CellScope, Evaluated, Pending};
use crate::expr::format::literal;
use crate::expr::value::{CellValue, Value};
use crate::expr::{Expr, Truncation, invalid, truth};
use crate::spec::{Layer, Options};
use crate::support::diagnostic::{Code, Diagnostic, Location};

const MAX_BUILDS: usize = 100;

impl<'a> CellScope<'_, 'a> {
    /// The layers in scope, from the highest precedence to the lowest.
    pub fn layers(&self) -> impl Iterator<Item = &'a Layer> + use<'a> {
        let table = &self.table;
        let row = &table.experiment.rows[self.case.row].with;
        let outer =
            [table.groups.get(self.case.group).copied(), Some(row), Some(&table.experiment.with)];
        let steps = outer.into_iter().flatten().find_map(|layer| layer.launches.as_ref());
        let own = steps.zip(self.step).and_then(|(steps, step)| steps.get(step));
        std::iter::once(own).chain(outer).flatten()
    }

    pub fn variable_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.layers().flat_map(|layer| layer.variables.keys()).map(String::as_str)
    }

    /// The expression of the variable `name`, from the innermost layer that defines the variable.
    pub fn definition(&self, name: &str) -> Option<&'a Expr> {
        self.layers().find_map(|layer| layer.variables.get(name))
    }

    /// Evaluates a variable, or returns its cached value.
    pub fn variable(&mut self, name: &str, definition: &Expr) -> Evaluated<Value> {
        let (case, step) = (self.case, self.step);
        let key = (case, step, Pending::Variable(name.to_owned()));
        let (reading, truncation) = match self.table.cache.variables.get(&key) {
            Some(known) => known.clone(),
            None => self.table.with_cycle_check(key.clone(), &definition.at, |table| {
                let mut scope = table.scope(case, step);
                let value = definition.term.evaluate(&mut scope, &definition.at)?;
                Ok((CellValue { value, spread: scope.spread }, scope.truncation))
            })?,
        };
        self.table.cache.variables.insert(key, (reading.clone(), truncation));
        // A variable such as `blocks: n / block` truncates on purpose, so only truncation to zero
        // propagates.
        if truncation == Truncation::Everything {
            self.truncation = truncation;
        }
        Ok(self.propagate_spread(reading))
    }

    /// Returns the value of `reading`, and propagates its spread to the cell being evaluated.
    pub fn propagate_spread(&mut self, reading: CellValue) -> Value {
        self.spread = self.spread.into_iter().chain(reading.spread).reduce(f64::max);
        reading.value
    }

    /// Converts `value` with `convert`, or reports that the value is not `what`. Returns `None` if
    /// the value is unknown in a dry run.
    pub fn convert<T>(
        &self,
        value: &Value,
        what: &str,
        at: &Location,
        convert: impl FnOnce(&Value) -> Option<T>,
    ) -> Evaluated<Option<T>> {
        match convert(value) {
            None if *value != Value::None || !self.table.is_dry_run() => {
                let message =
                    format!("{} has {} for {what}", self.table.subject(self.case), literal(value));
                Err(invalid(
                    at,
                    message,
                    "give a value of that kind; `floor(x)` and `(double)x` convert numbers",
                ))
            }
            converted => Ok(converted),
        }
    }

    /// Converts `value` to an integer from 0 to `max`.
    pub fn count(&self, value: &Value, max: u64, at: &Location) -> Evaluated<Option<u64>> {
        let fits =
            |value: &Value| u64::try_from(value.as_integer()?).ok().filter(|&count| count <= max);
        self.convert(value, &format!("a whole number from 0 to {max}"), at, fits)
    }

    /// Evaluates an integer variable from 0 to `max`. The default is 0.
    pub fn integer_variable(&mut self, name: &str, max: u64) -> Evaluated<u32> {
        let Some(definition) = self.definition(name) else { return Ok(0) };
        let value = self.variable(name, definition)?;
        Ok(self.count(&value, max, &definition.at)?.unwrap_or(0) as u32)
    }

    /// Evaluates a Boolean variable. The default is false.
    pub fn bool_variable(&mut self, name: &str) -> Evaluated<bool> {
        self.bool_variable_or(name, false)
    }

    pub fn bool_variable_or(&mut self, name: &str, default: bool) -> Evaluated<bool> {
        let Some(definition) = self.definition(name) else { return Ok(default) };
        Ok(truth(&self.variable(name, definition)?, &definition.at)? == Some(true))
    }

    /// The location of this case's row.
    pub fn row_at(&self) -> &'a Location {
        &self.table.experiment.rows[self.case.row].at
    }

    /// The options of all layers, merged.
    pub fn options(&self) -> Options {
        let outermost_first = self.layers().collect::<Vec<_>>().into_iter().rev();
        outermost_first
            .fold(Options::default(), |options, layer| options.overridden_by(&layer.options))
    }

    /// The index of this case's build in the table's plan. A new build is added to the plan.
    pub fn build(&mut self) -> Evaluated<usize> {
        if let Some(known) = self.table.state(self.case).build {
            return Ok(known);
        }
        let build = self.options().build();
        let entry = self.table.plan.builds.entry(build);
        let index = entry.index();
        if index >= MAX_BUILDS {
            let message = format!("this experiment is compiled in over {MAX_BUILDS} ways");
            return Err(Diagnostic::error(
                Code::LimitExceeded,
                self.row_at(),
                message,
                "use fewer combinations of `flags` and `target`",
            ));
        }
        entry.or_default();
        self.table.state(self.case).build = Some(index);
        Ok(index)
    }

    /// The plan of this case's build.
    pub fn plan(&mut self) -> Evaluated<&mut BuildPlan> {
        let build = self.build()?;
        Ok(&mut self.table.plan.builds[build])
    }
}
