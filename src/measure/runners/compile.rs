//! Runs `compile` experiments, which nvcc compiles and nothing executes.

use std::time::Duration;

use super::{CompileJob, Compiled, DEFAULT_TARGET, Executable, ExecutionResult, Runner};
use crate::evaluator;
use crate::evaluator::RunContext;
use crate::evaluator::evidence::{CompilerOutput, Instruments};
use crate::measure::tools::nvcc::Goal;
use crate::measure::worker::gpu::GpuWorker;
use crate::support::diagnostic::Diagnostic;

pub struct CompileRunner;

struct CompiledCode<'a> {
    order: CompileJob<'a>,
    outputs: Vec<CompilerOutput>,
}

impl Runner for CompileRunner {
    fn compile<'a>(&'a self, order: CompileJob<'a>) -> Result<Compiled<'a>, Vec<Diagnostic>> {
        // Ignore the local GPU, so that the record is the same on every machine.
        let order = CompileJob { target: DEFAULT_TARGET.to_owned(), ..order };
        Ok(order
            .with_nvcc(Goal::Object)?
            .into_compiled(|builds| CompiledCode { order, outputs: builds.outputs }))
    }
}

impl Executable for CompiledCode<'_> {
    fn run(&self, _: Option<&mut GpuWorker>, _: Duration) -> Result<ExecutionResult, Diagnostic> {
        let equipment = RunContext {
            device: None,
            compiled: &self.outputs,
            instruments: Instruments::CompileOnly,
        };
        evaluator::fill(self.order.experiment, &self.order.plan, equipment)
            .map(ExecutionResult::from)
    }
}
