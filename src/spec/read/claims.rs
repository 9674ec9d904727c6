//! Reads the `expect` list.

use super::{conditions, expressions, key};
use crate::expr::value::Tolerance;
use crate::expr::{BinaryOperator, Term};
use crate::input::fields::{Field, Reader};
use crate::input::yaml::Node;
use crate::spec::claims::Claim;

pub fn read(reader: &mut Reader, top: &Node) -> Vec<Claim> {
    let Some(list) = top.field(key::EXPECT) else { return Vec::new() };
    list.items().filter_map(|item| claim(reader, item)).collect()
}

/// Reads one claim: a bare expression, or a mapping with the expression under `claim`.
fn claim(reader: &mut Reader, item: Field) -> Option<Claim> {
    let map = item.node;
    let mut formula = item;
    if map.pairs().is_some() {
        let help = "start with `- claim: a == b`; quote a claim that has `: ` in it";
        formula = reader.required(map, key::CLAIM, help)?;
        reader.check_keys(map, &[&[key::CLAIM, key::WITHIN], conditions::CLAIM_KEYS].concat());
    }
    let mut text = reader.text(formula)?;
    let test = expressions::parse(reader, &text, formula.at())?;
    if test.term.names().is_empty() {
        let message = format!("`{text}` reads no result");
        reader.error(formula.at(), message, "name a cell, as `row.column`");
    }

    let amount = map.field(key::WITHIN);
    let within = reader.parsed(amount, "write `5%`, or an amount", Tolerance::parse);
    if let Some(amount) = amount
        && within.is_some()
    {
        if !matches!(test.term, Term::Binary(BinaryOperator::Equal, _)) {
            let message = "`within` needs a claim of the form `a == b`";
            reader.error(amount.at(), message, "use `==`, or remove `within`");
        }
        text += &format!(" within {}", amount.node.text()?);
    }

    let conditions = conditions::read(reader, map);
    text += &conditions.describe();
    Some(Claim { text, test, within, conditions })
}
