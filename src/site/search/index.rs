//! Builds an inverted index: the words of each entry, with each word's rank in that entry.

use compact_str::CompactString;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::words::{self, Form};
use crate::site::edition::{EntryInfo, Page};
use crate::site::measured;

/// The importance of a word in an entry. The theme's search/rank.js assigns points to each rank.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    #[default]
    Mentioned,
    MentionedTwice,
    MentionedFourTimes,
    MentionedEightTimes,
    /// In a heading or in the summary.
    Heading,
    Title,
    Alias,
    /// In the term or its abbreviation.
    Term,
}

impl Rank {
    pub const COUNT: u32 = Self::Term as u32 + 1;
}

/// The prefix of a key that is a whole name, such as `=thread block`.
pub const WHOLE_NAME_PREFIX: char = '=';

/// An inverted index of the entries that one thread has processed. Word ids follow first use.
#[derive(Default)]
pub struct Index {
    /// Maps a word to its id. Short keys are stored inline, which saves a cache miss per lookup.
    ids: FxHashMap<CompactString, u32>,
    /// Indexed by word id.
    postings: Vec<Postings>,
    /// Each word occurrence in the current entry. Occurrences are counted in a second pass, so that
    /// no lookup depends on the previous lookup.
    mentions: Vec<(u32, Rank)>,
    /// Scratch space for counting the current entry's mentions, indexed by word id.
    usage: Vec<Usage>,
}

/// An entry number and a word's rank in that entry, packed because a book has millions of postings.
/// Postings sort by entry.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Posting(u32);

/// One word's posting list.
pub type Postings = SmallVec<[Posting; 4]>;

impl Posting {
    fn new(entry: usize, rank: Rank) -> Self {
        Self(entry as u32 * Rank::COUNT + rank as u32)
    }

    pub fn entry(self) -> u32 {
        self.0 / Rank::COUNT
    }

    pub fn rank(self) -> u32 {
        self.0 % Rank::COUNT
    }
}

#[derive(Clone, Copy, Default)]
struct Usage {
    mentions: u8,
    /// The highest rank among the word's occurrences.
    best_rank: Rank,
}

impl Usage {
    fn rank(self) -> Rank {
        let by_mentions = match self.mentions {
            0..2 => Rank::Mentioned,
            2..4 => Rank::MentionedTwice,
            4..8 => Rank::MentionedFourTimes,
            8.. => Rank::MentionedEightTimes,
        };
        by_mentions.max(self.best_rank)
    }
}

impl Index {
    /// Indexes the names, prose, code and tables of entry `number`.
    pub fn add(&mut self, number: usize, info: &EntryInfo, page: &Page) {
        self.add_name(&info.term, Rank::Term);
        if let Some(abbreviation) = &info.abbreviation {
            self.add_name(abbreviation, Rank::Term);
        }
        for alias in &info.aliases {
            self.add_name(alias, Rank::Alias);
        }
        self.add_name(&info.title, Rank::Title);
        self.add_text(&info.summary, Rank::Heading);
        for heading in page.headings {
            self.add_text(&heading.text, Rank::Heading);
        }
        self.add_text(&page.text, Rank::Mentioned);
        for text in page.code.iter().copied().chain(measured::searchable_texts(page)) {
            self.add_text(text, Rank::Mentioned);
        }
        self.flush_mentions(number);
    }

    /// Returns each word with its postings, in arbitrary order.
    pub fn into_words(self) -> impl Iterator<Item = (CompactString, Postings)> {
        let Self { ids, mut postings, .. } = self;
        ids.into_iter().map(move |(word, id)| (word, std::mem::take(&mut postings[id as usize])))
    }

    fn flush_mentions(&mut self, entry: usize) {
        self.usage.resize_with(self.ids.len(), Usage::default);
        self.postings.resize_with(self.ids.len(), Postings::new);
        // Count the mentions, and keep only the first mention of each word.
        self.mentions.retain(|&(id, rank)| {
            let usage = &mut self.usage[id as usize];
            usage.mentions = usage.mentions.saturating_add(1);
            usage.best_rank = usage.best_rank.max(rank);
            usage.mentions == 1
        });
        for (id, _) in self.mentions.drain(..) {
            let rank = std::mem::take(&mut self.usage[id as usize]).rank();
            self.postings[id as usize].push(Posting::new(entry, rank));
        }
    }

    fn add_text(&mut self, text: &str, rank: Rank) {
        words::split(text, |word, form| self.add_form(word, form, rank));
    }

    fn add_form(&mut self, word: &str, form: Form, rank: Rank) {
        // A piece ranks below names: `block` is not a name for the entry `blockIdx`.
        self.add_word(word, if form == Form::Piece { rank.min(Rank::Heading) } else { rank });
    }

    /// Adds the words of a name, and also the name as a whole.
    fn add_name(&mut self, name: &str, rank: Rank) {
        let mut whole_words = Vec::new();
        words::split(name, |word, form| {
            self.add_form(word, form, rank);
            if form == Form::Whole {
                whole_words.push(word.to_owned());
            }
        });
        if !whole_words.is_empty() {
            self.add_word(&format!("{WHOLE_NAME_PREFIX}{}", whole_words.join(" ")), rank);
        }
        // People also write a two-word name as one word: `threadblock`.
        if whole_words.len() == 2 {
            self.add_word(&whole_words.concat(), Rank::Title);
        }
    }

    fn add_word(&mut self, word: &str, rank: Rank) {
        let id = self.ids.get(word).copied().unwrap_or_else(|| {
            let id = self.ids.len() as u32;
            self.ids.insert(word.into(), id);
            id
        });
        self.mentions.push((id, rank));
    }
}
