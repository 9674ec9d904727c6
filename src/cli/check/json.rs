//! `check --format json`: the report for scripts.

use serde_json::{Value, json};

use crate::assessment::Assessment;
use crate::authoring::comparison::Comparison;
use crate::support::misleading::is_bidi_control;

pub fn report(assessment: &Assessment, comparison: Option<&Comparison>) -> String {
    let diagnostics = assessment.diagnostics.iter().map(|problem| {
        json!({
            "severity": problem.severity, "code": problem.code.name(),
            "file": problem.at.file, "line": problem.at.line, "column": problem.at.column,
            "message": problem.message, "help": problem.help,
        })
    });
    let entries = assessment.entries().map(
        |(entry, decision)| json!({"slug": entry.slug, "state": decision.state.name(), "reasons": decision.reasons}),
    );
    let mut report =
        json!({"diagnostics": Value::from_iter(diagnostics), "entries": Value::from_iter(entries)});
    if let Some(comparison) = comparison {
        report["changes"] = json!(comparison);
    }
    escape_misleading(&format!("{report:#}\n"))
}

/// Escapes bidirectional control characters. JSON allows them unescaped, but they would reorder the
/// displayed line.
fn escape_misleading(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    for character in json.chars() {
        if is_bidi_control(character) {
            out += &format!("\\u{:04x}", u32::from(character));
        } else {
            out.push(character);
        }
    }
    out
}
