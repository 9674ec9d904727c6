//! What a table asks of tools other than the GPU itself, and what it hears back.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::gpu::{Gpu, RunError, Setup, Timing};
use crate::expr::value::Value;
use crate::results::Results;
use crate::spec::{Check, Options};
use crate::support::maps::IndexMap;

/// A runner's means of gathering evidence, for each [`crate::spec::Execution`].
pub enum Instruments<'a> {
    Launches(&'a mut dyn LaunchInstruments),
    /// The compiler's output is all the evidence.
    CompileOnly,
    Process(&'a mut dyn ProcessInstruments),
}

/// The tools that can observe any workload on the GPU.
pub trait Observers {
    /// For each workload, the `metrics` of each kernel that it launches.
    fn profile(
        &mut self,
        workloads: &[Workload],
        metrics: &[String],
    ) -> Result<Vec<Vec<KernelCounters>>, RunError>;

    /// `padding` is the number of bytes that memcheck keeps free after each allocation.
    fn sanitize(
        &mut self,
        workload: &Workload,
        check: Check,
        padding: u64,
    ) -> Result<Findings, RunError>;
}

pub trait LaunchInstruments: Observers {
    /// The GPU, with the code of one of [`super::TablePlan::builds`] loaded.
    fn gpu(&mut self, build: usize) -> &mut dyn Gpu;
}

pub trait ProcessInstruments: Observers {
    /// Runs the program, unless it has already run with this invocation.
    fn execute(&mut self, invocation: &Invocation) -> Result<Rc<ProgramRun>, RunError>;
}

// A dry run rejects a built-in that its kind of experiment lacks, so these errors indicate a bug.
impl Instruments<'_> {
    pub fn gpu(&mut self, build: usize) -> Result<&mut dyn Gpu, RunError> {
        match self {
            Self::Launches(instruments) => Ok(instruments.gpu(build)),
            Self::CompileOnly | Self::Process(_) => Err(unsupported("launch kernels")),
        }
    }

    pub fn execute(&mut self, invocation: &Invocation) -> Result<Rc<ProgramRun>, RunError> {
        match self {
            Self::Process(instruments) => instruments.execute(invocation),
            Self::Launches(_) | Self::CompileOnly => Err(unsupported("be run")),
        }
    }

    pub fn observers(&mut self) -> Result<&mut dyn Observers, RunError> {
        match self {
            Self::Launches(instruments) => Ok(&mut **instruments),
            Self::Process(instruments) => Ok(&mut **instruments),
            Self::CompileOnly => Err(unsupported("be profiled or sanitized")),
        }
    }

    /// The same instruments, for a shorter lifetime.
    pub fn reborrow(&mut self) -> Instruments<'_> {
        match self {
            Self::Launches(instruments) => Instruments::Launches(&mut **instruments),
            Self::CompileOnly => Instruments::CompileOnly,
            Self::Process(instruments) => Instruments::Process(&mut **instruments),
        }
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
