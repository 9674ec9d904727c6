//! Starts the driver, and describes a device.

use std::collections::BTreeMap;
use std::ffi::CStr;

use cudarc::driver::result::{self, DriverError};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUdevice_attribute::*, CUresult};

use super::nvml;
use crate::device::Device;
use crate::evaluator::gpu::RunError;
use crate::expr::value::Value;
use crate::measure::worker::protocol::OpenedDevice;
use crate::support::hinted::HintedError;

/// cudarc panics on a function that the driver lacks, and `cuFuncGetParamInfo` came with 12.4.
const OLDEST: i32 = 12_040;

const LIMITS: &[(&str, Attribute)] = &[
    ("warp_size", CU_DEVICE_ATTRIBUTE_WARP_SIZE),
    ("max_threads_per_block", CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
    ("max_threads_per_sm", CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
    ("max_blocks_per_sm", CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
    ("registers_per_block", CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
    ("registers_per_sm", CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
    ("shared_per_block", CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
    ("shared_per_block_opt_in", CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
    ("shared_per_sm", CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
    ("l2_bytes", CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
];

/// A device of a driver that has started.
#[derive(Clone, Copy)]
pub struct DeviceHandle {
    device: sys::CUdevice,
    driver_api: i32,
}

impl DeviceHandle {
    pub fn open(index: u32) -> Result<Self, HintedError> {
        let elsewhere = "measure on a machine with an NVIDIA GPU; `glossgen measure --compile-only` and `glossgen build` need none";
        let mut driver_api = 0;
        // SAFETY: the library is there before its function is called, with a pointer to an int.
        if unsafe {
            !sys::is_culib_present() || sys::cuDriverGetVersion(&mut driver_api).result().is_err()
        } {
            return Err(HintedError::new("no NVIDIA driver was found", elsewhere));
        }
        if driver_api < OLDEST {
            let message = format!(
                "the NVIDIA driver is for CUDA {}.{}",
                driver_api / 1000,
                driver_api % 1000 / 10
            );
            return Err(HintedError::new(message, "install a driver for CUDA 12.4 or later"));
        }
        let count = match result::init().and_then(|()| result::device::get_count()) {
            Ok(count) => count,
            Err(DriverError(CUresult::CUDA_ERROR_NO_DEVICE)) => 0,
            Err(error) => {
                return Err(HintedError::new(
                    format!("the NVIDIA driver did not start: {}", name_of(error)),
                    elsewhere,
                ));
            }
        };
        let device = i32::try_from(index)
            .ok()
            .and_then(|index| result::device::get(index).ok())
            .filter(|_| count > 0);
        device.map(|device| Self { device, driver_api }).ok_or_else(|| {
            let visible = std::env::var("CUDA_VISIBLE_DEVICES")
                .map(|list| format!(" under CUDA_VISIBLE_DEVICES={list}"));
            let message = format!(
                "there is no device {index}: the driver sees {count}{}",
                visible.unwrap_or_default()
            );
            HintedError::new(
                message,
                if count == 0 { elsewhere } else { "choose one with `--device`, counting from 0" },
            )
        })
    }

    pub fn attribute(self, attribute: Attribute) -> Option<u32> {
        // SAFETY: the device came from the driver.
        unsafe { result::device::get_attribute(self.device, attribute) }.ok()?.try_into().ok()
    }

    pub fn describe(self, check_if_busy: bool) -> Result<OpenedDevice, HintedError> {
        let known = |attribute| self.attribute(attribute).unwrap_or(0);
        let shape = |attributes: [Attribute; 3]| Value::Shape(attributes.map(known));
        let memory_khz = f64::from(known(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE));
        // Memory moves data on both edges of its clock.
        let peak = 2.0 * memory_khz * f64::from(known(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH))
            / 8.0
            / 1e6;
        // SAFETY: the device came from the driver.
        let memory = unsafe { result::device::total_mem(self.device) }.unwrap_or(0) as u64;
        let others = [
            (
                "max_block",
                shape([
                    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
                    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
                    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
                ]),
            ),
            (
                "max_grid",
                shape([
                    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
                    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
                    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,
                ]),
            ),
            ("memory_bytes", memory.into()),
            ("clock_mhz", u64::from(known(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000).into()),
            ("peak_bandwidth", if peak > 0.0 { Value::Real(peak) } else { Value::None }),
        ];
        let limits = LIMITS
            .iter()
            .map(|&(name, attribute)| (name, u64::from(known(attribute)).into()))
            .chain(others);
        let newest_cuda = self.driver_api as u32 / 1000;
        let device = Device {
            name: result::device::get_name(self.device).map_err(unusable)?,
            compute_capability: format!(
                "{}.{}",
                known(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                known(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
            ),
            sm_count: known(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
            driver: nvml::driver_version().unwrap_or_else(|| {
                format!("for CUDA {newest_cuda}.{}", self.driver_api % 1000 / 10)
            }),
            limits: limits
                .map(|(name, value)| (name.to_owned(), value))
                .collect::<BTreeMap<_, _>>(),
        };
        Ok(OpenedDevice {
            device,
            newest_cuda,
            driver_cuda: format!("{newest_cuda}.{}", self.driver_api % 1000 / 10),
            busy: check_if_busy.then(|| self.busy()).flatten(),
        })
    }

    fn busy(self) -> Option<u32> {
        let mut id = [0u8; 32];
        // SAFETY: the length is the buffer's.
        unsafe { sys::cuDeviceGetPCIBusId(id.as_mut_ptr().cast(), id.len() as i32, self.device) }
            .result()
            .ok()?;
        nvml::busy(CStr::from_bytes_until_nul(&id).ok()?.to_str().ok()?)
    }

    pub fn create_context(self) -> Result<(), HintedError> {
        // SAFETY: the device came from the driver, and the context lasts as long as the process.
        unsafe {
            result::primary_ctx::retain(self.device)
                .and_then(|context| result::ctx::set_current(context))
        }
        .map_err(unusable)
    }
}

/// The driver takes this only before the context's first kernel that prints.
pub fn set_printf_buffer(bytes: usize) -> Result<(), RunError> {
    let (limit, mut granted) = (sys::CUlimit::CU_LIMIT_PRINTF_FIFO_SIZE, 0);
    // SAFETY: the only pointer is to a `size_t`.
    unsafe {
        sys::cuCtxSetLimit(limit, bytes).result()?;
        sys::cuCtxGetLimit(&mut granted, limit).result()?;
    }
    if granted < bytes {
        return Err(RunError::Broken("the driver has no room for all that it prints".to_owned()));
    }
    Ok(())
}

pub fn unusable(error: DriverError) -> HintedError {
    HintedError::new(
        format!("the GPU cannot be used: {}", name_of(error)),
        "see with `nvidia-smi` what else is using it",
    )
}

pub fn name_of(error: DriverError) -> String {
    error
        .error_name()
        .map_or_else(|_| "an unknown error".to_owned(), |name| name.to_string_lossy().into_owned())
}

impl From<DriverError> for RunError {
    fn from(error: DriverError) -> Self {
        Self::Broken(format!("the driver answered {}", name_of(error)))
    }
}
