//! What a `measure` block asks for.

pub mod built_ins;
pub mod claims;
mod conditions;
#[cfg(test)]
pub mod examples;
pub mod fingerprint;
mod kind;
mod layer;
pub mod outline;
mod output_kind;
pub mod read;
mod settings;
pub mod setup;
pub mod signature;
pub mod symbols;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

pub use conditions::Conditions;
pub use kind::{Execution, Kind, Language, Program, Toolchain};
pub use layer::{Build, KernelCall, Layer, Options};
pub use outline::Outline;
pub use output_kind::{Check, OutputKind};
pub use read::{read_blocks, seconds};
pub use settings::Settings;

use crate::expr::Expr;
use crate::expr::format::Format;
use crate::expr::scalar::Scalar;
use crate::expr::value::Tolerance;
use crate::input::SpannedText;
use crate::results::Results;
use crate::spec::claims::Claim;
use crate::support::diagnostic::Location;
use crate::support::maps::IndexMap;
use signature::Signature;

/// The variables that glossgen itself reads.
pub const BUILT_IN_VARIABLES: &[&str] = &[
    "grid",
    "block",
    "cluster_dims",
    "shared",
    "shared_opt_in",
    "cooperative",
    "stream",
    "may_fault",
    "may_fail",
    "warm_cache",
    "refill",
    "memcheck_padding",
];

#[derive(Clone, Debug)]
pub struct Experiment {
    pub id: String,
    pub at: Location,
    pub kind: Kind,
    pub execution: Execution,
    pub caption: Option<SpannedText>,
    pub row_heading: String,
    pub claims: Vec<Claim>,
    pub needs: Conditions,
    pub flags: Vec<String>,
    pub timeout: Option<Duration>,
    /// Whether printed lines may come in any order.
    pub any_order: bool,
    /// Whether printed text differs from run to run.
    pub varies: bool,
    pub show: Vec<OutputKind>,
    /// The blocks that are joined into one file.
    pub sources: Vec<SpannedText>,
    /// The files that are compiled apart, and linked with that one.
    pub linked: Vec<SpannedText>,
    /// The book's files that the code includes or imports.
    pub headers: Vec<SpannedText>,
    /// The book's folders in which `#include <...>` looks.
    pub include_folders: Vec<String>,
    pub with: Layer,
    pub args: BTreeMap<String, Arg>,
    pub structs: BTreeMap<String, StructArg>,
    pub signatures: BTreeMap<String, Signature>,
    /// The whole name of each `__constant__` or `__device__` variable that an item of `args` is named after.
    pub symbols: BTreeMap<String, String>,
    /// A program that prints its own rows and columns has here only how to show them.
    pub rows: IndexMap<String, Row>,
    pub columns: IndexMap<String, Column>,
    pub fingerprint: String,
    pub written: Arc<Written>,
}

/// The `measure` block in the forms that readers get.
#[derive(Debug)]
pub struct Written {
    pub setup: Box<[setup::Group]>,
    /// Without its caption and comments, which may name a draft.
    pub yaml: Box<str>,
    /// Empty if no column declares `varies` or a tolerance.
    pub columns: Arc<[ColumnDeclaration]>,
}

/// What a block itself says about a column, before the column inherits from those that it reads.
#[derive(Debug, PartialEq)]
pub struct ColumnDeclaration {
    pub id: Box<str>,
    pub varies: bool,
    pub has_tolerance: bool,
    /// The last part of each name in the column's formula.
    pub names: Box<[Box<str>]>,
}

#[derive(Clone, Debug)]
pub struct Arg {
    pub scalar: Scalar,
    pub content: Content,
    pub at: Location,
}

#[derive(Clone, Debug)]
pub enum Content {
    Buffer { len: Expr, fill: Option<Expr> },
    Value(Expr),
}

/// An item of `args` that is passed by value. Members that are left out are zero.
#[derive(Clone, Debug)]
pub struct StructArg {
    pub type_name: String,
    /// By their paths, such as `size.x` or `weights[2]`.
    pub members: BTreeMap<String, Expr>,
    pub at: Location,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub label: Option<String>,
    pub with: Layer,
    pub at: Location,
}

#[derive(Clone, Debug, Default)]
pub struct Column {
    /// `None` for a column that a program prints.
    pub value: Option<Expr>,
    pub with: Layer,
    pub label: Option<String>,
    pub unit: Option<String>,
    pub format: Format,
    /// Its own, or that of the columns and counters that it reads.
    pub tolerance: Option<Tolerance>,
    pub varies: bool,
    /// Whether it agrees between runs just when the columns that it is computed from do.
    pub is_derived: bool,
    pub hidden: bool,
}

impl Experiment {
    /// Every file and block of its code, in the order in which the fingerprint has them.
    pub fn code(&self) -> impl Iterator<Item = &SpannedText> {
        self.sources.iter().chain(&self.linked).chain(&self.headers)
    }

    pub fn code_bytes(&self) -> usize {
        self.code().map(|code| code.text.len()).sum()
    }

    /// Whether `results` have every cell that this experiment asks for.
    pub fn is_filled_by(&self, results: &Results) -> bool {
        let has_row = |row: &String| self.columns.keys().all(|id| results.cell(row, id).is_some());
        self.kind.is_program() || self.rows.keys().all(has_row)
    }

    /// The table's, the rows' and the columns' variables, and those of each of their launches.
    pub fn layers(&self) -> Vec<&Layer> {
        let mut layers = vec![&self.with];
        layers.extend(self.rows.values().map(|row| &row.with));
        layers.extend(self.columns.values().map(|column| &column.with));
        let launches: Vec<&Layer> =
            layers.iter().flat_map(|layer| layer.launches.iter().flatten()).collect();
        layers.extend(launches);
        layers
    }

    /// The flags for either compiler: the defaults that nothing overrides, the experiment's own,
    /// and the build's.
    pub fn compiler_flags(&self, build: &Build, default_target: &str) -> Vec<String> {
        let written = [&self.flags[..], &build.flags].concat();
        let has = |starts: &[&str]| {
            written.iter().any(|flag| starts.iter().any(|start| flag.starts_with(start)))
        };
        let mut flags = Vec::new();
        if !has(&["-arch", "--gpu-architecture", "-gencode", "--generate-code"]) {
            flags.extend(self.target_flags(build.target.as_deref().unwrap_or(default_target)));
        }
        if !has(&["-std", "--std"]) {
            flags.push("-std=c++17".to_owned());
        }
        flags.extend(written);
        flags
    }

    fn target_flags(&self, target: &str) -> Vec<String> {
        // nvcc's `-arch=sm_90a` also makes plain `compute_90` code, in which `wgmma` is refused.
        if target.ends_with(['a', 'f']) && self.kind.toolchain() == Toolchain::Nvcc {
            let virtual_target = target.replace("sm_", "compute_");
            return vec![format!("-gencode=arch={virtual_target},code={target}")];
        }
        vec![format!("-arch={target}")]
    }
}
