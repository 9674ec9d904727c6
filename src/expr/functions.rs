//! The built-in functions, which every expression can call.

use super::invalid;
use crate::expr::format::literal;
use crate::expr::value::Value;
use crate::support::diagnostic::{Diagnostic, Location};

/// The names of the built-in functions.
pub const FUNCTIONS: &[&str] = &[
    "abs", "ceil", "ceil_div", "contains", "dim3", "floor", "log2", "max", "min", "number", "pow",
    "round", "sqrt",
];

/// Calls a built-in function. Returns `None` if the arguments are invalid for the function.
pub fn apply(function: &str, values: &[Value]) -> Option<Value> {
    let whole = |real: f64| Value::Real(real).as_integer().and_then(Value::checked_integer);
    match (function, values) {
        ("abs", [Value::Integer(a)]) => Value::checked_integer(a.abs()),
        ("abs", [a]) => Some(Value::Real(a.number()?.abs())),
        ("floor" | "ceil" | "round", [a @ Value::Integer(_)]) => Some(a.clone()),
        ("floor", [a]) => whole(a.number()?.floor()),
        ("ceil", [a]) => whole(a.number()?.ceil()),
        ("round", [a]) => whole(a.number()?.round()),
        ("sqrt", [a]) => Some(Value::Real(a.number()?.sqrt())),
        ("log2", [a]) => Some(Value::Real(a.number()?.log2())),
        ("pow", [a, b]) => Some(Value::Real(a.number()?.powf(b.number()?))),
        ("min", [Value::Integer(a), Value::Integer(b)]) => Some(Value::Integer(*a.min(b))),
        ("max", [Value::Integer(a), Value::Integer(b)]) => Some(Value::Integer(*a.max(b))),
        ("min", [a, b]) => Some(Value::Real(a.number()?.min(b.number()?))),
        ("max", [a, b]) => Some(Value::Real(a.number()?.max(b.number()?))),
        ("ceil_div", [a, b]) => {
            let (a, b) =
                (u64::try_from(a.as_integer()?).ok()?, u64::try_from(b.as_integer()?).ok()?);
            (b > 0).then(|| a.div_ceil(b).into())
        }
        ("dim3", [_] | [_, _] | [_, _, _]) => {
            let mut shape = [1; 3];
            for (size, value) in shape.iter_mut().zip(values) {
                *size = value.as_integer()?.try_into().ok()?;
            }
            Some(Value::Shape(shape))
        }
        ("contains", [Value::Text(text), Value::Text(part)]) => {
            Some(Value::Bool(text.contains(part)))
        }
        ("number", [Value::Text(text)]) => {
            Some(super::number::first_in(text).unwrap_or(Value::None))
        }
        ("number", [a]) => a.number().map(|_| a.clone()),
        _ => None,
    }
}

/// Converts a value to a boolean as C does. Returns `None` for [`Value::None`].
pub fn truth(value: &Value, at: &Location) -> Result<Option<bool>, Diagnostic> {
    match value {
        Value::None => Ok(None),
        Value::Bool(truth) => Ok(Some(*truth)),
        Value::Integer(_) | Value::Real(_) => Ok(Some(value.number() != Some(0.0))),
        _ => Err(invalid(
            at,
            format!("{} is neither true nor false", literal(value)),
            "compare it with `==`",
        )),
    }
}

/// Creates the error for an operator, cast or function that does not accept `values`.
pub fn invalid_operands(operation: &str, values: &[Value], at: &Location) -> Diagnostic {
    let given = values.iter().map(literal).collect::<Vec<_>>().join(", ");
    let help = "check the number and types of the operands; read a part of a shape as `block.x`";
    invalid(at, format!("`{operation}` cannot take ({given})"), help)
}
