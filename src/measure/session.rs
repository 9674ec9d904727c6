//! Compiles the experiments in parallel while the GPU starts, and runs them one at a time.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::machine::{Machine, compiler_threads};
use super::report::{Outcome, Report, Reporter};
use super::runners::{CompileJob, Compiled, ExecutionResult};
use super::selection::{self, Candidate, Task};
use super::worker::gpu::{GpuWorker, PendingGpuWorker};
use super::{Action, Job, Options, check, save};
use crate::book::{Book, ParsedEntry};
use crate::device::Platform;
use crate::record::Run;
use crate::record::store::NewRun;
use crate::spec::Toolchain;
use crate::support::diagnostic::{Code, Diagnostic};
use crate::support::hinted::HintedError;
use crate::{evaluator, view};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

type CompileResult<'a> = Result<Compiled<'a>, Vec<Diagnostic>>;

enum TaskResult {
    Compiled,
    /// The first run, any retries by `--check`, and the first run's warnings.
    Ran(Box<NewRun>, Vec<NewRun>, Vec<Diagnostic>),
    Failed(Vec<Diagnostic>),
}

struct Session<'a> {
    book: &'a Book<ParsedEntry>,
    options: &'a Options,
    machine: &'a Machine<'a>,
}

/// Compiles and runs the `jobs` that apply to this machine, and reports each outcome.
pub fn run(book: &Book<ParsedEntry>, jobs: &[Job], options: &Options, reporter: &mut Reporter) {
    let candidates: Vec<Candidate> = jobs.iter().map(Candidate::new).collect();
    let (machine, gpu) = open_machine(&candidates, options);
    let (gpu, gpu_error) = match gpu {
        Ok(gpu) => (gpu, None),
        Err(error) => (None, Some(error)),
    };
    let selection = selection::select(&candidates, &machine, gpu_error.as_ref(), options);
    reporter.observer.started(machine.device(), selection.tasks.len() + selection.skipped.len());
    for (name, reason) in selection.skipped {
        reporter.ended(
            &Report { reason: Some(reason), ..Report::new(name, Outcome::Skipped) },
            Vec::new(),
        );
    }

    // This thread saves and prints results while another runs the next experiment.
    let session = Session { book, options, machine: &machine };
    let (sender, results) = mpsc::channel();
    let stopped = std::thread::scope(|scope| {
        let running = scope.spawn(|| session.run_tasks(&selection.tasks, gpu, sender));
        session.report_results(results, reporter);
        running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    reporter.summary.missing.extend(stopped.err().into_iter().chain(selection.missing));
}

/// Starts the driver and NVRTC concurrently. The GPU worker is `None` if no experiment will use it.
fn open_machine<'a>(
    candidates: &[Candidate],
    options: &'a Options,
) -> (Machine<'a>, Result<Option<GpuWorker<'a>>, HintedError>) {
    let kernel_experiments = candidates
        .iter()
        .filter(|candidate| candidate.job.experiment.kind.toolchain() == Toolchain::Nvrtc)
        .count();
    let mut machine = Machine::new(&options.launcher, kernel_experiments);
    if options.action == Action::CompileOnly
        || !candidates.iter().any(|candidate| candidate.job.experiment.kind.uses_gpu())
    {
        return (machine, Ok(None));
    }
    let is_timed = candidates.iter().any(|candidate| candidate.plan.is_timed);
    let starting = PendingGpuWorker::start(
        &options.launcher,
        options.device,
        is_timed,
        kernel_experiments > 0,
    );
    if kernel_experiments > 0 {
        // `select` reports any failure.
        let _ = machine.nvrtc();
    }
    let gpu = starting.and_then(PendingGpuWorker::wait).map(|(opened, gpu)| {
        machine.opened = Some(opened);
        Some(gpu)
    });
    (machine, gpu)
}

impl<'a> Session<'a> {
    fn run_tasks<'t>(
        &self,
        tasks: &'t [Task<'a>],
        mut gpu: Option<GpuWorker>,
        results: Sender<(&'t Task<'a>, TaskResult)>,
    ) -> Result<(), HintedError> {
        let (senders, receivers): (Vec<_>, Vec<_>) = tasks.iter().map(|_| mpsc::channel()).unzip();
        std::thread::scope(|scope| {
            scope.spawn(|| self.compile_all(tasks, senders));
            if let Some(gpu) = &mut gpu
                && tasks
                    .iter()
                    .any(|task| task.candidate.job.experiment.kind.toolchain() == Toolchain::Nvrtc)
            {
                gpu.ready()?;
            }
            for (task, compiled) in tasks.iter().zip(receivers) {
                let Ok(compiled) = compiled.recv() else { continue };
                let result = match compiled {
                    Err(problems) => TaskResult::Failed(problems),
                    Ok(_) if self.options.action == Action::CompileOnly => TaskResult::Compiled,
                    Ok(compiled) => self
                        .run_task(task, &compiled, &mut gpu)
                        .unwrap_or_else(|problem| TaskResult::Failed(vec![problem])),
                };
                let _ = results.send((task, result));
            }
            gpu.iter_mut().for_each(GpuWorker::release);
            Ok(())
        })
    }

    /// Compiles `tasks` in parallel, sending each result to the matching item of `senders`.
    fn compile_all(&self, tasks: &[Task<'a>], senders: Vec<Sender<CompileResult<'a>>>) {
        let queue = Mutex::new(tasks.iter().zip(senders));
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        std::thread::scope(|scope| {
            for _ in 0..compiler_threads(tasks.len()) {
                scope.spawn(|| {
                    while let Some((task, sender)) = next() {
                        if sender.send(self.compile(task)).is_err() {
                            return;
                        }
                    }
                });
            }
        });
        self.machine.stop_compilers();
    }

    fn compile(&self, task: &Task<'a>) -> CompileResult<'a> {
        let Candidate { job, runner, .. } = task.candidate;
        let experiment = job.experiment;
        runner.compile(CompileJob {
            experiment,
            plan: evaluator::dry_run(
                experiment,
                self.machine.device().filter(|_| experiment.kind.uses_gpu()),
            )?,
            machine: self.machine,
            target: task.target.clone(),
            will_run: self.options.action != Action::CompileOnly,
        })
    }

    fn run_task(
        &self,
        task: &Task,
        compiled: &Compiled,
        gpu: &mut Option<GpuWorker>,
    ) -> Result<TaskResult, Diagnostic> {
        let (first, warnings) = self.run_once(task, compiled, gpu.as_mut())?;
        let mut retries = Vec::new();
        while self.options.action == Action::Check
            && check::should_retry(task.candidate.job, &first, &retries)
        {
            // Timings differ more between processes than within one.
            gpu.iter_mut().for_each(GpuWorker::release);
            retries.push(self.run_once(task, compiled, gpu.as_mut())?.0);
        }
        Ok(TaskResult::Ran(Box::new(first), retries, warnings))
    }

    fn run_once(
        &self,
        task: &Task,
        compiled: &Compiled,
        gpu: Option<&mut GpuWorker>,
    ) -> Result<(NewRun, Vec<Diagnostic>), Diagnostic> {
        let Candidate { job, plan, .. } = task.candidate;
        let experiment = job.experiment;
        let timeout =
            self.options.timeout.or(experiment.timeout).or(self.book.config.measure.timeout);
        let ExecutionResult { mut measurement, packages } =
            compiled.executable.run(gpu, timeout.unwrap_or(DEFAULT_TIMEOUT))?;
        let opened = self.machine.opened.as_ref().filter(|_| experiment.kind.uses_gpu());
        if let Some(percent) = opened.and_then(|opened| opened.busy).filter(|_| plan.is_timed) {
            let message = format!(
                "the GPU was {percent}% busy with other work, which skews the timings of `{}`",
                experiment.id
            );
            let help = "measure again when the GPU is idle, or choose another GPU with `--device`";
            measurement.warnings.push(Diagnostic::warning(
                Code::NoisyTiming,
                &experiment.at,
                message,
                help,
            ));
        }
        let mut transcript = [compiled.transcript.clone(), measurement.transcript].concat();
        transcript.extend(
            measurement.warnings.iter().map(|warning| format!("warning: {}", warning.message)),
        );
        let tools = self.machine.tools_for(plan).unwrap_or_default();
        let run = Run {
            driver: opened.map(|opened| opened.device.driver.clone()).unwrap_or_default(),
            compiler: task.compiler.name.clone(),
            tools: tools
                .into_iter()
                .map(|tool| (tool.name.to_owned(), tool.version.clone()))
                .chain(packages)
                .collect(),
            flags: compiled.flags.clone(),
            date: self.options.today.clone(),
            fingerprint: experiment.fingerprint.clone(),
            results: measurement.results,
            ..Run::default()
        };
        let cuda = &task.compiler.cuda;
        let platform = opened
            .map_or_else(|| Platform::without_gpu(cuda), |opened| opened.device.platform(cuda));
        Ok((NewRun { platform, run, transcript }, measurement.warnings))
    }

    fn report_results(&self, results: Receiver<(&Task, TaskResult)>, reporter: &mut Reporter) {
        loop {
            match results.recv_timeout(PROGRESS_INTERVAL) {
                Ok((task, result)) => {
                    let (report, problems) = self.finish_task(task, result);
                    reporter.ended(&report, problems);
                }
                Err(RecvTimeoutError::Timeout) => reporter.observer.waiting(),
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    /// Saves, checks or compares a task's results, depending on the action.
    fn finish_task(&self, task: &Task, result: TaskResult) -> (Report, Vec<Diagnostic>) {
        let job = task.candidate.job;
        let mut report = Report::new(task.name.clone(), Outcome::Failed);
        let (new, retries, mut problems) = match result {
            TaskResult::Compiled => {
                return (Report { outcome: Outcome::Compiled, ..report }, Vec::new());
            }
            TaskResult::Failed(problems)
                if problems.iter().all(|problem| problem.code == Code::MissingTool) =>
            {
                return (Report { outcome: Outcome::Unavailable, ..report }, problems);
            }
            TaskResult::Failed(problems) => return (report, problems),
            TaskResult::Ran(new, retries, warnings) => (new, retries, warnings),
        };
        let (outline, results) = (&job.runs.outline, &retries.last().unwrap_or(&new).run.results);
        // Hidden columns are stored and published too, so they are shown when saving.
        let body =
            if self.options.action == Action::Save { view::body_with_hidden } else { view::body };
        report.table = Some((view::row_heading(outline, Some(results)), body(outline, results)));
        match self.options.action {
            Action::Check => {
                report.outcome = check::judge(job, &new, &retries, &mut problems);
                report.reason =
                    (!retries.is_empty()).then(|| format!("after {} runs", retries.len() + 1));
            }
            Action::Compare => {
                report.outcome = Outcome::Compared;
                report.published = job
                    .runs
                    .fresh
                    .iter()
                    .map(|stored| {
                        (stored.platform.to_string(), view::body(outline, &stored.run.results))
                    })
                    .collect();
            }
            Action::Save | Action::CompileOnly | Action::PruneOnly => {
                match save::save(&self.book.files, job, &new, &mut report) {
                    Ok(outcome) => report.outcome = outcome,
                    Err(problem) => problems.push(problem),
                }
            }
        }
        (report, problems)
    }
}
