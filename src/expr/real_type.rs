//! Infers the floating-point type that C would give a term, without evaluating the term. `?:` needs
//! the type of the branch that is not taken.

use super::BinaryOperator::{Add, Divide, Multiply, Subtract};
use super::scalar::Scalar;
use super::scope::Scope;
use super::value::Value;
use super::{Term, UnaryOperator};

/// Limits variable look-ups, since definitions can form a cycle or expand exponentially.
const MAX_VARIABLE_LOOKUPS: u32 = 50;

/// A floating-point type. The common type of two operands is the greater of the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RealType {
    /// `float`, or a narrower type that is promoted to `float`.
    Float,
    Double,
}

impl RealType {
    /// Returns `None` for integer types and `bool`.
    pub fn of(scalar: Scalar) -> Option<Self> {
        let real = if scalar == Scalar::Float(8) { Self::Double } else { Self::Float };
        scalar.is_float().then_some(real)
    }
}

/// Returns `None` if the term is not floating-point, or if its type depends on its value.
pub fn of_term(term: &Term, scope: &dyn Scope) -> Option<RealType> {
    Inference { scope, lookups_left: MAX_VARIABLE_LOOKUPS }.of(term)
}

struct Inference<'a> {
    scope: &'a dyn Scope,
    lookups_left: u32,
}

impl Inference<'_> {
    fn of(&mut self, term: &Term) -> Option<RealType> {
        match term {
            Term::Literal(Value::Real(_)) => Some(RealType::Double),
            Term::Name(_) => {
                let formula = self.scope.formula(term.word()?)?;
                self.lookups_left = self.lookups_left.checked_sub(1)?;
                self.of(formula).map(|_| RealType::Double)
            }
            Term::Element(buffer, _) => RealType::of(self.scope.buffer_type(buffer)?),
            Term::Cast(scalar, _) => RealType::of(*scalar),
            Term::Unary(UnaryOperator::Minus | UnaryOperator::Plus, term) => self.of(term),
            Term::Binary(Add | Subtract | Multiply | Divide, terms) => self.common_type(&terms[..]),
            Term::Conditional(terms) => self.common_type(&terms[1..]),
            Term::Call(function, terms) => match function.as_str() {
                "sqrt" | "log2" | "pow" => Some(RealType::Double),
                "min" | "max" | "abs" => self.common_type(terms),
                _ => None,
            },
            _ => None,
        }
    }

    fn common_type(&mut self, terms: &[Term]) -> Option<RealType> {
        terms.iter().filter_map(|term| self.of(term)).max()
    }
}
