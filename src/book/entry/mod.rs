//! One entry, with a type for each stage of reading it: [`EntryHead`], [`ParsedEntry`] and [`Entry`].

mod front;
mod head;
mod loaded;
mod misleading;
mod names;
mod parsed;
mod records;
mod term;

pub use head::EntryHead;
pub use loaded::Entry;
pub use names::{NameRank, fold_name};
pub use parsed::ParsedEntry;

use super::Config;
use crate::input::Files;
use crate::support::diagnostic::Diagnostic;

/// An entry's file, and the context that reading it needs.
pub struct EntrySource<'a> {
    pub path: &'a str,
    pub text: Result<String, Diagnostic>,
    /// Whether a file such as `guide/index.md` gets its folder's slug.
    pub may_be_folder_page: bool,
    pub config: &'a Config,
    pub files: &'a Files,
}

/// A type to which a [`super::Book`] reads its entries.
pub trait Stage: Send + Sync {
    fn read(source: EntrySource) -> Self;

    fn head(&self) -> &EntryHead;

    /// The fully loaded entry, if this stage has one.
    fn loaded(&self) -> Option<&Entry> {
        None
    }
}
