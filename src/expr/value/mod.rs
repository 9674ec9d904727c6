//! The values of expressions and table cells, and their JSON form in records.

mod tolerance;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

pub use tolerance::Tolerance;

/// The result of an expression.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "Json", try_from = "Json")]
pub enum Value {
    /// A missing value. Arithmetic on `None` yields `None`.
    None,
    Bool(bool),
    /// An integer. `i128` covers both `long long` and `unsigned long long`.
    Integer(i128),
    Real(f64),
    Text(String),
    /// A `dim3`.
    Shape([u32; 3]),
}

impl Value {
    /// Returns an integer or a real value as `f64`.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Integer(whole) => Some(whole as f64),
            Self::Real(real) => Some(real),
            _ => None,
        }
    }

    /// Returns the value as an integer if the conversion is lossless, so that `1e6` can be a
    /// length.
    pub fn as_integer(&self) -> Option<i128> {
        match *self {
            Self::Bool(truth) => Some(truth.into()),
            Self::Integer(whole) => Some(whole),
            Self::Real(real) if real.fract() == 0.0 && real.abs() < 2e19 => Some(real as i128),
            _ => None,
        }
    }

    /// Wraps an integer, or returns `None` if the integer needs more than 64 bits.
    pub fn checked_integer(whole: i128) -> Option<Self> {
        (i64::MIN.into()..=u64::MAX.into()).contains(&whole).then_some(Self::Integer(whole))
    }

    /// Compares values across numeric types. NaN equals NaN.
    pub fn same(&self, other: &Self) -> bool {
        match (self.as_integer().zip(other.as_integer()), self.number().zip(other.number())) {
            (Some((a, b)), _) => a == b,
            (_, Some((a, b))) => a == b || (a.is_nan() && b.is_nan()),
            _ => self == other,
        }
    }
}

impl From<u64> for Value {
    fn from(whole: u64) -> Self {
        Self::Integer(whole.into())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        match value {
            Value::None => Json::Null,
            Value::Bool(truth) => truth.into(),
            Value::Integer(whole) if whole < 0 => (whole as i64).into(),
            Value::Integer(whole) => (whole as u64).into(),
            Value::Real(real) if real.is_finite() => real.into(),
            Value::Real(real) => json!({ "real": real.to_string() }),
            Value::Text(text) => text.into(),
            Value::Shape(shape) => json!(shape),
        }
    }
}

impl TryFrom<Json> for Value {
    type Error = &'static str;

    fn try_from(json: Json) -> Result<Self, Self::Error> {
        let value = match json {
            Json::Null => Some(Self::None),
            Json::Bool(truth) => Some(Self::Bool(truth)),
            Json::Number(number) => {
                number.as_i128().map(Self::Integer).or(number.as_f64().map(Self::Real))
            }
            Json::String(text) => Some(Self::Text(text)),
            Json::Array(_) => serde_json::from_value(json).ok().map(Self::Shape),
            Json::Object(_) => {
                json["real"].as_str().and_then(|real| real.parse().ok()).map(Self::Real)
            }
        };
        value.ok_or("this is not a cell's value")
    }
}

/// The content of a table cell: a value and, for a timing, the relative spread of the samples.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "Json", try_from = "Json")]
pub struct CellValue {
    pub value: Value,
    pub spread: Option<f64>,
}

impl From<Value> for CellValue {
    fn from(value: Value) -> Self {
        Self { value, spread: None }
    }
}

impl From<CellValue> for Json {
    fn from(cell: CellValue) -> Self {
        match cell.spread {
            None => cell.value.into(),
            Some(spread) => json!({ "median": cell.value, "spread": spread }),
        }
    }
}

impl TryFrom<Json> for CellValue {
    type Error = &'static str;

    fn try_from(json: Json) -> Result<Self, Self::Error> {
        match json.get("median").zip(json["spread"].as_f64()) {
            Some((median, spread)) => {
                Ok(Self { value: median.clone().try_into()?, spread: Some(spread) })
            }
            None => Value::try_from(json).map(Self::from),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cell_value_round_trips_through_json() {
        let values = [
            Value::None,
            Value::Bool(true),
            Value::Integer(i64::MIN.into()),
            Value::Integer(u64::MAX.into()),
            Value::Real(2.0),
            Value::Real(f64::NEG_INFINITY),
            Value::from("12"),
            Value::Shape([1, 2, 3]),
        ];
        for (value, spread) in values.iter().flat_map(|value| [(value, None), (value, Some(0.01))])
        {
            let cell = CellValue { value: value.clone(), spread };
            let json = serde_json::to_string(&cell).unwrap();
            assert_eq!(serde_json::from_str::<CellValue>(&json).unwrap(), cell, "{json}");
        }
    }
}
