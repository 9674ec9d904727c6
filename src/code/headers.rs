//! Finds the book's headers that a source file includes. These headers affect results just as the
//! source does.

use super::lexer::{Kind, tokens};
use crate::input::text::Locator;
use crate::input::{Files, SpannedText, files};
use crate::support::diagnostic::{Code, Diagnostic};

const MAX_HEADERS: usize = 100;
const MAX_HEADER_BYTES: usize = 16 << 20;

/// The syntax of an include directive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// `#include "file"`.
    Quoted,
    /// `#include <file>`.
    Angled,
    /// `#include MACRO`, `#include_next` and similar directives, which only a compiler can resolve.
    Other,
}

/// Adds the headers that `source` includes, directly or not, to `found`. Each header is added once,
/// after the headers that it includes. `#include <...>` is searched for only in `folders`.
pub fn collect(
    source: &SpannedText,
    folders: &[String],
    files: &Files,
    found: &mut Vec<SpannedText>,
) -> Result<(), Diagnostic> {
    let bytes = found.iter().map(|header| header.text.len()).sum();
    Search { folders, files, stack: vec![source.at.file.to_string()], found, bytes }.follow(source)
}

struct Search<'a> {
    folders: &'a [String],
    files: &'a Files,
    /// The include stack, from the root source to the current file.
    stack: Vec<String>,
    found: &'a mut Vec<SpannedText>,
    /// The total size of the headers read so far.
    bytes: usize,
}

impl Search<'_> {
    fn follow(&mut self, source: &SpannedText) -> Result<(), Diagnostic> {
        for (form, name) in includes(source) {
            let Some(path) = self.path_of(form, &name)? else { continue };
            if self.stack.contains(&path) {
                let message = format!(
                    "these files include each other in a cycle: {} -> {path}",
                    self.stack.join(" -> ")
                );
                let help = "move the shared declarations into a separate header";
                return Err(Diagnostic::error(Code::LimitExceeded, &name.at, message, help));
            }
            if self.found.iter().any(|header| *header.at.file == path) {
                continue;
            }
            if self.found.len() + self.stack.len() > MAX_HEADERS {
                let message = format!("this code includes over {MAX_HEADERS} files of the book");
                return Err(Diagnostic::error(
                    Code::LimitExceeded,
                    &name.at,
                    message,
                    "keep an example small enough to read",
                ));
            }
            let header = super::read_source(&path, &name.at, self.files).map_err(|mut error| {
                if error.code == Code::BrokenInclude {
                    error.help += &format!(
                        " (for a header of the toolkit or of an `include:` folder, write <{}>)",
                        name.text
                    );
                }
                error
            })?;
            self.bytes += header.text.len();
            if self.bytes > MAX_HEADER_BYTES {
                let message = "the headers of this code add up to over 16 MiB";
                let help = "keep an example small enough to read";
                return Err(Diagnostic::error(Code::LimitExceeded, &name.at, message, help));
            }
            self.stack.push(path);
            self.follow(&header)?;
            self.stack.pop();
            self.found.push(header);
        }
        Ok(())
    }

    /// Resolves an include to a path in the book, or to `None` for an external header.
    fn path_of(&self, form: Form, name: &SpannedText) -> Result<Option<String>, Diagnostic> {
        match form {
            Form::Quoted => {
                let path = files::resolve(&name.at.file, &name.text, &name.at)?;
                Ok((self.files.is_file(&path) || !is_toolkit_header(&name.text)).then_some(path))
            }
            Form::Angled => {
                let in_folder =
                    |folder| files::resolve(&format!("{folder}/"), &name.text, &name.at).ok();
                Ok(self.folders.iter().filter_map(in_folder).find(|path| self.files.is_file(path)))
            }
            Form::Other => Ok(None),
        }
    }
}

/// Whether `name` looks like a toolkit or standard header. NVIDIA's project templates include these
/// headers in quotes.
fn is_toolkit_header(name: &str) -> bool {
    let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    (name.ends_with(".h") && starts(&["cuda", "device_", "cooperative_groups", "std", "math."]))
        || starts(&["cuda/", "cub/", "thrust/"])
}

/// Returns the form and the file name of each include directive in `source`.
pub fn includes(source: &SpannedText) -> Vec<(Form, SpannedText)> {
    let locator = Locator::new(&source.text, &source.at);
    let mut includes = Vec::new();
    let (mut offset, mut previous_tokens) = (0, ["", ""]);
    for (kind, token) in tokens(&source.text) {
        if !matches!(kind, Kind::Space | Kind::Comment) {
            let named = match previous_tokens {
                ["#", "include"] if kind == Kind::Literal => {
                    Some((Form::Quoted, token.trim_matches('"')))
                }
                ["#", "include"] if token == "<" => source.text[offset + 1..]
                    .split(['>', '\n'])
                    .next()
                    .map(|name| (Form::Angled, name)),
                ["#", "include" | "include_next" | "import" | "embed"] => {
                    Some((Form::Other, token))
                }
                _ => None,
            };
            includes.extend(
                named.map(|(form, name)| (form, SpannedText::new(name, locator.at(offset)))),
            );
            previous_tokens = [previous_tokens[1], token];
        }
        offset += token.len();
    }
    includes
}
