//! `glossgen migrate`: upgrades stored records and seals from older releases.

use super::progress::DelayedBar;
use super::terminal::{self, count, sanitize};
use super::{CommandResult, Exit, report};
use crate::assessment::{Assessment, Options};
use crate::authoring::unsigned_seals;
use crate::book::{Book, ParsedEntry};
use crate::input::Files;
use crate::measure::migrate::{self, Migration};
use crate::support::lock::FolderLock;

/// Rewrite stored files in the current formats; needs no GPU
#[derive(clap::Args)]
#[command(after_help = "\
Migration changes no result and lapses no review. A second run changes nothing.

Example:
  glossgen migrate")]
pub struct Args {}

pub fn run(Args {}: Args, files: &Files) -> CommandResult {
    let _lock = FolderLock::acquire(files.root());
    let book = Book::<ParsedEntry>::load(files, &DelayedBar::new());
    let mut migration = migrate::run(&book);
    let mut text = records_summary(&migration);
    if book.config.people.iter().flatten().any(|member| !member.keys.is_empty()) {
        drop(book);
        let assessment = Assessment::new(files, Options::default(), &DelayedBar::new());
        match unsigned_seals::list_in_config(&assessment) {
            Ok(slugs) => text += &seals_summary(&slugs),
            Err(problem) => migration.problems.push(problem),
        }
    }
    terminal::print_stderr(&report::diagnostics(&migration.problems, files));
    if text.is_empty() && migration.problems.is_empty() {
        text += "Nothing needs migrating.\n";
    }
    terminal::print(&text)?;
    Ok(if migration.problems.is_empty() { Exit::Success } else { Exit::Errors })
}

fn records_summary(migration: &Migration) -> String {
    let Migration { files, runs, without_digest, superseded, .. } = migration;
    let mut text = String::new();
    if !without_digest.is_empty() {
        text += "These runs had no digest, so an earlier edit by hand would not show. \
                 `glossgen measure` replaces them.\n";
        text += &indented(without_digest);
    }
    if *superseded > 0 {
        text +=
            &format!("Dropped {} that a newer run replaces.\n", count(*superseded, "run", "runs"));
    }
    if *files > 0 {
        let (runs, files) = (count(*runs, "run", "runs"), count(*files, "file", "files"));
        text += &format!("Migrated {runs} from {files}. Commit measurements/.\n");
    }
    text
}

fn seals_summary(slugs: &[String]) -> String {
    if slugs.is_empty() {
        return String::new();
    }
    format!(
        "These reviews have no signature, although the reviewer has `keys`:\n{}\
         Listed them under [unsigned_seals], so that they still publish. Commit book.toml.\n",
        indented(slugs)
    )
}

fn indented(lines: &[String]) -> String {
    lines.iter().map(|line| format!("  {}\n", sanitize(line))).collect()
}
