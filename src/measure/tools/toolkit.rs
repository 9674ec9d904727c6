//! Finds nvcc, NVRTC and the CUDA headers in the layouts of NVIDIA's installer, conda and pip.

use std::env::{self, consts::EXE_SUFFIX};
use std::path::{Path, PathBuf};

/// The folders that may hold a toolkit, best first. `CUDA_HOME` or `CUDA_PATH` rules out all others.
fn roots() -> Vec<PathBuf> {
    if let Some(chosen) = chosen() {
        return vec![chosen];
    }
    let mut roots: Vec<PathBuf> = on_path("nvcc")
        .and_then(|nvcc| prefix_of(&nvcc.canonicalize().ok()?))
        .into_iter()
        .collect();
    let environments = ["CONDA_PREFIX", "VIRTUAL_ENV"].into_iter().filter_map(variable);
    let python = on_path("python3").and_then(|python| prefix_of(&python));
    // pip and pipx put glossgen's wheel beside NVRTC's, in an environment that need not be active.
    let own = env::current_exe().and_then(|own| own.canonicalize()).ok();
    roots.extend(environments.chain(["/usr/local/cuda".into()]));
    roots.extend(own.as_deref().and_then(prefix_of).into_iter().chain(python));
    roots.push("/usr/local".into());
    roots.extend(pip_user_folder());
    roots
}

/// Where `pip install --user` installs.
pub fn pip_user_folder() -> Option<PathBuf> {
    variable("PYTHONUSERBASE").or_else(|| Some(env::home_dir()?.join(".local")))
}

pub fn chosen() -> Option<PathBuf> {
    ["CUDA_HOME", "CUDA_PATH"].into_iter().find_map(variable)
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .and_then(|value| std::path::absolute(value).ok())
}

pub fn on_path(program: &str) -> Option<PathBuf> {
    std::path::absolute(which::which(program).ok()?).ok()
}

fn prefix_of(program: &Path) -> Option<PathBuf> {
    Some(program.parent()?.parent()?.to_owned())
}

/// The folders at or under `root` that have their own `bin`, `lib` and `include`.
fn prefixes(root: &Path) -> Vec<PathBuf> {
    let pythons =
        items(&root.join("lib")).into_iter().filter(|folder| name_of(folder).starts_with("python"));
    let packages = pythons
        .chain([root.join("Lib")])
        .flat_map(|python| ["site-packages", "dist-packages"].map(|name| python.join(name)));
    let wheels =
        packages.chain([root.to_owned()]).flat_map(|packages| items(&packages.join("nvidia")));
    [root.to_owned(), root.join("Library")]
        .into_iter()
        .chain(items(&root.join("targets")))
        .chain(wheels)
        .collect()
}

/// In reverse order of name, which puts the newest version first.
pub fn items(folder: &Path) -> Vec<PathBuf> {
    let mut items: Vec<PathBuf> =
        folder.read_dir().into_iter().flatten().flatten().map(|item| item.path()).collect();
    items.sort_unstable_by(|a, b| b.cmp(a));
    items
}

pub fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub fn nvcc() -> Option<PathBuf> {
    program("nvcc")
}

/// One of the toolkit's programs, such as `nvdisasm`.
pub fn program(name: &str) -> Option<PathBuf> {
    let installed = || {
        roots()
            .iter()
            .flat_map(|root| prefixes(root))
            .map(|prefix| prefix.join("bin").join(format!("{name}{EXE_SUFFIX}")))
            .find(|program| program.is_file())
    };
    // A toolkit with NVRTC alone can be chosen beside the usual nvcc.
    if chosen().is_some() {
        installed().or_else(|| on_path(name))
    } else {
        on_path(name).or_else(installed)
    }
}

#[derive(Debug, PartialEq)]
pub struct NvrtcFiles {
    pub library: PathBuf,
    /// NVRTC asks the system for this by name, so it must be loaded first.
    pub builtins: Option<PathBuf>,
    pub includes: Vec<PathBuf>,
}

/// The copies of NVRTC to try, ending with those that the system's loader may know.
pub fn nvrtc_candidates() -> Vec<NvrtcFiles> {
    let roots = roots();
    let mut candidates: Vec<NvrtcFiles> = roots.iter().filter_map(|root| nvrtc_in(root)).collect();
    let names = if cfg!(windows) {
        ["nvrtc64_130_0.dll", "nvrtc64_120_0.dll"]
    } else {
        ["libnvrtc.so.13", "libnvrtc.so.12"]
    };
    let includes: Vec<PathBuf> = roots
        .iter()
        .map(|root| includes_in(root))
        .find(|found| !found.is_empty())
        .unwrap_or_default();
    candidates.extend(names.map(|name| NvrtcFiles {
        library: name.into(),
        builtins: None,
        includes: includes.clone(),
    }));
    candidates
}

fn nvrtc_in(root: &Path) -> Option<NvrtcFiles> {
    let folders = prefixes(root)
        .into_iter()
        .flat_map(|prefix| ["lib64", "lib", "bin/x64", "bin"].map(|name| prefix.join(name)));
    folders.map(|folder| items(&folder)).find_map(|files| {
        let find = |starts: [&str; 2]| {
            let is_wanted = |name: &str| {
                starts.iter().any(|start| name.starts_with(start)) && !name.contains(".alt")
            };
            files.iter().find(|file| is_wanted(name_of(file))).cloned()
        };
        let library = find(["libnvrtc.so", "nvrtc64_"])?;
        Some(NvrtcFiles {
            library,
            builtins: find(["libnvrtc-builtins.so", "nvrtc-builtins64_"]),
            includes: includes_in(root),
        })
    })
}

fn includes_in(root: &Path) -> Vec<PathBuf> {
    let folders = prefixes(root)
        .into_iter()
        .flat_map(|prefix| [prefix.join("include/cccl"), prefix.join("include")]);
    let is_cuda = |folder: &PathBuf| {
        ["cuda_fp16.h", "cuda/std", "crt/host_defines.h"]
            .iter()
            .any(|mark| folder.join(mark).exists())
    };
    folders.filter(is_cuda).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nvrtc_and_its_headers_are_found_in_each_layout() {
        let pip = "lib/python3.12/site-packages/nvidia";
        let layouts = [
            ("lib64/libnvrtc.so.13".to_owned(), "include".to_owned()),
            ("lib/libnvrtc.so.13".to_owned(), "targets/x86_64-linux/include".to_owned()),
            (format!("{pip}/cu13/lib/libnvrtc.so.13"), format!("{pip}/cu13/include")),
            (format!("{pip}/cuda_nvrtc/lib/libnvrtc.so.12"), format!("{pip}/cuda_runtime/include")),
            ("bin/nvrtc64_120_0.dll".to_owned(), "include".to_owned()),
        ];
        for (library, include) in layouts {
            let root = tempfile::tempdir().unwrap();
            assert_eq!(nvrtc_in(root.path()), None);
            let (library, include) = (root.path().join(library), root.path().join(include));
            for file in [&library, &include.join("cuda_fp16.h")] {
                std::fs::create_dir_all(file.parent().unwrap()).unwrap();
                std::fs::write(file, "").unwrap();
            }
            assert_eq!(
                nvrtc_in(root.path()),
                Some(NvrtcFiles { library, builtins: None, includes: vec![include] })
            );
        }
    }
}
