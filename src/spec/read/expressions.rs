//! Reads expressions, and validates the names that expressions can refer to.

use crate::expr::{Expr, Term};
use crate::input::SpannedText;
use crate::input::fields::{Field, Reader};
use crate::input::yaml::Value;
use crate::support::diagnostic::Location;

/// Reads an expression. A list of expressions becomes a `dim3` call.
pub fn read(reader: &mut Reader, field: Field) -> Option<Expr> {
    let Value::List(items) = &field.node.value else {
        let text = reader.text(field)?;
        return parse(reader, &text, field.at());
    };
    // Read every item before checking for failures, so that each error is reported.
    let sizes: Vec<Option<Expr>> = field.items().map(|item| read(reader, item)).collect();
    let terms = sizes.into_iter().map(|size| Some(size?.term)).collect::<Option<_>>()?;
    let at = items.first().unwrap_or(field.node).at.clone();
    Some(Expr { term: Term::Call("dim3".to_owned(), terms), at })
}

/// Parses `text`, and reports a syntax error to `reader`.
pub fn parse(reader: &mut Reader, text: &str, at: &Location) -> Option<Expr> {
    match Expr::parse(text, at) {
        Ok(expression) => Some(expression),
        Err(problem) => {
            reader.report(problem);
            None
        }
    }
}

/// Returns whether `name` is a valid identifier in an expression, and reports an error if not.
pub fn check_name(reader: &mut Reader, name: &SpannedText) -> bool {
    let sanitized = name.text.replace(|character: char| !character.is_alphanumeric(), "_");
    if sanitized == name.text && !sanitized.is_empty() {
        return true;
    }
    let message = format!("`{}` cannot be a name in an expression", name.text);
    reader.error(&name.at, message, format!("use letters, digits and `_`, as in `{sanitized}`"));
    false
}
