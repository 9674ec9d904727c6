//! What is said to a worker: a line of JSON for each request, and one for each reply.
//!
//! Replies share the worker's output with what kernels print, and start with [`REPLY`].

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::device::Device;
use crate::evaluator::gpu::{BufferQuery, Launch, Setup, TimingMethod};

pub const REPLY: &[u8] = b"\0glossgen-reply ";

/// Each is answered with a `Result` of the type that it names.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// [`Compiler`] or `HintedError`.
    FindCompiler,
    /// [`Compilation`] or `RunError`.
    Compile { folder: PathBuf, source: String, flags: Vec<String>, kernels: Vec<String> },
    /// [`OpenedDevice`] or `HintedError`.
    Open { device: u32, check_if_busy: bool },
    /// `()` or `HintedError`.
    CreateContext,
    /// `()` or `RunError`.
    SetPrintfBuffer(usize),
    /// `()` or `RunError`.
    Load(Image),
    /// `LaunchStatus` or `RunError`.
    Run(Setup),
    /// `Value` or `RunError`.
    Read(usize, BufferQuery),
    /// `Timing` or `RunError`.
    Time(TimingMethod),
    /// `Resources` or `RunError`.
    Resources(Launch),
    /// `LaunchStatus` or `RunError`.
    Watch(Setup, Watcher),
    /// No reply. The worker ends in the usual way, so that a tool around it can report.
    Exit,
}

/// The tool around a worker.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Watcher {
    Profiler { warm_cache: bool },
    Sanitizer { is_initcheck: bool },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compiler {
    /// Such as `NVRTC 13.0`.
    pub name: String,
    pub cuda: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Compilation {
    pub image: Option<Image>,
    /// Empty if the code does not compile.
    pub ptx: String,
    pub log: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Image {
    /// Or PTX and a zero, if the target is one such as `compute_90`.
    pub cubin: Vec<u8>,
    /// The mangled name of each kernel.
    pub symbols: BTreeMap<String, String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct OpenedDevice {
    pub device: Device,
    /// The newest CUDA major version that the driver can run.
    pub newest_cuda: u32,
    /// The CUDA version that the driver came with, such as `13.0`.
    pub driver_cuda: String,
    /// The percent of the time in which others were using the GPU, if they were.
    pub busy: Option<u32>,
}
