//! Identifies the person behind a name in a byline, using the `[people]` roster or else the
//! spelling.

mod spelling;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

pub use spelling::display_name;

use crate::book::PersonConfig;
use crate::support::diagnostic;
use crate::support::hinted::HintedError;
use spelling::Spelling;

/// Limits the work spent on "did you mean" hints. Each hint compares a name with every member, so a
/// book with many unknown names gets hints only for some.
const MAX_COMPARISONS: usize = 100_000;

/// The person that a name in a byline refers to.
pub enum Identity<'a> {
    Member(&'a PersonConfig),
    /// In a book with no roster, only the spelling is known.
    Spelled(Spelling),
}

impl Identity<'_> {
    /// Whether both identities may be the same person.
    pub fn is(&self, other: &Identity) -> bool {
        match (self, other) {
            (Self::Member(one), Identity::Member(other)) => one.id == other.id,
            (Self::Spelled(one), Identity::Spelled(other)) => one.could_be(other),
            _ => false,
        }
    }
}

/// Looks up names in the `[people]` table of `book.toml`.
pub struct Roster<'a> {
    /// `None` if the book has no `[people]` table, in which case anyone may sign.
    index: Option<Index<'a>>,
}

/// Maps each key, exact name and normal form to indices into `members`.
#[derive(Default)]
struct Index<'a> {
    members: &'a [PersonConfig],
    by_key: Lookup,
    by_name: Lookup,
    by_form: Lookup,
    comparisons: AtomicUsize,
}

type Lookup = FxHashMap<String, BTreeSet<usize>>;

impl<'a> Roster<'a> {
    pub fn new(people: Option<&'a [PersonConfig]>) -> Self {
        Self { index: people.map(Index::new) }
    }

    /// Identifies `name`. Fails if the book has a roster and the name is unknown or ambiguous.
    pub fn identify(&self, name: &str) -> Result<Identity<'a>, HintedError> {
        let Some(index) = &self.index else {
            return Ok(Identity::Spelled(Spelling::of(name)));
        };
        match index.best_matches(name)[..] {
            [member] => Ok(Identity::Member(member)),
            [first, second, ..] => Err(HintedError::new(
                format!("`{name}` could be `{}` or `{}` in [people]", first.id, second.id),
                "write the name exactly as its key in book.toml",
            )),
            [] => Err(unknown_person_error(index, name)),
        }
    }

    /// Whether `earlier`, a name from an old version of a byline, could be the current reviewer
    /// `name`. Doubtful cases match, so that correcting a name does not count as a new review.
    pub fn is_respelling(&self, earlier: &str, name: &str) -> bool {
        if earlier == name {
            return true;
        }
        let resembles = |name: &str| Spelling::of(earlier).resembles(&Spelling::of(name));
        match (self.member(earlier), self.member(name)) {
            (Some(earlier), Some(member)) => earlier.id == member.id,
            (None, Some(member)) => resembles(name) || names_of(member).any(resembles),
            (_, None) => resembles(name),
        }
    }

    /// The member of `[people]` that `name` refers to. `None` unless exactly one member matches.
    pub fn member(&self, name: &str) -> Option<&'a PersonConfig> {
        match self.index.as_ref()?.best_matches(name)[..] {
            [member] => Some(member),
            _ => None,
        }
    }
}

impl<'a> Index<'a> {
    fn new(members: &'a [PersonConfig]) -> Self {
        let mut index = Self { members, ..Self::default() };
        for (position, member) in members.iter().enumerate() {
            index.by_key.entry(member.id.nfc().collect()).or_default().insert(position);
            for name in names_of(member) {
                index.by_name.entry(name.nfc().collect()).or_default().insert(position);
                for form in spelling::normal_forms(name) {
                    index.by_form.entry(form).or_default().insert(position);
                }
            }
        }
        index
    }

    /// Looks up `name` by key, exact name, email and normal form, and returns the matches of the
    /// first lookup that has any.
    fn best_matches(&self, name: &str) -> Vec<&'a PersonConfig> {
        let members_at =
            |positions: &BTreeSet<usize>| positions.iter().map(|&at| &self.members[at]).collect();
        let exact: String = name.nfc().collect();
        if let Some(found) = self.by_key.get(&exact).or_else(|| self.by_name.get(&exact)) {
            return members_at(found);
        }
        let forms = spelling::normal_forms(name);
        let email = forms.iter().find(|form| form.contains('@'));
        if let Some(found) = email.and_then(|email| self.by_form.get(email)) {
            return members_at(found);
        }
        members_at(
            &forms.iter().filter_map(|form| self.by_form.get(form)).flatten().copied().collect(),
        )
    }
}

fn unknown_person_error(index: &Index, name: &str) -> HintedError {
    let compared = index.comparisons.fetch_add(index.members.len(), Ordering::Relaxed);
    let members = if compared < MAX_COMPARISONS { index.members } else { &[] };
    let add = format!("add `\"{name}\" = {{}}` under [people] in book.toml");
    let help = match diagnostic::nearest(name, members.iter().flat_map(names_of)) {
        Some(near) => format!("did you mean `{near}`? If not, {add}"),
        None => add,
    };
    HintedError::new(format!("`{name}` is not in [people]"), help)
}

fn names_of(member: &PersonConfig) -> impl Iterator<Item = &str> {
    [&member.id, &member.name].into_iter().chain(&member.aliases).map(String::as_str)
}
