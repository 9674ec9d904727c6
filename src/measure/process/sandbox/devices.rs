//! The device files that a sandboxed command can open.

use std::path::{Path, PathBuf};

use super::readable::list_dir_where;

const BASIC: &[&str] = &["null", "zero", "full", "random", "urandom"];
/// Name prefixes of the device files for discrete GPUs, Jetson and WSL.
const GPU: &[&str] = &["nvidia", "nvgpu", "nvhost-", "nvmap", "nvsciipc", "host1x", "dxg"];
/// Device files of the drivers that create all their files at boot: Jetson's nvgpu, and WSL's.
const CREATED_AT_BOOT: &[&str] = &["nvgpu", "nvhost-gpu", "dxg"];

pub fn paths() -> Vec<PathBuf> {
    paths_in(Path::new("/dev"))
}

fn paths_in(dev: &Path) -> Vec<PathBuf> {
    let is_wanted =
        |name: &str| BASIC.contains(&name) || GPU.iter().any(|start| name.starts_with(start));
    let mut paths = list_dir_where(dev, is_wanted);
    let is_jetson = dev.join("nvmap").exists();
    if is_jetson {
        paths.extend(list_dir_where(dev.join("dri"), |name| name.starts_with("renderD")));
    }
    paths
}

/// Whether the driver, if there is one, has yet to create the device files that CUDA needs.
pub fn lacks_device_files() -> bool {
    lacks_device_files_in(Path::new("/dev"))
}

fn lacks_device_files_in(dev: &Path) -> bool {
    let exists = |name: &&str| dev.join(name).exists();
    let is_card = |name: &str| name.strip_prefix("nvidia").is_some_and(|n| n.parse::<u8>().is_ok());
    let has_all =
        ["nvidiactl", "nvidia-uvm"].iter().all(exists) && !list_dir_where(dev, is_card).is_empty();
    !has_all && !CREATED_AT_BOOT.iter().any(exists)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_machine_gets_its_gpus_devices_and_no_others() {
        // The devices to allow, the other devices, and whether the driver must first be started.
        let machines = [
            ("nvidia-uvm nvidia0 nvidiactl", "dri/renderD128 sda", false),
            ("nvidia0 nvidiactl", "", true),
            ("dxg", "tty", false),
            // Orin, and then Thor, which uses the driver of discrete GPUs.
            ("dri/renderD128 host1x-fence nvgpu nvhost-ctrl-gpu nvmap", "dri/card0 nvme0", false),
            ("dri/renderD128 nvidia0 nvidiactl nvmap", "video0", true),
        ];
        for (allowed, others, lacks_files) in machines {
            let dev = tempfile::tempdir().unwrap();
            let path = |name| dev.path().join(name);
            std::fs::create_dir(path("dri")).unwrap();
            for name in allowed.split(' ').chain(others.split_whitespace()) {
                std::fs::write(path(name), "").unwrap();
            }
            let mut found = paths_in(dev.path());
            found.sort();
            assert_eq!(found, Vec::from_iter(allowed.split(' ').map(path)));
            assert_eq!(lacks_device_files_in(dev.path()), lacks_files, "{allowed}");
        }
    }
}
