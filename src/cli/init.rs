//! `glossgen init`: creates a book, or adds the GitHub workflows to one.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::terminal::{self, GOOD, WARN};
use super::{CommandError, CommandResult, Exit};
use crate::authoring::starter;
use crate::support::atomic;
use crate::support::lock::FolderLock;

/// Create a book
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  glossgen init my-glossary --title \"My glossary\"
  glossgen init . --github")]
pub struct Args {
    /// The book's folder, created if missing [default: the current folder]
    dir: Option<PathBuf>,
    /// The book's title [default: from the folder's name]
    #[arg(long, value_parser = super::not_blank)]
    title: Option<String>,
    /// Add GitHub workflows that check, measure and deploy, to a new book or an existing one
    #[arg(long)]
    github: bool,
}

const FIRST_STEPS: &str = "  \
  glossgen serve      shows the book as you edit it
  glossgen new SLUG   starts an entry
  glossgen status     lists what each entry needs before it is published
";
const GITHUB_STEPS: &str = "
On GitHub, with the book at the top of its repository:
  in .github/glossgen.pin, say which glossgen the workflows install
  in .github/CODEOWNERS, name an owner for everything but the entries
  under Settings > Pages, set the source to GitHub Actions
";

pub fn run(args: Args, root: Option<&Path>) -> CommandResult {
    let mut folder: PathBuf = root.into_iter().chain(args.dir.as_deref()).collect();
    if folder.as_os_str().is_empty() {
        folder.push(".");
    }
    let unwritable = |path: &Path, error: &io::Error| {
        let message = format!("cannot write `{}`: {}", display_path(path), error.kind());
        CommandError::new(Exit::Errors, message, "choose a folder that you can write to")
    };
    fs::create_dir_all(&folder).map_err(|error| unwritable(&folder, &error))?;
    let _lock = FolderLock::acquire(&folder);
    let is_new = !starter::is_book(&folder);
    if !is_new && !args.github {
        let message = format!("`{}` is already a book", folder.display());
        let help =
            "add an entry with `glossgen new SLUG`, or the workflows with `glossgen init --github`";
        return Err(CommandError::new(Exit::Usage, message, help));
    }
    let mut files = Vec::new();
    if is_new {
        files.extend(starter::book(&folder, args.title.as_deref()));
    }
    if args.github {
        files.extend(starter::github());
    }
    let created = starter::create(&files, &folder)
        .map_err(|error| unwritable(atomic::failed_path(&error).unwrap_or(&folder), &error))?;
    for (file, is_created) in files.iter().zip(created) {
        let path = display_path(&folder.join(&file.path));
        terminal::print_status(&if is_created {
            format!("{GOOD}Created{GOOD:#} {path}\n")
        } else {
            format!("{WARN}Kept{WARN:#}    {path}, which already exists\n")
        });
    }
    if is_new && folder == Path::new(".") {
        terminal::print_status(&format!("\nNext:\n{FIRST_STEPS}"));
    } else if is_new {
        terminal::print_status(&format!("\nNext, in {}:\n{FIRST_STEPS}", folder.display()));
    }
    if args.github {
        terminal::print_status(GITHUB_STEPS);
    }
    Ok(Exit::Success)
}

fn display_path(path: &Path) -> String {
    path.strip_prefix(".").unwrap_or(path).display().to_string()
}
