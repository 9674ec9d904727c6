//! Tells who a name in a byline stands for: by the `[people]` roster, or else by its spelling.

mod spelling;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

pub use spelling::display_name;

use crate::book::Member;
use crate::support::diagnostic;
use crate::support::hinted::HintedError;
use spelling::Spelling;

/// A hint compares a name with every member's, so a book full of unknown names gets fewer hints.
const MAX_COMPARISONS: usize = 100_000;

/// Who a name in a byline stands for.
pub enum Identity<'a> {
    Member(&'a Member),
    /// In a book with no roster, only the spelling is known.
    Spelled(Spelling),
}

impl Identity<'_> {
    pub fn is(&self, other: &Identity) -> bool {
        match (self, other) {
            (Self::Member(one), Identity::Member(other)) => one.id == other.id,
            (Self::Spelled(one), Identity::Spelled(other)) => one.could_be(other),
            _ => false,
        }
    }
}

pub struct Roster<'a> {
    /// `None` where the book has no `[people]` table, and so any name may sign.
    index: Option<Index<'a>>,
}

/// The members who go by each key, exact name and normal form, in the order of `[people]`.
#[derive(Default)]
struct Index<'a> {
    members: &'a [Member],
    by_key: Lookup,
    by_name: Lookup,
    by_form: Lookup,
    comparisons: AtomicUsize,
}

type Lookup = FxHashMap<String, BTreeSet<usize>>;

impl<'a> Roster<'a> {
    pub fn new(people: Option<&'a [Member]>) -> Self {
        Self { index: people.map(Index::new) }
    }

    pub fn identify(&self, name: &str) -> Result<Identity<'a>, HintedError> {
        let Some(index) = &self.index else {
            return Ok(Identity::Spelled(Spelling::of(name)));
        };
        match index.closest(name)[..] {
            [member] => Ok(Identity::Member(member)),
            [first, second, ..] => Err(HintedError::new(
                format!("`{name}` could be `{}` or `{}` in [people]", first.id, second.id),
                "write the name exactly as its key in book.toml",
            )),
            [] => Err(not_listed(index, name)),
        }
    }

    /// Whether `earlier`, from an old version of a byline, could be today's reviewer `name`. In
    /// doubt it is, or correcting a name would pass for a new review.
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

    /// The one person in `[people]` whom `name` stands for.
    pub fn member(&self, name: &str) -> Option<&'a Member> {
        match self.index.as_ref()?.closest(name)[..] {
            [member] => Some(member),
            _ => None,
        }
    }
}

impl<'a> Index<'a> {
    fn new(members: &'a [Member]) -> Self {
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

    /// The members found by the first of these that finds any: key, exact name, email, normal form.
    fn closest(&self, name: &str) -> Vec<&'a Member> {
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

fn not_listed(index: &Index, name: &str) -> HintedError {
    let compared = index.comparisons.fetch_add(index.members.len(), Ordering::Relaxed);
    let members = if compared < MAX_COMPARISONS { index.members } else { &[] };
    let add = format!("add `\"{name}\" = {{}}` under [people] in book.toml");
    let help = match diagnostic::nearest(name, members.iter().flat_map(names_of)) {
        Some(near) => format!("did you mean `{near}`? If not, {add}"),
        None => add,
    };
    HintedError::new(format!("`{name}` is not in [people]"), help)
}

fn names_of(member: &Member) -> impl Iterator<Item = &str> {
    [&member.id, &member.name].into_iter().chain(&member.aliases).map(String::as_str)
}
