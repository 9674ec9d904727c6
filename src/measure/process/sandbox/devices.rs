//! The device files that a sandboxed command can open.

use std::path::{Path, PathBuf};

use super::readable::list_dir_where;

const BASIC: &[&str] = &["null", "zero", "full", "random", "urandom"];
/// Name prefixes of the device files for discrete GPUs, Jetson and WSL.
const GPU: &[&str] = &["nvidia", "nvgpu", "nvhost-", "nvmap", "nvsciipc", "host1x", "dxg"];

pub fn paths() -> Vec<PathBuf> {
    let is_wanted =
        |name: &str| BASIC.contains(&name) || GPU.iter().any(|start| name.starts_with(start));
    let mut paths = list_dir_where("/dev", is_wanted);
    if is_jetson() {
        paths.extend(list_dir_where("/dev/dri", |name| name.starts_with("renderD")));
    }
    paths
}

/// Whether the driver, if there is one, has yet to create the device files that CUDA needs.
pub fn lacks_device_files() -> bool {
    let is_card = |name: &str| name.strip_prefix("nvidia").is_some_and(|n| n.parse::<u8>().is_ok());
    let has_all = Path::new("/dev/nvidiactl").exists()
        && Path::new("/dev/nvidia-uvm").exists()
        && !list_dir_where("/dev", is_card).is_empty();
    !has_all && !is_jetson() && !Path::new("/dev/dxg").exists()
}

fn is_jetson() -> bool {
    Path::new("/dev/nvmap").exists()
}
