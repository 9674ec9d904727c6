//! `glossgen completions`: prints a shell completion script.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, CommandResult, Exit, terminal};

/// Print a shell completion script
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  glossgen completions bash > ~/.local/share/bash-completion/completions/glossgen
  glossgen completions fish > ~/.config/fish/completions/glossgen.fish
  glossgen completions zsh > ~/.zfunc/_glossgen")]
pub struct Args {
    /// The shell to generate the script for
    shell: Shell,
}

pub fn run(args: Args) -> CommandResult {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "glossgen", &mut script);
    terminal::print(&String::from_utf8_lossy(&script)).map(|()| Exit::Success)
}
