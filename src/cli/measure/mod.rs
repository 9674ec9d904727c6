//! `glossgen measure`: runs the experiments and stores their results.

mod printer;
mod table;

use std::path::Path;
use std::time::Duration;

use super::progress::DelayedBar;
use super::{CommandError, CommandResult, Exit, terminal};
use crate::book::{Book, ParsedEntry};
use crate::input::Files;
use crate::measure::report::Conclusion;
use crate::measure::{self, Action, Launcher, Options};
use crate::spec;
use printer::Printer;

/// Run the entries' CUDA on a GPU, and store the results in measurements/
#[derive(clap::Args)]
#[command(after_help = "\
The book's code runs in a sandbox, with no network, no secrets and none of your files.

Example:
  glossgen measure
  glossgen measure grid --device 1
  glossgen measure --stale
  glossgen measure --compile-only --target sm_75,sm_90")]
pub struct Args {
    /// The entries to measure [default: all]
    #[arg(value_name = "SLUG")]
    slugs: Vec<String>,
    /// The GPU's zero-based index among the devices in CUDA_VISIBLE_DEVICES
    #[arg(long, value_name = "N", default_value_t = 0)]
    device: u32,
    /// Run only the experiments that have no fresh record on this GPU and toolkit
    #[arg(long)]
    stale: bool,
    /// Write nothing, and fail if the results differ from the records
    #[arg(long, conflicts_with_all = ["stale", "compile_only", "prune"])]
    check: bool,
    /// Write nothing, and show this GPU's results beside the recorded ones
    #[arg(long, conflicts_with_all = ["stale", "check", "compile_only", "prune"])]
    compare: bool,
    /// With --compile-only, the architectures to compile for [default: sm_90]
    #[arg(long, value_name = "ARCH", requires = "compile_only", value_delimiter = ',', value_parser = parse_target)]
    target: Vec<String>,
    /// Compile every experiment without running it; needs no GPU
    #[arg(long, conflicts_with = "prune")]
    compile_only: bool,
    /// Delete unused records; runs no experiment unless --stale is given
    #[arg(long)]
    prune: bool,
    /// Let the book's code read and change your files and use the network [env: GLOSSGEN_NO_SANDBOX=1]
    #[arg(long)]
    no_sandbox: bool,
    /// Use the sandbox even if GLOSSGEN_NO_SANDBOX is set
    #[arg(long, conflicts_with = "no_sandbox")]
    sandbox: bool,
    /// The time limit for each experiment, in seconds [default: the experiment's `timeout`, or 60]
    #[arg(long, value_name = "S", value_parser = parse_timeout)]
    timeout: Option<Duration>,
    /// Run as a worker process of `measure`
    #[arg(long, hide = true)]
    pub worker: bool,
}

fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    text.parse().ok().and_then(spec::timeout_from_seconds).ok_or("give a number of seconds above 0")
}

fn parse_target(text: &str) -> Result<String, &'static str> {
    let capability = crate::device::capability_of_target(text);
    capability.map(|_| text.to_owned()).ok_or("give an architecture such as sm_75")
}

impl Args {
    fn action(&self) -> Action {
        if self.compile_only {
            Action::CompileOnly
        } else if self.check {
            Action::Check
        } else if self.compare {
            Action::Compare
        } else if self.prune && !self.stale {
            Action::PruneOnly
        } else {
            Action::Save
        }
    }
}

/// Runs this process as a worker for a parent `measure`.
pub fn work() -> CommandResult {
    measure::serve();
    Ok(Exit::Success)
}

/// Whether `GLOSSGEN_NO_SANDBOX` disables the sandbox.
pub fn is_sandbox_disabled() -> bool {
    std::env::var_os("GLOSSGEN_NO_SANDBOX").is_some_and(|value| value == "1")
}

/// Creates the launcher for worker processes. `book` is the folder that the sandbox hides.
pub fn launcher(is_sandboxed: bool, book: Option<&Path>) -> Result<Launcher, CommandError> {
    let launcher = if is_sandboxed { Launcher::sandboxed(book) } else { Launcher::unsandboxed() };
    launcher.map_err(|error| {
        let message = format!("cannot find the glossgen executable: {error}");
        CommandError::new(Exit::MissingRequirement, message, "reinstall glossgen")
    })
}

pub fn run(args: Args, files: &Files) -> CommandResult {
    measure::exit_on_interrupt(|| terminal::print_stderr("\nInterrupted.\n"));
    let book = Book::<ParsedEntry>::load(files, &DelayedBar::new());
    let named: Result<Vec<usize>, _> =
        args.slugs.iter().map(|name| book.find_by_argument(name)).collect();
    let named = named.map_err(|message| CommandError::new(Exit::Usage, message, ""))?;
    let is_sandboxed = args.sandbox || !(args.no_sandbox || is_sandbox_disabled());
    let launcher = launcher(is_sandboxed, Some(files.root()))?;
    let options = Options {
        action: args.action(),
        device: args.device,
        targets: args.target,
        only_stale: args.stale,
        prune: args.prune,
        timeout: args.timeout,
        today: jiff::tz::TimeZone::UTC.to_datetime(jiff::Timestamp::now()).date().to_string(),
        launcher,
    };
    let summary = measure::run(&book, &named, &options, &mut Printer::new(files, args.device));
    printer::print_summary(&summary);
    Ok(match summary.conclusion() {
        Conclusion::Success => Exit::Success,
        Conclusion::BookHasErrors => Exit::Errors,
        Conclusion::MissingRequirements => Exit::MissingRequirement,
    })
}
