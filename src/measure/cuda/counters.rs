//! Reads hardware counters in the worker's own process, with the range profiler of CUPTI 12.6.

use std::ffi::{CString, c_char};
use std::ptr::{null, null_mut};

use crate::agent::cupti::Cupti;
use crate::agent::driver::Driver;
use crate::agent::library::{Handle, Library, functions};
use crate::agent::report::{Cause, Failure};
use crate::measure::tools::toolkit;
use crate::spec::MAX_LAUNCHES;

/// `CUPTI_AutoRange`: each kernel is one range.
const RANGE_FOR_EACH_KERNEL: u32 = 1;
/// `CUPTI_UserReplay`: the caller repeats the work for each pass.
const CALLER_REPLAYS: u32 = 3;
/// Room for the most launches, and an eviction of the cache before each.
const MAX_RANGES_IN_A_PASS: usize = 2 * MAX_LAUNCHES;

// Each function takes a pointer to a struct of parameters. `call!` declares that struct.
functions! {
    Functions {
        fn cuptiProfilerInitialize(Handle);
        fn cuptiDeviceGetChipName(Handle);
        fn cuptiProfilerHostInitialize(Handle);
        fn cuptiProfilerHostDeinitialize(Handle);
        fn cuptiProfilerHostConfigAddMetrics(Handle);
        fn cuptiProfilerHostGetConfigImageSize(Handle);
        fn cuptiProfilerHostGetConfigImage(Handle);
        fn cuptiProfilerHostEvaluateToGpuValues(Handle);
        fn cuptiRangeProfilerEnable(Handle);
        fn cuptiRangeProfilerDisable(Handle);
        fn cuptiRangeProfilerGetCounterDataSize(Handle);
        fn cuptiRangeProfilerCounterDataImageInitialize(Handle);
        fn cuptiRangeProfilerSetConfig(Handle);
        fn cuptiRangeProfilerStart(Handle);
        fn cuptiRangeProfilerStop(Handle);
        fn cuptiRangeProfilerDecodeData(Handle);
        fn cuptiRangeProfilerGetCounterDataInfo(Handle);
    }
}

/// Calls a function with the fields of its parameter struct, in the order of CUPTI's header, after
/// the size and the private pointer that every such struct starts with. Returns the struct.
macro_rules! call {
    ($profiler:expr, $function:ident { $($field:ident: $type:ty = $value:expr),* $(,)? }) => {{
        #[repr(C)]
        #[allow(dead_code)]
        struct Parameters { struct_size: usize, private: Handle, $($field: $type,)* }
        // The size ends with the last field, before any padding.
        let ends = [2 * size_of::<usize>() $(, std::mem::offset_of!(Parameters, $field) + size_of::<$type>())*];
        let mut parameters =
            Parameters { struct_size: ends[ends.len() - 1], private: null_mut(), $($field: $value,)* };
        let (function, pointer) = ($profiler.functions.$function, (&raw mut parameters).cast());
        // SAFETY: the struct follows CUPTI's header, and its pointers outlive the call.
        $profiler.cupti.check(unsafe { function(pointer) }).map(|()| parameters)
    }};
}

/// Loads the toolkit's CUPTI.
pub fn load_cupti() -> Result<&'static Cupti, Failure> {
    let path = toolkit::cupti().ok_or(Failure::new(Cause::Cupti, "its library was not found"))?;
    Cupti::load(&path.to_string_lossy())
}

/// Profiles the current context for one set of metrics. The first pass takes 0.2 s to set up the
/// hardware, so one profiler serves all the rows of a table.
pub struct RangeProfiler {
    cupti: &'static Cupti,
    functions: Functions,
    metrics: Vec<String>,
    /// The most kernels in a pass. CUPTI keeps the limit of a profiler's first configuration, and
    /// silently omits any further kernels.
    max_ranges: usize,
    /// Owns the strings that `names` points to.
    _c_metrics: Vec<CString>,
    names: Vec<*const c_char>,
    host: Handle,
    target: Handle,
    configuration: Vec<u8>,
}

/// The counters of one run, while its passes are being collected.
pub struct Profile<'a> {
    profiler: &'a RangeProfiler,
    kernels: usize,
    data: Vec<u8>,
}

/// Initializes CUPTI's profiler, which takes about 0.1 s the first time.
pub fn initialize() -> Result<(), Failure> {
    RangeProfiler::without_metrics().map(drop)
}

/// The ranges to reserve for a row. Reserving the maximum adds about 0.2 s to a table, so a row
/// with one launch reserves one range.
fn ranges_for(launches: usize) -> usize {
    if launches > 1 { MAX_RANGES_IN_A_PASS } else { 1 }
}

impl RangeProfiler {
    fn without_metrics() -> Result<Self, Failure> {
        let cupti = load_cupti()?;
        // CUPTI loads these by name, and the loader does not search a pip package's folder.
        for name in ["libnvperf_host.so", "libnvperf_target.so"] {
            toolkit::cupti().and_then(|path| Library::open(path.with_file_name(name).to_str()?));
        }
        let functions = Functions::load(cupti.library)
            .map_err(|_| Failure::new(Cause::Cupti, "it is older than CUDA 12.6"))?;
        let (metrics, max_ranges, _c_metrics, names, configuration) = Default::default();
        let (host, target) = (null_mut(), null_mut());
        let profiler = Self {
            cupti,
            functions,
            metrics,
            max_ranges,
            _c_metrics,
            names,
            host,
            target,
            configuration,
        };
        call!(profiler, cuptiProfilerInitialize {})?;
        Ok(profiler)
    }

    /// A profiler for rows of this many launches.
    pub fn new(metrics: Vec<String>, launches: usize) -> Result<Self, Failure> {
        let (mut this, driver) = (Self::without_metrics()?, Driver::get()?);
        this._c_metrics =
            metrics.iter().map(|name| CString::new(&**name).unwrap_or_default()).collect();
        this.names = this._c_metrics.iter().map(|name| name.as_ptr()).collect();
        this.metrics = metrics;
        this.max_ranges = ranges_for(launches);
        let chip = call!(this, cuptiDeviceGetChipName {
            device: usize = driver.current_device()? as usize,
            name: *const c_char = null(),
        })?;
        this.host = call!(this, cuptiProfilerHostInitialize {
            profiler_type: u32 = 0,
            chip: *const c_char = chip.name,
            counter_availability: *const u8 = null(),
            host: Handle = null_mut(),
        })?
        .host;
        call!(this, cuptiProfilerHostConfigAddMetrics {
            host: Handle = this.host,
            names: *const *const c_char = this.names.as_ptr(),
            count: usize = this.names.len(),
        })?;
        let image = call!(
            this,
            cuptiProfilerHostGetConfigImageSize { host: Handle = this.host, bytes: usize = 0 }
        )?;
        this.configuration = vec![0; image.bytes];
        call!(this, cuptiProfilerHostGetConfigImage {
            host: Handle = this.host,
            bytes: usize = image.bytes,
            image: *mut u8 = this.configuration.as_mut_ptr(),
        })?;
        this.target = call!(
            this,
            cuptiRangeProfilerEnable {
                context: Handle = driver.current_context().unwrap_or_default(),
                target: Handle = null_mut(),
            }
        )?
        .target;
        Ok(this)
    }

    /// Whether this profiler can read `metrics` for a row of this many launches.
    pub fn can_read(&self, metrics: &[String], launches: usize) -> bool {
        self.metrics == metrics && self.max_ranges >= ranges_for(launches)
    }

    /// Starts a profile of this many kernels.
    pub fn begin(&mut self, kernels: usize) -> Result<Profile<'_>, Failure> {
        let size = call!(self, cuptiRangeProfilerGetCounterDataSize {
            target: Handle = self.target,
            names: *const *const c_char = self.names.as_ptr(),
            count: usize = self.names.len(),
            max_ranges: usize = kernels,
            max_nodes: u32 = kernels as u32,
            bytes: usize = 0,
        })?;
        let mut data = vec![0; size.bytes];
        call!(self, cuptiRangeProfilerCounterDataImageInitialize {
            target: Handle = self.target,
            bytes: usize = data.len(),
            data: *mut u8 = data.as_mut_ptr(),
        })?;
        call!(self, cuptiRangeProfilerSetConfig {
            target: Handle = self.target,
            configuration_bytes: usize = self.configuration.len(),
            configuration: *const u8 = self.configuration.as_ptr(),
            data_bytes: usize = data.len(),
            data: *mut u8 = data.as_mut_ptr(),
            range: u32 = RANGE_FOR_EACH_KERNEL,
            replay: u32 = CALLER_REPLAYS,
            max_ranges: usize = self.max_ranges,
            nesting_levels: u16 = 1,
            min_nesting_level: u16 = 1,
            pass: usize = 0,
            target_nesting_level: u16 = 1,
        })?;
        Ok(Profile { profiler: self, kernels, data })
    }
}

impl Drop for RangeProfiler {
    fn drop(&mut self) {
        if !self.target.is_null() {
            let _ = call!(self, cuptiRangeProfilerDisable { target: Handle = self.target });
        }
        if !self.host.is_null() {
            let _ = call!(self, cuptiProfilerHostDeinitialize { host: Handle = self.host });
        }
    }
}

impl Profile<'_> {
    pub fn start_pass(&mut self) -> Result<(), Failure> {
        let profiler = self.profiler;
        call!(profiler, cuptiRangeProfilerStart { target: Handle = profiler.target }).map(drop)
    }

    /// Returns whether that was the last pass.
    pub fn end_pass(&mut self) -> Result<bool, Failure> {
        let profiler = self.profiler;
        let stopped = call!(
            profiler,
            cuptiRangeProfilerStop {
                target: Handle = profiler.target,
                pass: usize = 0,
                target_nesting_level: usize = 0,
                is_last_pass: u8 = 0,
            }
        )?;
        Ok(stopped.is_last_pass != 0)
    }

    /// The value of each metric, for each kernel.
    pub fn values(self) -> Result<Vec<Vec<f64>>, Failure> {
        let Self { profiler, kernels, data } = self;
        let decoded = call!(
            profiler,
            cuptiRangeProfilerDecodeData { target: Handle = profiler.target, dropped: usize = 0 }
        )?;
        let info = call!(profiler, cuptiRangeProfilerGetCounterDataInfo {
            data: *const u8 = data.as_ptr(),
            bytes: usize = data.len(),
            ranges: usize = 0,
        })?;
        if (info.ranges, decoded.dropped) != (kernels, 0) {
            let detail =
                format!("it profiled {} kernels of {kernels}", info.ranges + decoded.dropped);
            return Err(Failure::new(Cause::Cupti, detail));
        }
        let values_of = |kernel| {
            let mut values = vec![0.0; profiler.names.len()];
            call!(profiler, cuptiProfilerHostEvaluateToGpuValues {
                host: Handle = profiler.host,
                data: *const u8 = data.as_ptr(),
                bytes: usize = data.len(),
                range: usize = kernel,
                names: *const *const c_char = profiler.names.as_ptr(),
                count: usize = values.len(),
                values: *mut f64 = values.as_mut_ptr(),
            })?;
            Ok(values)
        };
        (0..kernels).map(values_of).collect()
    }
}
