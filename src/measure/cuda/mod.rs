//! The worker process, which makes every call into the CUDA driver, NVRTC and NVML.

#![allow(unsafe_code)]

mod counters;
mod driver;
mod executor;
mod headers;
mod launch;
mod memory;
mod module;
mod nvml;
mod nvrtc;
mod pages;

use std::ffi::{c_int, c_void};
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use serde::Serialize;

use super::tools::toolkit;
use super::worker::protocol::Request;
use super::worker::server;
use crate::agent::library::Library;
use crate::evaluator::gpu::{RunError, Setup};
use crate::support::hinted::HintedError;
use counters::RangeProfiler;
use driver::DeviceHandle;
use executor::Executor;
use nvrtc::NvrtcLibrary;

unsafe extern "C" {
    fn fflush(stream: *mut c_void) -> c_int;
    fn _exit(status: c_int) -> !;
}

/// Answers requests until the parent process closes standard input.
pub fn serve() {
    let mut worker = CudaWorker::default();
    for request in server::requests(exit_immediately) {
        worker.answer(request);
    }
}

fn exit_immediately() -> ! {
    // SAFETY: there is no state to save. `_exit` skips the driver's exit handlers, which would wait
    // for a running kernel.
    unsafe { _exit(0) }
}

#[derive(Default)]
struct CudaWorker {
    nvrtc: Option<NvrtcLibrary>,
    device: Option<DeviceHandle>,
    executor: Option<Executor>,
    /// Set only during a series of `Profile` requests, so that profiling cannot affect a timing.
    profiler: Option<RangeProfiler>,
    /// The thread that initializes CUPTI's profiler in advance.
    preparation: Option<JoinHandle<()>>,
}

impl CudaWorker {
    fn answer(&mut self, request: Request) {
        if !matches!(request, Request::Load(_) | Request::Profile { .. }) {
            self.profiler = None;
        }
        if matches!(request, Request::Profile { .. } | Request::Time(_)) {
            let _ = self.preparation.take().map(JoinHandle::join);
        }
        let nvrtc = self.nvrtc.as_ref().ok_or_else(not_set_up);
        let gpu = self.executor.as_mut().ok_or_else(not_set_up);
        match request {
            Request::FindCompiler => {
                reply(NvrtcLibrary::find().map(|found| self.nvrtc.insert(found).compiler()))
            }
            Request::Compile { folder, source, flags, kernels } => {
                reply(nvrtc.and_then(|nvrtc| nvrtc.compile(&folder, &source, flags, &kernels)));
            }
            Request::Open { device, check_if_busy } => {
                let opened = DeviceHandle::open(device);
                reply(opened.and_then(|device| self.device.insert(device).describe(check_if_busy)));
            }
            Request::FindCupti { agent } => reply(find_cupti(&agent)),
            Request::PrepareCounters => {
                // `Profile` reports any failure.
                self.preparation = Some(std::thread::spawn(|| drop(counters::initialize())));
            }
            Request::Profile { setup, warm_cache, metrics } => {
                reply(self.profile(setup, warm_cache, metrics))
            }
            Request::CreateContext => reply(self.create_context()),
            Request::SetPrintfBuffer(bytes) => {
                reply(gpu.and_then(|_| driver::set_printf_buffer(bytes)))
            }
            Request::Load(image) => reply(gpu.and_then(|gpu| gpu.load(image))),
            Request::Run(setup) => reply(gpu.and_then(|gpu| gpu.run(setup, None))),
            Request::Probe(setup, probe) => reply(gpu.and_then(|gpu| gpu.probe(setup, probe))),
            Request::RunUnderTool(setup, tool) => {
                reply(gpu.and_then(|gpu| gpu.run(setup, Some(tool))))
            }
            Request::Exit => std::process::exit(0),
            Request::Read(buffer, query) => reply(gpu.and_then(|gpu| gpu.read(buffer, &query))),
            Request::Time(method) => reply(gpu.and_then(|gpu| gpu.time(method))),
            Request::Resources(launch) => reply(gpu.and_then(|gpu| gpu.resources(&launch))),
        }
    }

    /// A metric without a numeric value is `None`.
    fn profile(
        &mut self,
        setup: Setup,
        warm_cache: bool,
        metrics: Vec<String>,
    ) -> Result<Vec<Vec<Option<f64>>>, RunError> {
        let gpu = self.executor.as_mut().ok_or_else(not_set_up)?;
        let launches = setup.launches.len();
        let reusable = self.profiler.take().filter(|last| last.can_read(&metrics, launches));
        let profiler = match reusable {
            Some(profiler) => profiler,
            None => RangeProfiler::new(metrics, launches)?,
        };
        let kernels = gpu.profile(setup, warm_cache, self.profiler.insert(profiler))?;
        let finite = |value: f64| value.is_finite().then_some(value);
        Ok(kernels.into_iter().map(|values| values.into_iter().map(finite).collect()).collect())
    }

    fn create_context(&mut self) -> Result<(), HintedError> {
        let no_device =
            || HintedError::new("there is no device", "select a device with `--device`");
        self.executor = Some(Executor::new(self.device.ok_or_else(no_device)?)?);
        Ok(())
    }
}

fn not_set_up() -> RunError {
    RunError::Broken("the worker was not set up".to_owned())
}

/// CUPTI's path and version. The driver would silently ignore an `agent` that it cannot load.
fn find_cupti(agent: &Path) -> Result<(PathBuf, u32), RunError> {
    if Library::open(&agent.to_string_lossy()).is_none() {
        return Err(RunError::Unavailable(HintedError::new(
            "cannot be observed: no library can be loaded from the temporary folder",
            "set TMPDIR to a folder on a file system that is not mounted with `noexec`",
        )));
    }
    let version = counters::load_cupti()?.version()?;
    Ok((toolkit::cupti().unwrap_or_default(), version))
}

fn reply(answer: impl Serialize) {
    // SAFETY: a null argument flushes every stream. The driver writes kernel `printf` output to C's
    // buffered stdout, and that output must precede the reply.
    unsafe { fflush(std::ptr::null_mut()) };
    server::reply(answer);
}
