//! Warns of invisible characters with which a reviewer and a reader would see different things.

use crate::input::text::Locator;
use crate::support::diagnostic::{Code, Diagnostic, Location};
use crate::support::misleading;

const MAX_WARNINGS_IN_FILE: usize = 20;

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
            "shows the text after it in another order than it is written"
        };
        let message = format!("the invisible character U+{:04X} {effect}", u32::from(character));
        let help = "delete it, and type the text in the order in which it is read";
        Diagnostic::warning(Code::Misleading, &locator.at(offset), message, help)
    };
    found.into_iter().take(MAX_WARNINGS_IN_FILE).map(warning).collect()
}
