//! `check --format text`: the report for a terminal.

use std::fmt::Write;

use super::{advice, compared_with, heading};
use crate::assessment::Assessment;
use crate::authoring::comparison::{Comparison, ValueChange};
use crate::cli::terminal::sanitize;
use crate::cli::{diff, report};

pub fn report(assessment: &Assessment, comparison: Option<&Comparison>) -> String {
    format!(
        "{}{}{}Found {}.\n",
        report::diagnostics(&assessment.diagnostics, &assessment.book.files),
        comparison.map(changes).unwrap_or_default(),
        report::outlook(assessment),
        report::tally(&assessment.diagnostics)
    )
}

fn changes(comparison: &Comparison) -> String {
    let mut out = format!("{}\n", compared_with(comparison));
    for notes in comparison.notes_without_repeats().chunk_by(|a, b| a.topic == b.topic) {
        let _ = writeln!(out, "{}:", heading(notes[0].topic));
        for note in notes {
            let _ = writeln!(
                out,
                "{}",
                sanitize(&format!("  {}: {}", note.subject, note.detail.replace('\n', " ")))
            );
            out += &diff::lines(&note.differences, "    ");
        }
        out.extend(advice(notes[0].topic).map(|advice| format!("  help: {advice}\n")));
    }
    if !comparison.values.is_empty() {
        out += "Measured values:\n";
        out.extend(comparison.values.iter().map(|change| sanitize(&value_line(change))));
    }
    out + "\n"
}

fn value_line(change: &ValueChange) -> String {
    let ValueChange { slug, name, gpu, before, after, quoted_by } = change;
    let on_one_line = |value: &Option<String>| match value {
        Some(text) => text.trim_end().replace('\n', " / "),
        None => "(none)".to_owned(),
    };
    let line =
        format!("  {slug}: {name} on {gpu}: {} -> {}", on_one_line(before), on_one_line(after));
    if quoted_by.is_empty() {
        return format!("{line}\n");
    }
    format!("{line}, quoted by {}\n", quoted_by.join(", "))
}
