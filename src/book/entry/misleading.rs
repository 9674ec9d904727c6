//! Warns about invisible characters that make the page read differently from the source that a
//! reviewer sees.

use crate::input::text::Locator;
use crate::support::diagnostic::{Code, Diagnostic, Location};
use crate::support::misleading;

const MAX_WARNINGS_PER_FILE: usize = 20;

/// A warning for each misleading character in `text`, up to a limit. `text` begins at `start`.
pub fn warnings(text: &str, start: &Location) -> Vec<Diagnostic> {
    let found = misleading::find(text);
    if found.is_empty() {
        return Vec::new();
    }
    let locator = Locator::new(text, start);
    let warning = |(offset, character): (usize, char)| {
        let effect = if misleading::is_tag(character) {
            "hides text from the reader"
        } else {
            "changes the display order of the text after it"
        };
        let message = format!("the invisible character U+{:04X} {effect}", u32::from(character));
        let help = "delete the character, and type the text in reading order";
        Diagnostic::warning(Code::MisleadingCharacter, &locator.at(offset), message, help)
    };
    found.into_iter().take(MAX_WARNINGS_PER_FILE).map(warning).collect()
}
