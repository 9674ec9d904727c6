//! `glossgen doctor`: prints the tools that were found, and the experiments that they allow.

use std::path::Path;

use super::terminal::{self, GOOD, WARN, padded, sanitize};
use super::{CommandResult, Exit};
use crate::measure::doctor::{self, Findings};

const STATE_WIDTH: usize = 9;
const NAME_WIDTH: usize = 24;

/// Check this machine's GPU and tools, and explain how to install any that are missing
#[derive(clap::Args)]
#[command(after_help = "\
This command needs no book and runs no code from one. Its checks run in the same sandbox
as `measure`, unless GLOSSGEN_NO_SANDBOX=1.

Example:
  glossgen doctor
  CUDA_HOME=/usr/local/cuda-12.6 glossgen doctor --device 1")]
pub struct Args {
    /// The GPU to check, counted from 0 among the devices in CUDA_VISIBLE_DEVICES
    #[arg(long, value_name = "N", default_value_t = 0)]
    device: u32,
}

pub fn run(args: Args, root: Option<&Path>) -> CommandResult {
    let launcher = super::measure::launcher(!super::measure::is_sandbox_disabled(), root)?;
    let findings = doctor::run_checks(&launcher, args.device);
    terminal::print(&format_findings(&findings)).map(|()| Exit::Success)
}

fn format_findings(findings: &Findings) -> String {
    let mut output = String::from("This machine has:\n");
    for (component, outcome) in &findings.0 {
        output += &match outcome {
            Ok(found) => format_row(true, "ok", component.name(), found),
            Err(error) => {
                let details = format!("{}\nhelp: {}", error.message, error.help);
                format_row(false, "missing", component.name(), &details)
            }
        };
    }
    output += "\nIt is ready for:\n";
    for (name, missing) in findings.capabilities() {
        let names: Vec<&str> = missing.iter().map(|component| component.name()).collect();
        output += &match names.is_empty() {
            true => format_row(true, "yes", name, ""),
            false => format_row(false, "no", name, &format!("needs {}", names.join(", "))),
        };
    }
    output + "\nWriting, reviewing and building a book need none of these.\n"
}

fn format_row(is_good: bool, state: &str, name: &str, details: &str) -> String {
    let style = if is_good { GOOD } else { WARN };
    let details =
        sanitize(details).replace('\n', &format!("\n  {}", " ".repeat(STATE_WIDTH + NAME_WIDTH)));
    let (state, name) = (padded(state, STATE_WIDTH), padded(name, NAME_WIDTH));
    format!("  {style}{state}{style:#}{name}{details}").trim_end().to_owned() + "\n"
}
