//! The interface through which the evaluator looks up names, buffers and extra functions.

use super::format::Format;
use super::scalar::Scalar;
use super::value::Value;
use super::{Name, Term, invalid};
use crate::support::diagnostic::{Diagnostic, Location};

pub type EvalResult = Result<Value, Diagnostic>;

/// The environment in which an expression is evaluated.
pub trait Scope {
    /// Returns the value of `name`.
    fn name(&mut self, name: &Name, at: &Location) -> EvalResult;

    /// Returns the value of `buffer[index]`. The index is passed unevaluated.
    fn element(&mut self, buffer: &str, _index: &Term, at: &Location) -> EvalResult {
        Err(invalid(
            at,
            format!("`{buffer}[...]` cannot be read here"),
            "read it in a column, and name that cell",
        ))
    }

    /// Calls a function that this scope defines, with unevaluated arguments. Returns `None` if the
    /// scope does not handle the call.
    fn call(&mut self, _function: &str, _terms: &[Term], _at: &Location) -> Option<EvalResult> {
        None
    }

    /// The names of this scope's functions, for "did you mean" suggestions.
    fn functions(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// Returns the element type of a buffer.
    fn buffer_type(&self, _name: &str) -> Option<Scalar> {
        None
    }

    /// Returns the expression that defines a variable.
    fn formula(&self, _name: &str) -> Option<&Term> {
        None
    }

    /// Called when an integer division discards a remainder.
    fn truncated(&mut self, _truncation: Truncation) {}

    /// Whether a `float` keeps its exact value. Records store a `float` as its shortest decimal, so
    /// a scope that reads records returns false, which makes `0.1f` equal the stored `0.1`.
    fn has_exact_floats(&self) -> bool {
        false
    }
}

/// How much an integer division discarded, ordered by severity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truncation {
    #[default]
    Nothing,
    /// A remainder was discarded, and the quotient was not 0.
    Remainder,
    /// A remainder was discarded, and the quotient was 0.
    Everything,
}

impl Truncation {
    /// Whether the truncation is probably unintended, given that `value` is shown in `format`. The
    /// truncation in `(n / block) * 1.5` counts as intended.
    pub fn is_suspicious(self, value: &Value, format: Format) -> bool {
        let is_integer = matches!(value, Value::Integer(_));
        format.shows_fraction()
            && (self == Self::Everything || (self == Self::Remainder && is_integer))
    }
}
