//! Runs an experiment's kernels on the GPU, inside a worker process.

use std::ffi::CString;

use cudarc::driver::result::{self, DriverError, stream};
use cudarc::driver::sys::{
    self, CUdevice_attribute, CUfunction, CUfunction_attribute::*, CUmodule, CUstream,
};

use super::driver::{DeviceHandle, error_name};
use super::launch::{PreparedLaunch, parameter_sizes, with_shared_limit};
use super::memory::DeviceMemory;
use crate::evaluator::gpu::{
    Argument, Buffer, BufferQuery, Call, Fill, Launch, LaunchStatus, MEMCPY, Resources, RunError,
    Setup, SymbolFill,
};
use crate::evaluator::{CHECKSUM_KERNEL, HelperCounters};
use crate::expr::scalar::Scalar;
use crate::expr::value::Value;
use crate::measure::worker::protocol::{AttachedTool, Image};
use crate::measure::worker::reductions::BufferContents;
use crate::support::hinted::HintedError;

const HELPER_BLOCK: u32 = 256;
const HELPER_BLOCKS_PER_SM: u32 = 8;

/// Owns the loaded module, and the buffers and launches of the latest run.
pub struct Executor {
    pub device: DeviceHandle,
    image: Option<Image>,
    module: Option<CUmodule>,
    /// Whether a run may have changed the module's `__device__` variables or a kernel's attributes.
    is_dirty: bool,
    /// Streams 1 and up. They are blocking streams, which synchronize with the null stream.
    streams: Vec<CUstream>,
    buffers: Vec<(Buffer, DeviceMemory)>,
    launches: Vec<PreparedLaunch>,
    symbols: Vec<Symbol>,
    /// The [`HelperCounters`] that helper kernels write to.
    counters: DeviceMemory,
}

/// A `__constant__` or `__device__` variable, and the source of its initial value.
struct Symbol {
    address: sys::CUdeviceptr,
    source: SymbolSource,
}

enum SymbolSource {
    Buffer(usize),
    Bytes(Vec<u8>),
}

impl Executor {
    pub fn new(device: DeviceHandle) -> Result<Self, HintedError> {
        device.create_context()?;
        let counters = DeviceMemory::new(HelperCounters::BYTES, "counters").map_err(|_| {
            HintedError::new("the GPU has no free memory", "stop other processes that use the GPU")
        })?;
        let (streams, buffers, launches, symbols) = Default::default();
        Ok(Self {
            device,
            image: None,
            module: None,
            is_dirty: false,
            streams,
            buffers,
            launches,
            symbols,
            counters,
        })
    }

    /// Replaces the loaded module, and frees the buffers of the previous run.
    pub fn load(&mut self, image: Image) -> Result<(), RunError> {
        self.image = Some(image);
        self.reload()
    }

    fn reload(&mut self) -> Result<(), RunError> {
        self.launches.clear();
        self.buffers.clear();
        self.symbols.clear();
        // SAFETY: no remaining launch refers to the old module, and the image came from NVRTC.
        unsafe {
            self.module.take().map(|module| result::module::unload(module)).transpose()?;
            self.module = self
                .image
                .as_ref()
                .map(|image| result::module::load_data(image.cubin.as_ptr().cast()))
                .transpose()?;
        }
        self.is_dirty = false;
        Ok(())
    }

    /// Returns the module and the mangled form of `name`. Helper kernels have unmangled names.
    fn resolve_name(&self, name: &str) -> Result<(CUmodule, CString), RunError> {
        let loaded = self.module.zip(self.image.as_ref());
        let (module, image) = loaded.ok_or(RunError::Broken("no code is loaded".to_owned()))?;
        Ok((
            module,
            CString::new(image.symbols.get(name).map_or(name, String::as_str)).unwrap_or_default(),
        ))
    }

    fn function(&self, kernel: &str) -> Result<CUfunction, RunError> {
        let (module, symbol) = self.resolve_name(kernel)?;
        // SAFETY: the module is loaded.
        Ok(unsafe { result::module::get_function(module, symbol) }?)
    }

    fn symbol(&mut self, fill: &SymbolFill) -> Result<Symbol, RunError> {
        let (module, name) = self.resolve_name(&fill.symbol)?;
        let (mut address, mut capacity) = (0, 0);
        // SAFETY: the module is loaded, and the pointers are to a device address and a size.
        unsafe {
            sys::cuModuleGetGlobal_v2(&mut address, &mut capacity, module, name.as_ptr())
                .result()?
        };
        let (source, bytes) = match &fill.source {
            Argument::Buffer(index) => (SymbolSource::Buffer(*index), self.buffers[*index].1.bytes),
            value => {
                let bytes = self.argument_bytes(value, capacity)?;
                (SymbolSource::Bytes(bytes.clone()), bytes.len())
            }
        };
        if bytes > capacity {
            let name = fill.symbol.trim_start_matches('&');
            return Err(RunError::Arguments(format!(
                "fills `{name}` with {bytes} bytes, and it holds {capacity}"
            )));
        }
        Ok(Symbol { address, source })
    }

    /// Allocates and fills the buffers, runs the launches once, and checks for overruns. `watcher`
    /// is the profiler or sanitizer that this process runs under, if any.
    pub fn run(
        &mut self,
        setup: Setup,
        tool: Option<AttachedTool>,
    ) -> Result<LaunchStatus, RunError> {
        // Reloading the module keeps each row independent of earlier rows.
        if self.is_dirty {
            self.reload()?;
        }
        self.is_dirty = true;
        for (index, buffer) in setup.buffers.into_iter().enumerate() {
            let purpose = format!("`{}`", buffer.name);
            let memory = match tool {
                // A guard region would hide an overrun from the sanitizer.
                Some(AttachedTool::Sanitizer { .. }) => {
                    DeviceMemory::new(buffer.bytes(), &purpose)?
                }
                _ => DeviceMemory::guarded(buffer.bytes(), index, &purpose)?,
            };
            self.buffers.push((buffer, memory));
        }
        self.launches = setup
            .launches
            .into_iter()
            .map(|launch| self.prepare(launch))
            .collect::<Result<_, _>>()?;
        self.symbols =
            setup.symbols.iter().map(|fill| self.symbol(fill)).collect::<Result<_, _>>()?;
        let is_initcheck = matches!(tool, Some(AttachedTool::Sanitizer { is_initcheck: true }));
        let is_filled = |&index: &usize| {
            !is_initcheck || !matches!(self.buffers[index].0.fill, Fill::Unspecified)
        };
        let filled: Vec<usize> = (0..self.buffers.len()).filter(is_filled).collect();
        self.fill(&filled)?;

        let queued = match tool {
            Some(AttachedTool::Profiler { warm_cache }) => self.profile_launches(warm_cache)?,
            _ => self.queue_launches(stream::null()),
        };
        if let Err(fault) = result::ctx::synchronize() {
            return Ok(LaunchStatus::Fault(error_name(fault)));
        }
        self.read_symbols_back()?;
        for (buffer, memory) in &self.buffers {
            if !setup.may_fault && memory.is_overrun()? {
                return Err(RunError::Overrun(buffer.name.clone()));
            }
        }
        Ok(queued.map_or_else(
            |refusal| LaunchStatus::Refused(error_name(refusal)),
            |()| LaunchStatus::Ok,
        ))
    }

    /// Resets the given buffers, and all symbols, to their initial contents.
    pub fn fill(&mut self, buffers: &[usize]) -> Result<(), RunError> {
        for &index in buffers {
            let (buffer, memory) = &self.buffers[index];
            match buffer.fill.clone() {
                Fill::Unspecified => memory.set(0)?,
                Fill::Byte(byte) => memory.set(byte)?,
                Fill::Computed(call) => drop(self.run_helper(&call, buffer.len)?),
            }
        }
        for Symbol { address, source } in &self.symbols {
            // SAFETY: `symbol` checked that the source fits in the variable.
            unsafe {
                match source {
                    SymbolSource::Bytes(bytes) => result::memcpy_htod_sync(*address, bytes)?,
                    SymbolSource::Buffer(index) => {
                        let memory = &self.buffers[*index].1;
                        result::memcpy_dtod_async(
                            *address,
                            memory.address,
                            memory.bytes,
                            stream::null(),
                        )?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Copies each `__device__` array back to the buffer that filled it, where columns read it.
    fn read_symbols_back(&self) -> Result<(), DriverError> {
        for symbol in &self.symbols {
            if let SymbolSource::Buffer(index) = symbol.source {
                let memory = &self.buffers[index].1;
                // SAFETY: the variable is at least as large as the buffer.
                unsafe {
                    result::memcpy_dtod_async(
                        memory.address,
                        symbol.address,
                        memory.bytes,
                        stream::null(),
                    )?
                };
            }
        }
        Ok(())
    }

    /// Returns the buffers that the last run changed, and refills all buffers. Timing refills only
    /// the changed buffers, because refilling the rest would waste time and disturb a warm cache.
    pub fn changed_buffers(&mut self) -> Result<Vec<usize>, RunError> {
        let all: Vec<usize> = (0..self.buffers.len()).collect();
        let after: Vec<u64> =
            all.iter().map(|&index| self.checksum(index)).collect::<Result<_, _>>()?;
        self.fill(&all)?;
        let before: Vec<u64> =
            all.iter().map(|&index| self.checksum(index)).collect::<Result<_, _>>()?;
        Ok(all.into_iter().filter(|&index| before[index] != after[index]).collect())
    }

    fn checksum(&mut self, buffer: usize) -> Result<u64, RunError> {
        // A partial last word extends into the guard region.
        let words = self.buffers[buffer].1.bytes.div_ceil(size_of::<u64>()) as u64;
        let call =
            Call { kernel: CHECKSUM_KERNEL.to_owned(), arguments: vec![Argument::Buffer(buffer)] };
        Ok(self.run_helper(&call, words)?.0)
    }

    /// Queues the launches between `cuProfilerStart` and `cuProfilerStop`, so that the profiler
    /// sees no helper kernel. The inner result is the status of the launches.
    fn profile_launches(&mut self, warm_cache: bool) -> Result<Result<(), DriverError>, RunError> {
        if warm_cache {
            self.queue_launches(stream::null())?;
        }
        // SAFETY: the context is current, and neither call takes an argument.
        unsafe {
            sys::cuProfilerStart().result()?;
            let queued = self.queue_launches(stream::null());
            sys::cuProfilerStop().result()?;
            Ok(queued)
        }
    }

    /// Queues the launches in order, and stops at the first that the driver refuses.
    pub fn queue_launches(&self, stream_0: CUstream) -> Result<(), DriverError> {
        self.launches.iter().try_for_each(|launch| launch.queue(stream_0))
    }

    /// The stream that holds the timing events and replaces stream 0 during timing. Like nvbench,
    /// this uses a dedicated stream, unless the launches use several streams: only the null stream
    /// can wait for all of them.
    pub fn timed_stream(&mut self) -> Result<CUstream, DriverError> {
        if self.launches.iter().all(PreparedLaunch::is_in_stream_0) {
            self.numbered_stream(1)
        } else {
            Ok(stream::null())
        }
    }

    /// Returns stream `number`, which must be at least 1, and creates the stream on first use.
    fn numbered_stream(&mut self, number: usize) -> Result<CUstream, DriverError> {
        while self.streams.len() < number {
            self.streams.push(stream::create(stream::StreamKind::Default)?);
        }
        Ok(self.streams[number - 1])
    }

    /// Resolves a launch's kernel, stream and arguments.
    pub fn prepare(&mut self, launch: Launch) -> Result<PreparedLaunch, RunError> {
        let stream = (launch.stream > 0)
            .then(|| self.numbered_stream(launch.stream as usize))
            .transpose()?;
        if launch.call.kernel == MEMCPY {
            let [Argument::Buffer(to), Argument::Buffer(from)] = launch.call.arguments[..] else {
                return Err(RunError::Arguments(
                    "copies something that is not a buffer".to_owned(),
                ));
            };
            return PreparedLaunch::copy(&self.buffers[to].1, &self.buffers[from].1, stream);
        }
        let function = self.function(&launch.call.kernel)?;
        let sizes = parameter_sizes(function);
        let mut arguments = Vec::new();
        for (index, argument) in launch.call.arguments.iter().enumerate() {
            arguments.push(self.argument_bytes(argument, sizes.get(index).copied().unwrap_or(0))?);
        }
        PreparedLaunch::kernel(launch, function, arguments, stream)
    }

    /// Encodes one argument. `size` is the parameter's size, the only source of a struct's size.
    fn argument_bytes(&mut self, argument: &Argument, size: usize) -> Result<Vec<u8>, RunError> {
        match argument {
            Argument::Buffer(index) => Ok(self.buffers[*index].1.address.to_le_bytes().into()),
            Argument::Scalar(_, bytes) => Ok(bytes.clone()),
            Argument::Struct(call) => {
                let memory = DeviceMemory::guarded(size, 0, "a struct")?;
                let mut call = call.clone();
                call.arguments.push(u64_argument(memory.address));
                self.run_helper(&call, 1)?;
                Ok(memory.read(0, size)?)
            }
        }
    }

    /// Runs a helper kernel over `len` elements. Returns the number of matching elements and the
    /// index of the first match.
    fn run_helper(&mut self, call: &Call, len: u64) -> Result<(u64, Option<u64>), RunError> {
        let arguments =
            [&[u64_argument(len), u64_argument(self.counters.address)][..], &call.arguments]
                .concat();
        let sms = self
            .device
            .attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
            .unwrap_or(1);
        let blocks =
            len.div_ceil(HELPER_BLOCK.into()).clamp(1, (sms * HELPER_BLOCKS_PER_SM).into()) as u32;
        let call = Call { kernel: call.kernel.clone(), arguments };
        let helper = self.prepare(Launch {
            call,
            grid: [blocks, 1, 1],
            block: [HELPER_BLOCK, 1, 1],
            ..Launch::default()
        })?;
        self.counters.set(0)?;
        helper.queue(stream::null())?;
        let bytes = self
            .counters
            .read(0, self.counters.bytes)
            .map_err(|fault| RunError::Fault(error_name(fault)))?;
        HelperCounters::from_bytes(&bytes).found()
    }

    /// Evaluates `query` on a buffer: predicates run on the GPU, and reductions on the host.
    pub fn read(&mut self, buffer: usize, query: &BufferQuery) -> Result<Value, RunError> {
        let (buffer, memory) = self.buffers.get(buffer).ok_or(RunError::OutOfRange)?;
        let read = |start, length| Ok(memory.read(start, length)?);
        let (contents, len) = (BufferContents { buffer, read: &read }, buffer.len);
        match query {
            BufferQuery::Count(call) => Ok(self.run_helper(call, len)?.0.into()),
            BufferQuery::First(call) => {
                Ok(self.run_helper(call, len)?.1.map_or(Value::None, Value::from))
            }
            _ => contents.answer(query),
        }
    }

    /// Queries a kernel's registers, memory use and occupancy for this launch.
    pub fn resources(&mut self, launch: &Launch) -> Result<Resources, RunError> {
        let function = self.function(&launch.call.kernel)?;
        let threads = launch
            .block
            .iter()
            .try_fold(1i32, |threads, &size| threads.checked_mul(size.try_into().ok()?));
        // SAFETY: the function belongs to the loaded module.
        unsafe {
            let attribute = |attribute| {
                result::function::get_function_attribute(function, attribute)
                    .map(|value| value as u64)
            };
            // The driver rejects an oversized block here, which counts as zero blocks per SM.
            let blocks_per_sm = threads.filter(|&threads| threads > 0).and_then(|threads| {
                with_shared_limit(function, launch, || {
                    result::occupancy::max_active_block_per_multiprocessor(
                        function,
                        threads,
                        launch.shared as usize,
                    )
                })
                .ok()
            });
            Ok(Resources {
                registers: attribute(CU_FUNC_ATTRIBUTE_NUM_REGS)?,
                static_shared: attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?,
                local_bytes: attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?,
                blocks_per_sm: blocks_per_sm.unwrap_or(0) as u64,
            })
        }
    }
}

/// A 64-bit kernel argument, such as an address or a length.
pub fn u64_argument(bits: u64) -> Argument {
    Argument::Scalar(Scalar::Unsigned(8), bits.to_le_bytes().into())
}
