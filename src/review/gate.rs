//! Decides each entry's state. No flag or setting reaches this decision.

use super::people::{Identity, Roster};
use super::seal::{self, Change, Seal, Subject, v2};
use super::signature;
use crate::book::{Entry, FrontMatter, Member, slug};
use crate::input::Passage;
use crate::markdown::Fragment;
use crate::support::diagnostic::{Code, Diagnostic};
use crate::support::hinted::HintedError;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    Published,
    Draft,
    #[default]
    Refused,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Published => "published",
            Self::Draft => "draft",
            Self::Refused => "refused",
        }
    }
}

/// What the gate decided about one entry.
#[derive(Clone, Default)]
pub struct Decision {
    pub state: State,
    /// Why it is not published.
    pub reasons: Vec<String>,
    /// The gate's own findings.
    pub diagnostics: Vec<Diagnostic>,
    /// What the seal vouches for, if it holds.
    pub coverage: Option<Coverage>,
    /// The reviewers whose signatures are valid.
    pub verified: Vec<Verified>,
    /// What the seal says has changed, if the review has lapsed.
    pub lapse: Vec<Change>,
    /// For the preview of a lapsed entry. `authoring` fills this in from git's history.
    pub marked: Option<Marked>,
}

/// How much of a page its seal covers. The page's label claims no more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// Version 1: the Markdown, its files and exact values, but no timing or link target.
    Source,
    Page,
    /// As `Page`, and its quoted timings may have moved a little.
    PageWithTimings,
}

impl Coverage {
    /// Templates match on the names.
    pub fn name(self) -> &'static str {
        match self {
            Self::Source => "source",
            Self::Page => "page",
            Self::PageWithTimings => "page-with-timings",
        }
    }
}

#[derive(Clone)]
pub struct Verified {
    /// The reviewer's key in `[people]`.
    pub reviewer: String,
    /// The fingerprint of the SSH key.
    pub key: String,
}

/// An entry's prose with marks around what changed since its review.
#[derive(Clone, PartialEq, Eq)]
pub struct Marked {
    pub body: Fragment,
    pub summary: Fragment,
}

pub fn judge(subject: Subject, roster: &Roster) -> Decision {
    let Subject { entry, resolved, .. } = subject;
    let front = &entry.front;
    let diagnostics = check_byline(&front.authors, &front.reviewers, roster);
    let mut decision = Decision { diagnostics, ..Decision::default() };
    if entry.is_readable && is_draft(entry) {
        decision.reasons.extend(front.draft_marker.iter().map(|line| format!("marked `{line}`")));
        if entry.is_in_drafts_folder() {
            decision.reasons.push("in a `_drafts` folder".to_owned());
        }
        decision.reasons.extend(missing_roles(front));
        return Decision { state: State::Draft, ..decision };
    }
    check_review(subject, roster, &mut decision);

    let problems =
        entry.diagnostics.iter().chain(&resolved.diagnostics).chain(&decision.diagnostics);
    decision.reasons = problems
        .filter(|problem| problem.is_error() && refuses(problem.code))
        .map(|problem| problem.message.clone())
        .collect();
    decision.reasons.dedup();
    if entry.is_readable && decision.reasons.is_empty() {
        decision.state = State::Published;
    }
    decision
}

/// A sealed entry that lacks a name is no draft: it has lost its byline, which is an error.
fn is_draft(entry: &Entry) -> bool {
    entry.is_marked_draft() || (entry.front.seal.is_none() && !entry.is_signed())
}

fn missing_roles(front: &FrontMatter) -> Vec<String> {
    let mut missing = Vec::new();
    if front.authors.is_empty() {
        missing.push("no author".to_owned());
    }
    if front.reviewers.is_empty() {
        missing.push("no reviewer".to_owned());
    }
    missing
}

/// Whether an error of this kind refuses an entry. Others, such as a broken link, stop the build
/// but are no fault of the review.
fn refuses(code: Code) -> bool {
    use Code::*;
    code.is_fatal()
        || matches!(code, SelfReview | UnknownPerson | SealBroken | SealMissing | BylineLost)
        || matches!(code, Signature | SignatureMissing)
        || matches!(code, Experiment | Unmeasured | Stale | FalseClaim | Quote)
}

/// Finds names that the roster lacks, and reviewers who are also authors.
pub fn check_byline(
    authors: &[Passage],
    reviewers: &[Passage],
    roster: &Roster,
) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    let authors = identify_all(authors, roster, &mut diagnostics);
    for (reviewer, identity) in identify_all(reviewers, roster, &mut diagnostics) {
        if let Some((author, _)) = authors.iter().find(|(_, author)| author.is(&identity)) {
            diagnostics.push(self_review(author, reviewer));
        }
    }
    diagnostics
}

fn identify_all<'n, 'r>(
    names: &'n [Passage],
    roster: &Roster<'r>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<(&'n Passage, Identity<'r>)> {
    let mut identified = Vec::new();
    for name in names {
        match roster.identify(&name.text) {
            Ok(identity) => identified.push((name, identity)),
            Err(error) => diagnostics.push(error.at(Code::UnknownPerson, &name.at)),
        }
    }
    identified
}

fn self_review(author: &Passage, reviewer: &Passage) -> Diagnostic {
    let (Passage { text: author, .. }, Passage { text: reviewer, at }) = (author, reviewer);
    let message = if author == reviewer {
        format!("the reviewer `{reviewer}` is also an author")
    } else {
        format!("the reviewer `{reviewer}` is the same person as the author `{author}`")
    };
    let help = "ask a second person to review; if these are two people, give each an entry under \
        [people] in book.toml, where two entries are two people however alike their names";
    Diagnostic::error(Code::SelfReview, at, message, help)
}

fn check_review(subject: Subject, roster: &Roster, decision: &mut Decision) {
    let entry = subject.entry;
    let Some(stored) = &entry.front.seal else {
        return match missing_seal(subject) {
            Some(problem) => decision.diagnostics.push(problem),
            None => check_signatures(subject, None, roster, decision),
        };
    };
    let error = |code, message, help| Diagnostic::error(code, &stored.at, message, help);
    let missing = missing_roles(&entry.front);
    if !missing.is_empty() {
        let message = format!("this entry has a seal, but {}", missing.join(" and "));
        let help = "restore the byline or, to withdraw the page, add `draft: true`".to_owned();
        return decision.diagnostics.push(error(Code::BylineLost, message, help));
    }
    let Some(seal) = Seal::parse(&stored.text) else {
        let message = "the seal is damaged, or comes from a newer glossgen".to_owned();
        let help = format!("upgrade glossgen, or {}", sign_again(subject));
        return decision.diagnostics.push(error(Code::SealBroken, message, help));
    };
    decision.lapse = seal.changes(subject);
    if decision.lapse.is_empty()
        && matches!(seal, Seal::V1(_))
        && quotes_unsealed_draft_text(subject)
    {
        let message = "the review has lapsed: the page quotes text from a draft, which a `v1` seal does not cover";
        return decision.diagnostics.push(error(
            Code::SealBroken,
            message.to_owned(),
            sign_again(subject),
        ));
    }
    if !decision.lapse.is_empty() {
        let changed = seal::in_words(&decision.lapse);
        let message = format!("the review has lapsed: {changed} changed after it was sealed");
        let help =
            format!("`glossgen diff {}` shows the change; {}", entry.slug, sign_again(subject));
        return decision.diagnostics.push(error(Code::SealBroken, message, help));
    }
    let (coverage, signable) = match &seal {
        Seal::V1(_) => (Coverage::Source, None),
        Seal::V2(seal) if seal.has_timings() => (Coverage::PageWithTimings, Some(seal)),
        Seal::V2(seal) => (Coverage::Page, Some(seal)),
    };
    decision.coverage = Some(coverage);
    check_signatures(subject, signable, roster, decision);
}

/// Version 1 does not cover a value that may vary, so a draft could replace it with any words.
fn quotes_unsealed_draft_text(subject: Subject) -> bool {
    let Subject { book, resolved, .. } = subject;
    let is_draft = |slug: &str| {
        let has_slug = |entry: &&Entry| {
            entry.slug == slug || entry.former_slugs.iter().any(|former| former.text == slug)
        };
        let mut consulted = resolved.consulted.iter().map(|&index| &*book.entries[index]);
        consulted.find(has_slug).is_some_and(|entry| !entry.is_signed())
    };
    let quotes = resolved.quotes.iter().flatten();
    let mut unsealed_texts = quotes.filter(|quoted| !quoted.exact && quoted.number.is_none());
    unsealed_texts
        .any(|quoted| quoted.cells.iter().any(|cell| is_draft(&slug::of_path(&cell.slug))))
}

fn missing_seal(subject: Subject) -> Option<Diagnostic> {
    let review = &subject.book.config.review;
    let (code, message) = if review.require_signature {
        (Code::SignatureMissing, "the review has no seal or signature, and this book requires both")
    } else if review.require_seal {
        (Code::SealMissing, "the review has no seal, and this book requires one")
    } else {
        return None;
    };
    let at = &subject.entry.front.reviewers.first()?.at;
    Some(Diagnostic::error(code, at, message, sign_again(subject)))
}

/// Every stored signature must be valid, and a reviewer who has `keys` must have made one.
/// `seal` is `None` for a typed review and for version 1, neither of which can be signed.
fn check_signatures(
    subject: Subject,
    seal: Option<&v2::Seal>,
    roster: &Roster,
    decision: &mut Decision,
) {
    let front = &subject.entry.front;
    let members: Vec<&Member> =
        front.reviewers.iter().filter_map(|name| roster.member(&name.text)).collect();
    let mut invalid = Vec::new();
    for stored in &front.signatures {
        let verified = match seal {
            Some(seal) => signature::verify(&stored.text, seal, &members),
            None => Err(HintedError::new(
                "this signature has no `v2` seal to go with it",
                sign_again(subject),
            )),
        };
        match verified {
            Ok((member, key)) => decision.verified.push(Verified {
                reviewer: member.id.clone(),
                key: signature::key_name(key.key_data()),
            }),
            Err(error) => invalid.push(error.at(Code::Signature, &stored.at)),
        }
    }
    // An invalid signature most likely belongs to a reviewer who lacks a valid one.
    if !invalid.is_empty() {
        return decision.diagnostics.extend(invalid);
    }
    for name in &front.reviewers {
        let member = roster.member(&name.text);
        if !member.is_some_and(|member| decision.is_verified(member)) {
            decision.diagnostics.extend(missing_signature(subject, name, member));
        }
    }
}

/// `None` where this reviewer need not sign with a key.
fn missing_signature(
    subject: Subject,
    name: &Passage,
    member: Option<&Member>,
) -> Option<Diagnostic> {
    let (cause, help) = if member.is_some_and(|member| !member.keys.is_empty()) {
        let command =
            format!("glossgen sign {} --reviewer \"{}\" --key FILE", subject.entry.slug, name.text);
        (
            "a person with `keys` in book.toml must sign with one",
            format!("have that reviewer run `{command}`"),
        )
    } else if subject.book.config.review.require_signature {
        let help = format!(
            "add their `keys` under [people] in book.toml, and then {}",
            sign_again(subject)
        );
        ("this book requires one", help)
    } else {
        return None;
    };
    let message = format!("the review by `{}` has no signature, and {cause}", name.text);
    Some(Diagnostic::error(Code::SignatureMissing, &name.at, message, help))
}

impl Decision {
    pub fn is_verified(&self, member: &Member) -> bool {
        self.verified.iter().any(|verified| verified.reviewer == member.id)
    }
}

/// The command with which a reviewer signs this entry.
pub fn sign_command(subject: Subject) -> String {
    let config = &subject.book.config;
    let has_keys = |name: &Passage| {
        config
            .people
            .iter()
            .flatten()
            .any(|member| !member.keys.is_empty() && member.id == name.text)
    };
    let needs_key = config.review.require_signature
        || !subject.entry.front.signatures.is_empty()
        || subject.entry.front.reviewers.iter().any(has_keys);
    let key = if needs_key { " --key FILE" } else { "" };
    format!("glossgen sign {} --reviewer NAME{key}", subject.entry.slug)
}

fn sign_again(subject: Subject) -> String {
    format!("have a reviewer read the entry and run `{}`", sign_command(subject))
}
