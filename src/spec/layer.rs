//! The variables and options that a table, a row, a column or one of several launches sets.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::expr::Expr;
use crate::support::diagnostic::Location;

#[derive(Clone, Debug, Default)]
pub struct Layer {
    pub variables: BTreeMap<String, Expr>,
    pub kernel: Option<KernelCall>,
    pub launches: Option<Vec<Layer>>,
    pub options: Options,
}

#[derive(Clone, Debug)]
pub struct KernelCall {
    /// With its namespace and template arguments.
    pub name: String,
    /// `None` leaves each parameter to take the argument of its name.
    pub arguments: Option<Vec<Expr>>,
    pub at: Location,
}

/// How the code is compiled and a program is started. These are text, not expressions.
///
/// Fingerprints hold this as JSON, so a new field must be left out while it is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Options {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Vec<String>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_status: Option<i32>,
    /// The class of the exception with which a Python program should end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exception: Option<String>,
}

/// One compilation of an experiment's code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Build {
    /// Beyond the experiment's own.
    pub flags: Vec<String>,
    pub target: Option<String>,
}

impl Layer {
    pub fn is_empty(&self) -> bool {
        self.variables.is_empty()
            && self.kernel.is_none()
            && self.launches.is_none()
            && self.options.is_empty()
    }
}

impl Options {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Flags and environment variables add up; all else in `inner` replaces what is here.
    pub fn overridden_by(mut self, inner: &Self) -> Self {
        let inner = inner.clone();
        self.flags.extend(inner.flags);
        self.env.extend(inner.env);
        Self {
            target: inner.target.or(self.target),
            arguments: inner.arguments.or(self.arguments),
            exit_status: inner.exit_status.or(self.exit_status),
            exception: inner.exception.or(self.exception),
            ..self
        }
    }

    pub fn build(&self) -> Build {
        Build { flags: self.flags.clone(), target: self.target.clone() }
    }
}
