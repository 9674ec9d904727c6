//! Seals the values that an entry quotes: exact values as displayed text, and timings as numbers.

use super::Digest;
use crate::expr::format::Format;
use crate::expr::value::Value;
use crate::review::seal::{Change, Subject};
use crate::view::table::{Quoted, Variation};

/// A timing may drift by this fraction of its sealed value, or by its column's tolerance if that is
/// larger.
pub const MIN_RELATIVE_TOLERANCE: f64 = 0.1;

/// A quoted number that is expected to drift between runs, with its relative and absolute
/// tolerance.
struct Timing {
    number: f64,
    share: f64,
    amount: f64,
}

impl Timing {
    /// `None` unless the quote is a finite number with a tolerance. A word computed from timings,
    /// such as "faster", is sealed as displayed.
    fn of(quoted: &Quoted) -> Option<Self> {
        let Variation::Within { share, amount } = quoted.variation else { return None };
        let number = quoted.number.filter(|number| number.is_finite())?;
        Some(Self { number, share: share.max(MIN_RELATIVE_TOLERANCE), amount })
    }
}

/// The part of a quote that must not change. For a timing, this is everything except the number.
pub fn fixed_part(quoted: &Quoted) -> String {
    let origin =
        || format!("{} from {}", format_name(quoted.format), quoted.fingerprints().join(" "));
    match Timing::of(quoted) {
        Some(Timing { share, amount, .. }) => {
            format!("within {share} or {amount}, as {}", origin())
        }
        None if quoted.variation == Variation::Any => format!("varies, as {}", origin()),
        None => format!("exactly {}", quoted.text),
    }
}

pub(super) fn digest(subject: Subject, quotes: &[usize]) -> String {
    let mut digest = Digest::default();
    for &quote in quotes {
        digest.field(
            "value",
            subject.resolved.quotes[quote].as_ref().map(fixed_part).unwrap_or_default(),
        );
    }
    digest.finish()
}

/// The timings to store in the seal, rounded to five significant digits.
pub(super) fn timings(subject: Subject, quotes: &[usize]) -> Vec<f64> {
    let quoted = quotes.iter().filter_map(|&quote| subject.resolved.quotes[quote].as_ref());
    let numbers = quoted.filter_map(Timing::of).map(|timing| timing.number);
    numbers.map(|number| format!("{number:.4e}").parse().unwrap_or(number)).collect()
}

/// A change for each timing that is out of tolerance of its `sealed` value.
pub(super) fn moved_timings(subject: Subject, quotes: &[usize], sealed: &[f64]) -> Vec<Change> {
    let mut sealed = sealed.iter();
    let mut changes = Vec::new();
    for &quote in quotes {
        let Some(quoted) = &subject.resolved.quotes[quote] else { continue };
        if Timing::of(quoted).is_none() {
            continue;
        }
        let Some(&number) = sealed.next() else { return vec![Change::Unknown] };
        let change = Change::Timing {
            quote: subject.resolved.written_quote(subject.entry, quote).text.clone(),
            sealed: format_number(quoted, number),
            now: quoted.text.clone(),
        };
        if has_moved(quoted, number) && !changes.contains(&change) {
            changes.push(change);
        }
    }
    if sealed.next().is_some() {
        return vec![Change::Unknown];
    }
    changes
}

/// Whether a timing is out of tolerance of `before`. Always false if both display the same digits.
pub fn has_moved(quoted: &Quoted, before: f64) -> bool {
    let Some(Timing { number, share, amount }) = Timing::of(quoted) else { return false };
    // Keeps a rounding error from turning a drift of exactly 10% into more than 10%.
    const SLACK: f64 = 1.0 + 1e-9;
    let allowed = amount.max(share * before.abs()) * SLACK;
    (number - before).abs() > allowed && format_number(quoted, before) != quoted.text
}

fn format_number(quoted: &Quoted, number: f64) -> String {
    quoted.format.apply(&Value::Real(number))
}

fn format_name(format: Format) -> String {
    match format {
        Format::Automatic => "automatic".to_owned(),
        Format::Decimals(decimals) => format!("{decimals} decimals"),
        Format::Percent(decimals) => format!("percent with {decimals} decimals"),
        Format::Plain => "plain".to_owned(),
        Format::Hex => "hex".to_owned(),
        Format::Bytes => "bytes".to_owned(),
        Format::Code => "code".to_owned(),
    }
}
