//! Finds and starts what a set of experiments needs: the GPU, the compilers and the other tools.

use std::sync::OnceLock;

use super::process::Launcher;
use super::tools::nvcc::Nvcc;
use super::tools::nvrtc::NvrtcPool;
use super::tools::python::Python;
use super::tools::{Tool, assembly, profiler, sanitizer};
use super::worker::protocol::{Compiler, OpenedDevice};
use crate::device;
use crate::device::Device;
use crate::evaluator::TablePlan;
use crate::spec::Toolchain;
use crate::support::hinted::HintedError;

/// Each compiler takes about 150 MiB.
const MAX_COMPILERS: usize = 16;

type Found<T> = OnceLock<Result<T, HintedError>>;

/// The parts of the machine that every thread may use. Each is looked for when it is first needed.
pub struct Machine<'a> {
    pub launcher: &'a Launcher,
    /// `None` where no GPU was asked for, or there is none.
    pub opened: Option<OpenedDevice>,
    nvrtc_workers: usize,
    nvrtc: Found<NvrtcPool>,
    nvcc: Found<Nvcc>,
    python: Found<Python>,
    profiler: Found<Tool>,
    sanitizer: Found<Tool>,
    disassembler: Found<Tool>,
}

fn get<T>(
    found: &Found<T>,
    find: impl FnOnce() -> Result<T, HintedError>,
) -> Result<&T, HintedError> {
    found.get_or_init(find).as_ref().map_err(HintedError::clone)
}

impl<'a> Machine<'a> {
    pub fn new(launcher: &'a Launcher, kernel_experiments: usize) -> Self {
        let (nvrtc, nvcc, python, profiler, sanitizer, disassembler) = Default::default();
        let nvrtc_workers = compiler_threads(kernel_experiments);
        Self {
            launcher,
            opened: None,
            nvrtc_workers,
            nvrtc,
            nvcc,
            python,
            profiler,
            sanitizer,
            disassembler,
        }
    }

    pub fn device(&self) -> Option<&Device> {
        self.opened.as_ref().map(|opened| &opened.device)
    }

    pub fn nvrtc(&self) -> Result<&NvrtcPool, HintedError> {
        get(&self.nvrtc, || NvrtcPool::start(self.launcher, self.nvrtc_workers))
    }

    pub fn end_compilers(&self) {
        if let Some(Ok(pool)) = self.nvrtc.get() {
            pool.end_workers();
        }
    }

    pub fn nvcc(&self) -> Result<&Nvcc, HintedError> {
        get(&self.nvcc, || Nvcc::find(self.launcher))
    }

    pub fn python(&self) -> Result<&Python, HintedError> {
        let cuda = self.opened.as_ref().map_or("", |opened| &opened.driver_cuda);
        get(&self.python, || Python::find(self.launcher, cuda))
    }

    pub fn profiler(&self) -> Result<&Tool, HintedError> {
        get(&self.profiler, || profiler::find(self.launcher))
    }

    pub fn sanitizer(&self) -> Result<&Tool, HintedError> {
        get(&self.sanitizer, || sanitizer::find(self.launcher))
    }

    pub fn disassembler(&self) -> Result<&Tool, HintedError> {
        get(&self.disassembler, || assembly::find_disassembler(self.launcher))
    }

    pub fn compiler(&self, toolchain: Toolchain) -> Result<&Compiler, HintedError> {
        Ok(match toolchain {
            Toolchain::Nvrtc => &self.nvrtc()?.compiler,
            Toolchain::Nvcc => &self.nvcc()?.compiler,
            Toolchain::Python => &self.python()?.compiler,
        })
    }

    /// The tools beside its compiler that running a table takes.
    pub fn tools_for(&self, plan: &TablePlan) -> Result<Vec<&Tool>, HintedError> {
        let tools = [
            (!plan.metrics.is_empty()).then(|| self.profiler()),
            (!plan.checks.is_empty()).then(|| self.sanitizer()),
            plan.disassembles.then(|| self.disassembler()),
        ];
        tools.into_iter().flatten().collect()
    }

    /// A newer toolkit's program would run, and its every CUDA call would fail.
    pub fn check_driver_can_run(&self, compiler: &Compiler) -> Result<(), HintedError> {
        let Some(opened) = &self.opened else { return Ok(()) };
        if device::version(&compiler.cuda).is_none_or(|(major, _)| major <= opened.newest_cuda) {
            return Ok(());
        }
        Err(HintedError::new(
            format!("{} needs a newer driver than {}", compiler.name, opened.device.driver),
            format!("update the driver, or set CUDA_HOME to a CUDA {} toolkit", opened.newest_cuda),
        ))
    }
}

pub fn compiler_threads(experiments: usize) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    experiments.min(cores).min(MAX_COMPILERS)
}
