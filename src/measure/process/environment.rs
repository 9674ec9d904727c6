//! The environment variables that a child gets: an allow-list, with or without the sandbox.

use std::env;
use std::process::Command;

/// These choose a device, or say where a tool or its libraries are. A record names what they chose.
const TOOL_VARIABLES: &[&str] = &[
    "CC",
    "CONDA_PREFIX",
    "CUDA_DEVICE_ORDER",
    "CUDA_HOME",
    "CUDA_PATH",
    "CUDA_VISIBLE_DEVICES",
    "CXX",
    "LD_LIBRARY_PATH",
    "LIBRARY_PATH",
    "NVCC_CCBIN",
    "PATH",
    "PYTHONHOME",
    "PYTHONNOUSERSITE",
    "PYTHONUSERBASE",
    "TRITON_LIBCUDA_PATH",
    "VIRTUAL_ENV",
];

/// Passed on only without the sandbox. They change no result, and name the user's own folders.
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

/// Windows and its compiler do not work without these.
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
    if cfg!(windows) {
        inherit(command, WINDOWS_VARIABLES);
    }
    if let Some(compiler) = host_compiler() {
        command.env("NVCC_PREPEND_FLAGS", format!("-ccbin={compiler}"));
    }
}

/// Passes on those of `names` that are set.
pub fn inherit(command: &mut Command, names: &[&str]) {
    command.envs(names.iter().filter_map(|name| Some((name, env::var_os(name)?))));
}

/// conda names nvcc's host compiler among flags, of which the rest must go.
pub fn host_compiler() -> Option<String> {
    let variables = ["NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS"];
    variables.iter().find_map(|name| host_compiler_in(&env::var(name).ok()?))
}

fn host_compiler_in(flags: &str) -> Option<String> {
    let words: Vec<&str> = flags.split([' ', '=']).filter(|word| !word.is_empty()).collect();
    let pair = words.windows(2).rfind(|pair| matches!(pair[0], "-ccbin" | "--compiler-bindir"))?;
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
