//! Parses dates in the formats that people commonly write. A date whose day and month could be
//! swapped is rejected.

use jiff::civil::Date;

use crate::support::hinted::HintedError;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Parses a date. For a timestamp, the time and the time zone are ignored.
pub fn parse(text: &str) -> Result<Date, HintedError> {
    let numbers: Vec<&str> = without_time(text)
        .split(|c: char| !c.is_ascii_digit())
        .filter(|digits| !digits.is_empty())
        .collect();
    let is_year = |digits: &str| digits.len() == "2026".len();
    let date = match (named_month(text), numbers.as_slice()) {
        (Some(month), [day, year] | [year, day]) if is_year(year) => {
            from_digits(year, &month.to_string(), day)
        }
        (None, [year, month, day]) if is_year(year) => from_digits(year, month, day),
        (None, [digits]) if digits.len() == "20260830".len() => {
            from_digits(&digits[..4], &digits[4..6], &digits[6..])
        }
        (None, [first, second, year]) if is_year(year) => match (first.parse(), second.parse()) {
            (Ok(first @ 1..=12), Ok(second @ 1..=12)) if first != second => {
                return Err(ambiguous(text, year, first, second));
            }
            (Ok(13..), _) => from_digits(year, second, first),
            _ => from_digits(year, first, second),
        },
        _ => None,
    };
    let help = "write the date as 2026-08-30: year, month, day";
    date.ok_or_else(|| HintedError::new(format!("`{text}` is not a date"), help))
}

/// Whether `date` is certainly in the future, whatever the time zones of the editor and this
/// machine.
pub fn is_in_future(date: Date) -> bool {
    /// How far a local date can be ahead of the UTC date.
    const MAX_DAYS_AHEAD: i64 = 1;
    let today = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date();
    date.duration_since(today).as_hours() / 24 > MAX_DAYS_AHEAD
}

fn from_digits(year: &str, month: &str, day: &str) -> Option<Date> {
    if year.starts_with('0') {
        return None;
    }
    Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok()
}

fn ambiguous(text: &str, year: &str, first: u8, second: u8) -> HintedError {
    let interpretation =
        |day: u8, month: u8| format!("{year}-{month:02}-{day:02} for {day} {}", month_name(month));
    let help =
        format!("write {}, or {}", interpretation(first, second), interpretation(second, first));
    HintedError::new(format!("the date `{text}` is ambiguous"), help)
}

fn without_time(text: &str) -> &str {
    match text.split_once(':') {
        Some((with_hour, _)) => with_hour.trim_end_matches(|c: char| c.is_ascii_digit()),
        None => text,
    }
}

/// Whether `word` is a month's name, or an abbreviation of at least three letters.
pub fn is_month(word: &str) -> bool {
    named_month(word).is_some()
}

/// The number (1 to 12) of the first month that `text` names, in full or abbreviated.
fn named_month(text: &str) -> Option<usize> {
    for word in text.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() >= 3) {
        let word = word.to_lowercase();
        if let Some(index) = MONTHS.iter().position(|month| month.starts_with(&word)) {
            return Some(index + 1);
        }
    }
    None
}

fn month_name(number: u8) -> String {
    let name = MONTHS[usize::from(number) - 1];
    name[..1].to_uppercase() + &name[1..]
}
