//! `glossgen diff`: shows the changes to an entry since its review.

use anstyle::{AnsiColor, Style};

use super::progress::DelayedBar;
use super::terminal::{self, sanitize};
use super::{CommandError, CommandResult, Exit};
use crate::assessment::PartialAssessment;
use crate::book::{Book, LazyEntry};
use crate::history::MissingVersion;
use crate::input::Files;
use crate::review::diff::{
    self, Certainty, Difference, Edit, Part, ReviewedVersion, Span, Version,
};
use crate::review::gate;
use crate::review::seal::{self, Seal, Subject};
use crate::review::typed::TypedReviewStatus;

const REMOVED: Style = AnsiColor::Red.on_default();
const ADDED: Style = AnsiColor::Green.on_default();

/// Show what changed in an entry since its review
#[derive(clap::Args)]
#[command(after_help = "\
Removed words are shown as [-old-], and added ones as {+new+}.

Example:
  glossgen diff warp")]
pub struct Args {
    /// The entry, by slug or file path
    slug: String,
}

pub fn run(args: Args, files: &Files) -> CommandResult {
    let book = Book::<LazyEntry>::load(files, &DelayedBar::new());
    let index = book
        .find_by_argument(&args.slug)
        .map_err(|message| CommandError::new(Exit::Usage, message, ""))?;
    let assessment = PartialAssessment::new(book, vec![index]);
    let subject = assessment.subject(0);
    if !subject.entry.is_readable {
        terminal::print_stderr(&super::report::diagnostics(&subject.entry.diagnostics, files));
        return Ok(Exit::Errors);
    }
    let front = &subject.entry.front;
    if front.reviewers.is_empty() && front.seal.is_none() {
        let slug = sanitize(&subject.entry.slug);
        terminal::print(&format!(
            "`{slug}` has not been reviewed, so there is no version to compare with.\n"
        ))?;
        return Ok(Exit::Success);
    }
    let standing = front.seal.is_none().then(|| assessment.typed_standing(0));
    let baseline = standing.as_ref().and_then(TypedReviewStatus::baseline);
    let verdict = match &standing {
        Some(standing) => history_verdict(subject, standing),
        None => seal_verdict(subject),
    };
    let comparison = if standing.is_some() && baseline.is_none() {
        String::new()
    } else {
        match assessment.reviewed_version(0, baseline) {
            Ok(reviewed) => compared_with(&reviewed, subject, standing.as_ref()),
            Err(_) if standing.is_some() => {
                "That commit has no readable version of the entry.\n".to_owned()
            }
            Err(missing) => missing_history_message(missing).to_owned(),
        }
    };
    terminal::print(&format!("{}{comparison}", sanitize(&verdict)))?;
    Ok(if matches!(standing, Some(TypedReviewStatus::Unknown(_))) {
        Exit::Errors
    } else {
        Exit::Success
    })
}

fn seal_verdict(subject: Subject) -> String {
    let slug = &subject.entry.slug;
    let Some(seal) = Seal::of(subject.entry) else {
        return format!("The review of `{slug}` has no seal that glossgen can read.\n");
    };
    match &seal.changes(subject)[..] {
        [] => format!("The review of `{slug}` holds.\n"),
        changes => lapse_message(subject, &format!("{} changed", seal::describe_changes(changes))),
    }
}

fn history_verdict(subject: Subject, standing: &TypedReviewStatus) -> String {
    let slug = &subject.entry.slug;
    match standing {
        TypedReviewStatus::Untracked => format!(
            "The review of `{slug}` has no seal and is in no commit, so there is nothing to compare with.\n"
        ),
        TypedReviewStatus::Valid(_) => format!("The review of `{slug}` holds. It has no seal.\n"),
        TypedReviewStatus::Changed { changes, .. } => {
            lapse_message(subject, &format!("{} changed", seal::describe_changes(changes)))
        }
        TypedReviewStatus::SealRemoved(_) => lapse_message(subject, "the seal was removed"),
        TypedReviewStatus::Unknown(cause) => {
            format!(
                "The review of `{slug}` has no seal, and {}.\n  help: {}\n",
                cause.message, cause.help
            )
        }
    }
}

fn lapse_message(subject: Subject, cause: &str) -> String {
    let (slug, command) = (&subject.entry.slug, gate::sign_command(subject));
    format!(
        "The review of `{slug}` has lapsed: {cause}.\nAfter reading the change, run `{command}` to renew the review.\n"
    )
}

fn compared_with(
    reviewed: &ReviewedVersion,
    subject: Subject,
    standing: Option<&TypedReviewStatus>,
) -> String {
    let commit = &reviewed.commit;
    let which = match reviewed.certainty {
        Certainty::Sealed => format!("the reviewed version, in commit {commit}"),
        Certainty::Unsealed if matches!(standing, Some(TypedReviewStatus::SealRemoved(_))) => {
            format!("commit {commit}, the last to change the entry while it had the seal")
        }
        Certainty::Unsealed => format!("commit {commit}, which named the reviewer"),
        Certainty::ChangedBeforeCommit => format!(
            "commit {commit}, which added the seal. The entry already differed from its seal \
            there, so read the whole page"
        ),
    };
    let differences = diff::differences(&reviewed.version, &Version::of(subject));
    let comparison = if differences.is_empty() {
        format!("Nothing on the page differs from {which}.\n")
    } else {
        format!("Compared with {which}:\n\n{}", lines(&differences, ""))
    };
    if subject.resolved.quotes.iter().all(Option::is_some) {
        return comparison;
    }
    comparison
        + "Some quoted values are missing, and were not compared; `glossgen check` shows the cause.\n"
}

fn missing_history_message(missing: MissingVersion) -> &'static str {
    match missing {
        MissingVersion::Git => "The seal has no further detail. Install git to see each change.\n",
        MissingVersion::Repository => {
            "The seal has no further detail, and the book is not in a git repository.\n"
        }
        MissingVersion::Commit => {
            "The seal has no further detail, and no commit has the reviewed version.\n"
        }
        MissingVersion::ShallowClone => {
            "The seal has no further detail, and this shallow clone lacks the reviewed version. \
            Run `git fetch --unshallow` to fetch it.\n"
        }
    }
}

/// Formats differences for a terminal, each under a heading.
pub fn lines(differences: &[Difference], indentation: &str) -> String {
    let mut out = String::new();
    let mut last_heading = String::new();
    for difference in differences {
        let heading = sanitize(&heading(difference));
        if heading == last_heading {
            out.push('\n');
        } else {
            out += &format!("{indentation}{heading}:\n");
        }
        last_heading = heading;
        let change: String = difference.spans.iter().map(span).collect();
        for line in change.trim().lines() {
            out += &format!("{indentation}  {}\n", line.trim());
        }
    }
    out
}

/// The heading that names the changed part, such as "The key `title`".
pub fn heading(difference: &Difference) -> String {
    let subject = &difference.subject;
    match difference.part {
        Part::FrontMatter => format!("The key `{subject}`"),
        Part::Text if subject.is_empty() => "The text".to_owned(),
        Part::Text => format!("The text under `{subject}`"),
        Part::File => format!("The file `{subject}`"),
        Part::Link => format!("The link `{subject}`"),
        Part::Value => format!("The value `{subject}`"),
    }
}

/// Formats a span with the brackets of `git diff --word-diff`, so that it is readable without
/// colour.
fn span(span: &Span) -> String {
    let text = sanitize(&span.text);
    let (style, open, close) = match span.edit {
        Edit::Same => return text,
        Edit::Remark => return format!(" ({text})"),
        Edit::Removed => (REMOVED, "[-", "-]"),
        Edit::Added => (ADDED, "{+", "+}"),
    };
    let bracket = |line: &str| match line.trim_start() {
        "" => String::new(),
        words => {
            format!("{}{style}{open}{words}{close}{style:#}", &line[..line.len() - words.len()])
        }
    };
    text.split('\n').map(bracket).collect::<Vec<_>>().join("\n")
}
