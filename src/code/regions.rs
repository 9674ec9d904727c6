//! Extracts the lines between `// region: name` and `// endregion` from a source file.

use crate::input::SpannedText;
use crate::input::files::MAX_TEXT_BYTES;
use crate::support::diagnostic::{self, Code, Diagnostic, Location};

const MAX_DEPTH: usize = 100;

enum Marker<'a> {
    Start(&'a str),
    End(Option<&'a str>),
}

/// Parses a region marker. Also accepts `#pragma region name`, the `// #region name` of IDEs and
/// mdBook's `// ANCHOR: name`.
fn marker(line: &str) -> Option<Marker<'_>> {
    let comment =
        ["//", "/*", "#pragma", "#"].iter().find_map(|opener| line.trim().strip_prefix(opener))?;
    let mut words =
        comment.trim_end_matches("*/").split([' ', '\t', ':']).filter(|word| !word.is_empty());
    match (words.next()?.trim_start_matches('#'), words.next(), words.next()) {
        ("region" | "ANCHOR", Some(name), None) => Some(Marker::Start(name)),
        ("endregion" | "ANCHOR_END", name, None) => Some(Marker::End(name)),
        _ => None,
    }
}

/// Returns the text of the regions in `names`, or the whole file if `names` is empty. Marker lines
/// are removed.
pub fn extract(
    file: &SpannedText,
    names: &[String],
    at: &Location,
) -> Result<Vec<String>, Diagnostic> {
    let lines: Vec<&str> = file.text.lines().collect();
    if names.is_empty() {
        let whole = slice(&lines).ok_or_else(|| empty_error(&format!("`{}`", file.at.file), at))?;
        return Ok(vec![whole]);
    }
    let regions = find(&lines);
    let mut slices = Vec::new();
    let mut bytes = 0;
    for name in names {
        if !regions.iter().any(|region| region.name == name) {
            return Err(missing_error(name, &regions, file, at));
        }
        for region in regions.iter().filter(|region| region.name == name) {
            let Some(end) = region.end else { return Err(unterminated_error(region, file)) };
            let Some(text) = slice(&lines[region.start..end]) else {
                return Err(empty_error(&format!("the region `{name}`"), at));
            };
            bytes += text.len() as u64;
            slices.push(text);
        }
        if bytes > MAX_TEXT_BYTES {
            let message = "these regions add up to over 4 MiB";
            return Err(Diagnostic::error(
                Code::LimitExceeded,
                at,
                message,
                "show less of the file",
            ));
        }
    }
    Ok(slices)
}

/// The lines between two markers, as 0-based indices. `end` is `None` if the end marker is missing.
struct Region<'a> {
    name: &'a str,
    start: usize,
    end: Option<usize>,
}

fn find<'a>(lines: &[&'a str]) -> Vec<Region<'a>> {
    let mut regions: Vec<Region> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        match marker(line) {
            Some(Marker::Start(name)) if open.len() < MAX_DEPTH => {
                open.push(regions.len());
                regions.push(Region { name, start: index + 1, end: None });
            }
            Some(Marker::End(name)) => {
                let is_match =
                    |&region: &usize| name.is_none_or(|name| regions[region].name == name);
                if let Some(position) = open.iter().rposition(is_match) {
                    regions[open.remove(position)].end = Some(index);
                }
            }
            _ => {}
        }
    }
    regions
}

/// Joins `lines`, removing markers and common indentation. Returns `None` if only blank lines
/// remain.
fn slice(lines: &[&str]) -> Option<String> {
    let kept: Vec<&str> =
        lines.iter().filter(|line| marker(line).is_none()).map(|line| line.trim_end()).collect();
    let indentation = |line: &&str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let common = kept.iter().filter(|line| !line.is_empty()).map(indentation).min()?;
    let dedented: Vec<&str> = kept.iter().map(|line| line.get(common..).unwrap_or("")).collect();
    Some(format!("{}\n", dedented.join("\n").trim_matches('\n')))
}

fn empty_error(subject: &str, at: &Location) -> Diagnostic {
    Diagnostic::error(
        Code::BrokenInclude,
        at,
        format!("{subject} is empty"),
        "add the missing code, or remove this block",
    )
}

fn missing_error(name: &str, regions: &[Region], file: &SpannedText, at: &Location) -> Diagnostic {
    let fallback = format!("put `// region: {name}` and `// endregion` around the lines");
    let help = diagnostic::suggest(name, regions.iter().map(|region| region.name), &fallback);
    Diagnostic::error(
        Code::BrokenInclude,
        at,
        format!("`{}` has no region `{name}`", file.at.file),
        help,
    )
}

fn unterminated_error(region: &Region, file: &SpannedText) -> Diagnostic {
    let marker_line = Location { line: region.start as u32, ..file.at.clone() };
    let message = format!("the region `{}` never ends", region.name);
    Diagnostic::error(
        Code::BrokenInclude,
        &marker_line,
        message,
        "add `// endregion` after its last line",
    )
}
