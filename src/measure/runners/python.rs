//! Python experiments: the interpreter on the `PATH` runs them, with the packages that it has.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::process::{ExitDetails, Language, Process};
use super::{CompileOrder, Compiled, Executable, Executed, Runner};
use crate::device;
use crate::evaluator::evidence::Invocation;
use crate::evaluator::gpu::RunError;
use crate::measure::process::{Access, Deadline, Exited, Scratch, run_to_end};
use crate::measure::tools::python::{
    Exception, REPORT_VARIABLE, Report, SYNTAX_ONLY_VARIABLE, with_entry_names,
};
use crate::measure::tools::{check_machine, paths};
use crate::measure::worker::gpu::GpuWorker;
use crate::spec::Program;
use crate::support::diagnostic::{Code, Diagnostic, Location};
use crate::support::hinted::HintedError;

const REPORT: &str = "report.json";
const SYNTAX_TIME: Duration = Duration::from_secs(60);
const MAX_PACKAGES: usize = 20;

pub struct PythonRunner<'a>(pub &'a Program);

struct Script<'a> {
    order: CompileOrder<'a>,
    program: &'a Program,
    folder: Scratch,
    words: Vec<OsString>,
    /// Lets a command run the interpreter.
    access: Access,
}

impl Runner for PythonRunner<'_> {
    fn compile<'a>(&'a self, order: CompileOrder<'a>) -> Result<Compiled<'a>, Vec<Diagnostic>> {
        let python = order.machine.python().map_err(|error| order.missing(error))?;
        let (folder, words) =
            python.lay_out(order.experiment).map_err(|error| order.failed(error.into()))?;
        let script = Script { order, program: self.0, folder, words, access: python.access() };
        if let Some(problem) = script.syntax_error().map_err(|error| script.order.failed(error))? {
            return Err(vec![problem]);
        }
        Ok(Compiled { executable: Box::new(script), flags: String::new(), transcript: Vec::new() })
    }
}

impl Script<'_> {
    fn syntax_error(&self) -> Result<Option<Diagnostic>, RunError> {
        let experiment = self.order.experiment;
        let access =
            Access { writable: vec![self.folder.path().to_owned()], ..self.access.clone() };
        let command = self.order.machine.launcher.command(&self.words[0], &access);
        let mut command = command.map_err(RunError::Unavailable)?;
        command.args(&self.words[1..]).env(SYNTAX_ONLY_VARIABLE, "1");
        self.prepare(&mut command, self.folder.path(), false);
        check_machine(&run_to_end(command, Deadline::after(SYNTAX_TIME))?.stderr, experiment)?;
        let Some(error) = Report::read(&self.folder.path().join(REPORT))?.exception else {
            return Ok(None);
        };
        let at = match (&error.file, error.line) {
            (Some(file), Some(line)) => Location::new(self.cleaned(file), line, 1),
            _ => experiment.at.clone(),
        };
        let cause = error.summary();
        // Python ends the message with the scratch file's name.
        let message = cause.rsplit_once(" (").map_or(&*cause, |(message, _)| message);
        Ok(Some(Diagnostic::error(Code::Compile, &at, message, "correct the code")))
    }

    fn cleaned(&self, text: &str) -> String {
        paths::relative(&with_entry_names(text, self.order.experiment), self.order.experiment)
    }
}

impl Executable for Script<'_> {
    fn run(&self, gpu: Option<&mut GpuWorker>, timeout: Duration) -> Result<Executed, Diagnostic> {
        Process { order: &self.order, program: self.program, language: self, compiled: &[] }
            .run(gpu, timeout)
    }
}

impl Language for Script<'_> {
    fn words(&self, _build: usize) -> Vec<OsString> {
        self.words.clone()
    }

    fn access(&self, _build: usize) -> Access {
        Access { readable: vec![self.folder.path().to_owned()], ..self.access.clone() }
    }

    fn typed(&self) -> String {
        format!("python3 {}.py", self.program.name)
    }

    fn prepare(&self, command: &mut Command, folder: &Path, _is_wrapped: bool) {
        // Without the last, the order of a set would differ from run to run.
        command
            .env(REPORT_VARIABLE, folder.join(REPORT))
            .env("PYTHONUTF8", "1")
            .env("PYTHONHASHSEED", "0");
    }

    fn ending(
        &self,
        exited: &mut Exited,
        folder: &Path,
        invocation: &Invocation,
    ) -> Result<ExitDetails, RunError> {
        (exited.stdout, exited.stderr) =
            (self.cleaned(&exited.stdout), self.cleaned(&exited.stderr));
        let Report { packages, cuda, exception } = Report::read(&folder.join(REPORT))?;
        let failed =
            |message: String, help: String| Err(RunError::Program(HintedError::new(message, help)));
        let expected = invocation
            .options
            .exception
            .as_deref()
            .map(|class| class.rsplit('.').next().unwrap_or(class));
        // A block that expects a base class, such as `RuntimeError`, does not mean these.
        let is_of_machine = |raised: &Exception, classes: &[&str]| {
            let is_raised = |class: &&str| raised.classes.iter().any(|own| own == class);
            classes.iter().any(is_raised) && expected.is_none_or(|class| !classes.contains(&class))
        };
        let exception = match (exception, expected) {
            (Some(raised), Some(_))
                if is_of_machine(&raised, &["MemoryError", "OutOfMemoryError"]) =>
            {
                return Err(RunError::machine_failure(&self.cleaned(&raised.summary())));
            }
            (None, None) => None,
            (None, Some(expected)) => {
                return failed(
                    format!("raised no `{expected}`"),
                    "correct the code, or remove `exception`".to_owned(),
                );
            }
            (Some(raised), Some(expected))
                if raised.classes.iter().any(|class| class == expected)
                    && !is_of_machine(&raised, &["ModuleNotFoundError"]) =>
            {
                Some(self.cleaned(&raised.summary()))
            }
            (Some(raised), _) => {
                if let Some(module) = &raised.missing_module {
                    let help = format!(
                        "install it for the `python3` on the PATH, as with `pip install {:.100}`",
                        module.split('.').next().unwrap_or(module)
                    );
                    return Err(RunError::Unavailable(HintedError::new(
                        format!("needs the Python package `{module:.100}`"),
                        help,
                    )));
                }
                let place = exited
                    .stderr
                    .lines()
                    .rev()
                    .find_map(|line| line.trim().strip_prefix("File \"entries/"));
                let place =
                    place.map_or_else(String::new, |place| format!(", in \"entries/{place}"));
                let help = format!(
                    "mend it or, if that is the point, write `exception: {}`",
                    raised.classes.first().map_or("", String::as_str)
                );
                return failed(
                    format!("raised `{}`{place}", self.cleaned(&raised.summary())),
                    help,
                );
            }
        };
        let capped =
            |(name, version): (String, String)| (format!("{name:.50}"), format!("{version:.50}"));
        let packages = packages.into_iter().take(MAX_PACKAGES).map(capped).collect();
        // It becomes part of a file's name.
        let cuda = cuda
            .as_deref()
            .and_then(device::version)
            .map(|(major, minor)| format!("{major}.{minor}"));
        Ok(ExitDetails { exception, packages, cuda })
    }
}
