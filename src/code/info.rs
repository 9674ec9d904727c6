//! Parses a fence's info string, such as `cuda file=vecadd.cu region=kernel,launch fold`.

use super::marks::{self, Mark};
use crate::input::SpannedText;
use crate::support::diagnostic::{self, Code, Diagnostic};
use crate::support::hinted::HintedError;

const OPTIONS: [&str; 6] = ["name", "file", "region", "fold", "title", "mark"];
/// The fence languages that are glossgen blocks rather than code.
const BLOCKS: [&str; 3] = ["measure", "figure", "definitions"];
/// Sphinx and Jupyter Book directives whose content is prose.
const DIRECTIVES: &[&str] = &["admonition", "caution", "important", "note", "tip", "warning"];

/// The language and options of a code block.
#[derive(Default)]
pub struct Info {
    pub language: String,
    pub name: Option<String>,
    pub file: Option<String>,
    pub regions: Vec<String>,
    pub folded: bool,
    pub title: Option<String>,
    pub marks: Vec<Mark>,
}

impl Info {
    /// Parses an info string. Unknown options are reported as warnings and ignored.
    pub fn parse(line: &SpannedText, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let mut info = Self::default();
        for (index, word) in words(&line.text).iter().enumerate() {
            let result = match word.split_once('=').unwrap_or((word, "")) {
                (word, "") if index == 0 => info.parse_language(word),
                (key, value) => info.parse_option(key, value),
            };
            if let Err(HintedError { message, help }) = result {
                diagnostics.push(Diagnostic::warning(Code::UnknownKey, &line.at, message, help));
            }
        }
        if let Some(file) = &info.file {
            if info.language.is_empty() {
                info.language = file.rsplit('.').next().unwrap_or("").to_lowercase();
            }
        } else if !info.regions.is_empty() {
            let message = "`region=` needs a file to take the region from";
            diagnostics.push(Diagnostic::error(
                Code::BrokenInclude,
                &line.at,
                message,
                "add `file=...`",
            ));
        }
        info
    }

    /// Sets the language. Also accepts other tools' forms: `rust,ignore`, `js{1,3}`, `{python}` and
    /// `{.python}`.
    fn parse_language(&mut self, word: &str) -> Result<(), HintedError> {
        let unwrapped = word.trim_start_matches(['{', '.']);
        self.language = unwrapped.split([',', '{', '}']).next().unwrap_or("").to_lowercase();
        if let Some(start) = unwrapped.find('{') {
            self.marks.extend(marks_in_braces(&unwrapped[start..]).unwrap_or_default());
        }
        let message = format!("a `{word}` block is shown as plain code");
        if word.starts_with('{') && DIRECTIVES.contains(&self.language.as_str()) {
            return Err(HintedError::new(message, "write a callout as `> [!NOTE]`"));
        }
        if word.starts_with('{') && self.language == "math" {
            return Err(HintedError::new(message, "did you mean `math`?"));
        }
        match diagnostic::nearest(&self.language, BLOCKS) {
            Some(near) => Err(HintedError::new(message, format!("did you mean `{near}`?"))),
            None => Ok(()),
        }
    }

    fn parse_option(&mut self, key: &str, value: &str) -> Result<(), HintedError> {
        if let Some(marks) = marks_in_braces(key) {
            self.marks.extend(marks);
            return Ok(());
        }
        match (key, value) {
            ("fold", "" | "true") => self.folded = true,
            ("name" | "file" | "region" | "mark", "") => {
                let help = format!("write `{key}=...`, with no spaces");
                return Err(HintedError::new(format!("`{key}` has no value"), help));
            }
            ("name", name) => self.name = Some(name.to_owned()),
            ("file", file) => self.file = Some(file.to_owned()),
            ("region" | "regions", list) => {
                let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
                self.regions.extend(names.map(String::from));
            }
            ("title", title) => self.title = Some(title.to_owned()),
            ("mark" | "hl_lines", marks) => self.marks.extend(marks::parse(marks)),
            _ => {
                let message = format!("unknown option `{key}` on a code block");
                return Err(HintedError::new(
                    message,
                    diagnostic::suggest(key, OPTIONS, "remove it"),
                ));
            }
        }
        Ok(())
    }
}

fn marks_in_braces(word: &str) -> Option<Vec<Mark>> {
    marks::parse_line_numbers(word.strip_prefix('{')?.strip_suffix('}')?)
}

/// Splits `line` at whitespace, except inside quotes and after a comma.
fn words(line: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut open_quote = None;
    for character in line.chars() {
        if open_quote == Some(character) {
            open_quote = None;
        } else if open_quote.is_some() {
            word.push(character);
        } else if matches!(character, '"' | '\'') && word.ends_with('=') {
            open_quote = Some(character);
        } else if character.is_whitespace() && !word.ends_with(',') {
            words.push(std::mem::take(&mut word));
        } else {
            word.push(character);
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}
