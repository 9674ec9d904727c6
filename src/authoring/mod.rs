//! What an editor does to a book: starting it, previewing it, signing an entry, and asking what is left to do.

pub mod comparison;
pub mod needs;
pub mod publish;
mod rewrite;
pub mod serve;
pub mod sign;
pub mod sources;
pub mod starter;
pub mod unsigned_seals;

use std::path::Path;

use crate::book::CONFIG_FILE;
use crate::input::Files;
use crate::support::hinted::HintedError;

/// The book in `named`, or else in the nearest folder upward that has a `book.toml`.
pub fn find_book(named: Option<&Path>) -> Result<Files, HintedError> {
    const HELP: &str =
        "name the book's folder with --root, or start a book with `glossgen init DIR`";
    let has_book = |folder: &Path| folder.join(CONFIG_FILE).is_file();
    let none_in =
        |place: &str| HintedError::new(format!("there is no {CONFIG_FILE} in {place}"), HELP);
    let here = std::env::current_dir().unwrap_or_default();
    let root = match named {
        Some(root) if has_book(root) => root,
        Some(root) => return Err(none_in(&format!("`{}`", root.display()))),
        None => here
            .ancestors()
            .find(|folder| has_book(folder))
            .ok_or_else(|| none_in("this folder or any above it"))?,
    };
    Files::new(root).map_err(|error| {
        HintedError::new(format!("cannot open `{}`: {error}", root.display()), HELP)
    })
}

/// From here on, Ctrl-C and SIGTERM no longer end the process. For the last step of a command,
/// which writes files and should not stop halfway.
fn finish_despite_interrupt() {
    // Without the handler an interrupt is like a kill, and the next run cleans up after it.
    let _ = ctrlc::set_handler(|| {});
}
