//! What a table asks of tools other than the GPU itself, and what it hears back.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::gpu::{Gpu, RunError, Setup, Timing};
use crate::experiment::record::results::Results;
use crate::experiment::spec::{Check, Options};
use crate::expr::value::Value;
use crate::support::maps::IndexMap;

/// A runner's means of gathering evidence. Each kind of experiment has only some.
pub trait Instruments {
    /// The GPU, with the code of one of [`super::TablePlan::builds`] on it.
    fn gpu(&mut self, _build: usize) -> Result<&mut dyn Gpu, RunError> {
        Err(unsupported("launch kernels"))
    }

    /// Runs a program, unless it has run in this way already.
    fn execute(&mut self, _invocation: &Invocation) -> Result<Rc<ProgramRun>, RunError> {
        Err(unsupported("be run"))
    }

    /// For each workload, the `metrics` of each kernel that it launches.
    fn profile(
        &mut self,
        _workloads: &[Workload],
        _metrics: &[String],
    ) -> Result<Vec<Vec<KernelCounters>>, RunError> {
        Err(unsupported("be profiled"))
    }

    /// `padding` is the bytes that memcheck keeps free after each allocation.
    fn sanitize(
        &mut self,
        _workload: &Workload,
        _check: Check,
        _padding: u64,
    ) -> Result<Findings, RunError> {
        Err(unsupported("be sanitized"))
    }
}

fn unsupported(what: &str) -> RunError {
    RunError::Broken(format!("this kind of experiment cannot {what}"))
}

/// What a profiler or a sanitizer watches.
#[derive(Clone)]
pub enum Workload {
    Launches { build: usize, setup: Setup, warm_cache: bool },
    Program(Invocation),
}

/// One way of starting a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Invocation {
    pub build: usize,
    pub options: Options,
}

#[derive(Debug, Default)]
pub struct ProgramRun {
    pub stdout: String,
    pub stderr: String,
    /// The last line of a Python program's traceback.
    pub exception: Option<String>,
    /// The table or the text that it printed.
    pub printed: Results,
    /// What it timed with glossgen's helper, by the names that it gave, in order.
    pub timings: IndexMap<String, Timing>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct KernelCounters {
    /// With its parameters, as in `void copy<4>(float *)`.
    pub kernel: String,
    /// A metric that the profiler does not know is left out.
    pub metrics: BTreeMap<String, Value>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Findings {
    pub count: u64,
    /// Of those in the earliest block, the one of the earliest thread.
    pub first: Option<Finding>,
    /// The first finding and the summary, as the tool wrote them.
    pub report: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Finding {
    /// Such as `Invalid __global__ write of size 4 bytes`.
    pub kind: String,
    /// The book's own `file:line`.
    pub place: Option<String>,
    pub thread: Option<[u32; 3]>,
    pub block: Option<[u32; 3]>,
}

/// What a compiler made of one build.
#[derive(Clone, Debug, Default)]
pub struct CompilerOutput {
    pub succeeded: bool,
    /// Its warnings and errors, as it wrote them.
    pub log: String,
    pub messages: Vec<CompilerMessage>,
    /// By their mangled names.
    pub kernels: IndexMap<String, CompiledKernel>,
    /// The mangled name of each kernel that the table names.
    pub symbols: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CompilerMessage {
    pub is_error: bool,
    pub text: String,
    /// The book's own `file:line`.
    pub place: Option<String>,
}

/// In a listing, a line `// file:line` comes before the instructions of that source line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CompiledKernel {
    pub ptxas_report: Vec<String>,
    pub registers: u64,
    pub shared_bytes: u64,
    pub stack_bytes: u64,
    pub spill_stores: u64,
    pub spill_loads: u64,
    pub ptx: Vec<String>,
    pub sass: Vec<String>,
}
