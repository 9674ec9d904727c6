//! Parses YAML into a tree in which every scalar keeps its spelling and its source location.
//!
//! Front matter, `measure` blocks and `figure` blocks all use this module. `8.10` and `NO` stay
//! text until a field asks for another type, and every diagnostic can point at a line.
//!
//! libyaml-safer produces the events from which the tree is built. serde_yaml has two jobs here: it
//! rejects input on which libyaml-safer would panic, and it supplies the message and position of a
//! syntax error after building the tree has failed.

mod errors;
mod tree;
mod write;

use serde::de::IgnoredAny;

pub use write::write;

use super::text::{Locator, SpannedText};
use crate::support::diagnostic::{Code, Diagnostic, Location};

const MAX_DEPTH: usize = 100;

/// A YAML value with its source location.
#[derive(Clone, Debug)]
pub struct Node {
    pub at: Location,
    pub value: Value,
}

/// The content of a [`Node`].
#[derive(Clone, Debug)]
pub enum Value {
    /// A plain scalar has no quotes or tag, so YAML may interpret it as a number, a boolean or
    /// null.
    Scalar {
        text: String,
        is_plain: bool,
    },
    List(Vec<Node>),
    /// Key-value pairs in source order. Keys are unique.
    Map(Vec<(SpannedText, Node)>),
}

impl Value {
    /// Creates an unquoted scalar.
    pub fn plain(text: String) -> Self {
        Self::Scalar { text, is_plain: true }
    }
}

impl Node {
    /// Returns the text of a scalar.
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    /// Returns the text of a scalar, with its location.
    pub fn spanned_text(&self) -> Option<SpannedText> {
        self.text().map(|text| SpannedText::new(text, self.at.clone()))
    }

    /// Returns the key-value pairs of a mapping.
    pub fn pairs(&self) -> Option<&[(SpannedText, Node)]> {
        match &self.value {
            Value::Map(pairs) => Some(pairs),
            _ => None,
        }
    }

    /// Looks up `key` in a mapping.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.pairs()?.iter().find(|(name, _)| name.text == key).map(|(_, node)| node)
    }

    /// Returns the items of a list. A blank scalar counts as an empty list, and any other value as
    /// a list of one item.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ if self.is_blank() => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// Whether the node is a scalar that is empty or only whitespace.
    pub fn is_blank(&self) -> bool {
        self.text().is_some_and(|text| text.trim().is_empty())
    }

    /// Parses `true`, `yes`, `y`, `on`, `1` and their opposites, ignoring case.
    pub fn boolean(&self) -> Option<bool> {
        match self.text()?.trim().to_lowercase().as_str() {
            "true" | "yes" | "y" | "on" | "1" => Some(true),
            "false" | "no" | "n" | "off" | "0" => Some(false),
            _ => None,
        }
    }
}

/// Parses `text`, which starts at `at`. Returns `None` after reporting an error. Syntax errors get
/// the code `code`.
pub fn parse(
    text: &str,
    at: &Location,
    code: Code,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Node> {
    let diagnostics_before = diagnostics.len();
    match read(text, &Locator::new(text, at), code, diagnostics) {
        Ok(node) => {
            let failed = diagnostics[diagnostics_before..].iter().any(Diagnostic::is_error);
            (!failed).then_some(node)
        }
        Err(error) => {
            diagnostics.truncate(diagnostics_before);
            diagnostics.push(error);
            None
        }
    }
}

fn read(
    text: &str,
    locator: &Locator,
    code: Code,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Node, Diagnostic> {
    // Both parsers take time quadratic in the nesting depth, so check the depth first.
    if let Some(offset) = first_bracket_too_deep(text) {
        return Err(errors::too_large(&locator.at(offset)));
    }
    let syntax_error = |text: &str| {
        let error = serde_yaml::from_str::<IgnoredAny>(text).err()?;
        Some((error.to_string(), error.location().map_or(0, |location| location.index())))
    };
    let invalid =
        |(report, offset): (String, usize)| errors::invalid(&report, offset, text, locator, code);
    if let Some(error) = mask_tags_before_commas(text).and_then(|masked| syntax_error(&masked)) {
        return Err(invalid(error));
    }
    let built = if text.ends_with('\n') {
        tree::build(text, locator, code, diagnostics)
    } else {
        tree::build(&format!("{text}\n"), locator, code, diagnostics)
    };
    built.map_err(|error| syntax_error(text).map_or(error, invalid))
}

/// Replaces each `!` that could start a tag ending in a comma, as in `[!, not]`, with `@`. Returns
/// `None` if there is no such `!`.
///
/// libyaml-safer panics on such a tag. serde_yaml rejects `@` where a tag could start and accepts
/// `@` elsewhere, so parsing the masked text detects the case.
fn mask_tags_before_commas(text: &str) -> Option<String> {
    if !text.contains('!') {
        return None;
    }
    let mut masked = String::with_capacity(text.len());
    for word in text.split_inclusive([' ', '\t', '\n']) {
        let (before_comma, rest) = word.split_at(word.rfind(',').unwrap_or(0));
        masked += &before_comma.replace('!', "@");
        masked += rest;
    }
    (masked != text).then_some(masked)
}

fn first_bracket_too_deep(text: &str) -> Option<usize> {
    let mut depth = 0usize;
    for (offset, byte) in text.bytes().enumerate() {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Some(offset);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "a", "b: ", "c:", "- ", "? ", " ", "  ", "\t", "\n", "\n  ", "[", "]", "{", "}", ",", "\"",
        "'", "\\", "\\x", "\\u12", "#", "!", "!!str ", "!<", "%", "%TAG ", "%YAML 1.1", "&x ", "*x", "|",
        ">", "|2", "---", "...", "é", "\u{85}", "\u{2028}", "\u{FEFF}", "\u{1}", "@", "`",
    ];

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            ..ProptestConfig::with_cases(5_000)
        })]

        #[test]
        fn input_that_serde_yaml_rejects_is_rejected_without_a_panic(
            pieces in prop::collection::vec(prop::sample::select(PIECES), 0..12),
        ) {
            let text = pieces.concat() + "\n";
            let node = parse(&text, &Location::start_of("a.md"), Code::InvalidValue, &mut Vec::new());
            prop_assert!(node.is_none() || serde_yaml::from_str::<IgnoredAny>(&text).is_ok());
        }
    }
}
