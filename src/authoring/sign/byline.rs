//! Plans how signing changes the names and dates of one entry.
//!
//! Authors accumulate. Earlier reviewers stay only while their seal is valid. Otherwise the new
//! seal would claim that they reviewed text that they never read.

use super::{Request, Role};
use crate::authoring::rewrite;
use crate::book::Entry;
use crate::input::SpannedText;
use crate::review::gate;
use crate::review::people::Roster;
use crate::review::seal::{Seal, Subject};
use crate::support::diagnostic::{Code, Diagnostic, Location};

/// The planned changes to one entry's byline.
pub struct Plan {
    /// The other names in the signer's role that stay.
    pub kept: Vec<String>,
    /// The other names in the signer's role that are removed.
    pub dropped: Vec<String>,
    name_edit: NameEdit,
    sets_date: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum NameEdit {
    None,
    Set,
    Append,
}

/// Plans the byline edit, or returns the errors that prevent signing. `holds_by_history` is true if
/// the entry has an unsealed review that git history shows to be valid.
pub fn plan(
    subject: Subject,
    holds_by_history: bool,
    request: &Request,
    roster: &Roster,
) -> Result<Plan, Vec<Diagnostic>> {
    let blockers = blockers(subject, request.role);
    if !blockers.is_empty() {
        return Err(blockers);
    }
    let entry = subject.entry;
    let front = &entry.front;
    let seal_holds = Seal::of(entry).is_some_and(|seal| seal.changes(subject).is_empty());
    let (names, others_stay) = match request.role {
        Role::Author => (&front.authors, !request.replaces_others),
        Role::Reviewer => (&front.reviewers, !request.replaces_others && seal_holds),
    };
    let at = names
        .first()
        .or(front.authors.first())
        .map_or_else(|| entry.start(), |name| name.at.clone());
    let signer =
        roster.identify(&request.name).map_err(|error| vec![error.at(Code::UnknownPerson, &at)])?;
    let is_signer =
        |name: &&SpannedText| roster.identify(&name.text).is_ok_and(|other| other.is(&signer));
    let is_named = names.iter().any(|name| is_signer(&name));
    let others: Vec<String> =
        names.iter().filter(|name| !is_signer(name)).map(|name| name.text.clone()).collect();
    let (kept, dropped) = if others_stay { (others, Vec::new()) } else { (Vec::new(), others) };

    let name_edit = if is_named && dropped.is_empty() && !request.replaces_others {
        NameEdit::None
    } else if kept.is_empty() {
        NameEdit::Set
    } else {
        NameEdit::Append
    };
    let sets_date = match (request.role, name_edit) {
        (Role::Reviewer, _) | (Role::Author, NameEdit::Set) => true,
        // A review covers `written`, so changing only the date would lapse the review.
        (Role::Author, NameEdit::None) if seal_holds || holds_by_history => false,
        // With several authors, `written` keeps the date on which the first author signed.
        (Role::Author, _) => kept.is_empty() || front.written.is_none(),
    };
    check_roles(entry, request, &kept, &at, roster)?;
    Ok(Plan { kept, dropped, name_edit, sets_date })
}

impl Plan {
    /// Applies the plan to the file's text. Returns `None` if the edit would affect other keys.
    pub fn apply(&self, text: &str, title: &str, request: &Request) -> Option<String> {
        let (name_key, date_key) = match request.role {
            Role::Author => ("author", "written"),
            Role::Reviewer => ("reviewer", "checked"),
        };
        let text = rewrite::with_front_matter(text, title);
        let text = match self.name_edit {
            NameEdit::None => text,
            NameEdit::Set => rewrite::set(&text, name_key, &request.name)?,
            NameEdit::Append => rewrite::append(&text, name_key, &request.name)?,
        };
        if !self.sets_date {
            return Some(text);
        }
        rewrite::set(&text, date_key, &request.date.to_string())
    }
}

/// The errors that prevent signing, because they make the byline or the sealed content uncertain.
fn blockers(subject: Subject, role: Role) -> Vec<Diagnostic> {
    let Subject { entry, resolved, .. } = subject;
    let hides_byline = |problem: &&Diagnostic| {
        let is_in_front_matter =
            matches!(problem.code, Code::InvalidFrontMatter | Code::NoFrontMatter);
        problem.is_error() && (is_in_front_matter || !entry.is_readable)
    };
    let mut blockers: Vec<Diagnostic> =
        entry.diagnostics.iter().filter(hides_byline).cloned().collect();
    if role == Role::Author || !blockers.is_empty() {
        return blockers;
    }
    if entry.front.authors.is_empty() {
        let help =
            format!("have its author run `glossgen sign {} --author NAME` first", entry.slug);
        let message = "this entry has no author yet";
        blockers.push(Diagnostic::error(Code::Draft, &entry.start(), message, help));
    }
    for (quote, value) in resolved.written_quotes(entry) {
        if value.is_none() {
            blockers.push(missing_value_error(quote, &resolved.diagnostics));
        }
    }
    blockers.dedup();
    blockers
}

fn missing_value_error(quote: &SpannedText, problems: &[Diagnostic]) -> Diagnostic {
    let message =
        format!("`{}` has no value yet, so there is none to review and seal", quote.text.trim());
    let help = match problems.iter().find(|problem| problem.at == quote.at) {
        Some(cause) => format!("{}: {}", cause.message, cause.help),
        None => "`glossgen check` shows the cause".to_owned(),
    };
    Diagnostic::error(Code::InvalidQuote, &quote.at, message, help)
}

/// Checks the byline that signing would produce.
fn check_roles(
    entry: &Entry,
    request: &Request,
    kept: &[String],
    at: &Location,
    roster: &Roster,
) -> Result<(), Vec<Diagnostic>> {
    let front = &entry.front;
    let spanned = |name: &String| SpannedText::new(name, at.clone());
    let mut problems;
    if request.role == Role::Reviewer {
        let reviewers: Vec<SpannedText> = kept.iter().chain([&request.name]).map(spanned).collect();
        problems = gate::check_byline(&front.authors, &reviewers, roster);
    } else {
        // When an author signs, check only that author's name.
        problems = gate::check_byline(&[spanned(&request.name)], &front.reviewers, roster);
        problems.retain(|problem| problem.code == Code::SelfReview);
        for problem in &mut problems {
            problem.help.insert_str(0, "delete the `reviewer` and `seal` lines, sign, and then ");
        }
    }
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}
