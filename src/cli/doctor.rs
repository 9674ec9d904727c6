//! `glossgen doctor`

use std::path::Path;

use super::terminal::{self, GOOD, WARN, harmless, padded};
use super::{CommandResult, Exit};
use crate::measure::doctor::{self, Findings};

const STATE_WIDTH: usize = 9;
const NAME_WIDTH: usize = 24;

/// Say what this machine has for each kind of experiment, and how to get what is missing
#[derive(clap::Args)]
#[command(after_help = "\
It needs no book, and runs none of a book's code. Its trials run in the sandbox, as
`measure` would, unless GLOSSGEN_NO_SANDBOX=1.

Example:
  glossgen doctor
  CUDA_HOME=/usr/local/cuda-12.6 glossgen doctor --device 1")]
pub struct Args {
    /// The GPU to try, counted from 0 among those in CUDA_VISIBLE_DEVICES
    #[arg(long, value_name = "N", default_value_t = 0)]
    device: u32,
}

pub fn run(args: Args, root: Option<&Path>) -> CommandResult {
    let launcher = super::measure::launcher(!super::measure::is_sandbox_off(), root)?;
    let findings = doctor::examine(&launcher, args.device);
    terminal::print(&text(&findings)).map(|()| Exit::Done)
}

fn text(findings: &Findings) -> String {
    let mut text = String::from("This machine has:\n");
    for (part, outcome) in &findings.0 {
        text += &match outcome {
            Ok(found) => row(true, "ok", part.name(), found),
            Err(error) => {
                let words = format!("{}\nhelp: {}", error.message, error.help);
                row(false, "missing", part.name(), &words)
            }
        };
    }
    text += "\nIt is ready for:\n";
    for (name, lacking) in findings.uses() {
        let names: Vec<&str> = lacking.iter().map(|part| part.name()).collect();
        text += &match names.is_empty() {
            true => row(true, "yes", name, ""),
            false => row(false, "no", name, &format!("needs {}", names.join(", "))),
        };
    }
    text + "\nWriting, reviewing and building a book need none of these.\n"
}

fn row(is_good: bool, state: &str, name: &str, words: &str) -> String {
    let style = if is_good { GOOD } else { WARN };
    let words =
        harmless(words).replace('\n', &format!("\n  {}", " ".repeat(STATE_WIDTH + NAME_WIDTH)));
    let (state, name) = (padded(state, STATE_WIDTH), padded(name, NAME_WIDTH));
    format!("  {style}{state}{style:#}{name}{words}").trim_end().to_owned() + "\n"
}
