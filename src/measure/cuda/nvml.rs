//! Queries NVML, NVIDIA's management library, for the driver version and GPU utilization.

use std::sync::OnceLock;
use std::time::Duration;

use nvml_wrapper::Nvml;

const BUSY_PERCENT: u32 = 10;
/// A utilization reading averages up to a second, so finished work takes that long to disappear.
const READINGS: usize = 12;
const READING_INTERVAL: Duration = Duration::from_millis(100);

/// Loads NVML once. The library starts threads, so it is never unloaded.
fn nvml() -> Option<&'static Nvml> {
    static NVML: OnceLock<Option<Nvml>> = OnceLock::new();
    NVML.get_or_init(|| Nvml::init().ok()).as_ref()
}

/// The driver's version, such as `580.178.04`.
pub fn driver_version() -> Option<String> {
    // On Linux the version is in the loaded library's file name, which avoids initializing NVML.
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let mut versions = maps.lines().filter_map(|line| Some(line.rsplit_once("/libcuda.so.")?.1));
    if let Some(version) =
        versions.find(|version| version.find('.').is_some_and(|major| major >= 3))
    {
        return Some(version.trim_end_matches(" (deleted)").to_owned());
    }
    nvml()?.sys_driver_version().ok()
}

/// The GPU's utilization in percent, if every reading is at least [`BUSY_PERCENT`].
pub fn busy(pci_bus_id: &str) -> Option<u32> {
    let device = nvml()?.device_by_pci_bus_id(pci_bus_id).ok()?;
    let mut percent = None;
    for _ in 0..READINGS {
        percent =
            Some(device.utilization_rates().ok().filter(|rates| rates.gpu >= BUSY_PERCENT)?.gpu);
        std::thread::sleep(READING_INTERVAL);
    }
    percent
}
