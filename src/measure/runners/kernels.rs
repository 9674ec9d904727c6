//! Runs kernel experiments, which NVRTC compiles and a worker launches.

use std::time::Duration;

use super::builds::Builds;
use super::{CompileJob, Compiled, Executable, ExecutionResult, Runner};
use crate::evaluator;
use crate::evaluator::RunContext;
use crate::evaluator::evidence::{
    Finding, Findings, Instruments, KernelCounters, LaunchInstruments, Observers, Workload,
};
use crate::evaluator::gpu::{Gpu, LaunchStatus, MEMCPY, RunError, Setup};
use crate::measure::tools::profiler::{self, ProfileOptions};
use crate::measure::tools::sanitizer;
use crate::measure::worker::gpu::{GpuWorker, LoadedCode, run_under_tool};
use crate::measure::worker::protocol::{AttachedTool, Image};
use crate::spec::SanitizerTool;
use crate::support::diagnostic::Diagnostic;
use crate::support::hinted::HintedError;

pub struct KernelRunner;

struct CompiledKernels<'a> {
    order: CompileJob<'a>,
    builds: Builds<Image>,
}

struct KernelInstruments<'r, 'g> {
    compiled: &'r CompiledKernels<'r>,
    loaded: LoadedCode<'r, 'g>,
    timeout: Duration,
}

impl Runner for KernelRunner {
    fn compile<'a>(&'a self, order: CompileJob<'a>) -> Result<Compiled<'a>, Vec<Diagnostic>> {
        Ok(order.with_nvrtc()?.into_compiled(|builds| CompiledKernels { order, builds }))
    }
}

impl Executable for CompiledKernels<'_> {
    fn run(
        &self,
        gpu: Option<&mut GpuWorker>,
        timeout: Duration,
    ) -> Result<ExecutionResult, Diagnostic> {
        let CompileJob { experiment, plan, machine, .. } = &self.order;
        let loaded = super::require_gpu(gpu, experiment)?.load(&self.builds.products, timeout);
        let instruments = &mut KernelInstruments { compiled: self, loaded, timeout };
        let equipment = RunContext {
            device: machine.device(),
            compiled: &self.builds.outputs,
            instruments: Instruments::Launches(instruments),
        };
        evaluator::fill(experiment, plan, equipment).map(ExecutionResult::from)
    }
}

impl LaunchInstruments for KernelInstruments<'_, '_> {
    fn gpu(&mut self, build: usize) -> &mut dyn Gpu {
        self.loaded.select(build);
        &mut self.loaded
    }
}

impl Observers for KernelInstruments<'_, '_> {
    fn profile(
        &mut self,
        workloads: &[Workload],
        metrics: &[String],
    ) -> Result<Vec<Vec<KernelCounters>>, RunError> {
        let (machine, timeout) = (self.compiled.order.machine, self.timeout);
        let ncu = machine.profiler().map_err(RunError::Unavailable)?;
        let mut profiles = vec![Vec::new(); workloads.len()];
        // Cache control applies to a whole ncu run, so cold and warm workloads run separately.
        for warm_cache in [false, true] {
            let (mut indices, mut profiled) = (Vec::new(), Vec::new());
            for (index, workload) in workloads.iter().enumerate() {
                if let Workload::Launches { build, setup, warm_cache: is_warm } = workload
                    && *is_warm == warm_cache
                {
                    indices.push(index);
                    profiled.push((
                        &self.compiled.builds.products[*build],
                        setup,
                        AttachedTool::Profiler { warm_cache },
                    ));
                }
            }
            if profiled.is_empty() {
                continue;
            }
            let kernels = self.loaded.with_gpu_released(|gpu| {
                profiler::profile(
                    ncu,
                    &ProfileOptions { metrics, warm_cache, from_start: false },
                    |wrapper| {
                        run_under_tool(machine.launcher, wrapper, gpu, &profiled, timeout).map(drop)
                    },
                )
            })?;
            let launched: usize = profiled.iter().map(|(_, setup, _)| kernel_count(setup)).sum();
            if kernels.len() != launched {
                return Err(RunError::Broken(format!(
                    "Nsight Compute recorded {} of {launched} launches",
                    kernels.len()
                )));
            }
            let mut kernels = kernels.into_iter();
            for (index, (_, setup, _)) in indices.into_iter().zip(profiled) {
                profiles[index] = kernels.by_ref().take(kernel_count(setup)).collect();
            }
        }
        Ok(profiles)
    }

    fn sanitize(
        &mut self,
        workload: &Workload,
        check: SanitizerTool,
        padding: u64,
    ) -> Result<Findings, RunError> {
        let CompileJob { experiment, machine, .. } = self.compiled.order;
        let Workload::Launches { build, setup, .. } = workload else {
            return Err(RunError::Broken(
                "a kernel experiment was given a program's workload".to_owned(),
            ));
        };
        let tool = machine.sanitizer().map_err(RunError::Unavailable)?;
        let workloads = [(
            &self.compiled.builds.products[*build],
            setup,
            AttachedTool::Sanitizer { is_initcheck: check == SanitizerTool::Initcheck },
        )];
        let (mut statuses, timeout) = (Vec::new(), self.timeout);
        let mut findings = self.loaded.with_gpu_released(|gpu| {
            sanitizer::check(tool, (check, padding), experiment, |wrapper| {
                statuses = run_under_tool(machine.launcher, wrapper, gpu, &workloads, timeout)?;
                Ok(())
            })
        })?;
        // A launch that was refused or that faulted must not be reported as clean.
        match statuses.pop() {
            Some(LaunchStatus::Refused(error)) => {
                let message = format!("had its launch refused with {error} under {}", check.name());
                return Err(RunError::Program(HintedError::new(
                    message,
                    "check `grid`, `block` and `shared`; the sanitizer itself needs registers",
                )));
            }
            Some(LaunchStatus::Fault(kind)) if findings.first.is_none() => {
                findings.first = Some(Finding { kind, ..Finding::default() })
            }
            _ => {}
        }
        Ok(findings)
    }
}

fn kernel_count(setup: &Setup) -> usize {
    setup.launches.iter().filter(|launch| launch.call.kernel != MEMCPY).count()
}
