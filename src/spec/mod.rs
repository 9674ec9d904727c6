//! The specification of an experiment: the parsed form of a `measure` block.
//!
//! [`read`] parses a block into an [`Experiment`]. `evaluator` runs the experiment, `record` stores
//! the results, and `view` formats them.

pub mod approximations;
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
pub mod project;
pub mod rates;
pub mod read;
mod settings;
pub mod setup;
pub mod signature;
pub mod symbols;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

pub use conditions::Conditions;
pub use kind::{Execution, Kind, Language, Program, Toolchain};
pub use layer::{Build, KernelCall, Layer, Options};
pub use outline::Outline;
pub use output_kind::{OutputKind, SanitizerTool};
pub use read::{read_blocks, timeout_from_seconds};
pub use settings::Settings;

use self::claims::Claim;
use self::signature::Signature;
use crate::code::bundle::Bundle;
use crate::expr::Expr;
use crate::expr::format::Format;
use crate::expr::scalar::Scalar;
use crate::expr::value::Tolerance;
use crate::input::SpannedText;
use crate::results::Results;
use crate::support::diagnostic::{Diagnostic, Location};
use crate::support::maps::IndexMap;

/// The most launches that one cell can have.
pub const MAX_LAUNCHES: usize = 100;

/// The variables that control how glossgen launches, times and checks the code.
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
    "sustain_seconds",
    "memcheck_padding",
];

/// The name of each variable of a `sweep`, with the labels of its values. The rows are every
/// combination, and the last variable changes fastest.
pub type Sweep = Arc<[(String, Vec<String>)]>;

/// A parsed `measure` block, with the code that the block names.
#[derive(Clone, Debug)]
pub struct Experiment {
    pub id: String,
    pub at: Location,
    pub kind: Kind,
    pub execution: Execution,
    pub caption: Option<SpannedText>,
    pub row_heading: String,
    pub claims: Vec<Claim>,
    /// The machines on which the experiment can run.
    pub needs: Conditions,
    /// Compiler flags common to all builds.
    pub flags: Vec<String>,
    pub timeout: Option<Duration>,
    /// Whether printed lines may come in any order.
    pub any_order: bool,
    /// Whether printed text differs from run to run.
    pub varies: bool,
    /// The texts to show under the table.
    pub show: Vec<OutputKind>,
    /// The code blocks that are concatenated into the main source file.
    pub sources: Vec<SpannedText>,
    /// The files that are compiled separately and linked with the main source file.
    pub linked: Vec<SpannedText>,
    /// The book's files that the code includes or imports. For a project, its C++ and Python files.
    pub headers: Vec<SpannedText>,
    /// The book's folders that are searched for `#include <...>`.
    pub include_folders: Vec<String>,
    /// The header libraries that the machine must provide.
    pub libraries: Vec<String>,
    /// The project and the data files, if there are any.
    pub bundle: Option<Arc<Bundle>>,
    /// The table-wide variables and options.
    pub with: Layer,
    pub args: BTreeMap<String, Arg>,
    pub structs: BTreeMap<String, StructArg>,
    /// The kernels that the code defines, by unqualified name.
    pub signatures: BTreeMap<String, Signature>,
    /// The qualified name of each `__constant__` or `__device__` variable that has the name of an
    /// item of `args`.
    pub symbols: BTreeMap<String, String>,
    /// For a program that prints its own table, `rows` and `columns` need only hold display
    /// settings.
    pub rows: IndexMap<String, Row>,
    /// Empty unless the rows come from `sweep`.
    pub sweep: Sweep,
    pub columns: IndexMap<String, Column>,
    /// The digest of everything that determines the results. See [`fingerprint`].
    pub fingerprint: String,
    pub written: Arc<WrittenBlock>,
}

/// The `measure` block as the editor wrote it, in the forms that are published.
#[derive(Debug, Default)]
pub struct WrittenBlock {
    pub setup: Box<[setup::Group]>,
    /// The block as YAML, without its caption and comments, which may name a draft.
    pub yaml: Box<str>,
    /// Like `yaml`, without the inherited keys. `None` unless the block has `extends`.
    pub extension: Option<Box<str>>,
    /// Empty if no column declares `varies` or a tolerance.
    pub columns: Arc<[ColumnDeclaration]>,
}

/// A column's declared settings, before the column inherits any from the columns that it reads.
#[derive(Debug, PartialEq)]
pub struct ColumnDeclaration {
    pub id: Box<str>,
    pub varies: bool,
    pub has_tolerance: bool,
    /// The last part of each name in the column's formula.
    pub names: Box<[Box<str>]>,
}

/// An item of `args` that is a buffer or a scalar.
#[derive(Clone, Debug)]
pub struct Arg {
    pub scalar: Scalar,
    pub content: Content,
    pub at: Location,
}

/// The contents of an [`Arg`]. A buffer without a `fill` is zeroed.
#[derive(Clone, Debug)]
pub enum Content {
    Buffer { len: Expr, fill: Option<Expr> },
    Value(Expr),
}

/// An item of `args` that is a struct, passed by value. Omitted members are zero.
#[derive(Clone, Debug)]
pub struct StructArg {
    pub type_name: String,
    /// Member values by path, such as `size.x` or `weights[2]`.
    pub members: BTreeMap<String, Expr>,
    pub at: Location,
}

/// A row of the table, from `rows` or `sweep`.
#[derive(Clone, Debug)]
pub struct Row {
    pub label: Option<String>,
    pub with: Layer,
    pub at: Location,
}

/// A column of the table.
#[derive(Clone, Debug, Default)]
pub struct Column {
    /// The column's expression, or `None` for a column that a program prints.
    pub value: Option<Expr>,
    pub with: Layer,
    pub label: Option<String>,
    pub unit: Option<String>,
    pub format: Format,
    /// The declared tolerance, or else the tolerance inherited from the columns and counters that
    /// the expression reads.
    pub tolerance: Option<Tolerance>,
    pub varies: bool,
    /// Whether the column is computed only from other columns and inherits their tolerance. Such a
    /// column agrees between runs whenever its inputs do.
    pub is_derived: bool,
    pub hidden: bool,
}

impl Experiment {
    /// Every code block and file of the experiment, in fingerprint order.
    pub fn code(&self) -> impl Iterator<Item = &SpannedText> {
        self.sources.iter().chain(&self.linked).chain(&self.headers)
    }

    /// Whether the experiment needs the book's file `path`, which may be its entry.
    pub fn needs_file(&self, path: &str) -> bool {
        *self.at.file == *path
            || self.code().any(|code| *code.at.file == *path)
            || self.bundle.as_ref().is_some_and(|bundle| bundle.files.contains_key(path))
    }

    /// Every file of the book that the experiment needs apart from its entry, by path.
    pub fn book_files(&self) -> Result<BTreeMap<&str, Cow<'_, [u8]>>, Diagnostic> {
        let code = self.code().filter(|code| code.at.file != self.at.file);
        let code = code.map(|code| Ok((&*code.at.file, code.text.as_bytes().into())));
        code.chain(self.bundle.iter().flat_map(|bundle| bundle.contents())).collect()
    }

    /// How to start the experiment, if it runs as a process.
    pub fn program(&self) -> Option<&Program> {
        match &self.execution {
            Execution::Process(program) => Some(program),
            Execution::Launches | Execution::CompileOnly => None,
        }
    }

    /// Whether the texts under the table belong to one run of a program, and not to each row. Each
    /// timed call of a script has its own Triton kernels.
    pub fn rows_share_texts(&self) -> bool {
        let is_listing = |shown: &OutputKind| {
            matches!(shown, OutputKind::Ptxas | OutputKind::Ptx | OutputKind::Sass)
        };
        let lists_triton =
            self.kind.language() == Language::Python && self.show.iter().any(is_listing);
        self.execution.prints_its_rows() && !lists_triton
    }

    pub fn code_bytes(&self) -> usize {
        self.code().map(|code| code.text.len()).sum()
    }

    /// Whether `results` contain every cell that the experiment declares. Always true for a
    /// program.
    pub fn has_all_cells_in(&self, results: &Results) -> bool {
        let has_row = |row: &String| self.columns.keys().all(|id| results.cell(row, id).is_some());
        self.kind.is_program() || self.rows.keys().all(has_row)
    }

    /// Every layer: the table's, each row's, each column's, and those of their `launches`.
    pub fn layers(&self) -> Vec<&Layer> {
        let mut layers = vec![&self.with];
        layers.extend(self.rows.values().map(|row| &row.with));
        layers.extend(self.columns.values().map(|column| &column.with));
        let launches: Vec<&Layer> =
            layers.iter().flat_map(|layer| layer.launches.iter().flatten()).collect();
        layers.extend(launches);
        layers
    }

    /// The flags for NVRTC or nvcc: the defaults that are not overridden, then the experiment's
    /// flags, then the build's.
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
        // nvcc's `-arch=sm_90a` also generates plain `compute_90` code, which rejects `wgmma`.
        if target.ends_with(['a', 'f']) && self.kind.toolchain() == Toolchain::Nvcc {
            let virtual_target = target.replace("sm_", "compute_");
            return vec![format!("-gencode=arch={virtual_target},code={target}")];
        }
        vec![format!("-arch={target}")]
    }
}
