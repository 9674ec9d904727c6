//! `glossgen sign`: signs entries as an author or a reviewer.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use super::progress::DelayedBar;
use super::terminal::{self, BAD, GOOD, WARN, sanitize};
use super::{CommandError, CommandResult, Exit, report};
use crate::assessment::PartialAssessment;
use crate::authoring::needs;
use crate::authoring::sign::{self, Refusal, Request, Role, Signed};
use crate::book::{Book, LazyEntry};
use crate::input::Files;
use crate::review::gate::{self, Decision, State};
use crate::review::seal::Subject;
use crate::support::lock::FolderLock;
use crate::support::maps::IndexSet;

/// Add your name and today's date to entries; as a reviewer, also seal them
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("role").required(true),
    after_help = "\
Example:
  glossgen sign warp --author \"Ada Example\"
  glossgen sign warp grid --reviewer \"Ben Sample\"
  glossgen sign warp --reviewer \"Ben Sample\" --key ~/.ssh/id_ed25519"
)]
pub struct Args {
    /// The entries to sign, by slug or file path
    #[arg(required = true, value_name = "SLUG")]
    slugs: Vec<String>,
    /// Sign as an author, keeping other authors
    #[arg(long, value_name = "NAME", group = "role", value_parser = sign::parse_name)]
    author: Option<String>,
    /// Sign as a reviewer, keeping other reviewers if their seal is still valid
    #[arg(long, value_name = "NAME", group = "role", value_parser = sign::parse_name)]
    reviewer: Option<String>,
    /// Sign the review with this SSH key: a private key, or the .pub file of a key in your agent
    #[arg(long, value_name = "FILE", conflicts_with = "author")]
    key: Option<PathBuf>,
    /// Remove the other names in that role
    #[arg(long)]
    replace: bool,
}

pub fn run(args: Args, files: &Files) -> CommandResult {
    let request = Request {
        role: if args.author.is_some() { Role::Author } else { Role::Reviewer },
        name: args.author.or(args.reviewer).unwrap_or_default(),
        date: super::today(),
        replaces_others: args.replace,
        key: args.key,
    };
    // Hold the lock from read to write, or concurrent runs could overwrite each other's names.
    let _lock = FolderLock::acquire(files.root());
    let book = Book::<LazyEntry>::load(files, &DelayedBar::new());
    let indices: Result<IndexSet<usize>, _> =
        args.slugs.iter().map(|slug| book.find_by_argument(slug)).collect();
    let indices = indices.map_err(|message| CommandError::new(Exit::Usage, message, ""))?;
    // Skip the destructor: freeing a large book is slow, and the process is about to exit.
    let mut assessment = ManuallyDrop::new(PartialAssessment::new(book, Vec::from_iter(indices)));
    let (exit, explanation) = match sign::sign(&mut assessment, &request) {
        Ok(all) => {
            for ((subject, decision), signed) in
                assessment.subjects().zip(assessment.judge()).zip(all)
            {
                terminal::print_status(&signed_message(&subject.entry.path, &request, &signed));
                terminal::print_status(&next_step(subject, &decision));
            }
            return Ok(Exit::Success);
        }
        Err(Refusal::InBook(problems)) => (Exit::Errors, report::diagnostics(&problems, files)),
        Err(Refusal::Key(error)) => (Exit::Errors, report::failure(&error.message, &error.help)),
        Err(Refusal::NoSshKeygen(error)) => {
            (Exit::MissingRequirement, report::failure(&error.message, &error.help))
        }
    };
    let untouched = match Vec::from_iter(assessment.subjects())[..] {
        [only] => sanitize(&only.entry.path),
        _ => "every entry".to_owned(),
    };
    terminal::print_stderr(&format!(
        "{explanation}{BAD}Not signed{BAD:#}: {untouched} is unchanged.\n"
    ));
    Ok(exit)
}

fn signed_message(path: &str, request: &Request, signed: &Signed) -> String {
    let path = sanitize(path);
    let name = sanitize(&request.name);
    let (verb, role) = match request.role {
        Role::Author => ("Signed", "author"),
        Role::Reviewer => ("Signed and sealed", "reviewer"),
    };
    if !signed.is_changed {
        return format!("{name} has already signed {path} as {role}.\n");
    }
    let list = |names: &[String]| sanitize(&names.join(" and "));
    let mut out = format!("{GOOD}{verb}{GOOD:#} {path}: {name} as {role}");
    if request.key.is_some() {
        out += ", with an SSH signature";
    }
    if !signed.kept.is_empty() {
        out += &format!(", beside {}", list(&signed.kept));
    }
    out += ".\n";
    if !signed.dropped.is_empty() {
        let why = if request.replaces_others {
            ""
        } else {
            ", since no seal shows a review of this text"
        };
        out += &format!("{WARN}Removed{WARN:#} {} as {role}{why}.\n", list(&signed.dropped));
    }
    if signed.lost_signature {
        out += &format!(
            "{WARN}Removed{WARN:#} a signature that no longer holds; --key makes a new one.\n"
        );
    }
    out
}

/// Describes the entry's state after signing, and the next step.
fn next_step(subject: Subject, decision: &Decision) -> String {
    let entry = subject.entry;
    if decision.state == State::Published
        && !decision.all_diagnostics(subject).any(|problem| problem.is_error())
    {
        return format!("The next build publishes `{}`.\n", sanitize(&entry.slug));
    }
    let mut lines =
        Vec::from_iter(needs::blockers(subject, decision).iter().map(|need| format!("  {need}\n")));
    if entry.front.reviewers.is_empty()
        || decision.diagnostics.iter().any(|problem| problem.is_error())
    {
        let command = gate::sign_command(subject);
        lines.push(format!("The last step is a second person's `{command}`.\n"));
    }
    format!("{WARN}Not ready to publish{WARN:#}. It still needs:\n{}", sanitize(&lines.concat()))
}
