//! `glossgen doctor`: tries each thing that experiments need, the way that `measure` would use it.

use std::time::Duration;

use super::machine::Machine;
use super::process::{Access, Deadline, Launcher, Scratch, run_to_end};
use super::tools::profiler::{self, Profile};
use super::tools::target::{self, Builder, TargetMismatch};
use super::tools::{Tool, toolkit};
use super::worker::client::Worker;
use super::worker::gpu::{StartingGpu, run_watched};
use super::worker::protocol::{Compilation, Compiler, Image, OpenedDevice, Request, Watcher};
use crate::evaluator::gpu::{Call, Launch, RunError, Setup};
use crate::support::diagnostic::Location;
use crate::support::hinted::HintedError;

const TRIAL_TIME: Duration = Duration::from_secs(60);
/// What a trial is compiled for where there is no card. Every supported toolkit knows it.
const ANY_TARGET: &str = "sm_80";
const KERNEL: &str = "extern \"C\" __global__ void trial() {}\n";
const HEADERS: &str = "#include <cuda_fp16.h>\n#include <mma.h>\n#include <cuda/std/type_traits>\n";
/// Prints the versions of the usual GPU packages, and spares the seconds that importing them takes.
const LIST_PACKAGES: &str = "\
import importlib.metadata
for it in importlib.metadata.distributions():
    name = (it.metadata['Name'] or '').lower()
    if name in ('torch', 'triton', 'jax', 'numba') or name.startswith('cupy'):
        print(name, it.version)";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Gpu,
    Nvrtc,
    Headers,
    Nvcc,
    Disassembler,
    Profiler,
    CounterAccess,
    Sanitizer,
    Python,
    Sandbox,
}

impl Part {
    pub fn name(self) -> &'static str {
        match self {
            Self::Gpu => "GPU",
            Self::Nvrtc => "NVRTC",
            Self::Headers => "CUDA's headers",
            Self::Nvcc => "nvcc",
            Self::Disassembler => "nvdisasm",
            Self::Profiler => "Nsight Compute",
            Self::CounterAccess => "Counter access",
            Self::Sanitizer => "compute-sanitizer",
            Self::Python => "Python",
            Self::Sandbox => "Sandbox",
        }
    }
}

/// What one may want to do, and the parts that it takes.
const USES: &[(&str, &[Part])] = &[
    ("Compiling kernels", &[Part::Nvrtc]),
    ("Running kernels", &[Part::Gpu, Part::Nvrtc]),
    ("Programs", &[Part::Gpu, Part::Nvcc]),
    ("Python programs", &[Part::Gpu, Part::Python]),
    ("PTX and compile errors", &[Part::Nvcc]),
    ("SASS", &[Part::Nvcc, Part::Disassembler]),
    ("Hardware counters", &[Part::Gpu, Part::Nvrtc, Part::Profiler, Part::CounterAccess]),
    ("Sanitizer verdicts", &[Part::Gpu, Part::Nvrtc, Part::Sanitizer]),
];

/// What was found, in words, or what is wrong and how to mend it.
type TrialResult = Result<String, HintedError>;

/// A part that cannot be tried for lack of another is left out.
pub struct Findings(pub Vec<(Part, TrialResult)>);

impl Findings {
    /// Each use, with the parts that it lacks.
    pub fn uses(&self) -> Vec<(&'static str, Vec<Part>)> {
        let is_missing =
            |part: &Part| self.0.iter().any(|(own, outcome)| own == part && outcome.is_err());
        // Every use needs the sandbox.
        let lacking = |parts: &[Part]| {
            parts.iter().copied().chain([Part::Sandbox]).filter(is_missing).collect()
        };
        USES.iter().map(|(name, parts)| (*name, lacking(parts))).collect()
    }
}

/// `device` is the GPU that the trials run on. They run in the launcher's sandbox, if it has one.
pub fn examine(launcher: &Launcher, device: u32) -> Findings {
    let sandbox = match launcher.sandbox_name() {
        Ok(Some(name)) => format!("{name}; the trials below ran inside it"),
        Ok(None) => "turned off by GLOSSGEN_NO_SANDBOX".to_owned(),
        Err(error) => return Findings(vec![(Part::Sandbox, Err(error))]),
    };
    let mut machine = Machine::new(launcher, 1);
    let gpu = open(launcher, device).map(|opened| {
        let cards = describe_cards(launcher, &opened);
        machine.opened = Some(opened);
        cards
    });
    let kernel = try_nvrtc(&machine);
    let mut findings = vec![(Part::Sandbox, Ok(sandbox)), (Part::Gpu, gpu)];
    findings.push((Part::Nvrtc, kernel.clone().map(|(name, _)| name)));
    if kernel.is_ok() {
        findings.push((Part::Headers, try_headers(&machine)));
    }
    findings.push((Part::Nvcc, try_nvcc(&machine)));
    findings.push((Part::Disassembler, machine.disassembler().map(describe)));
    findings.push((Part::Profiler, machine.profiler().map(describe)));
    if let (Some(_), Ok((_, image)), Ok(ncu)) = (machine.device(), &kernel, machine.profiler()) {
        findings.push((Part::CounterAccess, try_counters(launcher, ncu, device, image)));
    }
    findings.push((Part::Sanitizer, machine.sanitizer().map(describe)));
    findings.push((Part::Python, try_python(&machine)));
    Findings(findings)
}

fn open(launcher: &Launcher, index: u32) -> Result<OpenedDevice, HintedError> {
    Ok(StartingGpu::start(launcher, index, false, false)?.wait()?.0)
}

/// A line for the driver, and one for each card.
fn describe_cards(launcher: &Launcher, any: &OpenedDevice) -> String {
    let mut text = format!("driver {} (CUDA {})", any.device.driver, any.driver_cuda);
    for (index, opened) in (0..).map_while(|index| Some((index, open(launcher, index).ok()?))) {
        let card = opened.device;
        let gib = card.property("memory_bytes").number().unwrap_or_default() / f64::from(1 << 30);
        text += &format!("\ndevice {index}: {}, {}, {gib:.0} GiB", card.name, card.architecture());
    }
    text
}

fn describe(tool: &Tool) -> String {
    format!("{} at {}", tool.version, tool.path.display())
}

/// The flags for the card, or why this compiler cannot serve it.
fn flags(machine: &Machine, compiler: &Compiler) -> Result<Vec<String>, HintedError> {
    machine.check_driver_can_run(compiler)?;
    let target = machine.device().map_or(ANY_TARGET.to_owned(), |card| card.architecture());
    let flags = vec![format!("-arch={target}"), "-std=c++17".to_owned()];
    target::fit(flags, Builder::Nvcc, compiler, None)
        .map_err(|(TargetMismatch::Entry(error) | TargetMismatch::Machine(error))| error)
}

/// The compiled code, or the first line of the compiler's log.
fn compile(machine: &Machine, source: &str, help: &str) -> Result<Image, HintedError> {
    let flags = flags(machine, &machine.nvrtc()?.compiler)?;
    let mut worker = Worker::start(machine.launcher.compiler_worker()?)?;
    worker.send(&Request::FindCompiler);
    worker.receive_start_of::<Compiler>("NVRTC")?;
    let folder = Scratch::new().map_err(failure)?;
    let (source, kernels) = (source.to_owned(), Vec::new());
    let request = Request::Compile { folder: folder.path().to_owned(), source, flags, kernels };
    let reply = worker.ask(&request, Deadline::after(TRIAL_TIME)).map_err(failure)?;
    let Compilation { image, log, .. } = reply.answer;
    image.ok_or_else(|| HintedError::new(first_error(&log), help))
}

fn try_nvrtc(machine: &Machine) -> Result<(String, Image), HintedError> {
    let image = compile(machine, KERNEL, "install NVRTC again")?;
    Ok((machine.nvrtc()?.compiler.name.clone(), image))
}

fn try_headers(machine: &Machine) -> TrialResult {
    let help = "kernels that include none still work; for the others, install the CUDA toolkit \
        or glossgen's `cuda` extra, and set CUDA_HOME to it";
    compile(machine, HEADERS, help).map(|_| "<cuda_fp16.h>, <mma.h> and libcu++ compile".to_owned())
}

/// nvcc answers `--version` even where it has no host compiler, or one that it refuses.
fn try_nvcc(machine: &Machine) -> TrialResult {
    let (compiler, path) = (&machine.nvcc()?.compiler, toolkit::nvcc().unwrap_or_default());
    let folder = Scratch::new().map_err(failure)?;
    let program = format!("{KERNEL}int main() {{ trial<<<1, 1>>>(); }}\n");
    std::fs::write(folder.path().join("trial.cu"), program).map_err(failure)?;
    let mut command = machine.launcher.command(&path, &Access::writing(folder.path()))?;
    command.arg("trial.cu").args(flags(machine, compiler)?).current_dir(folder.path());
    let exited = run_to_end(command, Deadline::after(TRIAL_TIME)).map_err(failure)?;
    if !exited.status.success() {
        let log = exited.stderr + &exited.stdout;
        return Err(HintedError::new(
            format!("{} cannot build a program: {}", compiler.name, first_error(&log)),
            "install a host compiler that it supports, such as g++, or name one in NVCC_CCBIN",
        ));
    }
    Ok(format!("{} at {}", compiler.name, path.display()))
}

/// Only profiling a kernel shows whether the driver allows it.
fn try_counters(launcher: &Launcher, ncu: &Tool, device: u32, image: &Image) -> TrialResult {
    let call = Call { kernel: "trial".to_owned(), arguments: Vec::new() };
    let launches = vec![Launch { call, grid: [1; 3], block: [1; 3], ..Launch::default() }];
    let setup = Setup { buffers: Vec::new(), launches, may_fault: false, symbols: Vec::new() };
    let watched = [(image, &setup, Watcher::Profiler { warm_cache: false })];
    let metrics = &["smsp__inst_executed.sum".to_owned()];
    let profile = Profile { metrics, warm_cache: false, from_start: false };
    let kernels = profiler::profile(ncu, &profile, |wrapper| {
        run_watched(launcher, wrapper, device, &watched, TRIAL_TIME).map(drop)
    });
    match kernels.map_err(failure)?.iter().any(|kernel| !kernel.metrics.is_empty()) {
        true => Ok(format!("a counter of device {device} was read")),
        false => Err(HintedError::new(
            "Nsight Compute read no counter",
            "check that this version supports the GPU and its driver",
        )),
    }
}

fn try_python(machine: &Machine) -> TrialResult {
    let python = machine.python()?;
    // Python imports from the working folder, which may be a stranger's book.
    let empty = Scratch::new().map_err(failure)?;
    let access = Access { readable: vec![empty.path().to_owned()], ..python.access() };
    let mut command = machine.launcher.command(&python.path, &access)?;
    command.args(["-c", LIST_PACKAGES]).current_dir(empty.path());
    let exited = run_to_end(command, Deadline::after(TRIAL_TIME)).map_err(failure)?;
    let mut packages: Vec<&str> = exited.stdout.lines().collect();
    packages.sort_unstable();
    packages.dedup();
    let packages = match packages.is_empty() {
        true => "without torch, triton or cupy; `pip install` those that the book imports".into(),
        false => format!("with {}", packages.join(", ")),
    };
    Ok(format!("{} at {}\n{packages}", python.compiler.name, python.path.display()))
}

fn first_error(log: &str) -> String {
    let line = log.lines().find(|line| line.contains("error")).or(log.lines().next());
    let line = line.unwrap_or("it prints no cause");
    line.split_once("error: ").map_or(line, |(_, cause)| cause).trim().to_owned()
}

fn failure(error: impl Into<RunError>) -> HintedError {
    let problem = error.into().explain("a trial", &Location::new("", 1, 1));
    HintedError::new(problem.message, problem.help)
}
