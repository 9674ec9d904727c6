//! Fills in bylines, and seals and signs reviews. Either all requested entries are signed, or none
//! is.

mod byline;
mod key;
mod key_file;

use std::path::PathBuf;

use jiff::civil::Date;

use super::{ignore_interrupts, rewrite};
use crate::assessment::PartialAssessment;
use crate::book::{CONFIG_FILE, Entry, PersonConfig, is_placeholder_name};
use crate::input::Files;
use crate::input::files::MAX_TEXT_BYTES;
use crate::input::text::{Encoding, decode_keeping_line_endings};
use crate::review::gate::Decision;
use crate::review::people::Roster;
use crate::review::seal::{Seal, v2};
use crate::review::signature;
use crate::support::atomic;
use crate::support::diagnostic::{Code, Diagnostic};
use crate::support::hinted::HintedError;
use byline::Plan;

/// Half of the front matter size limit, and enough for about 4,000 timings.
const MAX_SEAL_BYTES: usize = 32 << 10;

/// The byline role in which a person signs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Author,
    Reviewer,
}

/// The signer and the signing options.
pub struct Request {
    pub role: Role,
    /// The signer's name, validated by [`parse_name`].
    pub name: String,
    pub date: Date,
    /// Whether to remove the other names in this role.
    pub replaces_others: bool,
    /// A reviewer's private SSH key, or the public key of a pair that an SSH agent holds.
    pub key: Option<PathBuf>,
}

/// The result of signing one entry.
pub struct Signed {
    pub is_changed: bool,
    /// The other names in the same role that stayed.
    pub kept: Vec<String>,
    /// The other names in the same role that were removed.
    pub dropped: Vec<String>,
    /// Whether a signature was removed without being replaced.
    pub lost_signature: bool,
}

/// Why nothing was signed.
pub enum Refusal {
    /// The book or an entry has errors.
    InBook(Vec<Diagnostic>),
    /// A key is missing or unusable.
    Key(HintedError),
    /// `ssh-keygen` could not be run.
    NoSshKeygen(HintedError),
}

impl From<Diagnostic> for Refusal {
    fn from(problem: Diagnostic) -> Self {
        Self::InBook(vec![problem])
    }
}

/// Validates a signer's name and collapses its whitespace. The error gives the cause and the
/// remedy.
pub fn parse_name(text: &str) -> Result<String, String> {
    let name = text.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    if is_placeholder_name(&name) {
        Err("that is a placeholder, not a name: give the name of the person who signs".to_owned())
    } else if name.contains(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')) {
        Err("a name cannot contain control characters: type it again".to_owned())
    } else {
        Ok(name)
    }
}

/// A pending edit to one entry's file.
struct Edit {
    /// The entry's index among the selected entries.
    position: usize,
    plan: Plan,
    on_disk: Vec<u8>,
    text: String,
    /// The number of stored signatures that the edit removes.
    signatures_removed: usize,
}

/// Signs the selected entries, and updates the assessment with their new text.
pub fn sign(assessment: &mut PartialAssessment, request: &Request) -> Result<Vec<Signed>, Refusal> {
    let mut edits = edit_bylines(assessment, request)?;
    if request.role == Role::Reviewer {
        // A new byline can change a link's target, so compute the seals from the edited text.
        assessment.replace(edits.iter().map(Edit::bytes));
        seal(assessment, &mut edits, request)?;
    }
    save(assessment, &edits)?;
    assessment.replace(edits.iter().map(Edit::bytes));
    let outcome = |edit: Edit| Signed {
        is_changed: edit.bytes() != edit.on_disk,
        lost_signature: edit.signatures_removed > 0 && request.key.is_none(),
        kept: edit.plan.kept,
        dropped: edit.plan.dropped,
    };
    Ok(edits.into_iter().map(outcome).collect())
}

impl Edit {
    fn bytes(&self) -> Vec<u8> {
        Encoding::of(&self.on_disk).encode(&self.text)
    }
}

fn edit_bylines(assessment: &PartialAssessment, request: &Request) -> Result<Vec<Edit>, Refusal> {
    let book = &assessment.book;
    let roster = Roster::new(book.config.people.as_deref());
    let mut problems: Vec<Diagnostic> = book
        .diagnostics
        .iter()
        .filter(|problem| problem.code == Code::InvalidConfig)
        .cloned()
        .collect();
    if !problems.is_empty() {
        return Err(Refusal::InBook(problems));
    }
    let mut edits = Vec::new();
    // Only signing as an author depends on whether a typed review is still valid.
    let decisions = if request.role == Role::Author { assessment.judge() } else { Vec::new() };
    for (position, subject) in assessment.subjects().enumerate() {
        let holds_by_history = decisions.get(position).is_some_and(Decision::is_valid_by_history);
        match byline::plan(subject, holds_by_history, request, &roster) {
            Ok(plan) => {
                edits.push(edit_byline(&book.files, subject.entry, position, plan, request)?)
            }
            Err(found) => {
                problems.extend(found.iter().map(|problem| book.with_rename_hint(problem)))
            }
        }
    }
    if problems.is_empty() { Ok(edits) } else { Err(Refusal::InBook(problems)) }
}

fn edit_byline(
    files: &Files,
    entry: &Entry,
    position: usize,
    plan: Plan,
    request: &Request,
) -> Result<Edit, Diagnostic> {
    let on_disk = files.read(&entry.path, MAX_TEXT_BYTES, &entry.start(), Code::UnreadableFile)?;
    let text = decode_keeping_line_endings(on_disk.clone(), &entry.path)?;
    let text = plan.apply(&text, &entry.title, request).ok_or_else(|| rewrite_error(entry))?;
    Ok(Edit { position, plan, on_disk, text, signatures_removed: 0 })
}

/// Adds to each edit the seal, the earlier signatures that are still valid, and the new signature.
fn seal(
    assessment: &PartialAssessment,
    edits: &mut [Edit],
    request: &Request,
) -> Result<(), Refusal> {
    let config = &assessment.book.config;
    let roster = Roster::new(config.people.as_deref());
    let seals: Vec<v2::Seal> = edits.iter().map(|edit| new_seal(assessment, edit)).collect();
    for (edit, seal) in edits.iter().zip(&seals) {
        if seal.to_string().len() > MAX_SEAL_BYTES {
            let at = assessment.subject(edit.position).entry.start();
            let message = "this entry shows too many timings to fit in its seal";
            let help = "quote fewer timings, or show fewer rows of another entry's table";
            return Err(Diagnostic::error(Code::LimitExceeded, &at, message, help).into());
        }
    }
    let signer = roster.member(&request.name);
    let mut new_signatures = match &request.key {
        Some(key) => key::sign_all(key, require_keys(signer, &request.name)?, &seals)?,
        None if config.review.require_signature => {
            let message = "this book requires every review to be signed with an SSH key";
            let help = "add `--key FILE`, with one of the reviewer's `keys` in book.toml";
            return Err(Refusal::Key(HintedError::new(message, help)));
        }
        None if signer.is_some_and(|member| !member.keys.is_empty()) => {
            let message = format!(
                "`{}` has `keys` in {CONFIG_FILE}, and so must sign with one",
                request.name
            );
            let help = "add `--key FILE`, such as `--key ~/.ssh/id_ed25519`";
            return Err(Refusal::Key(HintedError::new(message, help)));
        }
        None => Vec::new(),
    }
    .into_iter();
    for (edit, seal) in edits.iter_mut().zip(&seals) {
        let entry = assessment.subject(edit.position).entry;
        let new_signature = new_signatures.next();
        let mut reviewers: Vec<&PersonConfig> =
            entry.front.reviewers.iter().filter_map(|name| roster.member(&name.text)).collect();
        if let (Some(signer), Some(_)) = (signer, &new_signature) {
            reviewers.retain(|reviewer| reviewer.id != signer.id);
        }
        let mut signatures: Vec<String> =
            entry.front.signatures.iter().map(|stored| stored.text.clone()).collect();
        signatures.retain(|stored| signature::verify(stored, seal, &reviewers).is_ok());
        edit.signatures_removed = entry.front.signatures.len() - signatures.len();
        signatures.extend(new_signature);
        edit.text = rewrite::set(&edit.text, "seal", &seal.to_string())
            .and_then(|text| rewrite::set_list(&text, "signatures", &signatures))
            .ok_or_else(|| rewrite_error(entry))?;
    }
    Ok(())
}

/// The seal to store. If earlier reviewers stay, their seal is reused, so that it keeps the timings
/// that they saw.
fn new_seal(assessment: &PartialAssessment, edit: &Edit) -> v2::Seal {
    let subject = assessment.subject(edit.position);
    match Seal::of(subject.entry) {
        Some(Seal::V2(earlier)) if !edit.plan.kept.is_empty() => {
            earlier.with_reviewers_of(subject.entry)
        }
        _ => v2::Seal::new(subject),
    }
}

fn require_keys<'m>(
    signer: Option<&'m PersonConfig>,
    name: &str,
) -> Result<&'m PersonConfig, Refusal> {
    signer.filter(|member| !member.keys.is_empty()).ok_or_else(|| {
        let id = signer.map_or(name, |member| &member.id);
        Refusal::Key(HintedError::new(
            format!("{CONFIG_FILE} lists no key for `{id}`, so nothing could verify the signature"),
            format!("under [people], write `\"{id}\" = {{ keys = [\"ssh-ed25519 AAAA...\"] }}` with the line in the key's `.pub` file"),
        ))
    })
}

fn save(assessment: &PartialAssessment, edits: &[Edit]) -> Result<(), Diagnostic> {
    let files = &assessment.book.files;
    let mut changed: Vec<(PathBuf, Vec<u8>)> = Vec::new();
    let mut entries = Vec::new();
    for edit in edits.iter().filter(|edit| edit.bytes() != edit.on_disk) {
        let entry = assessment.subject(edit.position).entry;
        let at = entry.start();
        // An editor may have saved the file during the passphrase prompt.
        if files.read(&entry.path, MAX_TEXT_BYTES, &at, Code::UnreadableFile)? != edit.on_disk {
            let message = format!("`{}` changed while it was being signed", entry.path);
            return Err(Diagnostic::error(
                Code::UnwritableFile,
                &at,
                message,
                "read the new version, then sign again",
            ));
        }
        let path =
            files.canonicalize_in_book(&files.root().join(&*entry.path), &entry.path, &at)?;
        changed.push((path, edit.bytes()));
        entries.push(entry);
    }
    let contents: Vec<_> =
        changed.iter().map(|(path, bytes)| (path.as_path(), bytes.as_slice())).collect();
    ignore_interrupts();
    atomic::replace(&contents).map_err(|error| {
        let failed = atomic::failed_path(&error);
        let position = changed.iter().position(|(path, _)| Some(path.as_path()) == failed);
        let entry = entries[position.unwrap_or(0)];
        let message = format!("cannot write `{}`: {}", entry.path, error.kind());
        let help = "check the permissions and the free disk space, then sign again";
        Diagnostic::error(Code::UnwritableFile, &entry.start(), message, help)
    })
}

fn rewrite_error(entry: &Entry) -> Diagnostic {
    let message = "signing would change other keys of this front matter";
    let help = "write one `key: value` on each line, and no `&anchor` on the byline's keys";
    Diagnostic::error(Code::InvalidFrontMatter, &entry.start(), message, help)
}
