//! Runs an experiment's kernels on the GPU, inside a worker process.

use cudarc::driver::result::{self, DriverError, stream};
use cudarc::driver::sys::{
    self, CUdevice_attribute, CUfunction, CUfunction_attribute::*, CUstream,
};

use super::driver::{DeviceHandle, error_name, unusable_gpu};
use super::launch::{PreparedLaunch, parameter_sizes, with_shared_limit};
use super::memory::DeviceMemory;
use super::module::{DeviceVariable, Module};
use super::pages::Pages;
use crate::evaluator::gpu::{
    Argument, Buffer, BufferQuery, Call, Fill, Launch, LaunchStatus, MEMCPY, Resources, RunError,
    Setup, SymbolFill,
};
use crate::evaluator::{CHECKSUM_KERNEL, HELPER_PREFIX, HelperCounters};
use crate::expr::scalar::Scalar;
use crate::expr::value::Value;
use crate::measure::worker::protocol::{AttachedTool, Image, Probe};
use crate::measure::worker::reductions::BufferContents;
use crate::support::hinted::HintedError;

const HELPER_BLOCK: u32 = 256;
const HELPER_BLOCKS_PER_SM: u32 = 8;
/// A probe pads a buffer with this many times the size of the largest buffer, if memory allows.
const PADDING_FACTOR: usize = 32;
const MIN_PADDING: usize = 256 << 20;

/// Owns the loaded module, and the buffers and launches of the latest run.
pub struct Executor {
    pub device: DeviceHandle,
    image: Option<Image>,
    module: Option<Module>,
    /// The module of [`Image::precise`].
    precise_module: Option<Module>,
    /// `None` if the device has no virtual memory management.
    pages: Option<Pages>,
    /// The latest run, if its buffers are beside unmapped addresses.
    setup_on_pages: Option<Setup>,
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
    /// Whether the source covers the whole variable.
    is_whole: bool,
    source: SymbolSource,
}

enum SymbolSource {
    Buffer(usize),
    Bytes(Vec<u8>),
}

/// Where the buffers of a run are allocated.
#[derive(Clone, Copy)]
enum Placement {
    /// As by `cudaMalloc`, with a guard region.
    Heap,
    /// After unmapped addresses.
    Pages,
    Probe(Probe),
    Tool(AttachedTool),
}

/// The state that a run changed, and that is restored before the run is repeated.
pub struct Changes {
    /// Indices into [`Module::variables`].
    variables: Vec<usize>,
    /// `None` if `args` is not filled again.
    buffers: Option<Vec<usize>>,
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
            precise_module: None,
            pages: Pages::new(device).map_err(unusable_gpu)?,
            setup_on_pages: None,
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
        self.symbols.clear();
        self.setup_on_pages = None;
        let regions = self.buffers.drain(..).filter_map(|(_, memory)| memory.into_region());
        for region in regions {
            if let Some(pages) = &mut self.pages {
                pages.release(region);
            }
        }
        (self.module, self.precise_module) = (None, None);
        if let Some(image) = &self.image {
            self.module = Some(Module::load(image)?);
            self.precise_module = image.precise.as_deref().map(Module::load).transpose()?;
        }
        self.is_dirty = false;
        Ok(())
    }

    /// Returns the module that has `name`, and the mangled form of `name`. Helper kernels have
    /// unmangled names.
    fn resolve_name<'a>(&'a self, name: &'a str) -> Result<(&'a Module, &'a str), RunError> {
        let precise = self.precise_module.as_ref().filter(|_| name.starts_with(HELPER_PREFIX));
        let loaded = precise.or(self.module.as_ref()).zip(self.image.as_ref());
        let (module, image) = loaded.ok_or(RunError::Broken("no code is loaded".to_owned()))?;
        Ok((module, image.symbols.get(name).map_or(name, String::as_str)))
    }

    fn function(&self, kernel: &str) -> Result<CUfunction, RunError> {
        let (module, symbol) = self.resolve_name(kernel)?;
        Ok(module.function(symbol)?)
    }

    fn variables(&self) -> &[DeviceVariable] {
        self.module.as_ref().map_or(&[], |module| &module.variables)
    }

    /// The item of `args` that fills `variable`, if any.
    fn symbol_of(&self, variable: &DeviceVariable) -> Option<&Symbol> {
        self.symbols.iter().find(|symbol| symbol.address == variable.address)
    }

    fn symbol(&mut self, fill: &SymbolFill) -> Result<Symbol, RunError> {
        let (module, name) = self.resolve_name(&fill.symbol)?;
        let (address, capacity) = module.global(name)?;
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
        Ok(Symbol { address, is_whole: bytes == capacity, source })
    }

    /// Allocates and fills the buffers, runs the launches once, and checks for overruns. `tool` is
    /// the profiler or sanitizer that this process runs under, if any.
    pub fn run(
        &mut self,
        setup: Setup,
        tool: Option<AttachedTool>,
    ) -> Result<LaunchStatus, RunError> {
        if let Some(tool) = tool {
            return self.run_placed(setup, Placement::Tool(tool));
        }
        if setup.may_fault || setup.buffers.is_empty() || self.pages.is_none() {
            return self.run_placed(setup, Placement::Heap);
        }
        let status = self.run_placed(setup.clone(), Placement::Pages)?;
        self.setup_on_pages = Some(setup);
        Ok(status)
    }

    /// Runs the launches on buffers that `probe` places, unless the probe could find nothing.
    pub fn probe(&mut self, setup: Setup, probe: Probe) -> Result<LaunchStatus, RunError> {
        let Some(pages) = &self.pages else { return Ok(LaunchStatus::Ok) };
        // In the real run, such a buffer has unmapped addresses at both ends.
        let fills_pages =
            |buffer: &Buffer| buffer.len > 0 && buffer.bytes().is_multiple_of(pages.page_bytes);
        if probe == Probe::AllEnds && setup.buffers.iter().all(fills_pages) {
            return Ok(LaunchStatus::Ok);
        }
        self.run_placed(setup, Placement::Probe(probe))
    }

    /// Repeats the latest run on buffers that are allocated as by `cudaMalloc`, because the
    /// placement of buffers affects timings.
    pub fn move_buffers_to_heap(&mut self) -> Result<(), RunError> {
        let Some(setup) = self.setup_on_pages.take() else { return Ok(()) };
        match self.run_placed(setup, Placement::Heap)? {
            LaunchStatus::Ok => Ok(()),
            LaunchStatus::Refused(error) | LaunchStatus::Fault(error) => {
                Err(RunError::Fault(format!("{error} while it was repeated for timing")))
            }
        }
    }

    fn allocate(&mut self, buffers: Vec<Buffer>, placement: Placement) -> Result<(), RunError> {
        let mut padding = 0;
        if matches!(placement, Placement::Probe(probe) if probe != Probe::AllEnds) {
            let sizes = || buffers.iter().map(Buffer::bytes);
            let spare = result::mem_get_info()?.0.saturating_sub(sizes().sum());
            let wanted = sizes().max().unwrap_or(0).saturating_mul(PADDING_FACTOR);
            padding = wanted.max(MIN_PADDING).min(spare / (4 * buffers.len().max(1)));
        }
        let alignment = self.image.as_ref().map_or(1, |image| image.access_alignment);
        for (index, buffer) in buffers.into_iter().enumerate() {
            let (bytes, purpose) = (buffer.bytes(), &format!("`{}`", buffer.name));
            let memory = match (placement, &mut self.pages) {
                // A guard region would hide an overrun from the sanitizer.
                (Placement::Tool(AttachedTool::Sanitizer { .. }), _) => {
                    DeviceMemory::new(bytes, purpose)
                }
                (Placement::Heap | Placement::Tool(_), _) | (_, None) => {
                    DeviceMemory::guarded(bytes, index, purpose)
                }
                (Placement::Probe(probe), Some(pages))
                    if probe == Probe::AllEnds || probe == Probe::EndOf(index) =>
                {
                    let alignment = alignment.max(buffer.scalar.size());
                    DeviceMemory::before_gap(pages, bytes, alignment, purpose)
                }
                (Placement::Probe(probe), _) if probe != Probe::StartOf(index) => {
                    DeviceMemory::padded(bytes, padding, purpose)
                }
                (Placement::Pages | Placement::Probe(_), Some(pages)) => {
                    DeviceMemory::after_gap(pages, bytes, index, purpose)
                }
            }?;
            self.buffers.push((buffer, memory));
        }
        Ok(())
    }

    fn run_placed(&mut self, setup: Setup, placement: Placement) -> Result<LaunchStatus, RunError> {
        // Reloading the module keeps each row independent of earlier rows.
        if self.is_dirty {
            self.reload()?;
        }
        self.is_dirty = true;
        self.allocate(setup.buffers, placement)?;
        self.launches = setup
            .launches
            .into_iter()
            .map(|launch| self.prepare(launch))
            .collect::<Result<_, _>>()?;
        self.symbols =
            setup.symbols.iter().map(|fill| self.symbol(fill)).collect::<Result<_, _>>()?;
        let is_initcheck =
            matches!(placement, Placement::Tool(AttachedTool::Sanitizer { is_initcheck: true }));
        let is_filled = |&index: &usize| {
            !is_initcheck || !matches!(self.buffers[index].0.fill, Fill::Unspecified)
        };
        let filled: Vec<usize> = (0..self.buffers.len()).filter(is_filled).collect();
        self.fill(&filled)?;

        let queued = match placement {
            Placement::Tool(AttachedTool::Profiler { warm_cache }) => {
                self.profile_launches(warm_cache, setup.refills_warm_profile)?
            }
            _ => self.queue_launches(stream::null()),
        };
        if let Err(fault) = result::ctx::synchronize() {
            return Ok(LaunchStatus::Fault(error_name(fault)));
        }
        if let Placement::Probe(_) = placement {
            return Ok(LaunchStatus::Ok);
        }
        self.read_symbols_back()?;
        self.share_variables()?;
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
    fn fill(&mut self, buffers: &[usize]) -> Result<(), RunError> {
        for &index in buffers {
            let (buffer, memory) = &self.buffers[index];
            match buffer.fill.clone() {
                Fill::Unspecified => memory.set(0)?,
                Fill::Byte(byte) => memory.set(byte)?,
                Fill::Computed(call) => drop(self.run_helper(&call, buffer.len)?),
            }
        }
        for Symbol { address, source, .. } in &self.symbols {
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

    /// Gives the precise module the variables that `args` filled or the run changed, which a
    /// reference may read through a `__device__` function.
    fn share_variables(&self) -> Result<(), DriverError> {
        let Some((module, precise)) = self.module.as_ref().zip(self.precise_module.as_ref()) else {
            return Ok(());
        };
        module.copy_variables(precise, |variable| {
            Ok(self.symbol_of(variable).is_some() || variable.has_changed()?)
        })
    }

    /// Finds the state that the last run changed. Only that state is restored, because restoring
    /// the rest would waste time and disturb a warm cache. Without `refill`, the items of `args`
    /// are left as they are.
    pub fn changes(&mut self, refill: bool) -> Result<Changes, RunError> {
        let mut variables = Vec::new();
        for (index, variable) in self.variables().iter().enumerate() {
            let needs_reset =
                self.symbol_of(variable).is_none_or(|symbol| refill && !symbol.is_whole);
            if needs_reset && variable.has_changed()? {
                variables.push(index);
            }
        }
        let mut changes = Changes { variables, buffers: None };
        // A fill may read a variable.
        self.undo(&changes)?;
        changes.buffers = refill.then(|| self.changed_buffers()).transpose()?;
        Ok(changes)
    }

    /// Restores the initial state, in the null stream.
    pub fn undo(&mut self, changes: &Changes) -> Result<(), RunError> {
        changes.variables.iter().try_for_each(|&index| self.variables()[index].reset())?;
        changes.buffers.as_ref().map_or(Ok(()), |buffers| self.fill(buffers))
    }

    /// Returns the buffers that the last run changed, and refills all buffers.
    fn changed_buffers(&mut self) -> Result<Vec<usize>, RunError> {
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
    fn profile_launches(
        &mut self,
        warm_cache: bool,
        refill: bool,
    ) -> Result<Result<(), DriverError>, RunError> {
        if warm_cache {
            self.queue_launches(stream::null())?;
            let changes = self.changes(refill)?;
            // Finding the changes disturbed the cache, so warm it again.
            self.queue_launches(stream::null())?;
            self.undo(&changes)?;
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
