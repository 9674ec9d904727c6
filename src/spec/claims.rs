//! Judges `expect` lines against results.

use super::Conditions;
use crate::device::Platform;
use crate::expr::format::literal;
use crate::expr::value::{Tolerance, Value};
use crate::expr::{BinaryOperator, Expr, Name, Scope, Term, invalid};
use crate::results::Results;
use crate::support::diagnostic::{Code, Diagnostic, Location};
use crate::support::maps::IndexSet;

#[derive(Clone, Debug)]
pub struct Claim {
    /// As written: the test, and then its scope.
    pub text: String,
    pub test: Expr,
    pub within: Option<Tolerance>,
    pub conditions: Conditions,
}

impl Claim {
    pub fn covers(&self, platform: &Platform) -> bool {
        self.conditions.admit(platform)
    }

    /// Checks that every name in the claim exists, whatever the values.
    pub fn check_names(&self, results: &Results) -> Result<(), Diagnostic> {
        let platform = Platform::default();
        let mut cells = Cells::new(results, &platform, results.row_ids().next());
        let names = self.test.term.names();
        names.into_iter().try_for_each(|name| cells.name(name, &self.test.at).map(drop))
    }

    pub fn judge(&self, results: &Results, platform: &Platform) -> Result<(), Diagnostic> {
        self.check_names(results)?;
        let for_every_row = self.test.term.names().iter().any(|name| name.first_part() == "every");
        let rows = if for_every_row { results.row_ids().map(Some).collect() } else { vec![None] };
        for row in rows {
            if let Some(finding) = self.counterexample(&mut Cells::new(results, platform, row))? {
                let place = row.map_or_else(String::new, |row| format!(" in the row `{row}`"));
                let message = format!("`{}` is false on {platform}{place}: {finding}", self.text);
                let help = "correct the claim and the prose that rests on it, or limit it with `cuda:` or `gpu:`";
                return Err(Diagnostic::error(Code::FalseClaim, &self.test.at, message, help));
            }
        }
        Ok(())
    }

    /// What was expected and found, if the claim is false.
    fn counterexample(&self, cells: &mut Cells) -> Result<Option<String>, Diagnostic> {
        let at = &self.test.at;
        if let Term::Binary(operator, sides) = &self.test.term
            && operator.is_comparison()
        {
            let (found, expected) = (sides[0].evaluate(cells, at)?, sides[1].evaluate(cells, at)?);
            let holds = match self.within {
                Some(within) => within.allows(&found, &expected),
                None => self.test.term.evaluate(cells, at)? == Value::Bool(true),
            };
            // Two cells that could not be read prove nothing by being alike.
            let is_vacuous = (found == Value::None || expected == Value::None)
                && !sides.iter().any(|side| matches!(side, Term::Literal(Value::None)));
            let relation = if *operator == BinaryOperator::Equal {
                String::new()
            } else {
                format!("{operator} ")
            };
            let finding =
                || format!("expected {relation}{}, found {}", literal(&expected), literal(&found));
            return Ok((!holds || is_vacuous).then(finding));
        }
        match self.test.term.evaluate(cells, at)? {
            Value::Bool(true) => Ok(None),
            Value::Bool(false) | Value::None => {
                cells.read = Some(Vec::new());
                self.test.term.evaluate(cells, at)?;
                Ok(Some(format!(
                    "expected true, found {}",
                    cells.read.take().unwrap_or_default().join(", ")
                )))
            }
            _ => Err(invalid(
                at,
                format!("`{}` claims nothing", self.text),
                "compare it with a value",
            )),
        }
    }
}

/// The remedy for a claim that holds on some platforms and is false on `other`.
pub fn scoping_help(holds_on: &[&Platform], other: &Platform) -> String {
    let is_same_gpu = holds_on.iter().any(|platform| platform.gpu == other.gpu);
    let key = if is_same_gpu { "cuda" } else { "gpu" };
    let values: IndexSet<&str> = holds_on
        .iter()
        .map(|platform| if is_same_gpu { &*platform.cuda } else { &*platform.gpu })
        .collect();
    let names: Vec<String> = holds_on.iter().map(ToString::to_string).collect();
    format!(
        "it holds on {}; to limit it, write it as `- claim: ...` with `{key}: [{}]` below, and say so in the prose",
        names.join(" and "),
        Vec::from_iter(values).join(", ")
    )
}

struct Cells<'a> {
    results: &'a Results,
    platform: &'a Platform,
    /// The row that `every` stands for.
    row: Option<&'a String>,
    /// Each name with its value. It is kept only to explain a false claim.
    read: Option<Vec<String>>,
}

impl<'a> Cells<'a> {
    fn new(results: &'a Results, platform: &'a Platform, row: Option<&'a String>) -> Self {
        Self { results, platform, row, read: None }
    }
}

impl Scope for Cells<'_> {
    fn name(&mut self, name: &Name, at: &Location) -> Result<Value, Diagnostic> {
        let value = match (&name.local_parts()[..], self.row) {
            (["device", property], _) => self.platform.property(property).ok_or_else(|| {
                let help =
                    "a claim can read `name`, `sm_count` and `compute_capability`; put others in a column";
                invalid(at, format!("a record does not hold `{name}`"), help)
            })?,
            (["every", column], Some(row)) => self.results.find(&[row, column], at)?.reading.value,
            (parts, _) => self.results.find(parts, at)?.reading.value,
        };
        if let Some(read) = &mut self.read {
            read.push(format!("{name} = {}", literal(&value)));
        }
        Ok(value)
    }
}
