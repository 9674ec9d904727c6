//! Device memory allocations, placed so that an access outside them is detected.

use cudarc::driver::result::{self, DriverError};
use cudarc::driver::sys::{CUdeviceptr, CUresult};

use super::pages::{Pages, Region};
use crate::evaluator::gpu::RunError;
use crate::expr::format::Format;

/// The size of the guard region after a buffer. The guard detects a write past the buffer's end,
/// and keeps that write out of the next buffer.
const GUARD_BYTES: usize = 16 << 10;
const FIRST_GUARD_BYTE: u8 = 0xA5;
const GUARD_PATTERNS: usize = 64;
/// The alignment of `cudaMalloc`.
const ALIGNMENT: usize = 256;

/// A device allocation that is freed on drop.
pub struct DeviceMemory {
    pub address: CUdeviceptr,
    pub bytes: usize,
    /// The byte that fills the guard region and the region's size, if the allocation has one.
    guard: Option<(u8, usize)>,
    owner: Owner,
}

enum Owner {
    Heap { _allocation: HeapAllocation },
    Region(Region),
}

struct HeapAllocation(CUdeviceptr);

impl DeviceMemory {
    /// Allocates without a guard. `purpose` completes the error message "needs 1 GiB for ...".
    pub fn new(bytes: usize, purpose: &str) -> Result<Self, RunError> {
        Self::on_heap(0, bytes, 0, purpose)
    }

    /// Allocates with a guard. The guard's pattern depends on `index`, so that a copy from one
    /// guard to another is detected too.
    pub fn guarded(bytes: usize, index: usize, purpose: &str) -> Result<Self, RunError> {
        Self::on_heap(0, bytes, GUARD_BYTES, purpose)?.with_guard(index, GUARD_BYTES)
    }

    /// Allocates with at least `padding` zero bytes on each side, where a stray access is harmless.
    pub fn padded(bytes: usize, padding: usize, purpose: &str) -> Result<Self, RunError> {
        let padding = padding.next_multiple_of(ALIGNMENT);
        let memory = Self::on_heap(padding, bytes, padding, purpose)?;
        let start = memory.address - padding as u64;
        // SAFETY: the range is the whole allocation.
        unsafe { result::memset_d8_async(start, 0, bytes + 2 * padding, result::stream::null())? };
        Ok(memory)
    }

    /// Allocates right after unmapped addresses. The rest of the last page holds a guard.
    pub fn after_gap(
        pages: &mut Pages,
        bytes: usize,
        index: usize,
        purpose: &str,
    ) -> Result<Self, RunError> {
        let region = pages.allocate(bytes).map_err(|error| explain(error, bytes, purpose))?;
        let guard_bytes = GUARD_BYTES.min(region.bytes - bytes);
        Self { address: region.start, bytes, guard: None, owner: Owner::Region(region) }
            .with_guard(index, guard_bytes)
    }

    /// Allocates as close before unmapped addresses as `alignment` allows.
    pub fn before_gap(
        pages: &mut Pages,
        bytes: usize,
        alignment: usize,
        purpose: &str,
    ) -> Result<Self, RunError> {
        let region = pages.allocate(bytes).map_err(|error| explain(error, bytes, purpose))?;
        let offset = region.bytes.saturating_sub(bytes.next_multiple_of(alignment.max(1)));
        let address = region.start + offset as u64;
        Ok(Self { address, bytes, guard: None, owner: Owner::Region(region) })
    }

    fn on_heap(before: usize, bytes: usize, after: usize, purpose: &str) -> Result<Self, RunError> {
        // SAFETY: the context is current, and nothing reads the memory before it is set.
        let start = unsafe { result::malloc_sync(before + bytes.max(1) + after) }
            .map_err(|error| explain(error, bytes, purpose))?;
        let owner = Owner::Heap { _allocation: HeapAllocation(start) };
        Ok(Self { address: start + before as u64, bytes, guard: None, owner })
    }

    fn with_guard(mut self, index: usize, length: usize) -> Result<Self, RunError> {
        if length > 0 {
            let byte = FIRST_GUARD_BYTE + (index % GUARD_PATTERNS) as u8;
            // SAFETY: each caller allocated `length` bytes after the buffer.
            unsafe { result::memset_d8_async(self.end(), byte, length, result::stream::null())? };
            self.guard = Some((byte, length));
        }
        Ok(self)
    }

    /// The pages that hold the buffer, if the buffer is beside unmapped addresses.
    pub fn into_region(self) -> Option<Region> {
        match self.owner {
            Owner::Region(region) => Some(region),
            Owner::Heap { .. } => None,
        }
    }

    /// Whether anything has overwritten the guard region.
    pub fn is_overrun(&self) -> Result<bool, DriverError> {
        let Some((byte, length)) = self.guard else { return Ok(false) };
        let mut found = vec![0; length];
        // SAFETY: the guard is part of this allocation, and as long as `found`.
        unsafe { result::memcpy_dtoh_sync(&mut found, self.end())? };
        Ok(found != vec![byte; length])
    }

    fn end(&self) -> CUdeviceptr {
        self.address + self.bytes as u64
    }

    /// Queues a memset of the whole buffer in the null stream.
    pub fn set(&self, byte: u8) -> Result<(), DriverError> {
        if self.bytes == 0 {
            return Ok(());
        }
        // SAFETY: the range is this allocation.
        unsafe { result::memset_d8_async(self.address, byte, self.bytes, result::stream::null()) }
    }

    /// Copies up to `length` bytes to the host, starting at offset `start`.
    pub fn read(&self, start: usize, length: usize) -> Result<Vec<u8>, DriverError> {
        let mut bytes = vec![0; length.min(self.bytes.saturating_sub(start))];
        if !bytes.is_empty() {
            // SAFETY: the range is inside this allocation, and as long as `bytes`.
            unsafe { result::memcpy_dtoh_sync(&mut bytes, self.address + start as u64)? };
        }
        Ok(bytes)
    }
}

/// Converts the error of an allocation of `bytes`.
fn explain(error: DriverError, bytes: usize, purpose: &str) -> RunError {
    match (error, result::mem_get_info()) {
        (DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY), Ok((free, _))) => {
            let [needed, free] =
                [bytes, free].map(|bytes| Format::Bytes.apply(&(bytes as u64).into()));
            RunError::OutOfMemory(format!(
                "needs {needed} for {purpose}, and the GPU has {free} free"
            ))
        }
        _ => error.into(),
    }
}

impl Drop for HeapAllocation {
    fn drop(&mut self) {
        // SAFETY: `self` is the allocation's only owner, and the driver waits for pending work on
        // it.
        let _ = unsafe { result::free_sync(self.0) };
    }
}
