//! `glossgen new`: creates an entry.

use super::terminal::{self, GOOD, short_path};
use super::{CommandError, CommandResult, Exit};
use crate::authoring::starter;
use crate::book::{Book, LazyEntry};
use crate::input::Files;
use crate::support::lock::FolderLock;
use crate::support::progress::Silent;

/// Create an entry from a template that shows the format
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  glossgen new warp --title \"What is a warp?\"
  glossgen new memory/l2-cache")]
pub struct Args {
    /// The entry's path under entries/, which is also its URL
    slug: String,
    /// The page's heading [default: from the slug]
    #[arg(long, value_parser = super::not_blank)]
    title: Option<String>,
}

pub fn run(args: Args, files: &Files) -> CommandResult {
    let _lock = FolderLock::acquire(files.root());
    let (slug, file) = starter::entry(
        Book::<LazyEntry>::load(files, &Silent).catalog(),
        &args.slug,
        args.title.as_deref(),
    )
    .map_err(|error| Exit::Usage.because(error))?;
    let path = short_path(&files.root().join(&file.path));
    let created = starter::create(&[file], files.root()).map_err(|error| {
        CommandError::new(
            Exit::Errors,
            format!("cannot write `{path}`: {}", error.kind()),
            "check the permissions and the free disk space",
        )
    })?;
    if created != [true] {
        return Err(CommandError::new(
            Exit::Usage,
            format!("`{path}` already exists"),
            "choose another slug",
        ));
    }
    terminal::print_status(&format!(
        "{GOOD}Created{GOOD:#} {path}\nWrite it with `glossgen serve` running, then run `glossgen sign {slug} --author NAME`.\n"
    ));
    Ok(Exit::Success)
}
