//! Takes the paths of this machine out of what tools print.

use crate::input::SpannedText;
use crate::spec::Experiment;

/// The book's own `file:line`, if `path` is a file of the experiment and the line is in its code.
pub fn place_in_book(path: &str, line: u32, experiment: &Experiment) -> Option<String> {
    let is_here = |code: &&SpannedText| {
        let is_file = path
            .strip_suffix(&*code.at.file)
            .is_some_and(|folder| folder.is_empty() || folder.ends_with(['/', '\\']));
        is_file
            && line >= code.at.line
            && ((line - code.at.line) as usize) < code.text.lines().count()
    };
    let code = experiment.code().filter(is_here).max_by_key(|code| code.at.file.len())?;
    Some(format!("{}:{line}", code.at.file))
}

/// `text` with the book's files by their own paths, Python packages' from the package on, and all
/// other files by name alone.
pub fn relative(text: &str, experiment: &Experiment) -> String {
    let is_boundary = |character: char| character.is_whitespace() || "\"'`(=[".contains(character);
    let (mut cleaned, mut rest) = (String::new(), text);
    while let Some(start) = rest.find('/') {
        cleaned += &rest[..start];
        rest = &rest[start..];
        let starts_path = cleaned.chars().next_back().is_none_or(is_boundary)
            && rest[1..]
                .starts_with(|next: char| next.is_alphanumeric() || next == '.' || next == '_');
        let dropped = if starts_path { folders_to_drop(rest, experiment) } else { 0 };
        if dropped == 0 {
            cleaned.push('/');
        }
        rest = &rest[dropped.max(1)..];
    }
    cleaned + rest
}

/// The length of the part of the absolute path at the start of `text` that names this machine.
fn folders_to_drop(text: &str, experiment: &Experiment) -> usize {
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
