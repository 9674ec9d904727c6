//! Formats values for display.

use super::value::Value;

/// A display format, as given by a column's `format` or a quote's `as`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Three significant digits, and every digit before the decimal point.
    #[default]
    Automatic,
    /// A fixed number of decimal places.
    Decimals(usize),
    /// A percentage with a fixed number of decimal places.
    Percent(usize),
    /// The stored value, with no rounding or separators.
    Plain,
    Hex,
    /// A size in B, KiB, MiB, GiB or TiB.
    Bytes,
    /// Like `Plain`, but shown in the code font.
    Code,
}

impl Format {
    /// The hint for an invalid format.
    pub const HELP: &str = "write `0`, `0.00`, `0%`, `0.0%`, `plain`, `hex`, `bytes` or `code`";

    /// Parses a format name, or a pattern such as `0.00` or `0%`.
    pub fn parse(text: &str) -> Option<Self> {
        let decimals = |pattern: &str| match pattern.strip_prefix("0.") {
            Some(zeros) if zeros.len() <= 17 && zeros.bytes().all(|byte| byte == b'0') => {
                Some(zeros.len())
            }
            _ => (pattern == "0").then_some(0),
        };
        match text.trim() {
            "plain" => Some(Self::Plain),
            "hex" => Some(Self::Hex),
            "bytes" => Some(Self::Bytes),
            "code" => Some(Self::Code),
            text => match text.strip_suffix('%') {
                Some(pattern) => decimals(pattern).map(Self::Percent),
                None => decimals(text).map(Self::Decimals),
            },
        }
    }

    /// Whether the format implies that the value can have a fractional part.
    pub fn shows_fraction(self) -> bool {
        matches!(self, Self::Decimals(1..) | Self::Percent(_))
    }

    /// Formats `value`.
    pub fn apply(self, value: &Value) -> String {
        match (self, value) {
            (_, Value::None) => "–".to_owned(),
            (_, Value::Bool(truth)) => if *truth { "yes" } else { "no" }.to_owned(),
            (_, Value::Text(text)) => text.clone(),
            (_, Value::Shape(shape)) => {
                shape.map(|size| self.apply(&u64::from(size).into())).join(" × ")
            }
            (Self::Plain | Self::Code, Value::Integer(whole)) => whole.to_string(),
            (Self::Hex, Value::Integer(whole)) if *whole >= 0 => format!("{whole:#x}"),
            (Self::Automatic | Self::Hex | Self::Decimals(0), Value::Integer(whole)) => {
                group_thousands(&whole.to_string())
            }
            (_, Value::Integer(whole)) => self.real(*whole as f64),
            (_, Value::Real(real)) => self.real(*real),
        }
    }

    fn real(self, real: f64) -> String {
        match self {
            _ if !real.is_finite() => real.to_string(),
            Self::Plain | Self::Code => real.to_string(),
            Self::Decimals(decimals) => fixed(real, decimals),
            Self::Percent(decimals) => fixed(real * 100.0, decimals) + "%",
            Self::Bytes => {
                let power = (1..=4).take_while(|power| real.abs() >= 1024f64.powi(*power)).count();
                let amount = Self::Automatic.real(real / 1024f64.powi(power as i32));
                format!("{amount} {}", ["B", "KiB", "MiB", "GiB", "TiB"][power])
            }
            Self::Automatic | Self::Hex => match real.abs() {
                size if size >= 1e21 || (size < 1e-4 && size > 0.0) => format!("{real:.2e}"),
                _ if real.fract() == 0.0 => fixed(real, 0),
                size => {
                    let decimals =
                        [0.001, 0.01, 0.1, 1.0, 10.0, 100.0].iter().filter(|&&step| size < step);
                    let text = fixed(real, decimals.count());
                    // An exact 0.5 is not padded, while 0.5001 is shown as `0.500`.
                    if text.parse() == Ok(real) { real.to_string() } else { text }
                }
            },
        }
    }
}

/// Formats with `decimals` decimal places. Halves round away from zero, as readers expect.
fn fixed(real: f64, decimals: usize) -> String {
    let scale = 10f64.powi(decimals as i32);
    let rounded = if (real * scale).abs() < 1e15 { (real * scale).round() / scale } else { real };
    // Adding zero turns -0 into 0.
    group_thousands(&format!("{:.decimals$}", rounded + 0.0))
}

fn group_thousands(number: &str) -> String {
    let first_digit = usize::from(number.starts_with('-'));
    let point = number.find('.').unwrap_or(number.len());
    let mut text = String::new();
    for (index, character) in number.char_indices() {
        if index > first_digit && index < point && (point - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(character);
    }
    text
}

/// Formats a value for a diagnostic. Numbers keep every digit, and text is quoted and cut at 200
/// characters.
pub fn literal(value: &Value) -> String {
    match value {
        Value::None => "none".to_owned(),
        Value::Bool(truth) => truth.to_string(),
        Value::Text(text) if text.chars().count() > 200 => {
            format!("{:?}...", text.chars().take(200).collect::<String>())
        }
        Value::Text(text) => format!("{text:?}"),
        _ => Format::Plain.apply(value),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_match_the_documentation() {
        let cases = [
            (None, Value::Real(1234.567), "1,235"),
            (None, Value::Real(0.896), "0.896"),
            (None, Value::Real(0.5), "0.5"),
            (None, Value::Real(12.04), "12.0"),
            (None, Value::Real(0.000_001_5), "1.50e-6"),
            (None, Value::Integer(-135_168), "-135,168"),
            (None, Value::Integer(u64::MAX.into()), "18,446,744,073,709,551,615"),
            (None, Value::Shape([1024, 1024, 64]), "1,024 × 1,024 × 64"),
            (Some("0.00"), Value::Real(1234.567), "1,234.57"),
            (Some("0"), Value::Real(2.5), "3"),
            (Some("0.0"), Value::Real(-0.01), "0.0"),
            (Some("0.0%"), Value::Real(0.896), "89.6%"),
            (Some("plain"), Value::Integer(2000), "2000"),
            (Some("hex"), Value::Integer(1234), "0x4d2"),
            (Some("bytes"), Value::Integer(49152), "48 KiB"),
        ];
        for (format, value, text) in cases {
            let format = format.map_or(Format::Automatic, |format| Format::parse(format).unwrap());
            assert_eq!(format.apply(&value), text);
        }
        assert_eq!(Format::parse("%.2f"), None);
    }
}
