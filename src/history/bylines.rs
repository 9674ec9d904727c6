//! Reads the reviewers and the seal from committed versions of entries.

use std::io;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::git::Blob;
use super::objects::ObjectReader;
use crate::book::EntryHead;
use crate::input::text;
use crate::review::people::Roster;

/// The number of files held in memory at a time.
const BATCH_FILES: usize = 1024;

/// The review details in one version of an entry.
pub enum Byline {
    Parsed {
        reviewers: Vec<String>,
        is_sealed: bool,
    },
    /// The text of a file whose front matter is broken or missing.
    Unparsed(String),
}

impl Byline {
    fn parse(bytes: Vec<u8>) -> Self {
        match text::decode(bytes.clone(), "")
            .ok()
            .and_then(|text| EntryHead::split_front_matter(&text))
        {
            Some((entry, _)) => Self::Parsed {
                is_sealed: entry.front.seal.is_some(),
                reviewers: entry.front.reviewers.into_iter().map(|name| name.text).collect(),
            },
            None => Self::Unparsed(String::from_utf8_lossy(&bytes).into_owned()),
        }
    }

    /// Whether this version lists `reviewer`, in any spelling. An unparsed version is searched as
    /// text, so that repairing a file does not count as a new review.
    pub fn has_reviewer(&self, reviewer: &str, roster: &Roster) -> bool {
        match self {
            Self::Parsed { reviewers, .. } => {
                reviewers.iter().any(|earlier| roster.is_respelling(earlier, reviewer))
            }
            Self::Unparsed(text) => text.contains(reviewer),
        }
    }

    pub fn is_sealed(&self) -> bool {
        matches!(self, Self::Parsed { is_sealed: true, .. })
    }
}

/// A cache of bylines. The key is the blob hash, so new commits do not invalidate the cache.
#[derive(Default)]
pub struct Bylines(FxHashMap<String, Byline>);

impl Bylines {
    /// Reads and parses the `blobs` that are not cached yet.
    pub fn load<'b>(
        &mut self,
        blobs: impl Iterator<Item = &'b Blob>,
        objects: &mut ObjectReader,
    ) -> io::Result<()> {
        let mut hashes: Vec<&str> =
            blobs.map(|blob| &*blob.hash).filter(|hash| !self.0.contains_key(*hash)).collect();
        hashes.sort_unstable();
        hashes.dedup();
        for batch in hashes.chunks(BATCH_FILES) {
            let mut contents = Vec::new();
            objects.read_each(batch, |_, bytes| {
                contents.push(bytes);
                Ok(())
            })?;
            let bylines: Vec<Byline> = contents.into_par_iter().map(Byline::parse).collect();
            self.0.extend(batch.iter().map(|&hash| hash.to_owned()).zip(bylines));
        }
        Ok(())
    }

    /// The byline of `blob`, or `None` if the blob has not been loaded.
    pub fn of(&self, blob: &Blob) -> Option<&Byline> {
        self.0.get(&blob.hash)
    }
}
