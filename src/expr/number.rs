//! Extracts a number from text that a program printed or a person wrote.

use super::value::Value;

/// Returns the first number in `text`. Accepts a sign, thousands separators, a fraction, an
/// exponent and `0x` hexadecimal.
pub fn first_in(text: &str) -> Option<Value> {
    let (mut before, mut rest) = text.split_at(text.find(|next: char| next.is_ascii_digit())?);
    let mut number = String::new();
    if let Some(earlier) = strip_number_prefix(before, &['.']) {
        (before, rest) = (earlier, &text[earlier.len()..]);
    }
    if strip_number_prefix(before, &['-', '−']).is_some() {
        number.push('-');
    }
    if let Some(whole) = hexadecimal(rest) {
        return Value::checked_integer(if number.is_empty() { whole } else { -whole });
    }
    number += take_digits(&mut rest);
    while let Some(mut group) = rest.strip_prefix(',')
        && let digits = take_digits(&mut group)
        && digits.len() == 3
    {
        number += digits;
        rest = group;
    }
    for marks in [&["."][..], &["e", "e-", "e+", "E", "E-", "E+"]] {
        let has_digits = |mark: &&&str| {
            rest.strip_prefix(**mark)
                .is_some_and(|after| after.starts_with(|next: char| next.is_ascii_digit()))
        };
        if let Some(mark) = marks.iter().find(has_digits) {
            rest = &rest[mark.len()..];
            number += mark;
            number += take_digits(&mut rest);
        }
    }
    number.parse().ok().and_then(Value::checked_integer).or(number.parse().ok().map(Value::Real))
}

/// Strips a trailing character in `marks`, unless that character follows a letter or a dot. The
/// hyphen in `block-3` is not a sign, and the dot in `Fig.5` is not a decimal point.
fn strip_number_prefix<'a>(text: &'a str, marks: &[char]) -> Option<&'a str> {
    text.strip_suffix(marks)
        .filter(|earlier| !earlier.ends_with(|last: char| last.is_alphabetic() || last == '.'))
}

/// Parses a `0x` number of at most 64 bits at the start of `text`.
fn hexadecimal(text: &str) -> Option<i128> {
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X"))?;
    let digits = digits.split(|next: char| !next.is_ascii_hexdigit()).next()?;
    u64::from_str_radix(digits, 16).ok().map(i128::from)
}

fn take_digits<'a>(text: &mut &'a str) -> &'a str {
    let (digits, rest) =
        text.split_at(text.find(|next: char| !next.is_ascii_digit()).unwrap_or(text.len()));
    *text = rest;
    digits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_first_number_in_full() {
        let cases = [
            ("max error 1.5e-07", Value::Real(1.5e-7)),
            ("x=.5", Value::Real(0.5)),
            ("x=-.5E+3 s", Value::Real(-500.0)),
            ("wrong from 135,168.", Value::Integer(135_168)),
            ("thread (1,2,3)", Value::Integer(1)),
            ("−4 elements", Value::Integer(-4)),
            ("block-3", Value::Integer(3)),
            ("waiting...5", Value::Integer(5)),
            ("mask 0xff00", Value::Integer(0xFF00)),
            ("12.6.3", Value::Real(12.6)),
            ("2errors", Value::Integer(2)),
        ];
        for (text, value) in cases {
            assert_eq!(first_in(text), Some(value), "{text}");
        }
        assert_eq!(first_in("none"), None);
    }
}
