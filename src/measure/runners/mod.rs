//! One runner for each kind of experiment.

mod builds;
mod compile;
mod kernels;
mod process;
mod program;
mod python;
mod transcript;

use std::collections::BTreeMap;
use std::time::Duration;

use super::machine::Machine;
use super::worker::gpu::GpuWorker;
use crate::evaluator::{RunOutput, TablePlan};
use crate::spec::{Execution, Experiment, Language};
use crate::support::diagnostic::{Code, Diagnostic};

/// What code is compiled for when neither a GPU nor the user says.
pub const DEFAULT_TARGET: &str = "sm_90";

pub fn of(experiment: &Experiment) -> Box<dyn Runner + '_> {
    match (&experiment.execution, experiment.kind.language()) {
        (Execution::Launches, _) => Box::new(kernels::KernelRunner),
        (Execution::CompileOnly, _) => Box::new(compile::CompileRunner),
        (Execution::Process(program), Language::Cuda) => Box::new(program::ProgramRunner(program)),
        (Execution::Process(program), Language::Python) => Box::new(python::PythonRunner(program)),
    }
}

pub trait Runner: Sync {
    /// Needs no GPU, and runs beside other experiments.
    fn compile<'a>(&'a self, order: CompileOrder<'a>) -> Result<Compiled<'a>, Vec<Diagnostic>>;
}

pub struct CompileOrder<'a> {
    pub experiment: &'a Experiment,
    pub plan: TablePlan,
    pub machine: &'a Machine<'a>,
    /// Such as `sm_90`, for the builds that name none.
    pub target: String,
    /// Without this the code is only checked, and need not be disassembled.
    pub will_run: bool,
}

pub struct Compiled<'a> {
    pub executable: Box<dyn Executable + 'a>,
    /// Those that all its builds have.
    pub flags: String,
    /// Each compile command.
    pub transcript: Vec<String>,
}

pub trait Executable: Send {
    /// Has the GPU, if it uses one, to itself. It may be run again.
    fn run(&self, gpu: Option<&mut GpuWorker>, timeout: Duration) -> Result<Executed, Diagnostic>;
}

pub struct Executed {
    pub measurement: RunOutput,
    /// The versions of the packages that it loaded.
    pub packages: BTreeMap<String, String>,
    /// The CUDA version, where it is not the compiler's.
    pub cuda: Option<String>,
}

impl From<RunOutput> for Executed {
    fn from(measurement: RunOutput) -> Self {
        Self { measurement, packages: BTreeMap::new(), cuda: None }
    }
}

fn require_gpu<'g, 'a>(
    gpu: Option<&'g mut GpuWorker<'a>>,
    experiment: &Experiment,
) -> Result<&'g mut GpuWorker<'a>, Diagnostic> {
    let message = || format!("`{}` needs a GPU", experiment.id);
    gpu.ok_or_else(|| {
        Diagnostic::error(
            Code::MissingTool,
            &experiment.at,
            message(),
            "measure it on a machine with one",
        )
    })
}
