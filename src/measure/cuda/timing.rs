//! Times the launches of a run with CUDA events, by the method of NVIDIA's nvbench.

use std::time::{Duration, Instant};

use cudarc::driver::result::{self, DriverError, event};
use cudarc::driver::sys::{
    self, CUdevice_attribute::*, CUevent, CUevent_flags, CUresult, CUstream,
};

use super::driver::error_name;
use super::executor::{Executor, u64_argument};
use super::launch::PreparedLaunch;
use super::memory::DeviceMemory;
use crate::evaluator::HOLD_KERNEL;
use crate::evaluator::gpu::{Call, Launch, RunError, Timing, TimingMethod};
use crate::measure::sampling::{HoldState, Sample, Samples};

/// Long enough for the clocks to leave their idle state.
const WARM_UP: Duration = Duration::from_millis(30);
const MAX_PAUSE: Duration = Duration::from_micros(50);

/// Repeats the launches of the executor's latest run until [`Samples`] has a stable timing.
pub fn time(executor: &mut Executor, method: TimingMethod) -> Result<Timing, RunError> {
    executor.move_buffers_to_heap()?;
    let attribute = |attribute| executor.device.attribute(attribute).unwrap_or(0);
    let l2_bytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE) as usize;
    let mut samples = Samples::new(f64::from(attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)) / 1e3);
    let l2_flush_buffer = (!method.warm_cache)
        .then(|| DeviceMemory::new(l2_bytes, "emptying the L2 cache"))
        .transpose()?;
    let changes = executor.changes(method.refill)?;
    let stopwatch = Stopwatch::new(executor)?;
    let mut sample = || {
        executor.undo(&changes)?;
        if let Some(l2_flush_buffer) = &l2_flush_buffer {
            l2_flush_buffer.set(0)?;
        }
        let sample = stopwatch.time(|stream| executor.queue_launches(stream));
        sample.map_err(|fault| {
            RunError::Fault(format!("{} while it was repeated for timing", error_name(fault)))
        })
    };
    let start = Instant::now();
    while start.elapsed() < WARM_UP {
        sample()?;
    }
    let start = Instant::now();
    loop {
        samples.add(sample()?);
        if let Some(timing) = samples.final_timing(start.elapsed()) {
            return Ok(Timing { warm_cache: method.warm_cache, ..timing });
        }
    }
}

/// Waits for a random time, so that sampling cannot synchronize with a periodic stall of the GPU.
/// On an H200, a copy's times form two clusters 1.5 µs apart, and evenly spaced samples can bias
/// the median by 1.3%.
fn pause_at_random() {
    let end = Instant::now() + MAX_PAUSE.mul_f64(fastrand::f64());
    // Spin, because a sleep would last far longer than requested.
    while Instant::now() < end {
        std::hint::spin_loop();
    }
}

/// The kernel in hold.cuh, which blocks its stream until the host releases it, and the mapped host
/// memory that holds the kernel's state.
struct HoldKernel {
    launch: PreparedLaunch,
    state: *mut HoldState,
}

impl HoldKernel {
    fn new(executor: &mut Executor) -> Result<Self, RunError> {
        let mut on_device = 0;
        // SAFETY: the memory is mapped for the device, as the second call requires.
        let state = unsafe {
            let state =
                result::malloc_host(size_of::<HoldState>(), sys::CU_MEMHOSTALLOC_DEVICEMAP)?;
            sys::cuMemHostGetDevicePointer_v2(&mut on_device, state, 0).result()?;
            state.cast()
        };
        let call =
            Call { kernel: HOLD_KERNEL.to_owned(), arguments: vec![u64_argument(on_device)] };
        let launch =
            executor.prepare(Launch { call, grid: [1; 3], block: [1; 3], ..Launch::default() })?;
        Ok(Self { launch, state })
    }

    /// Queues the kernel. If `released` is set, the kernel only measures the SM clock.
    fn queue(&self, stream: CUstream, released: bool) -> Result<(), DriverError> {
        // SAFETY: the memory lives as long as `self`.
        unsafe {
            self.state
                .write_volatile(HoldState { released: released.into(), ..HoldState::default() })
        };
        self.launch.queue(stream)
    }

    fn release(&self) {
        // SAFETY: as above.
        unsafe { (&raw mut (*self.state).released).write_volatile(1) };
    }

    fn state(&self) -> HoldState {
        // SAFETY: as above.
        unsafe { self.state.read_volatile() }
    }
}

impl Drop for HoldKernel {
    fn drop(&mut self) {
        // SAFETY: `self` is the only owner of the memory.
        let _ = unsafe { result::free_host(self.state.cast()) };
    }
}

/// Takes samples with the same sequence of kernels and events as nvbench. Neighbouring launches
/// shift an event's timestamp: in the null stream, with no kernel on either side, every sample is
/// about 0.2 µs shorter.
struct Stopwatch {
    stream: CUstream,
    hold: HoldKernel,
    clock_before: HoldKernel,
    start: CUevent,
    stop: CUevent,
    clock_after: HoldKernel,
}

impl Stopwatch {
    fn new(executor: &mut Executor) -> Result<Self, RunError> {
        Ok(Self {
            stream: executor.timed_stream()?,
            hold: HoldKernel::new(executor)?,
            clock_before: HoldKernel::new(executor)?,
            start: event::create(CUevent_flags::CU_EVENT_DEFAULT)?,
            stop: event::create(CUevent_flags::CU_EVENT_DEFAULT)?,
            clock_after: HoldKernel::new(executor)?,
        })
    }

    fn time(
        &self,
        work: impl Fn(CUstream) -> Result<(), DriverError>,
    ) -> Result<Sample, DriverError> {
        result::ctx::synchronize()?;
        pause_at_random();
        self.hold.queue(self.stream, false)?;
        self.clock_before.queue(self.stream, true)?;
        // SAFETY: the events and the stream live as long as `self`.
        unsafe {
            event::record(self.start, self.stream)?;
            work(self.stream)?;
            event::record(self.stop, self.stream)?;
        }
        self.clock_after.queue(self.stream, true)?;
        self.hold.release();
        result::ctx::synchronize()?;
        let mhz = f64::from(self.clock_before.state().mhz + self.clock_after.state().mhz) / 2.0;
        Ok(Sample { us: self.elapsed_us()?, mhz, late: self.hold.state().expired != 0 })
    }

    fn elapsed_us(&self) -> Result<f64, DriverError> {
        type Elapsed = unsafe extern "C" fn(*mut f32, CUevent, CUevent) -> CUresult;
        let mut milliseconds = 0.0;
        // SAFETY: the events live as long as `self`, and the signature is that of cuda.h.
        unsafe {
            // cudarc calls `cuEventElapsedTime_v2`, which drivers before CUDA 12.8 lack.
            let elapsed = sys::culib().get::<Elapsed>("cuEventElapsedTime");
            elapsed
                .map_or(CUresult::CUDA_ERROR_NOT_FOUND, |elapsed| {
                    elapsed(&mut milliseconds, self.start, self.stop)
                })
                .result()?;
        }
        Ok(f64::from(milliseconds) * 1e3)
    }
}

impl Drop for Stopwatch {
    fn drop(&mut self) {
        // SAFETY: `self` is the only owner of the events.
        let _ = unsafe { (event::destroy(self.start), event::destroy(self.stop)) };
    }
}
