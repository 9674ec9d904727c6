//! The expression language of `measure` blocks, claims and quotes: C expressions without
//! assignment.
//!
//! The same expression can be evaluated on the host (as a grid size) and on the GPU (as a fill or a
//! reference), and must mean the same in both. Scripting crates give `<<` and `&` a different
//! precedence from C, so this module has its own parser.

mod eval;
pub mod format;
mod functions;
mod number;
mod operator;
mod parser;
mod real_type;
pub mod scalar;
mod scope;
pub mod value;

use std::fmt;
use std::ops::Range;

use compact_str::CompactString;
use smallvec::SmallVec;

pub use eval::Typed;
pub use functions::{FUNCTIONS, truth};
pub use operator::{BinaryOperator, UnaryOperator};
pub use scope::{Scope, Truncation};

use crate::expr::scalar::Scalar;
use crate::expr::value::Value;
use crate::support::diagnostic::{Code, Diagnostic, Location};

/// A parsed expression with its source location.
#[derive(Clone, Debug)]
pub struct Expr {
    pub term: Term,
    pub at: Location,
}

/// A node of an expression's syntax tree.
#[derive(Clone, Debug)]
pub enum Term {
    Literal(Value),
    Name(Name),
    /// `buffer[index]`.
    Element(String, Box<Term>),
    Call(String, Vec<Term>),
    Cast(Scalar, Box<Term>),
    Unary(UnaryOperator, Box<Term>),
    Binary(BinaryOperator, Box<[Term; 2]>),
    /// `condition ? then : else`.
    Conditional(Box<[Term; 3]>),
}

/// An identifier of the form `entry#part.part@record`. Only quotes may use `entry#` and `@record`.
#[derive(Clone, Debug, Default)]
pub struct Name {
    /// The slug before `#`.
    pub entry: Option<Box<str>>,
    /// The dot-separated parts.
    pub path: CompactString,
    /// The selectors after each `@`, such as `H100` or `cuda13`.
    pub records: Box<[String]>,
    /// The name's byte range in the parsed text.
    pub span: Range<usize>,
}

/// The dot-separated parts of a [`Name`].
pub type Parts<'a> = SmallVec<[&'a str; 3]>;

impl Name {
    pub fn parts(&self) -> Parts<'_> {
        self.path.split('.').collect()
    }

    pub fn first_part(&self) -> &str {
        self.path.split_once('.').map_or(&self.path, |(first, _)| first)
    }

    pub fn last_part(&self) -> &str {
        self.path.rsplit_once('.').map_or(&self.path, |(_, last)| last)
    }

    /// Returns the path, or `None` if the name has an `entry#` or an `@record`.
    pub fn local_path(&self) -> Option<&str> {
        (self.entry.is_none() && self.records.is_empty()).then_some(&self.path)
    }

    /// Returns the parts, or an empty list if the name has an `entry#` or an `@record`.
    pub fn local_parts(&self) -> Parts<'_> {
        self.local_path().map_or_else(Parts::new, |_| self.parts())
    }
}

impl Term {
    /// Returns the identifier if this term is a simple name, with no `.`, `#` or `@`.
    pub fn word(&self) -> Option<&str> {
        match self {
            Self::Name(name) => name.local_path().filter(|path| !path.contains('.')),
            _ => None,
        }
    }

    /// Returns every name in the term, in source order.
    pub fn names(&self) -> Vec<&Name> {
        let mut names = Vec::new();
        self.walk(&mut |term| {
            if let Self::Name(name) = term {
                names.push(name);
            }
        });
        names
    }

    /// Calls `visit` on this term and all its descendants, in pre-order.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Term)) {
        visit(self);
        let children: &[Term] = match self {
            Self::Literal(_) | Self::Name(_) => &[],
            Self::Element(_, term) | Self::Cast(_, term) | Self::Unary(_, term) => {
                std::slice::from_ref(term)
            }
            Self::Call(_, terms) => terms,
            Self::Binary(_, terms) => &terms[..],
            Self::Conditional(terms) => &terms[..],
        };
        children.iter().for_each(|term| term.walk(visit));
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(entry) = &self.entry {
            write!(f, "{entry}#")?;
        }
        f.write_str(&self.path)?;
        self.records.iter().try_for_each(|record| write!(f, "@{record}"))
    }
}

/// Formats the term with parentheses around every operation.
impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Literal(value) => write!(f, "{}", serde_json::Value::from(value.clone())),
            Self::Name(name) => write!(f, "{name}"),
            Self::Element(buffer, index) => write!(f, "{buffer}[{index}]"),
            Self::Call(function, terms) => {
                write!(
                    f,
                    "{function}({})",
                    terms.iter().map(Term::to_string).collect::<Vec<_>>().join(", ")
                )
            }
            Self::Cast(scalar, term) => write!(f, "(({}){term})", scalar.name()),
            Self::Unary(operator, term) => write!(f, "({operator}{term})"),
            Self::Binary(operator, terms) => write!(f, "({} {operator} {})", terms[0], terms[1]),
            Self::Conditional(terms) => write!(f, "({} ? {} : {})", terms[0], terms[1], terms[2]),
        }
    }
}

/// Creates an error with the code [`Code::Experiment`].
pub fn invalid(at: &Location, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::InvalidExperiment, at, message, help)
}

/// Creates the warning for an integer division that drops a fraction which the format would show.
/// `subject` names the column or expression.
pub fn integer_division_warning(subject: &str, at: &Location) -> Diagnostic {
    let message =
        format!("{subject} divides whole numbers, which drops the fraction that its format shows");
    let help = "make one side real, as in `2.0 * n` or `(double)n`, or use `format: 0`";
    Diagnostic::warning(Code::LostFraction, at, message, help)
}

#[cfg(test)]
mod tests;
