//! Formats the texts under a table, and maps each instruction of a listing to its source line.

use super::table::{SourceLine, Text, TextLine};
use crate::results::Results;
use crate::spec::{Outline, OutputKind};

/// Formats the texts of `results`, merging rows whose text is identical. `label` returns a row's
/// label.
pub fn of(outline: &Outline, results: &Results, label: impl Fn(&str) -> String) -> Vec<Text> {
    let mut groups: Vec<(OutputKind, &Vec<String>, Vec<&String>)> = Vec::new();
    let mut rows: Vec<_> = results.shown.iter().collect();
    rows.sort_by_key(|(row, _)| outline.rows.get_index_of(*row));
    for (row, texts) in rows {
        for kind in [OutputKind::Output].iter().chain(&outline.show) {
            let Some(lines) = texts.get(kind.name()).filter(|lines| !lines.is_empty()) else {
                continue;
            };
            match groups
                .iter_mut()
                .find(|(known, known_lines, _)| known == kind && *known_lines == lines)
            {
                Some((.., rows)) => rows.push(row),
                None => groups.push((*kind, lines, vec![row])),
            }
        }
    }
    let text = |(kind, lines, rows): (OutputKind, &Vec<String>, Vec<&String>)| {
        let is_of_all = rows.len() == results.shown.len();
        let rows =
            if is_of_all { Vec::new() } else { rows.into_iter().map(|row| label(row)).collect() };
        let (source, lines) = match kind {
            OutputKind::Ptx | OutputKind::Sass => listing(lines, outline),
            _ => (
                Vec::new(),
                lines.iter().map(|line| TextLine { text: line.clone(), source: None }).collect(),
            ),
        };
        Text { kind, rows, source, lines }
    };
    groups.into_iter().map(text).collect()
}

/// An index into [`Outline::code`], and a 0-based line within that code.
type SourcePosition = (usize, usize);

fn listing(stored: &[String], outline: &Outline) -> (Vec<SourceLine>, Vec<TextLine>) {
    let mut position = None;
    let mut located: Vec<(&String, Option<SourcePosition>)> = Vec::new();
    for line in stored {
        match parse_marker(line, outline) {
            Some(found) => position = Some(found),
            None => located.push((line, position.filter(|_| line.starts_with(' ')))),
        }
    }
    let (mut source, mut positions) = (Vec::new(), Vec::new());
    for (index, code) in outline.code.iter().enumerate() {
        let used = || {
            located
                .iter()
                .filter_map(|(_, position)| *position)
                .filter(|position| position.0 == index)
                .map(|position| position.1)
        };
        let Some((first, last)) = used().min().zip(used().max()) else { continue };
        for (line, text) in code.text.lines().enumerate().take(last + 1).skip(first) {
            source.push(SourceLine { text: text.to_owned(), starts_block: line == first });
            positions.push((index, line));
        }
    }
    let lines = located.into_iter().map(|(text, position)| TextLine {
        text: text.clone(),
        source: position.and_then(|position| positions.binary_search(&position).ok()),
    });
    (source, lines.collect())
}

/// Parses a listing's `// file:line` marker.
fn parse_marker(line: &str, outline: &Outline) -> Option<SourcePosition> {
    let (file, number) = line.strip_prefix("// ")?.rsplit_once(':')?;
    let number: usize = number.parse().ok()?;
    outline.code.iter().enumerate().filter(|(_, code)| *code.at.file == *file).find_map(
        |(index, code)| {
            let line = number.checked_sub(code.at.line as usize)?;
            (line < code.text.lines().count()).then_some((index, line))
        },
    )
}
