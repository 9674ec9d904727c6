//! What a dry run learns: what must be compiled for a table, and which tools it needs.

use std::collections::BTreeSet;

use super::Case;
use crate::spec::{Build, Check};
use crate::support::diagnostic::{Diagnostic, Location};
use crate::support::maps::IndexMap;

/// The kernel that keeps the GPU waiting while the launches of a timing are queued.
pub const HOLD: &str = "gg_hold";
pub const HOLD_SOURCE: &str = include_str!("hold.cuh");
/// The kernel that tells whether a buffer has changed.
pub const CHECKSUM: &str = "gg_checksum";

/// The file in which the compiler is told that [`Plan::type_checks`] stand, one on each line.
pub const TYPE_CHECKS: &str = "gg_type_checks";

#[derive(Clone, Debug, Default)]
pub struct TablePlan {
    pub builds: IndexMap<Build, Plan>,
    pub is_timed: bool,
    /// The profiler's metrics.
    pub metrics: BTreeSet<String>,
    pub checks: BTreeSet<Check>,
    /// Whether PTX or ptxas' report is read.
    pub inspects_code: bool,
    pub disassembles: bool,
    pub warnings: Vec<Diagnostic>,
    pub(super) timed_columns: BTreeSet<usize>,
    pub(super) profiled_cases: BTreeSet<Case>,
}

/// What must be compiled in one build.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// The kernels, and the addresses of the variables, that the table names; and where it does.
    pub kernels: IndexMap<String, Location>,
    /// The text of each helper kernel from its parameters on, and the expression that it came from.
    pub helpers: IndexMap<String, Location>,
    /// Each test of types.cuh that the arguments must pass, and what to say if they do not.
    pub type_checks: IndexMap<String, Diagnostic>,
    pub is_timed: bool,
    /// Whether a compile error is a result.
    pub may_fail: bool,
}

impl TablePlan {
    /// Whether instructions must be traced to their lines.
    pub fn needs_line_info(&self) -> bool {
        self.inspects_code || !self.checks.is_empty()
    }
}

impl Plan {
    /// The code that follows the experiment's own. `mark` gives the `#line` for a place.
    pub fn source(&self, mark: fn(&Location) -> String) -> String {
        let mut source = String::new();
        if self.is_timed {
            source += HOLD_SOURCE;
            source += include_str!("checksum.cuh");
        }
        if !self.type_checks.is_empty() || !self.helpers.is_empty() {
            source += include_str!("types.cuh");
        }
        if !self.helpers.is_empty() {
            source += include_str!("helpers.cuh");
        }
        for (index, (text, at)) in self.helpers.iter().enumerate() {
            source +=
                &format!("{}extern \"C\" __global__ void {}{text}\n", mark(at), helper_name(index));
        }
        source += &mark(&Location::new(TYPE_CHECKS, 1, 1));
        source.extend(
            self.type_checks.keys().map(|test| format!("static_assert({test}::gg_value, \"\");\n")),
        );
        source
    }
}

pub fn helper_name(index: usize) -> String {
    format!("gg_helper_{index}")
}
