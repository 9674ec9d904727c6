//! Tells which deleted file an added entry was renamed from.
//!
//! A missed rename would let a changed page start afresh under its old reviewer's name, whereas a
//! wrong match only asks for a new review. So any one sign of a rename is enough.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::book::{ENTRIES, EntryHead, slug};
use crate::input::text;

const PHRASE_WORDS: usize = 2;
/// A phrase that more deleted files have than this is boilerplate, and tells none apart.
const MAX_HOLDERS: usize = 16;

/// What an entry can be recognised by.
pub struct Traits {
    slug: String,
    former_slugs: Vec<String>,
    title: Option<String>,
    /// A hash of each run of [`PHRASE_WORDS`] words in the body.
    phrases: FxHashSet<u64>,
}

impl Traits {
    /// `path` is relative to the book's folder.
    pub fn of(path: &str, bytes: Vec<u8>) -> Self {
        let text = text::decode(bytes.clone(), path)
            .unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned());
        let (entry, body) =
            EntryHead::split_front_matter(&text).unwrap_or_else(|| (EntryHead::default(), text));
        let words: Vec<&str> = body.split_whitespace().collect();
        let phrases = words.windows(PHRASE_WORDS.min(words.len()).max(1));
        Self {
            slug: slug::of_page(path.strip_prefix(ENTRIES).unwrap_or(path)),
            former_slugs: entry
                .former_slugs
                .iter()
                .map(|former| slug::of_page(&former.text))
                .collect(),
            title: entry.front.title,
            phrases: phrases.map(|phrase| FxBuildHasher.hash_one(phrase)).collect(),
        }
    }
}

/// The files that one commit, or the working tree, deleted. Each is known by a `T`.
pub struct DeletedFiles<T> {
    /// Each with its number of phrases.
    files: Vec<(T, usize)>,
    by_slug: FxHashMap<String, usize>,
    by_title: FxHashMap<String, usize>,
    by_phrase: FxHashMap<u64, Vec<usize>>,
}

impl<T> DeletedFiles<T> {
    pub fn new(deleted: Vec<(T, Traits)>) -> Self {
        let (by_slug, by_title, by_phrase) = Default::default();
        let mut all = Self { files: Vec::new(), by_slug, by_title, by_phrase };
        for (index, (file, traits)) in deleted.into_iter().enumerate() {
            all.files.push((file, traits.phrases.len()));
            all.by_slug.insert(traits.slug, index);
            all.by_title.extend(traits.title.map(|title| (title, index)));
            for phrase in traits.phrases {
                all.by_phrase.entry(phrase).or_default().push(index);
            }
        }
        all
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// The file with the same URL, one that `redirect_from` names, one with half the same text, or
    /// one with the same title, in that order.
    pub fn source_of(&self, added: &Traits) -> Option<&T> {
        let mut slugs = std::iter::once(&added.slug).chain(&added.former_slugs);
        let index = (slugs.find_map(|slug| self.by_slug.get(slug)).copied())
            .or_else(|| self.most_similar(added))
            .or_else(|| self.by_title.get(added.title.as_ref()?).copied())?;
        Some(&self.files[index].0)
    }

    fn most_similar(&self, added: &Traits) -> Option<usize> {
        let mut shared: FxHashMap<usize, usize> = FxHashMap::default();
        let holders = added.phrases.iter().filter_map(|phrase| self.by_phrase.get(phrase));
        for &index in holders.filter(|holders| holders.len() <= MAX_HOLDERS).flatten() {
            *shared.entry(index).or_default() += 1;
        }
        let (index, count) = shared.into_iter().max_by_key(|&(index, count)| (count, index))?;
        (2 * count >= self.files[index].1.min(added.phrases.len())).then_some(index)
    }
}
