//! Device memory with unmapped addresses on both sides, so that an access outside it faults.

use cudarc::driver::result::{self, DriverError};
use cudarc::driver::sys::{self, CUdevice_attribute, CUdeviceptr};

use super::driver::DeviceHandle;

/// The unmapped addresses on each side. No 32-bit index of 8-byte elements reaches beyond them.
const GAP_BYTES: usize = 32 << 30;
const MAX_SPARE_REGIONS: usize = 16;

/// Mapped pages in the middle of a reserved address range.
pub struct Region {
    pub start: CUdeviceptr,
    pub bytes: usize,
    gap: usize,
}

/// Allocates regions, and reuses those of one page, because mapping is slower than a small kernel.
pub struct Pages {
    properties: sys::CUmemAllocationProp,
    pub page_bytes: usize,
    spare: Vec<Region>,
}

impl Pages {
    /// Returns `None` if the device has no virtual memory management.
    pub fn new(device: DeviceHandle) -> Result<Option<Self>, DriverError> {
        let support = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_VIRTUAL_ADDRESS_MANAGEMENT_SUPPORTED;
        if device.attribute(support).unwrap_or(0) == 0 {
            return Ok(None);
        }
        let mut page_bytes = 0;
        // SAFETY: zero is a valid value of each field, and the context is current.
        let properties = unsafe {
            let mut properties: sys::CUmemAllocationProp = std::mem::zeroed();
            properties.type_ = sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED;
            properties.location.type_ = sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE;
            sys::cuCtxGetDevice(&mut properties.location.id).result()?;
            let minimum = sys::CUmemAllocationGranularity_flags::CU_MEM_ALLOC_GRANULARITY_MINIMUM;
            sys::cuMemGetAllocationGranularity(&mut page_bytes, &properties, minimum).result()?;
            properties
        };
        Ok(Some(Self { properties, page_bytes: page_bytes.max(1), spare: Vec::new() }))
    }

    /// The smallest region that holds `bytes`. Its contents are undefined.
    pub fn allocate(&mut self, bytes: usize) -> Result<Region, DriverError> {
        let bytes = bytes.max(1).next_multiple_of(self.page_bytes);
        if bytes == self.page_bytes
            && let Some(region) = self.spare.pop()
        {
            return Ok(region);
        }
        if bytes > self.page_bytes && bytes > result::mem_get_info()?.1 {
            return Err(DriverError(sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY));
        }
        // `ulimit -v` may leave no room for wide gaps.
        let region = Region::reserve(bytes, GAP_BYTES)
            .or_else(|_| Region::reserve(bytes, self.page_bytes))?;
        let access = sys::CUmemAccessDesc {
            location: self.properties.location,
            flags: sys::CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
        };
        let mut memory = 0;
        // SAFETY: the range is reserved, and the mapping keeps the released memory alive.
        unsafe {
            sys::cuMemCreate(&mut memory, bytes, &self.properties, 0).result()?;
            let mapped = sys::cuMemMap(region.start, bytes, 0, memory, 0).result();
            sys::cuMemRelease(memory).result().and(mapped)?;
            sys::cuMemSetAccess(region.start, bytes, &access, 1).result()?;
        }
        Ok(region)
    }

    /// Frees `region`, or keeps it for reuse.
    pub fn release(&mut self, region: Region) {
        if region.bytes == self.page_bytes && self.spare.len() < MAX_SPARE_REGIONS {
            self.spare.push(region);
        }
    }
}

impl Region {
    fn reserve(bytes: usize, gap: usize) -> Result<Self, DriverError> {
        let mut base = 0;
        // SAFETY: the only pointer is to a device address.
        unsafe { sys::cuMemAddressReserve(&mut base, bytes + 2 * gap, 0, 0, 0).result()? };
        Ok(Self { start: base + gap as u64, bytes, gap })
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        // Unlike `cuMemFree`, unmapping does not wait for pending work.
        let _ = result::ctx::synchronize();
        // SAFETY: `self` is the only owner of the range.
        unsafe {
            let _ = sys::cuMemUnmap(self.start, self.bytes);
            let _ = sys::cuMemAddressFree(self.start - self.gap as u64, self.bytes + 2 * self.gap);
        }
    }
}
