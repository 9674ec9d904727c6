//! `glossgen build`: writes the site or a preview.

use std::path::PathBuf;

use super::progress::DelayedBar;
use super::terminal::{self, BAD, GOOD, count, short_path};
use super::{CommandResult, Exit, Strictness, report};
use crate::assessment::{Assessment, Options};
use crate::authoring::publish;
use crate::input::Files;
use crate::review::gate::State;
use crate::site::output::{self, OutputChanges};

/// Write the site, with only the entries that pass the review gate
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  glossgen build
  glossgen build --drafts
  glossgen build --drafts --offline
  glossgen build --out site --base-url https://example.org/glossary/")]
pub struct Args {
    /// The output folder [default: public/ in the book, or preview/ with --drafts]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write a preview of every entry, including drafts
    #[arg(long)]
    drafts: bool,
    /// Make a site that works when opened from disk, with no server
    #[arg(long)]
    offline: bool,
    /// The site's URL; overrides base_url in book.toml
    #[arg(long, value_name = "URL", value_parser = crate::book::parse_base_url)]
    base_url: Option<String>,
    #[command(flatten)]
    strictness: Strictness,
}

pub fn run(args: Args, files: &Files) -> CommandResult {
    let default_folder = if args.drafts { "preview" } else { "public" };
    let out = args.out.unwrap_or_else(|| files.root().join(default_folder));
    let folder = output::resolve_output_folder(&out, files.root(), args.drafts)
        .map_err(|error| Exit::Usage.because(error))?;

    let bar = DelayedBar::new();
    let options =
        Options { preview: args.drafts, base_url: args.base_url, ..args.strictness.options() };
    // Skip the destructor: freeing a large book is slow, and the process is about to exit.
    let mut assessment = std::mem::ManuallyDrop::new(Assessment::new(files, options, &bar));
    let written = publish::write_site(&mut assessment, &folder, args.offline, &bar);
    drop(bar);

    terminal::print_stderr(&report::diagnostics(&assessment.diagnostics, files));
    let path = short_path(&folder);
    let Some(changes) = written.map_err(|error| Exit::Errors.because(error))? else {
        terminal::print_status(&report::outlook(&assessment));
        terminal::print_stderr(&format!(
            "{BAD}Not built{BAD:#}: {}. {path} is unchanged.\n",
            report::tally(&assessment.diagnostics)
        ));
        return Ok(Exit::Errors);
    };
    terminal::print_status(&summary(&assessment, &changes, &path, args.drafts, args.offline));
    Ok(Exit::Success)
}

fn summary(
    assessment: &Assessment,
    changes: &OutputChanges,
    path: &str,
    preview: bool,
    offline: bool,
) -> String {
    let OutputChanges { written, unchanged, removed } = changes;
    let files = format!(
        "{} written, {unchanged} unchanged, {removed} removed",
        count(*written, "file", "files")
    );
    let view_hint = if offline {
        format!("To read it, open index.html in {path} with a browser")
    } else {
        format!("Run `glossgen serve` for a live preview, or serve {path} with any web server")
    };
    if preview {
        let entries = count(assessment.decisions.len(), "entry", "entries");
        return format!(
            "{}{GOOD}Wrote{GOOD:#} a preview of {entries} to {path} ({files}).\n{view_hint}.\n",
            report::decisions(assessment, "The gate passes")
        );
    }
    let has_held = assessment.decisions.iter().any(|decision| decision.state != State::Published);
    let hint = if has_held {
        "To preview every entry, run `glossgen serve` or `glossgen build --drafts`"
    } else if offline {
        &view_hint
    } else {
        "To preview it, run `glossgen serve`"
    };
    format!(
        "{}{GOOD}Wrote{GOOD:#} the site to {path} ({files}).\n{hint}.\n",
        report::decisions(assessment, "Published")
    )
}
