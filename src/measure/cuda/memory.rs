//! Device memory allocations, with guard regions that detect overruns.

use cudarc::driver::result::{self, DriverError};
use cudarc::driver::sys::{CUdeviceptr, CUresult};

use crate::evaluator::gpu::RunError;
use crate::expr::format::Format;

/// The size of the guard region after a buffer. The guard detects a write past the buffer's end,
/// and keeps that write out of the next buffer.
const GUARD_BYTES: usize = 16 << 10;
const FIRST_GUARD_BYTE: u8 = 0xA5;
const GUARD_PATTERNS: usize = 64;

/// A device allocation that is freed on drop.
pub struct DeviceMemory {
    pub address: CUdeviceptr,
    pub bytes: usize,
    /// The byte that fills the guard region, if the allocation has one.
    guard: Option<u8>,
}

impl DeviceMemory {
    /// Allocates without a guard. `purpose` completes the error message "needs 1 GiB for ...".
    pub fn new(bytes: usize, purpose: &str) -> Result<Self, RunError> {
        Self::allocate(bytes, None, purpose)
    }

    /// Allocates with a guard. The guard's pattern depends on `index`, so that a copy from one
    /// guard to another is detected too.
    pub fn guarded(bytes: usize, index: usize, purpose: &str) -> Result<Self, RunError> {
        let byte = FIRST_GUARD_BYTE + (index % GUARD_PATTERNS) as u8;
        let memory = Self::allocate(bytes, Some(byte), purpose)?;
        // SAFETY: the guard is the end of this allocation.
        unsafe {
            result::memset_d8_async(memory.end(), byte, GUARD_BYTES, result::stream::null())?
        };
        Ok(memory)
    }

    /// Whether anything has overwritten the guard region.
    pub fn is_overrun(&self) -> Result<bool, DriverError> {
        let Some(byte) = self.guard else { return Ok(false) };
        let mut found = [0; GUARD_BYTES];
        // SAFETY: the guard is the end of this allocation, and as long as `found`.
        unsafe { result::memcpy_dtoh_sync(&mut found, self.end())? };
        Ok(found != [byte; GUARD_BYTES])
    }

    fn end(&self) -> CUdeviceptr {
        self.address + self.bytes as u64
    }

    fn allocate(bytes: usize, guard: Option<u8>, purpose: &str) -> Result<Self, RunError> {
        // SAFETY: the context is current, and nothing reads the memory before it is set.
        match unsafe { result::malloc_sync(bytes.max(1) + guard.map_or(0, |_| GUARD_BYTES)) } {
            Ok(address) => Ok(Self { address, bytes, guard }),
            Err(DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY)) => {
                let [needed, free] = [bytes, result::mem_get_info()?.0]
                    .map(|bytes| Format::Bytes.apply(&(bytes as u64).into()));
                Err(RunError::OutOfMemory(format!(
                    "needs {needed} for {purpose}, and the GPU has {free} free"
                )))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Queues a memset of the whole buffer in the null stream.
    pub fn set(&self, byte: u8) -> Result<(), DriverError> {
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

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        // SAFETY: `self` is the allocation's only owner, and the driver waits for pending work on
        // it.
        let _ = unsafe { result::free_sync(self.address) };
    }
}
