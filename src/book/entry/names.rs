//! The names by which links find an entry, besides its slug.

use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

use super::Entry;

/// How an entry comes by a name. Where several entries have the name, the earliest rank wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameRank {
    Slug,
    Term,
    Alias,
    TitleOrFileName,
}

impl Entry {
    /// Each name as [`fold_name`] leaves it. They are kept, since a preview and a walk through git's
    /// history look names up in many versions of a book that share most of their entries.
    pub fn folded_names(&self) -> &[(NameRank, Arc<str>)] {
        self.folded_names.get_or_init(|| {
            let own = [
                (NameRank::Term, self.term.as_str()),
                (NameRank::TitleOrFileName, self.name()),
                (NameRank::TitleOrFileName, self.title.as_str()),
            ];
            let aliases = self.front.abbreviation.iter().chain(&self.front.aliases);
            let names =
                own.into_iter().chain(aliases.map(|alias| (NameRank::Alias, alias.as_str())));
            names.map(|(rank, name)| (rank, fold_name(name).into())).collect()
        })
    }
}

/// One spelling for names that differ only in case, backticks, hyphens or spaces.
pub fn fold_name(name: &str) -> String {
    let lower: String = name.to_lowercase().nfc().filter(|&c| c != '`').collect();
    let words = lower.split(|c: char| c.is_whitespace() || c == '-');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
