//! The worker that holds the GPU: keeping it while it is healthy, and replacing it when it is not.

use std::time::Duration;

use serde::de::DeserializeOwned;

use super::client::{Reply, Worker};
use super::protocol::{Image, OpenedDevice, Request, Watcher};
use crate::evaluator::gpu::{
    BufferQuery, Gpu, Launch, LaunchResult, LaunchStatus, MAX_PRINTED_BYTES, Resources, RunError,
    Setup, Timing, TimingMethod,
};
use crate::expr::value::Value;
use crate::measure::process::{Deadline, Launcher, Wrapper};
use crate::support::hinted::HintedError;
use crate::support::machine_failure;

/// The driver keeps each call of `printf` in a slot of this size, and overwrites the oldest in silence.
const PRINTF_SLOT_BYTES: usize = 256;
/// So many calls fit in the smallest default buffer, 1 MiB. Fewer bytes than this cannot have filled it.
const SURELY_WHOLE_BYTES: usize = (1 << 20) / PRINTF_SLOT_BYTES;
/// Output that fills this is over the limit, even at one byte a call.
const LARGE_PRINTF_BUFFER: usize = (MAX_PRINTED_BYTES + SURELY_WHOLE_BYTES) * PRINTF_SLOT_BYTES;

/// A worker that is starting the driver.
pub struct StartingGpu<'a> {
    launcher: &'a Launcher,
    index: u32,
    worker: Worker,
}

impl<'a> StartingGpu<'a> {
    /// Returns at once. With `create_context`, the worker goes straight on to make one.
    pub fn start(
        launcher: &'a Launcher,
        index: u32,
        check_if_busy: bool,
        create_context: bool,
    ) -> Result<Self, HintedError> {
        launcher.create_device_files(|command| {
            // Whatever goes wrong here goes wrong again below, and is reported there.
            if let Ok(mut worker) = Worker::start(command) {
                worker.send(&Request::Open { device: index, check_if_busy: false });
                let _ = worker.receive_start_of::<OpenedDevice>("the driver");
            }
        })?;
        let mut worker = Worker::start(launcher.gpu_worker(None)?)?;
        worker.send(&Request::Open { device: index, check_if_busy });
        if create_context {
            worker.send(&Request::CreateContext);
        }
        Ok(Self { launcher, index, worker })
    }

    pub fn wait(self) -> Result<(OpenedDevice, GpuWorker<'a>), HintedError> {
        let Self { launcher, index, mut worker } = self;
        let opened = worker.receive_start_of("the driver")?;
        Ok((opened, GpuWorker { launcher, index, worker: Some(worker), has_context: false }))
    }
}

/// Runs each workload in one new worker, which the command `wrapper` starts and watches.
pub fn run_watched(
    launcher: &Launcher,
    wrapper: &Wrapper,
    index: u32,
    workloads: &[(&Image, &Setup, Watcher)],
    timeout: Duration,
) -> Result<Vec<LaunchStatus>, RunError> {
    let broken = |error: HintedError| RunError::Broken(error.message);
    let mut worker = launcher.gpu_worker(Some(wrapper)).and_then(Worker::start).map_err(broken)?;
    worker.send(&Request::Open { device: index, check_if_busy: false });
    worker.send(&Request::CreateContext);
    worker.receive_start_of::<OpenedDevice>("the driver").map_err(broken)?;
    worker.receive_start_of::<()>("the GPU").map_err(broken)?;
    let deadline = Deadline::after(timeout);
    let mut statuses = Vec::new();
    for &(image, setup, watcher) in workloads {
        worker.ask::<()>(&Request::Load(image.clone()), deadline)?;
        statuses.push(worker.ask(&Request::Watch(setup.clone(), watcher), deadline)?.answer);
    }
    worker.finish(deadline)?;
    Ok(statuses)
}

/// One worker serves many experiments, since a context takes long to make.
pub struct GpuWorker<'a> {
    launcher: &'a Launcher,
    index: u32,
    worker: Option<Worker>,
    has_context: bool,
}

impl<'a> GpuWorker<'a> {
    pub fn index(&self) -> u32 {
        self.index
    }

    /// Waits for the worker's context, after starting another worker if the last one was released.
    pub fn ready(&mut self) -> Result<&mut Worker, HintedError> {
        let Some(mut worker) = self.worker.take() else {
            (_, *self) = StartingGpu::start(self.launcher, self.index, false, true)?.wait()?;
            return self.ready();
        };
        if !self.has_context {
            worker.receive_start_of::<()>("the GPU")?;
            self.has_context = true;
        }
        Ok(self.worker.insert(worker))
    }

    /// Ends the worker, which frees the GPU.
    pub fn release(&mut self) {
        self.worker = None;
    }

    /// `images` are an experiment's builds.
    pub fn load<'g>(&'g mut self, images: &'g [Image], timeout: Duration) -> LoadedCode<'g, 'a> {
        LoadedCode {
            gpu: self,
            images,
            build: 0,
            is_loaded: false,
            prints_much: false,
            deadline: Deadline::after(timeout),
        }
    }
}

/// The GPU with one experiment's code on it.
pub struct LoadedCode<'g, 'a> {
    gpu: &'g mut GpuWorker<'a>,
    images: &'g [Image],
    build: usize,
    is_loaded: bool,
    /// Whether it needs the large `printf` buffer, which is too slow to give to every experiment.
    prints_much: bool,
    deadline: Deadline,
}

impl LoadedCode<'_, '_> {
    pub fn select(&mut self, build: usize) {
        self.is_loaded &= build == self.build;
        self.build = build;
    }

    /// Frees the GPU for `work`, which is given its index and has a time limit of its own.
    pub fn lend_gpu<T>(&mut self, work: impl FnOnce(u32) -> T) -> T {
        self.replace_worker();
        self.deadline.pause_for(|| work(self.gpu.index))
    }

    fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<Reply<T>, RunError> {
        let reply = self.load_and_ask(request);
        let is_worker_healthy = matches!(
            reply,
            Ok(_) | Err(RunError::Arguments(_) | RunError::OutOfMemory(_) | RunError::OutOfRange)
        );
        if !is_worker_healthy {
            self.replace_worker();
        }
        reply
    }

    fn load_and_ask<T: DeserializeOwned>(
        &mut self,
        request: &Request,
    ) -> Result<Reply<T>, RunError> {
        // Starting a worker is not the experiment's time.
        let gpu = &mut *self.gpu;
        let worker = self.deadline.pause_for(move || gpu.ready());
        let worker = worker.map_err(|error| RunError::Broken(error.message))?;
        if !self.is_loaded {
            if self.prints_much {
                worker.ask::<()>(&Request::SetPrintfBuffer(LARGE_PRINTF_BUFFER), self.deadline)?;
            }
            worker.ask::<()>(&Request::Load(self.images[self.build].clone()), self.deadline)?;
            self.is_loaded = true;
        }
        worker.ask(request, self.deadline)
    }

    fn replace_worker(&mut self) {
        self.deadline.pause_for(|| self.gpu.release());
        self.is_loaded = false;
    }
}

impl Drop for LoadedCode<'_, '_> {
    fn drop(&mut self) {
        if self.prints_much {
            self.gpu.release();
        }
    }
}

impl Gpu for LoadedCode<'_, '_> {
    fn run(&mut self, setup: &Setup) -> Result<LaunchResult, RunError> {
        let Reply { answer: status, printed } = self.ask(&Request::Run(setup.clone()))?;
        if let LaunchStatus::Fault(_) = status {
            self.replace_worker();
        }
        if let LaunchStatus::Fault(error) | LaunchStatus::Refused(error) = &status
            && let Some(cause) = machine_failure::find(error)
        {
            return Err(RunError::machine_failure(cause));
        }
        if printed.len() > MAX_PRINTED_BYTES {
            return Err(RunError::TooMuchOutput);
        }
        // Lines may have been overwritten, so run it again with the large buffer.
        if printed.len() >= SURELY_WHOLE_BYTES && !self.prints_much {
            self.prints_much = true;
            self.replace_worker();
            return self.run(setup);
        }
        Ok(LaunchResult { status, printed: String::from_utf8_lossy(&printed).into_owned() })
    }

    fn read(&mut self, buffer: usize, query: &BufferQuery) -> Result<Value, RunError> {
        Ok(self.ask(&Request::Read(buffer, query.clone()))?.answer)
    }

    fn time(&mut self, method: TimingMethod) -> Result<Timing, RunError> {
        Ok(self.ask(&Request::Time(method))?.answer)
    }

    fn resources(&mut self, launch: &Launch) -> Result<Resources, RunError> {
        Ok(self.ask(&Request::Resources(launch.clone()))?.answer)
    }
}
