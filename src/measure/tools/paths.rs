//! Removes machine-specific paths from the output of tools.

use crate::input::SpannedText;
use crate::spec::Experiment;

/// Formats `file:line` relative to the book, if the line is part of the experiment's code.
pub fn location_in_book(path: &str, line: u32, experiment: &Experiment) -> Option<String> {
    let contains_line = |code: &&SpannedText| {
        let is_file = path
            .strip_suffix(&*code.at.file)
            .is_some_and(|folder| folder.is_empty() || folder.ends_with(['/', '\\']));
        is_file
            && line >= code.at.line
            && ((line - code.at.line) as usize) < code.text.lines().count()
    };
    let code = experiment.code().filter(contains_line).max_by_key(|code| code.at.file.len())?;
    Some(format!("{}:{line}", code.at.file))
}

/// Shortens the absolute paths in `text`. The book's files become relative to the book, files of
/// Python packages start at the package, and all other files keep only their names.
pub fn relative(text: &str, experiment: &Experiment) -> String {
    let is_boundary = |character: char| character.is_whitespace() || "\"'`(=[".contains(character);
    let (mut cleaned, mut rest) = (String::new(), text);
    while let Some(start) = rest.find('/') {
        cleaned += &rest[..start];
        rest = &rest[start..];
        let starts_path = cleaned.chars().next_back().is_none_or(is_boundary)
            && rest[1..]
                .starts_with(|next: char| next.is_alphanumeric() || next == '.' || next == '_');
        let dropped = if starts_path { machine_prefix_len(rest, experiment) } else { 0 };
        if dropped == 0 {
            cleaned.push('/');
        }
        rest = &rest[dropped.max(1)..];
    }
    cleaned + rest
}

/// The length of the machine-specific prefix of the absolute path at the start of `text`.
fn machine_prefix_len(text: &str, experiment: &Experiment) -> usize {
    let path = text
        .split(|next: char| next.is_whitespace() || "\"'`),".contains(next))
        .next()
        .unwrap_or_default();
    let mut after_slashes = path.match_indices('/').map(|(index, _)| index + 1);
    let is_in_book =
        |&start: &usize| experiment.code().any(|code| text[start..].starts_with(&*code.at.file));
    let in_package = || path.rfind("-packages/").map(|index| index + "-packages/".len());
    let last_folder = || path.rfind('/').filter(|&index| index > 0).map(|index| index + 1);
    after_slashes.find(is_in_book).or_else(in_package).or_else(last_folder).unwrap_or(0)
}
