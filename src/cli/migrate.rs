//! `glossgen migrate`

use super::progress::Bar;
use super::terminal::{self, count, harmless};
use super::{Exit, Outcome, report};
use crate::book::{Book, Depth};
use crate::input::Files;
use crate::measure::migrate::{self, Migration};

/// Rewrite stored results in the current format; needs no GPU
#[derive(clap::Args)]
#[command(after_help = "\
No result changes, and running it again changes nothing. Commit measurements/ afterwards.

Example:
  glossgen migrate")]
pub struct Args {}

pub fn run(Args {}: Args, files: &Files) -> Outcome {
    let migration = migrate::run(&Book::load(files, Depth::Experiments, &Bar::new()));
    terminal::note(&report::diagnostics(&migration.problems, files));
    terminal::print(&summary(&migration))?;
    Ok(if migration.problems.is_empty() { Exit::Done } else { Exit::Errors })
}

fn summary(migration: &Migration) -> String {
    let Migration { files, runs, without_digest, superseded, problems } = migration;
    if *files == 0 {
        let all_current = "Every record has the current format.\n";
        return if problems.is_empty() { all_current } else { "Nothing was migrated.\n" }
            .to_owned();
    }
    let mut text = String::new();
    if !without_digest.is_empty() {
        text += "These runs had no digest, so an earlier edit by hand would not show. \
                 `glossgen measure` replaces them.\n";
        text.extend(without_digest.iter().map(|path| format!("  {}\n", harmless(path))));
    }
    if *superseded > 0 {
        text +=
            &format!("Dropped {} that a newer run replaces.\n", count(*superseded, "run", "runs"));
    }
    let (runs, files) = (count(*runs, "run", "runs"), count(*files, "file", "files"));
    text + &format!("Migrated {runs} from {files}. Commit measurements/.\n")
}
