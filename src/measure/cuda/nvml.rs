//! What only NVIDIA's management library knows: the driver's version, and whether a GPU is in use.

use std::sync::OnceLock;
use std::time::Duration;

use nvml_wrapper::Nvml;

const BUSY_PERCENT: u32 = 10;
/// The reading covers up to a second, so work that has just ended needs that long to fade.
const READINGS: usize = 12;
const PAUSE: Duration = Duration::from_millis(100);

/// The library starts threads, so it is never unloaded.
fn nvml() -> Option<&'static Nvml> {
    static NVML: OnceLock<Option<Nvml>> = OnceLock::new();
    NVML.get_or_init(|| Nvml::init().ok()).as_ref()
}

pub fn driver_version() -> Option<String> {
    // Linux names the loaded library after the version, which spares starting NVML.
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let mut named = maps.lines().filter_map(|line| Some(line.rsplit_once("/libcuda.so.")?.1));
    if let Some(version) = named.find(|version| version.find('.').is_some_and(|major| major >= 3)) {
        return Some(version.trim_end_matches(" (deleted)").to_owned());
    }
    nvml()?.sys_driver_version().ok()
}

/// The percent of the time in which the GPU runs kernels, if it stays high.
pub fn busy(pci_bus_id: &str) -> Option<u32> {
    let device = nvml()?.device_by_pci_bus_id(pci_bus_id).ok()?;
    let mut percent = None;
    for _ in 0..READINGS {
        percent = Some(device.utilization_rates().ok().filter(|it| it.gpu >= BUSY_PERCENT)?.gpu);
        std::thread::sleep(PAUSE);
    }
    percent
}
