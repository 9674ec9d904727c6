//! The allow-list of environment variables that a child inherits, with or without the sandbox.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

/// Variables that select a device, or locate a tool or its libraries. A record names the device and
/// the tools that were selected.
const TOOL_VARIABLES: &[&str] = &[
    "CC",
    "CONDA_PREFIX",
    "CUDA_DEVICE_ORDER",
    "CUDA_HOME",
    "CUDA_PATH",
    "CUDA_VISIBLE_DEVICES",
    "CXX",
    "LIBRARY_PATH",
    "NVCC_CCBIN",
    "PATH",
    "PYTHONHOME",
    "PYTHONNOUSERSITE",
    "PYTHONUSERBASE",
    "TRITON_LIBCUDA_PATH",
    "VIRTUAL_ENV",
];

/// Variables that are inherited only without the sandbox. They name the user's folders and do not
/// affect results.
pub const USER_VARIABLES: &[&str] = &[
    "CUDA_CACHE_DISABLE",
    "CUDA_CACHE_MAXSIZE",
    "CUDA_CACHE_PATH",
    "CUDA_MPS_PIPE_DIRECTORY",
    "CUPY_CACHE_DIR",
    "HOME",
    "TMPDIR",
    "TORCHINDUCTOR_CACHE_DIR",
    "TRITON_CACHE_DIR",
    "USER",
    "XDG_CACHE_HOME",
];

/// Variables that Windows and MSVC require.
const WINDOWS_VARIABLES: &[&str] = &[
    "APPDATA",
    "COMSPEC",
    "INCLUDE",
    "LIB",
    "LIBPATH",
    "LOCALAPPDATA",
    "PATHEXT",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "PROGRAMFILES(X86)",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERNAME",
    "USERPROFILE",
    "WINDIR",
];

/// Replaces the command's environment with the allow-list, and a fixed locale.
pub fn restrict(command: &mut Command) {
    command.env_clear().env("LANG", "C.UTF-8");
    inherit(command, TOOL_VARIABLES);
    command.envs(library_path().map(|folders| ("LD_LIBRARY_PATH", folders)));
    if cfg!(windows) {
        inherit(command, WINDOWS_VARIABLES);
    }
    if let Some(compiler) = host_compiler() {
        command.env("NVCC_PREPEND_FLAGS", format!("-ccbin={compiler}"));
    }
}

/// `LD_LIBRARY_PATH` without the toolkit's `stubs` folders. Their libraries are only for linking,
/// and would hide the driver, NVML and cuBLAS from the loader.
pub fn library_path() -> Option<OsString> {
    let is_stubs = |folder: &Path| {
        folder.ends_with("stubs") || folder.canonicalize().is_ok_and(|real| real.ends_with("stubs"))
    };
    let folders = env::var_os("LD_LIBRARY_PATH")?;
    env::join_paths(env::split_paths(&folders).filter(|folder| !is_stubs(folder))).ok()
}

/// Passes each variable in `names` to the command, if the variable is set.
pub fn inherit(command: &mut Command, names: &[&str]) {
    command.envs(names.iter().filter_map(|name| Some((name, env::var_os(name)?))));
}

/// Extracts the host compiler from nvcc's flag variables, where conda sets it. The other flags in
/// those variables are dropped.
pub fn host_compiler() -> Option<String> {
    let variables = ["NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS"];
    variables.iter().find_map(|name| host_compiler_in(&env::var(name).ok()?))
}

fn host_compiler_in(flags: &str) -> Option<String> {
    let argv: Vec<&str> = flags.split([' ', '=']).filter(|word| !word.is_empty()).collect();
    let pair = argv.windows(2).rfind(|pair| matches!(pair[0], "-ccbin" | "--compiler-bindir"))?;
    Some(pair[1].to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_compiler_is_picked_from_among_flags() {
        assert_eq!(host_compiler_in(" -G -ccbin=/env/bin/c++ -O0").unwrap(), "/env/bin/c++");
        assert_eq!(host_compiler_in("-ccbin a --compiler-bindir  b").unwrap(), "b");
        assert_eq!(host_compiler_in("-G -ccbin"), None);
    }
}
