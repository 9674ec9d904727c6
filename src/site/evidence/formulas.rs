//! Claims and computed values as a reader sees them, with labels and numbers in place of ids.

use tera::Value;

use crate::site::edition::{ComputedValue, FormulaOperand, ShownValue};
use crate::site::view::{list, markup, object};
use crate::support::html::{push_escaped, push_label};
use crate::view::trace::{CellLabels, FormulaPiece};

const USUAL_FORMULA_BYTES: usize = 256;
/// C's operators, and how the rest of the world writes them.
const SIGNS: [(&str, &str); 7] =
    [("==", "="), ("!=", "≠"), ("<=", "≤"), (">=", "≥"), ("&&", "and"), ("||", "or"), ("*", "×")];

pub fn claim_html(pieces: &[FormulaPiece<CellLabels>]) -> String {
    html(pieces, |out, labels| {
        out.push_str("<span class=\"cell-name\">");
        push_labels(out, labels);
        out.push_str("</span>");
    })
}

fn labels_html(labels: &CellLabels) -> String {
    let mut out = String::new();
    push_labels(&mut out, labels);
    out
}

fn push_labels(out: &mut String, labels: &CellLabels) {
    if let Some(row) = &labels.row {
        push_label(out, row);
        out.push_str(" · ");
    }
    push_label(out, &labels.column);
}

pub fn view(computed: &ComputedValue) -> Value {
    let mut operands: Vec<&FormulaOperand> = Vec::new();
    for piece in &computed.pieces {
        if let FormulaPiece::Cell(operand) = piece
            && operands.iter().all(|known| known.url != operand.url)
        {
            operands.push(operand);
        }
    }
    object! {
        id: computed.id.as_str(),
        text: computed.text,
        formula_html: markup(&html(&computed.pieces, |out, operand| push_escaped(out, &operand.value.text))),
        operands: list(operands, |operand| value_view(&operand.value, None, Some(&operand.url))),
    }
}

/// A value with what it is of. It has an `id` where links lead to it, and a `url` where it is a link.
pub fn value_view(value: &ShownValue, id: Option<&str>, url: Option<&str>) -> Value {
    object! {
        id: id,
        url: url,
        text: value.text.as_str(),
        unit: value.unit,
        label_html: markup(&labels_html(&value.labels)),
        origin: value.origin.as_str(),
    }
}

fn html<T>(pieces: &[FormulaPiece<T>], push_cell: impl Fn(&mut String, &T)) -> String {
    let mut out = String::with_capacity(USUAL_FORMULA_BYTES);
    for piece in pieces {
        match piece {
            FormulaPiece::Text(text) => push_with_usual_signs(&mut out, text),
            FormulaPiece::Cell(cell) => push_cell(&mut out, cell),
        }
    }
    out
}

/// Text in double quotes stays as it is.
fn push_with_usual_signs(html: &mut String, text: &str) {
    let mut in_quotes = false;
    for part in text.split_inclusive('"') {
        if in_quotes {
            push_escaped(html, part);
            in_quotes = part.ends_with("\\\"");
        } else {
            push_respelt(html, part);
            in_quotes = true;
        }
    }
}

fn push_respelt(html: &mut String, code: &str) {
    let mut done = 0;
    for at in 0..code.len() {
        let is_here =
            |(sign, _): &&(&str, &str)| code.as_bytes()[at..].starts_with(sign.as_bytes());
        if at >= done
            && let Some((sign, usual)) = SIGNS.iter().find(is_here)
        {
            push_escaped(html, &code[done..at]);
            html.push_str(usual);
            done = at + sign.len();
        }
    }
    push_escaped(html, &code[done..]);
}
