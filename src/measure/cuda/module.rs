//! A loaded module, and the initial state of its variables.

use std::ffi::CString;

use cudarc::driver::result::{self, DriverError, stream};
use cudarc::driver::sys::{self, CUdeviceptr, CUfunction, CUmodule, CUresult};

use crate::measure::worker::protocol::Image;

/// How much of a variable is copied to the host at a time.
const CHUNK_BYTES: usize = 4 << 20;

/// A module that is unloaded on drop.
pub struct Module {
    handle: CUmodule,
    pub variables: Vec<DeviceVariable>,
}

/// A variable of a loaded module.
pub struct DeviceVariable {
    name: String,
    pub address: CUdeviceptr,
    pub bytes: usize,
    is_writable: bool,
    /// `None` for zeros.
    initial: Option<Vec<u8>>,
}

impl Module {
    pub fn load(image: &Image) -> Result<Self, DriverError> {
        // SAFETY: the image came from NVRTC.
        let handle = unsafe { result::module::load_data(image.cubin.as_ptr().cast()) }?;
        let mut module = Self { handle, variables: Vec::new() };
        for declared in &image.variables {
            let (address, bytes) = match module.global(&declared.name) {
                // ptxas removes a variable that nothing uses.
                Err(DriverError(CUresult::CUDA_ERROR_NOT_FOUND)) => continue,
                found => found?,
            };
            let (name, is_writable) = (declared.name.clone(), declared.is_writable);
            let mut variable = DeviceVariable { name, address, bytes, is_writable, initial: None };
            if is_writable && declared.has_initializer {
                variable.initial = Some(variable.read(0, bytes)?);
            }
            module.variables.push(variable);
        }
        Ok(module)
    }

    pub fn function(&self, mangled_name: &str) -> Result<CUfunction, DriverError> {
        let name = CString::new(mangled_name).unwrap_or_default();
        // SAFETY: the module is loaded.
        unsafe { result::module::get_function(self.handle, name) }
    }

    /// The address and the size of a variable.
    pub fn global(&self, mangled_name: &str) -> Result<(CUdeviceptr, usize), DriverError> {
        let name = CString::new(mangled_name).unwrap_or_default();
        let (mut address, mut bytes) = (0, 0);
        // SAFETY: the module is loaded, and the pointers are to a device address and a size.
        unsafe {
            sys::cuModuleGetGlobal_v2(&mut address, &mut bytes, self.handle, name.as_ptr())
                .result()?
        };
        Ok((address, bytes))
    }

    /// Copies the variables that `is_wanted` selects to the same variables of `other`.
    pub fn copy_variables(
        &self,
        other: &Self,
        is_wanted: impl Fn(&DeviceVariable) -> Result<bool, DriverError>,
    ) -> Result<(), DriverError> {
        for from in &self.variables {
            let is_same = |to: &&DeviceVariable| to.name == from.name && to.bytes == from.bytes;
            if let Some(to) = other.variables.iter().find(is_same)
                && is_wanted(from)?
            {
                // SAFETY: the variables have the same size.
                unsafe {
                    result::memcpy_dtod_async(to.address, from.address, to.bytes, stream::null())?
                };
            }
        }
        Ok(())
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: `self` is the module's only owner.
        let _ = unsafe { result::module::unload(self.handle) };
    }
}

impl DeviceVariable {
    /// Whether a kernel can write to the variable, and the variable differs from its initial value.
    pub fn has_changed(&self) -> Result<bool, DriverError> {
        if !self.is_writable {
            return Ok(false);
        }
        if let Some(initial) = &self.initial {
            return Ok(self.read(0, self.bytes)? != *initial);
        }
        for start in (0..self.bytes).step_by(CHUNK_BYTES) {
            let length = CHUNK_BYTES.min(self.bytes - start);
            if self.read(start, length)? != vec![0; length] {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Restores the initial value, in the null stream.
    pub fn reset(&self) -> Result<(), DriverError> {
        // SAFETY: both ranges are exactly the variable.
        unsafe {
            match &self.initial {
                Some(initial) => result::memcpy_htod_sync(self.address, initial),
                None => result::memset_d8_async(self.address, 0, self.bytes, stream::null()),
            }
        }
    }

    fn read(&self, start: usize, length: usize) -> Result<Vec<u8>, DriverError> {
        let mut bytes = vec![0; length];
        // SAFETY: each caller passes a range inside the variable.
        unsafe { result::memcpy_dtoh_sync(&mut bytes, self.address + start as u64)? };
        Ok(bytes)
    }
}
