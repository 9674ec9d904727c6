//! Reads expressions, and checks the names that they will use.

use crate::expr::{Expr, Term};
use crate::input::SpannedText;
use crate::input::fields::{Field, Reader};
use crate::input::yaml::Value;
use crate::support::diagnostic::Location;

/// An expression, or a list of them as a `dim3`.
pub fn read(reader: &mut Reader, field: Field) -> Option<Expr> {
    let Value::List(items) = &field.node.value else {
        let text = reader.text(field)?;
        return parse(reader, &text, field.at());
    };
    // Every item is read before any is unwrapped, so that each mistake is reported.
    let sizes: Vec<Option<Expr>> = field.items().map(|item| read(reader, item)).collect();
    let terms = sizes.into_iter().map(|size| Some(size?.term)).collect::<Option<_>>()?;
    let at = items.first().unwrap_or(field.node).at.clone();
    Some(Expr { term: Term::Call("dim3".to_owned(), terms), at })
}

pub fn parse(reader: &mut Reader, text: &str, at: &Location) -> Option<Expr> {
    match Expr::parse(text, at) {
        Ok(expression) => Some(expression),
        Err(problem) => {
            reader.report(problem);
            None
        }
    }
}

/// Reports `name` unless an expression could refer to it. Returns whether one could.
pub fn check_name(reader: &mut Reader, name: &SpannedText) -> bool {
    let mended = name.text.replace(|character: char| !character.is_alphanumeric(), "_");
    if mended == name.text && !mended.is_empty() {
        return true;
    }
    let message = format!("`{}` cannot be a name in an expression", name.text);
    reader.error(&name.at, message, format!("use letters, digits and `_`, as in `{mended}`"));
    false
}
