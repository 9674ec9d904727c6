//! Keeps the source locations in results correct while an entry is edited.
//!
//! A report may say `entries/a.md:24`, and a new paragraph above the code moves that line without
//! making the record stale. So a record identifies the line by the amount of code before it.

use crate::results::Results;
use crate::spec::{Experiment, fingerprint};

/// The separators between a file name and a line number in the messages of compilers, tools and
/// Python.
const SEPARATORS: [&str; 3] = [":", "(", "\", line "];
const OPEN: char = '⟦';
const CLOSE: char = '⟧';
/// Starts the stored form of a file name that has no line number after it.
const FILE_ONLY: &str = "⟦file ";

struct Code<'a> {
    file: &'a str,
    first_line: usize,
    /// For each line, the number of fingerprinted characters up to the end of the line.
    ends: Vec<usize>,
}

fn code_of(experiment: &Experiment) -> Vec<Code<'_>> {
    let mut all = Vec::new();
    for code in experiment.code() {
        let mut total = 0;
        let mut ends = fingerprint::covered_characters(experiment, code);
        for end in &mut ends {
            total += *end;
            *end = total;
        }
        all.push(Code { file: &code.at.file, first_line: code.at.line as usize, ends });
    }
    all
}

/// Converts locations to their stored form. `entries/a.md:24` becomes `⟦0⟧:⟦57⟧`: in the first
/// piece of code, after 57 fingerprinted characters.
pub fn detach(results: &mut Results, experiment: &Experiment) {
    let all_code = code_of(experiment);
    for text in results.texts_mut() {
        for (index, code) in all_code.iter().enumerate() {
            for separator in SEPARATORS {
                *text = detach_from(text, index, code, separator);
            }
        }
        for (index, code) in all_code.iter().enumerate() {
            *text = text.replace(code.file, &format!("{FILE_ONLY}{index}{CLOSE}"));
        }
    }
}

/// Whether stored results name a file of the code in another form than `file:line`.
pub fn names_file_without_line(results: &Results, experiment: &Experiment) -> bool {
    let text = results.all_text();
    let mut names = experiment.code().filter_map(|code| code.at.file.rsplit('/').next());
    text.contains(FILE_ONLY) || names.any(|name| text.contains(name))
}

fn detach_from(text: &str, index: usize, code: &Code, separator: &str) -> String {
    let lead = format!("{}{separator}", code.file);
    let mut pieces = text.split(&lead);
    let mut detached = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (digits, rest) =
            piece.split_at(piece.find(|next: char| !next.is_ascii_digit()).unwrap_or(piece.len()));
        let line = digits.parse::<usize>().ok().and_then(|line| line.checked_sub(code.first_line));
        match line.filter(|&line| line + 1 < code.ends.len()) {
            Some(line) => {
                let before = line.checked_sub(1).map_or(0, |previous| code.ends[previous]);
                detached += &format!("{OPEN}{index}{CLOSE}{separator}{OPEN}{before}{CLOSE}{rest}");
            }
            None => detached += &format!("{lead}{piece}"),
        }
    }
    detached
}

/// The inverse of [`detach`], using the code's current files and line numbers.
pub fn restore(results: &mut Results, experiment: &Experiment) {
    let mut all_code = None;
    for text in results.texts_mut().filter(|text| text.contains(OPEN)) {
        let all_code = all_code.get_or_insert_with(|| code_of(experiment));
        let (mut restored, mut rest) = (String::new(), text.as_str());
        while let Some((before, after)) = rest.split_once(OPEN) {
            restored += before;
            let (location, after) =
                restore_one(after, all_code).unwrap_or((OPEN.to_string(), after));
            restored += &location;
            rest = after;
        }
        *text = restored + rest;
    }
}

fn restore_one<'a>(text: &'a str, all_code: &[Code]) -> Option<(String, &'a str)> {
    let (index, rest) = text.split_once(CLOSE)?;
    if let Some(index) = index.strip_prefix(&FILE_ONLY[OPEN.len_utf8()..]) {
        return Some((all_code.get(index.parse::<usize>().ok()?)?.file.to_owned(), rest));
    }
    let code = all_code.get(index.parse::<usize>().ok()?)?;
    let (separator, rest) = rest.split_once(OPEN)?;
    let (before, rest) = rest.split_once(CLOSE)?;
    let before: usize = before.parse().ok()?;
    let line = code.first_line + code.ends.partition_point(|&end| end <= before);
    Some((format!("{}{separator}{line}", code.file), rest))
}
