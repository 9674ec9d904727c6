//! Reads the variables of a table, a row or a column.

use super::{Block, expressions, key, options};
use crate::expr::{Expr, Term};
use crate::input::SpannedText;
use crate::input::fields::{Field, Reader};
use crate::input::yaml::Node;
use crate::spec::{KernelCall, Layer, MAX_LAUNCHES};

/// Reads every key of `map` except `other_keys` into a layer.
pub fn read(reader: &mut Reader, block: Block, map: Option<&Node>, other_keys: &[&str]) -> Layer {
    let mut layer = Layer::default();
    let Some(map) = map.filter(|map| !map.is_blank()) else { return layer };
    for (name, node) in reader.pairs(map) {
        if !other_keys.contains(&name.text.as_str()) {
            set_variable(reader, block, &mut layer, name, node);
        }
    }
    layer
}

/// Reads one key into `layer`: `kernel`, `launches`, an option or a variable.
pub fn set_variable(
    reader: &mut Reader,
    block: Block,
    layer: &mut Layer,
    name: &SpannedText,
    node: &Node,
) {
    let field = Field::new(&name.text, node);
    match field.key {
        key::KERNEL => layer.kernel = kernel_call(reader, field),
        key::LAUNCHES if block.kind.launches_kernels() => {
            layer.launches = Some(launches(reader, block, name, node))
        }
        _ if options::is_option(block, field) => options::set(reader, &mut layer.options, field),
        _ => {
            if expressions::check_name(reader, name)
                && let Some(value) = expressions::read(reader, field)
            {
                layer.variables.insert(name.text.clone(), value);
            }
        }
    }
}

fn launches(reader: &mut Reader, block: Block, key: &SpannedText, list: &Node) -> Vec<Layer> {
    let launches: Vec<Layer> =
        list.items().iter().map(|item| read(reader, block, Some(item), &[])).collect();
    let is_nested = launches.iter().any(|launch| launch.launches.is_some());
    if is_nested || !(1..=MAX_LAUNCHES).contains(&launches.len()) {
        let message = format!("`launches` takes a flat list of 1 to {MAX_LAUNCHES} launches");
        reader.error(&key.at, message, "start each with `- kernel: name`");
    }
    if launches.iter().any(|launch| !launch.options.is_empty()) {
        let message =
            "these launches share one compilation, so none can have its own `flags` or `target`";
        reader.error(&key.at, message, "move `flags` and `target` to the row or the column");
    }
    launches
}

/// Reads `name` or `name<float>`, with an optional argument list in parentheses.
fn kernel_call(reader: &mut Reader, field: Field) -> Option<KernelCall> {
    let (text, at) = (reader.text(field)?, field.at());
    let has_unclosed_template = text.contains('<') && !text.contains('>');
    if text.contains("<<<") || text.contains('\n') || has_unclosed_template {
        let help = "write `name` or `name<float>`, with `grid` and `block` as keys; inside \
                    `{...}`, quote it";
        return reader.fail(at, format!("`{text}` is not a kernel's name"), help);
    }
    let Some(open) = start_of_arguments(&text) else {
        return Some(KernelCall { name: text, arguments: None, at: at.clone() });
    };
    let (name, list) = text.split_at(open);
    // The expression parser cannot read `name<float>`. Substitute a plain name of the same length,
    // so that column numbers in messages stay correct.
    let plain_name = "k".repeat(name.chars().count().max(1));
    let Term::Call(_, terms) = expressions::parse(reader, &(plain_name + list), at)?.term else {
        return reader.fail(at, format!("`{text}` is not a call"), "write `name(a, b)`");
    };
    let arguments = terms.into_iter().map(|term| Expr { term, at: at.clone() }).collect();
    Some(KernelCall { name: name.trim().to_owned(), arguments: Some(arguments), at: at.clone() })
}

/// The offset of the first `(` outside the template arguments.
fn start_of_arguments(call: &str) -> Option<usize> {
    let mut template_depth = 0;
    for (offset, character) in call.char_indices() {
        match character {
            '<' => template_depth += 1,
            '>' => template_depth -= 1,
            '(' if template_depth <= 0 => return Some(offset),
            _ => {}
        }
    }
    None
}
