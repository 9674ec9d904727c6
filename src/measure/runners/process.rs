//! What programs of every language share: starting them, and watching them with tools.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::rc::Rc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::transcript::{self, TranscribedRun};
use super::{CompileOrder, Executed};
use crate::evaluator;
use crate::evaluator::Equipment;
use crate::evaluator::evidence::{
    CompilerOutput, Findings, Instruments, Invocation, KernelCounters, Observers,
    ProcessInstruments, ProgramRun, Workload,
};
use crate::evaluator::gpu::RunError;
use crate::measure::process::{Access, Deadline, Exited, Scratch, Wrapper, run_to_end};
use crate::measure::tools::profiler::{self, Profile};
use crate::measure::tools::{check_machine, host_timing, paths, sanitizer};
use crate::measure::worker::gpu::GpuWorker;
use crate::results::printed;
use crate::spec::{Check, Program};
use crate::support::diagnostic::Diagnostic;
use crate::support::hinted::HintedError;

/// A shell adds this to the number of the signal that ended a program.
#[cfg(unix)]
const SIGNAL_STATUS: i32 = 128;

/// What differs between the languages.
pub trait Language {
    /// The program and the first arguments that start one build.
    fn words(&self, build: usize) -> Vec<OsString>;
    /// What a sandboxed command needs in order to run one build.
    fn access(&self, build: usize) -> Access;
    /// The start of the command, as a reader would type it.
    fn typed(&self) -> String;
    /// `folder` is for whatever the run should leave for [`Self::ending`].
    fn prepare(&self, command: &mut Command, folder: &Path, is_wrapped: bool);
    /// Reads what the run left, and may rewrite what it printed.
    fn ending(
        &self,
        _exited: &mut Exited,
        _folder: &Path,
        _invocation: &Invocation,
    ) -> Result<ExitDetails, RunError> {
        Ok(ExitDetails::default())
    }
}

#[derive(Default)]
pub struct ExitDetails {
    /// The exception that was expected, and raised.
    pub exception: Option<String>,
    pub packages: BTreeMap<String, String>,
    pub cuda: Option<String>,
}

pub struct Process<'a> {
    pub order: &'a CompileOrder<'a>,
    pub program: &'a Program,
    pub language: &'a dyn Language,
    pub compiled: &'a [CompilerOutput],
}

struct ProgramRuns<'a> {
    process: &'a Process<'a>,
    gpu: u32,
    timeout: Duration,
    runs: FxHashMap<Invocation, Rc<ProgramRun>>,
    transcript: Vec<TranscribedRun>,
    packages: BTreeMap<String, String>,
    cuda: Option<String>,
}

impl Process<'_> {
    pub fn run(
        &self,
        gpu: Option<&mut GpuWorker>,
        timeout: Duration,
    ) -> Result<Executed, Diagnostic> {
        let CompileOrder { experiment, plan, machine, .. } = self.order;
        let gpu = super::require_gpu(gpu, experiment)?;
        gpu.release();
        let (runs, transcript, packages) = Default::default();
        let mut instruments = ProgramRuns {
            process: self,
            gpu: gpu.index(),
            timeout,
            runs,
            transcript,
            packages,
            cuda: None,
        };
        let equipment = Equipment {
            device: machine.device(),
            compiled: self.compiled,
            instruments: Instruments::Process(&mut instruments),
        };
        let mut measurement = evaluator::fill(experiment, plan, equipment)?;
        let runs = transcript::lines(&instruments.transcript, &measurement.results);
        measurement.transcript.splice(..0, runs);
        Ok(Executed { measurement, packages: instruments.packages, cuda: instruments.cuda })
    }
}

impl ProgramRuns<'_> {
    fn arguments<'i>(&'i self, invocation: &'i Invocation) -> &'i [String] {
        invocation.options.arguments.as_ref().unwrap_or(&self.process.program.arguments)
    }

    /// Runs it in an empty folder inside `scratch`. Under a `wrapper` it times nothing.
    fn start(
        &self,
        invocation: &Invocation,
        wrapper: Option<&Wrapper>,
        scratch: &Scratch,
    ) -> Result<Exited, RunError> {
        let Process { order, language, .. } = self.process;
        let (folder, empty) = (scratch.path(), scratch.path().join("run"));
        std::fs::create_dir(&empty)?;
        let mut access = language.access(invocation.build);
        access.writable.push(folder.to_owned());
        access.writable.extend(wrapper.map(|wrapper| wrapper.folder.clone()));
        access.cache_key = Some(order.experiment.fingerprint.clone());
        let prefix = wrapper.map_or(&[][..], |wrapper| &wrapper.words);
        let words = [prefix, &language.words(invocation.build)].concat();
        let mut command =
            order.machine.launcher.command(&words[0], &access).map_err(RunError::Unavailable)?;
        command
            .args(&words[1..])
            .args(self.arguments(invocation))
            .current_dir(&empty)
            .envs(&invocation.options.env);
        let visible =
            visible_device(std::env::var("CUDA_VISIBLE_DEVICES").ok().as_deref(), self.gpu);
        command.env("CUDA_VISIBLE_DEVICES", visible);
        if wrapper.is_none() {
            command.env(host_timing::VARIABLE, folder.join("samples"));
        } else {
            command.env_remove(host_timing::VARIABLE);
        }
        language.prepare(&mut command, folder, wrapper.is_some());
        let mut exited =
            run_to_end(command, Deadline::after(self.timeout)).map_err(|error| match error {
                RunError::TooMuchOutput => RunError::TooMuchProgramOutput,
                other => other,
            })?;
        for text in [&mut exited.stdout, &mut exited.stderr] {
            *text = text.replace(&*empty.to_string_lossy(), ".");
            check_machine(text, order.experiment)?;
        }
        check_not_killed(exited.status)?;
        scratch.check_space()?;
        Ok(exited)
    }

    fn run_once(&mut self, invocation: &Invocation) -> Result<ProgramRun, RunError> {
        let Process { order, program, language, .. } = self.process;
        let folder = Scratch::new()?;
        let mut exited = self.start(invocation, None, &folder)?;
        let ending = language.ending(&mut exited, folder.path(), invocation)?;
        exited.stderr = paths::relative(&exited.stderr, order.experiment);
        if ending.exception.is_none() {
            check_status(&exited, invocation.options.exit_status.unwrap_or(program.exit_status))?;
        }
        let read = if program.runs_each_row { printed::row_of_one_run } else { printed::results };
        let printed = read(&exited.stdout, program.output).map_err(|cause| {
            let help = "print only the table, quote a CSV field that has a comma in it, and send all else to stderr";
            RunError::Program(HintedError::new(format!("printed no table: {cause}"), help))
        })?;
        self.transcribe(invocation, &exited);
        self.packages.extend(ending.packages);
        self.cuda = ending.cuda.or(self.cuda.take());
        let timings = host_timing::read(&folder.path().join("samples"))?;
        Ok(ProgramRun {
            stdout: exited.stdout,
            stderr: exited.stderr,
            exception: ending.exception,
            printed,
            timings,
        })
    }

    fn transcribe(&mut self, invocation: &Invocation, exited: &Exited) {
        let variables: String =
            invocation.options.env.iter().map(|(name, value)| format!("{name}={value} ")).collect();
        let command = format!(
            "$ {variables}{} {}",
            self.process.language.typed(),
            self.arguments(invocation).join(" ")
        );
        self.transcript.push(TranscribedRun {
            command,
            stdout: printed::lines(&exited.stdout),
            stderr: printed::lines(&exited.stderr),
            status: shell_status(exited.status),
        });
    }

    /// Under a tool, the program's own status says nothing: the tool may end it or change it.
    fn watch(&self, workload: &Workload, wrapper: &Wrapper) -> Result<(), RunError> {
        let Workload::Program(invocation) = workload else {
            return Err(RunError::Broken("it is no kernel experiment".to_owned()));
        };
        self.start(invocation, Some(wrapper), &Scratch::new()?).map(drop)
    }
}

impl ProcessInstruments for ProgramRuns<'_> {
    fn execute(&mut self, invocation: &Invocation) -> Result<Rc<ProgramRun>, RunError> {
        if let Some(known) = self.runs.get(invocation) {
            return Ok(known.clone());
        }
        let run = Rc::new(self.run_once(invocation)?);
        self.runs.insert(invocation.clone(), run.clone());
        Ok(run)
    }
}

impl Observers for ProgramRuns<'_> {
    fn profile(
        &mut self,
        workloads: &[Workload],
        metrics: &[String],
    ) -> Result<Vec<Vec<KernelCounters>>, RunError> {
        let ncu = self.process.order.machine.profiler().map_err(RunError::Unavailable)?;
        let profile = Profile { metrics, warm_cache: false, from_start: true };
        workloads
            .iter()
            .map(|workload| {
                profiler::profile(ncu, &profile, |wrapper| self.watch(workload, wrapper))
            })
            .collect()
    }

    fn sanitize(
        &mut self,
        workload: &Workload,
        check: Check,
        padding: u64,
    ) -> Result<Findings, RunError> {
        let CompileOrder { experiment, machine, .. } = self.process.order;
        let tool = machine.sanitizer().map_err(RunError::Unavailable)?;
        sanitizer::check(tool, (check, padding), experiment, |wrapper| {
            self.watch(workload, wrapper)
        })
    }
}

fn check_status(Exited { status, stdout, stderr }: &Exited, expected: i32) -> Result<(), RunError> {
    if shell_status(*status) == Some(expected) {
        return Ok(());
    }
    let last_words = printed::last_words(if stderr.trim().is_empty() { stdout } else { stderr });
    let help = match status.code() {
        Some(_) => "mend it or, if that is the point, set `exit_status`",
        None => {
            "mend the crash: look for a failed `assert`, or for host code that reads a device pointer"
        }
    };
    Err(RunError::Program(HintedError::new(format!("ended with {status}{last_words}"), help)))
}

/// The system sends these signals when memory or a limit runs out, so no `exit_status` expects them.
fn check_not_killed(_status: ExitStatus) -> Result<(), RunError> {
    #[cfg(unix)]
    if let Some(libc::SIGKILL | libc::SIGXCPU | libc::SIGXFSZ) =
        std::os::unix::process::ExitStatusExt::signal(&_status)
    {
        return Err(RunError::machine_failure(&_status.to_string()));
    }
    Ok(())
}

fn shell_status(status: ExitStatus) -> Option<i32> {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return Some(SIGNAL_STATUS + signal);
    }
    status.code()
}

/// The `CUDA_VISIBLE_DEVICES` under which `device`, as this process counts, is device 0.
fn visible_device(visible: Option<&str>, device: u32) -> String {
    match visible {
        Some(list) => list.split(',').nth(device as usize).unwrap_or_default().trim().to_owned(),
        None => device.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_sees_the_chosen_device_alone() {
        assert_eq!(visible_device(None, 2), "2");
        assert_eq!(visible_device(Some("3, 1"), 1), "1");
        assert_eq!(visible_device(Some("GPU-aa,GPU-bb"), 0), "GPU-aa");
    }
}
