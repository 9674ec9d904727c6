//! Checks the claims of an `expect` list against results.

use super::Conditions;
use super::built_ins::NOT_ON_THIS_GPU;
use crate::device::Platform;
use crate::expr::format::literal;
use crate::expr::value::{Tolerance, Value};
use crate::expr::{BinaryOperator, Expr, Name, Scope, Term, invalid};
use crate::results::Results;
use crate::support::diagnostic::{Code, Diagnostic, Location};
use crate::support::maps::IndexSet;

/// One item of `expect`: an expression that must be true of the results.
#[derive(Clone, Debug)]
pub struct Claim {
    /// The expression as written, followed by a description of its tolerance and conditions.
    pub text: String,
    pub test: Expr,
    /// The tolerance of an `a == b` claim.
    pub within: Option<Tolerance>,
    /// The platforms on which the claim applies.
    pub conditions: Conditions,
}

impl Claim {
    /// Whether the claim applies on `platform`.
    pub fn covers(&self, platform: &Platform) -> bool {
        self.conditions.are_met_by(platform)
    }

    /// Checks that every name in the claim exists, without evaluating the claim.
    pub fn check_names(&self, results: &Results) -> Result<(), Diagnostic> {
        let platform = Platform::default();
        let mut cells = ClaimScope::new(results, &platform, results.row_ids().next());
        let names = self.test.term.names();
        names.into_iter().try_for_each(|name| cells.name(name, &self.test.at).map(drop))
    }

    /// Returns an error if the claim is false or invalid for `results`.
    pub fn check(&self, results: &Results, platform: &Platform) -> Result<(), Diagnostic> {
        self.check_names(results)?;
        let for_every_row = self.test.term.names().iter().any(|name| name.first_part() == "every");
        let rows = if for_every_row { results.row_ids().map(Some).collect() } else { vec![None] };
        for row in rows {
            if let Some(finding) =
                self.counterexample(&mut ClaimScope::new(results, platform, row))?
            {
                let row_phrase = row.map_or_else(String::new, |row| format!(" in the row `{row}`"));
                let message =
                    format!("`{}` is false on {platform}{row_phrase}: {finding}", self.text);
                let help = "correct the claim and the prose that relies on it, or restrict the claim with `cuda:` or `gpu:`";
                return Err(Diagnostic::error(Code::FalseClaim, &self.test.at, message, help));
            }
        }
        Ok(())
    }

    /// Describes the expected and actual values if the claim is false.
    fn counterexample(&self, cells: &mut ClaimScope) -> Result<Option<String>, Diagnostic> {
        let at = &self.test.at;
        if let Term::Binary(operator, sides) = &self.test.term
            && operator.is_comparison()
        {
            let (found, expected) = (sides[0].evaluate(cells, at)?, sides[1].evaluate(cells, at)?);
            let holds = match self.within {
                Some(within) => within.allows(&found, &expected),
                None => self.test.term.evaluate(cells, at)? == Value::Bool(true),
            };
            // A comparison with a missing value fails, unless the claim is written with a literal
            // `none`.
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
                "compare the expression with a value",
            )),
        }
    }
}

/// The help text for a claim that holds on the platforms `holds_on` and is false on `other`.
pub fn scoping_help(holds_on: &[&Platform], other: &Platform) -> String {
    let is_same_gpu = holds_on.iter().any(|platform| platform.gpu == other.gpu);
    let (key, values): (_, IndexSet<String>) = if is_same_gpu {
        let toolkits = holds_on.iter().map(|platform| platform.cuda.clone());
        ("cuda", toolkits.filter(|cuda| *cuda != other.cuda).collect())
    } else {
        ("gpu", holds_on.iter().map(|platform| platform.pattern_excluding(other)).collect())
    };
    let names: Vec<String> = holds_on.iter().map(ToString::to_string).collect();
    format!(
        "it holds on {}; to limit it, write it as `- claim: ...` with `{key}: [{}]` below, and say so in the prose",
        names.join(" and "),
        Vec::from_iter(values).join(", ")
    )
}

/// Resolves the names in a claim to cells and device properties.
struct ClaimScope<'a> {
    results: &'a Results,
    platform: &'a Platform,
    /// The row that `every` stands for.
    row: Option<&'a String>,
    /// A `name = value` line for each name that was read. Collected only to explain a false claim.
    read: Option<Vec<String>>,
}

impl<'a> ClaimScope<'a> {
    fn new(results: &'a Results, platform: &'a Platform, row: Option<&'a String>) -> Self {
        Self { results, platform, row, read: None }
    }
}

impl Scope for ClaimScope<'_> {
    fn name(&mut self, name: &Name, at: &Location) -> Result<Value, Diagnostic> {
        let value = match (&name.local_parts()[..], self.row) {
            (["device", property], _) => self.platform.property(property).ok_or_else(|| {
                let help =
                    "a claim can read `name`, `sm_count` and `compute_capability`; read other properties in a column";
                invalid(at, format!("a record does not hold `{name}`"), help)
            })?,
            (["every", column], Some(row)) => self.results.find(&[row, column], at)?.reading.value,
            (parts, _) => self.results.find(parts, at)?.reading.value,
        };
        let is_lacking = matches!(&value, Value::Text(text) if text == NOT_ON_THIS_GPU);
        let value = if is_lacking { Value::None } else { value };
        if let Some(read) = &mut self.read {
            read.push(format!("{name} = {}", literal(&value)));
        }
        Ok(value)
    }
}
