//! Reads `args`: buffers, scalars and structs.

use std::collections::BTreeMap;

use super::{expressions, key};
use crate::expr::scalar::Scalar;
use crate::input::SpannedText;
use crate::input::fields::{Field, Reader};
use crate::input::yaml::Node;
use crate::spec::{Arg, Content, StructArg};
use crate::support::diagnostic::suggest;

const ARG_KEYS: &[&str] = &[key::TYPE, key::LEN, key::FILL, key::VALUE];

/// Reads `args`. Returns the buffers and scalars, and the structs.
pub fn read(
    reader: &mut Reader,
    top: &Node,
) -> (BTreeMap<String, Arg>, BTreeMap<String, StructArg>) {
    let (mut args, mut structs) = (BTreeMap::new(), BTreeMap::new());
    let Some(map) = top.get(key::ARGS) else { return (args, structs) };
    for (name, node) in reader.pairs(map) {
        match node.get(key::VALUE).and_then(Node::pairs) {
            Some(members) => structs.extend(
                struct_arg(reader, name, node, members).map(|arg| (name.text.clone(), arg)),
            ),
            None => args.extend(arg(reader, name, node).map(|arg| (name.text.clone(), arg))),
        }
    }
    (args, structs)
}

fn struct_arg(
    reader: &mut Reader,
    name: &SpannedText,
    map: &Node,
    members: &[(SpannedText, Node)],
) -> Option<StructArg> {
    expressions::check_name(reader, name);
    reader.check_keys(map, &[key::TYPE, key::VALUE]);
    let type_field = reader.required(map, key::TYPE, "name the struct, as in `type: Params`")?;
    let is_identifier_with = |text: &str, signs: &str| {
        text.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && text.chars().all(|each| each.is_alphanumeric() || signs.contains(each))
    };
    let type_name = reader.parsed(
        type_field,
        "name a struct of the code, such as `Params` or `float2`",
        |text| {
            (is_identifier_with(text, "_:<>, ") && Scalar::from_arg_type(text).is_none())
                .then(|| text.to_owned())
        },
    )?;
    let mut values = BTreeMap::new();
    for (path, node) in members {
        if !is_identifier_with(&path.text, "_.[]") {
            let help = "write a member's name, such as `scale`, `size.x` or `weights[2]`";
            return reader.fail(&path.at, format!("`{}` is not a member", path.text), help);
        }
        values.insert(path.text.clone(), expressions::read(reader, Field::new(&path.text, node))?);
    }
    Some(StructArg { type_name, members: values, at: name.at.clone() })
}

fn arg(reader: &mut Reader, name: &SpannedText, map: &Node) -> Option<Arg> {
    expressions::check_name(reader, name);
    reader.check_keys(map, ARG_KEYS);
    map.pairs()?;
    let type_field = reader.required(map, key::TYPE, "add one, such as `type: float`")?;
    let scalar = scalar_type(reader, type_field);
    let content = match (map.field(key::LEN), map.field(key::FILL), map.field(key::VALUE)) {
        (Some(len), fill, None) => {
            let fill = fill.and_then(|fill| expressions::read(reader, fill));
            Content::Buffer { len: expressions::read(reader, len)?, fill }
        }
        (None, None, Some(value)) => Content::Value(expressions::read(reader, value)?),
        _ => {
            let message = format!("`{}` is neither a buffer nor a scalar", name.text);
            let help = "give a buffer a `len` and perhaps a `fill`, or give a scalar a `value`";
            return reader.fail(&name.at, message, help);
        }
    };
    Some(Arg { scalar: scalar?, content, at: name.at.clone() })
}

fn scalar_type(reader: &mut Reader, field: Field) -> Option<Scalar> {
    let name = reader.text(field)?;
    if let Some(scalar) = Scalar::from_arg_type(&name) {
        return Some(scalar);
    }
    let otherwise = "use a plain type such as `int`, `long long` or `float`; `len` makes it a buffer, and a `value` with members a struct";
    let message = format!("`{name}` is not a type that `args` can have");
    reader.fail(field.at(), message, suggest(&name, Scalar::names(), otherwise))
}
