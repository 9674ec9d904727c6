//! The values that an entry quotes. An exact one is sealed as it is shown, and a timing as a number.

use super::Digest;
use crate::expr::format::Format;
use crate::expr::value::Value;
use crate::review::seal::{Change, Subject};
use crate::view::table::{Quoted, Variation};

/// A timing may move by this share of its sealed value, or by its column's tolerance if larger.
pub const MIN_SHARE: f64 = 0.1;

/// A quoted number that is expected to move a little from run to run.
struct Timing {
    number: f64,
    share: f64,
    amount: f64,
}

impl Timing {
    /// `None` too for a word that is chosen by timings, such as "faster": that is sealed as shown.
    fn of(quoted: &Quoted) -> Option<Self> {
        let Variation::Within { share, amount } = quoted.variation else { return None };
        let number = quoted.number.filter(|number| number.is_finite())?;
        Some(Self { number, share: share.max(MIN_SHARE), amount })
    }
}

/// All that must stay exactly as it was, which for a timing is everything but its number.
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

/// The numbers to store, to five significant digits.
pub(super) fn timings(subject: Subject, quotes: &[usize]) -> Vec<f64> {
    let quoted = quotes.iter().filter_map(|&quote| subject.resolved.quotes[quote].as_ref());
    let numbers = quoted.filter_map(Timing::of).map(|timing| timing.number);
    numbers.map(|number| format!("{number:.4e}").parse().unwrap_or(number)).collect()
}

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
            sealed: shown(quoted, number),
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

/// Whether a timing is too far from `before`. It is not if the page shows the same digits.
pub fn has_moved(quoted: &Quoted, before: f64) -> bool {
    let Some(Timing { number, share, amount }) = Timing::of(quoted) else { return false };
    // So that a move of exactly 10% is not "over 10%" by a rounding error.
    const SLACK: f64 = 1.0 + 1e-9;
    let allowed = amount.max(share * before.abs()) * SLACK;
    (number - before).abs() > allowed && shown(quoted, before) != quoted.text
}

fn shown(quoted: &Quoted, number: f64) -> String {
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
