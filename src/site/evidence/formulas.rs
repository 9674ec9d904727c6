//! Renders claims and computed values for readers, with labels and numbers in place of ids.

use tera::Value;

use crate::site::edition::{ComputedValue, DisplayValue, FormulaOperand};
use crate::site::view::{list, object, safe_html};
use crate::support::html::{push_escaped, push_label};
use crate::view::trace::{CellLabels, FormulaPiece};

const TYPICAL_FORMULA_BYTES: usize = 256;
/// C operators and their equivalents in mathematical notation.
const OPERATORS: [(&str, &str); 7] =
    [("==", "="), ("!=", "≠"), ("<=", "≤"), (">=", "≥"), ("&&", "and"), ("||", "or"), ("*", "×")];

/// Renders a claim, naming each cell by its row and column labels.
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

/// Builds the template value for a computed value and its distinct operands.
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
        formula_html: safe_html(&html(&computed.pieces, |out, operand| push_escaped(out, &operand.value.text))),
        operands: list(operands, |operand| value_view(&operand.value, None, Some(&operand.url))),
    }
}

/// Builds the template value for a labelled value. `id` makes it a link target, and `url` a link.
pub fn value_view(value: &DisplayValue, id: Option<&str>, url: Option<&str>) -> Value {
    object! {
        id: id,
        url: url,
        text: value.text.as_str(),
        unit: value.unit,
        label_html: safe_html(&labels_html(&value.labels)),
        origin: value.origin.as_str(),
    }
}

fn html<T>(pieces: &[FormulaPiece<T>], push_cell: impl Fn(&mut String, &T)) -> String {
    let mut out = String::with_capacity(TYPICAL_FORMULA_BYTES);
    for piece in pieces {
        match piece {
            FormulaPiece::Text(text) => push_formula_text(&mut out, text),
            FormulaPiece::Cell(cell) => push_cell(&mut out, cell),
        }
    }
    out
}

/// Appends `text` with its operators in mathematical notation. String literals are left unchanged.
fn push_formula_text(html: &mut String, text: &str) {
    let mut in_quotes = false;
    for part in text.split_inclusive('"') {
        if in_quotes {
            push_escaped(html, part);
            in_quotes = part.ends_with("\\\"");
        } else {
            push_with_math_symbols(html, part);
            in_quotes = true;
        }
    }
}

fn push_with_math_symbols(html: &mut String, code: &str) {
    let mut consumed = 0;
    for at in 0..code.len() {
        let is_here =
            |(operator, _): &&(&str, &str)| code.as_bytes()[at..].starts_with(operator.as_bytes());
        if at >= consumed
            && let Some((operator, symbol)) = OPERATORS.iter().find(is_here)
        {
            push_escaped(html, &code[consumed..at]);
            html.push_str(symbol);
            consumed = at + operator.len();
        }
    }
    push_escaped(html, &code[consumed..]);
}
