//! Serialises a tree as YAML, without comments. A YAML library would normalise plain scalars such
//! as `0.10`, whose spelling selects a number format.

use serde_json::json;

use super::{Node, Value};
use crate::input::SpannedText;

/// Serialises `pairs` as a block mapping.
pub fn write<'a>(pairs: impl Iterator<Item = &'a (SpannedText, Node)>) -> String {
    let mut out = String::new();
    push_pairs(&mut out, pairs, 0);
    out
}

fn push_pairs<'a>(
    out: &mut String,
    pairs: impl Iterator<Item = &'a (SpannedText, Node)>,
    depth: usize,
) {
    for (key, node) in pairs {
        indent(out, depth);
        let is_word = key.text.chars().all(|c| c.is_alphanumeric() || c == '_');
        push_scalar(out, &key.text, is_word);
        out.push(':');
        push_node(out, node, depth);
    }
}

/// Writes `node` after a key's colon or a list item's dash.
fn push_node(out: &mut String, node: &Node, depth: usize) {
    match &node.value {
        Value::Scalar { text, is_plain } => {
            out.push(' ');
            push_scalar(out, text, *is_plain);
            out.push('\n');
        }
        Value::List(items) => {
            *out += if items.is_empty() { " []\n" } else { "\n" };
            for item in items {
                indent(out, depth + 1);
                out.push('-');
                push_node(out, item, depth + 1);
            }
        }
        Value::Map(pairs) => {
            *out += if pairs.is_empty() { " {}\n" } else { "\n" };
            push_pairs(out, pairs.iter(), depth + 1);
        }
    }
}

fn indent(out: &mut String, depth: usize) {
    out.extend(std::iter::repeat_n("  ", depth));
}

fn push_scalar(out: &mut String, text: &str, is_plain: bool) {
    if is_plain && !text.contains('\n') {
        *out += text;
    } else {
        *out += &json!(text).to_string();
    }
}
