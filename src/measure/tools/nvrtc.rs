//! A pool of NVRTC worker processes. Threads would not compile in parallel, because NVRTC's front
//! end is serialized within a process.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use super::COMPILE_TIMEOUT;
use super::layout::{lay_out, line_directive};
use crate::evaluator::BuildPlan;
use crate::evaluator::gpu::RunError;
use crate::measure::process::{Deadline, Launcher, ScratchDir};
use crate::measure::worker::client::Worker;
use crate::measure::worker::protocol::{Compilation, Compiler, Request};
use crate::spec::Experiment;

use crate::support::hinted::HintedError;

/// The NVRTC workers, and the version of NVRTC that they use.
pub struct NvrtcPool {
    pub compiler: Compiler,
    idle: Mutex<Vec<NvrtcWorker>>,
}

struct NvrtcWorker {
    worker: Worker,
    /// `None` until the worker has loaded the library.
    compiler: Option<Compiler>,
}

impl NvrtcWorker {
    /// Starts a worker without waiting for it to load the library.
    fn start(launcher: &Launcher) -> Result<Self, HintedError> {
        let mut worker = Worker::start(launcher.compiler_worker()?)?;
        worker.send(&Request::FindCompiler);
        Ok(Self { worker, compiler: None })
    }

    fn wait(&mut self) -> Result<Compiler, HintedError> {
        if let Some(compiler) = &self.compiler {
            return Ok(compiler.clone());
        }
        let compiler = self.worker.receive_startup("NVRTC")?;
        Ok(self.compiler.insert(compiler).clone())
    }
}

impl NvrtcPool {
    /// Starts up to `size` workers, and waits for the first.
    pub fn start(launcher: &Launcher, size: usize) -> Result<Self, HintedError> {
        let (first, mut idle) = rayon::join(
            || NvrtcWorker::start(launcher),
            || {
                let others = (1..size).into_par_iter();
                others.filter_map(|_| NvrtcWorker::start(launcher).ok()).collect::<Vec<_>>()
            },
        );
        let mut first = first?;
        let compiler = first.wait()?;
        idle.push(first);
        Ok(Self { compiler, idle: Mutex::new(idle) })
    }

    /// Compiles one build. Returns the scratch folder with the code, and the result, whose log
    /// still contains that folder's path.
    pub fn compile(
        &self,
        launcher: &Launcher,
        experiment: &Experiment,
        plan: &BuildPlan,
        flags: &[String],
    ) -> Result<(ScratchDir, Compilation), RunError> {
        let layout = lay_out(experiment)?;
        let request = Request::Compile {
            folder: layout.folder.path().to_owned(),
            source: layout.main.clone() + &plan.source(line_directive),
            flags: [flags, &layout.include_flags(experiment)].concat(),
            kernels: plan.kernels.keys().cloned().collect(),
        };
        Ok((layout.folder, self.request(launcher, &request)?))
    }

    /// Stops the workers in parallel, because each takes milliseconds to free its memory.
    pub fn stop_workers(&self) {
        let workers = std::mem::take(&mut *self.idle());
        workers.into_par_iter().for_each(drop);
    }

    /// Sends the request to an idle or new worker. A worker that crashes or hangs is discarded.
    fn request(&self, launcher: &Launcher, request: &Request) -> Result<Compilation, RunError> {
        let broken = |error: HintedError| RunError::Broken(error.message);
        let idle = self.idle().pop();
        let mut nvrtc = idle.map_or_else(|| NvrtcWorker::start(launcher), Ok).map_err(broken)?;
        nvrtc.wait().map_err(broken)?;
        nvrtc.worker.send(request);
        let reply = nvrtc.worker.receive(Deadline::after(COMPILE_TIMEOUT))?;
        self.idle().push(nvrtc);
        reply.answer
    }

    fn idle(&self) -> MutexGuard<'_, Vec<NvrtcWorker>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
