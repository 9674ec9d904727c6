//! Approximate comparison of values.

use super::Value;

/// How far two numbers may differ and still count as equal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    /// An absolute tolerance.
    Amount(f64),
    /// A tolerance relative to the expected value.
    Fraction(f64),
    /// The larger of a relative and an absolute tolerance.
    Either { fraction: f64, amount: f64 },
}

impl Tolerance {
    /// Parses an absolute tolerance such as `0.5`, or a relative tolerance such as `2%`.
    pub fn parse(text: &str) -> Option<Self> {
        let size = |text: &str| text.trim().parse().ok().filter(|size: &f64| *size >= 0.0);
        match text.trim().strip_suffix('%') {
            Some(percent) => size(percent).map(|percent| Self::Fraction(percent / 100.0)),
            None => size(text).map(Self::Amount),
        }
    }

    /// Adds two tolerances, for a value that is computed from two inexact values.
    pub fn plus(self, other: Self) -> Self {
        let parts = |tolerance| match tolerance {
            Self::Amount(amount) => (0.0, amount),
            Self::Fraction(fraction) => (fraction, 0.0),
            Self::Either { fraction, amount } => (fraction, amount),
        };
        let ((fraction, amount), (other_fraction, other_amount)) = (parts(self), parts(other));
        Self::Either { fraction: fraction + other_fraction, amount: amount + other_amount }
    }

    /// Whether `found` is within this tolerance of `expected`.
    pub fn allows(self, found: &Value, expected: &Value) -> bool {
        found.same(expected)
            || found.number().zip(expected.number()).is_some_and(|(found, expected)| {
                let allowed = match self {
                    Self::Amount(amount) => amount,
                    Self::Fraction(fraction) => fraction * expected.abs(),
                    Self::Either { fraction, amount } => amount.max(fraction * expected.abs()),
                };
                // The extra margin absorbs rounding error: in binary, 1.1 - 1 is slightly over 0.1.
                expected.is_finite() && (found - expected).abs() <= allowed * (1.0 + 1e-9)
            })
    }
}
