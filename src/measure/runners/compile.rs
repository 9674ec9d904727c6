//! Runs `compile` experiments, which nvcc compiles and nothing executes.

use std::time::Duration;

use super::{CompileOrder, Compiled, DEFAULT_TARGET, Executable, Executed, Runner};
use crate::evaluator;
use crate::evaluator::Equipment;
use crate::evaluator::evidence::{CompilerOutput, Instruments};
use crate::measure::tools::nvcc::Goal;
use crate::measure::worker::gpu::GpuWorker;
use crate::support::diagnostic::Diagnostic;

pub struct CompileRunner;

struct CompiledCode<'a> {
    order: CompileOrder<'a>,
    outputs: Vec<CompilerOutput>,
}

impl Runner for CompileRunner {
    fn compile<'a>(&'a self, order: CompileOrder<'a>) -> Result<Compiled<'a>, Vec<Diagnostic>> {
        // Ignore the local GPU, so that the record is the same on every machine.
        let order = CompileOrder { target: DEFAULT_TARGET.to_owned(), ..order };
        Ok(order
            .with_nvcc(Goal::Object)?
            .into_compiled(|builds| CompiledCode { order, outputs: builds.outputs }))
    }
}

impl Executable for CompiledCode<'_> {
    fn run(&self, _: Option<&mut GpuWorker>, _: Duration) -> Result<Executed, Diagnostic> {
        let equipment = Equipment {
            device: None,
            compiled: &self.outputs,
            instruments: Instruments::CompileOnly,
        };
        evaluator::fill(self.order.experiment, &self.order.plan, equipment).map(Executed::from)
    }
}
