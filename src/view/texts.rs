//! The texts under a table, with each instruction of a listing tied to its line of source.

use super::table::{SourceLine, Text, TextLine};
use crate::results::Results;
use crate::spec::{Outline, OutputKind};

/// Rows with the same text share it. `label` gives a row's label.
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

/// Which piece of the experiment's code, and which of its lines.
type Place = (usize, usize);

fn listing(stored: &[String], outline: &Outline) -> (Vec<SourceLine>, Vec<TextLine>) {
    let mut place = None;
    let mut placed: Vec<(&String, Option<Place>)> = Vec::new();
    for line in stored {
        match place_in(line, outline) {
            Some(found) => place = Some(found),
            None => placed.push((line, place.filter(|_| line.starts_with(' ')))),
        }
    }
    let (mut source, mut places) = (Vec::new(), Vec::new());
    for (index, code) in outline.code.iter().enumerate() {
        let used = || {
            placed
                .iter()
                .filter_map(|(_, place)| *place)
                .filter(|place| place.0 == index)
                .map(|place| place.1)
        };
        let Some((first, last)) = used().min().zip(used().max()) else { continue };
        for (line, text) in code.text.lines().enumerate().take(last + 1).skip(first) {
            source.push(SourceLine { text: text.to_owned(), starts_piece: line == first });
            places.push((index, line));
        }
    }
    let lines = placed.into_iter().map(|(text, place)| TextLine {
        text: text.clone(),
        source: place.and_then(|place| places.binary_search(&place).ok()),
    });
    (source, lines.collect())
}

/// Reads a listing's `// file:line`.
fn place_in(line: &str, outline: &Outline) -> Option<Place> {
    let (file, number) = line.strip_prefix("// ")?.rsplit_once(':')?;
    let number: usize = number.parse().ok()?;
    outline.code.iter().enumerate().filter(|(_, code)| *code.at.file == *file).find_map(
        |(index, code)| {
            let line = number.checked_sub(code.at.line as usize)?;
            (line < code.text.lines().count()).then_some((index, line))
        },
    )
}
