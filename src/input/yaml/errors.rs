//! Builds the diagnostics for invalid YAML, with hints on how to fix it.

use super::MAX_DEPTH;
use crate::input::text::Locator;
use crate::support::diagnostic::{Code, Diagnostic, Location};

/// YAML's indicator characters. A value that starts with an indicator needs quotes.
const INDICATORS: &[char] =
    &['@', '`', '*', '&', '!', '%', '[', '{', '"', '\'', '>', '|', '-', '?'];

/// Creates the error for YAML that exceeds the depth or size limit.
pub fn too_large(at: &Location) -> Diagnostic {
    let message =
        format!("this YAML nests over {MAX_DEPTH} deep, or its aliases expand to too many values");
    Diagnostic::error(Code::LimitExceeded, at, message, "write the values out, with fewer levels")
}

/// Creates a syntax error. `report` is the parser's message for the error at `offset`.
pub fn invalid(
    report: &str,
    offset: usize,
    text: &str,
    locator: &Locator,
    code: Code,
) -> Diagnostic {
    let offset = text.floor_char_boundary(offset.min(text.trim_end().len()));
    let line_start = text[..offset].rfind('\n').map_or(0, |end| end + 1);
    let line = text[line_start..].lines().next().unwrap_or("");
    // Strip the parser's position, which is relative to the YAML block and not to the file.
    let cause = before(before(report, " at line "), " at position ");
    let message = format!("this is not valid YAML: {cause}");
    Diagnostic::error(code, &locator.at(offset), message, hint(report, line))
}

fn before<'a>(text: &'a str, separator: &str) -> &'a str {
    text.split_once(separator).map_or(text, |(head, _)| head)
}

/// Chooses a hint from the parser's message and the offending line.
fn hint(report: &str, line: &str) -> String {
    let indentation = &line[..line.len() - line.trim_start().len()];
    if indentation.contains('\t') {
        return "indent with spaces: YAML does not allow a tab here".to_owned();
    }
    if report.contains("quoted scalar") {
        return "close the quote; inside single quotes a backslash needs no escape, and `'` is \
                written twice"
            .to_owned();
    }
    let key_and_value = line.split_once(": ").or_else(|| line.split_once("- "));
    let value = key_and_value.map_or("", |(_, value)| value.trim());
    if report.contains("flow") && value.starts_with(['[', '{']) && !value.starts_with("[[") {
        return "inside `{...}` or `[...]`, commas and brackets split a value: quote it, or write \
                one key on each line"
            .to_owned();
    }
    if value.contains(": ") || value.ends_with(':') || value.starts_with(INDICATORS) {
        return format!("quote the value: '{}'", value.replace('\'', "''"));
    }
    "write `key: value` with a space after the colon, indent the items of one list alike, and \
     quote a value that has `: ` in it"
        .to_owned()
}
