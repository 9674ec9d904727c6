//! Device memory, with a guard after each buffer.

use cudarc::driver::result::{self, DriverError};
use cudarc::driver::sys::{CUdeviceptr, CUresult};

use crate::evaluator::gpu::RunError;
use crate::expr::format::Format;

/// So much follows each buffer, to show a write past its end and to keep it from the next.
const GUARD_BYTES: usize = 16 << 10;
const FIRST_GUARD_BYTE: u8 = 0xA5;
const GUARD_PATTERNS: usize = 64;

pub struct Memory {
    pub address: CUdeviceptr,
    pub bytes: usize,
    /// What the guard after `bytes` is filled with, if there is one.
    guard: Option<u8>,
}

impl Memory {
    /// `purpose` completes "needs 1 GiB for".
    pub fn new(bytes: usize, purpose: &str) -> Result<Self, RunError> {
        Self::allocate(bytes, None, purpose)
    }

    /// Each `index` has a guard of its own, so that copying one guard over another shows too.
    pub fn guarded(bytes: usize, index: usize, purpose: &str) -> Result<Self, RunError> {
        let byte = FIRST_GUARD_BYTE + (index % GUARD_PATTERNS) as u8;
        let memory = Self::allocate(bytes, Some(byte), purpose)?;
        // SAFETY: the guard is the end of this allocation.
        unsafe {
            result::memset_d8_async(memory.end(), byte, GUARD_BYTES, result::stream::null())?
        };
        Ok(memory)
    }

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

    /// Queued in the null stream.
    pub fn set(&self, byte: u8) -> Result<(), DriverError> {
        // SAFETY: the range is this allocation.
        unsafe { result::memset_d8_async(self.address, byte, self.bytes, result::stream::null()) }
    }

    /// Up to `length` bytes from `start` on.
    pub fn read(&self, start: usize, length: usize) -> Result<Vec<u8>, DriverError> {
        let mut bytes = vec![0; length.min(self.bytes.saturating_sub(start))];
        if !bytes.is_empty() {
            // SAFETY: the range is inside this allocation, and as long as `bytes`.
            unsafe { result::memcpy_dtoh_sync(&mut bytes, self.address + start as u64)? };
        }
        Ok(bytes)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: this is the allocation's only owner, and the driver waits for work that uses it.
        let _ = unsafe { result::free_sync(self.address) };
    }
}
