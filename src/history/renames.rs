//! Detects renames by matching an added entry to a deleted file.
//!
//! A missed rename would publish a changed page under its old reviewer's name, whereas a false
//! match only requires a new review. Any one sign of a rename is therefore enough.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::book::{ENTRIES, EntryHead, slug};
use crate::input::text;

const PHRASE_WORDS: usize = 2;
/// A phrase that occurs in more deleted files than this is boilerplate, and is ignored.
const MAX_FILES_PER_PHRASE: usize = 16;

/// The features by which a renamed entry is recognised.
pub struct EntryFeatures {
    slug: String,
    former_slugs: Vec<String>,
    title: Option<String>,
    /// A hash of each run of [`PHRASE_WORDS`] words in the body.
    phrases: FxHashSet<u64>,
}

impl EntryFeatures {
    /// Extracts the features of a file. `path` is relative to the book's folder.
    pub fn of(path: &str, bytes: Vec<u8>) -> Self {
        let text = text::decode(bytes.clone(), path)
            .unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned());
        let (entry, body) =
            EntryHead::split_front_matter(&text).unwrap_or_else(|| (EntryHead::default(), text));
        let words: Vec<&str> = body.split_whitespace().collect();
        let phrases = words.windows(PHRASE_WORDS.min(words.len()).max(1));
        Self {
            slug: slug::from_page_path(path.strip_prefix(ENTRIES).unwrap_or(path)),
            former_slugs: entry
                .former_slugs
                .iter()
                .map(|former| slug::from_page_path(&former.text))
                .collect(),
            title: entry.front.title,
            phrases: phrases.map(|phrase| FxBuildHasher.hash_one(phrase)).collect(),
        }
    }
}

/// An index of the files deleted in one commit or in the working tree. A `T` identifies each file.
pub struct DeletedFiles<T> {
    /// Each file's identifier and number of phrases.
    files: Vec<(T, usize)>,
    by_slug: FxHashMap<String, usize>,
    by_title: FxHashMap<String, usize>,
    by_phrase: FxHashMap<u64, Vec<usize>>,
}

impl<T> DeletedFiles<T> {
    pub fn new(deleted: Vec<(T, EntryFeatures)>) -> Self {
        let (by_slug, by_title, by_phrase) = Default::default();
        let mut all = Self { files: Vec::new(), by_slug, by_title, by_phrase };
        for (index, (file, features)) in deleted.into_iter().enumerate() {
            all.files.push((file, features.phrases.len()));
            all.by_slug.insert(features.slug, index);
            all.by_title.extend(features.title.map(|title| (title, index)));
            for phrase in features.phrases {
                all.by_phrase.entry(phrase).or_default().push(index);
            }
        }
        all
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// The deleted file that `added` was renamed from. In order of preference, the file has the
    /// same slug, is named in `redirect_from`, shares half its text, or has the same title.
    pub fn source_of(&self, added: &EntryFeatures) -> Option<&T> {
        let mut slugs = std::iter::once(&added.slug).chain(&added.former_slugs);
        let index = (slugs.find_map(|slug| self.by_slug.get(slug)).copied())
            .or_else(|| self.most_similar(added))
            .or_else(|| self.by_title.get(added.title.as_ref()?).copied())?;
        Some(&self.files[index].0)
    }

    fn most_similar(&self, added: &EntryFeatures) -> Option<usize> {
        let mut shared: FxHashMap<usize, usize> = FxHashMap::default();
        let file_indices = added.phrases.iter().filter_map(|phrase| self.by_phrase.get(phrase));
        for &index in
            file_indices.filter(|file_indices| file_indices.len() <= MAX_FILES_PER_PHRASE).flatten()
        {
            *shared.entry(index).or_default() += 1;
        }
        let (index, count) = shared.into_iter().max_by_key(|&(index, count)| (count, index))?;
        (2 * count >= self.files[index].1.min(added.phrases.len())).then_some(index)
    }
}
