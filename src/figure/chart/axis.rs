//! An axis: its range, its round values, and where a value lies along it.

use crate::figure::grouped;

const STEPS_WANTED: f64 = 5.0;
const ROUND_FACTORS: [f64; 3] = [1.0, 2.0, 5.0];
/// A log axis that spans more powers of ten than this marks only those powers.
const MAX_DECADES_SUBDIVIDED: f64 = 2.5;
const MAX_DECADES_MARKED: i32 = 8;
const MAX_DECIMALS: usize = 5;
const LARGEST_IN_DIGITS: f64 = 1e7;
/// Values are kept within this power of ten, so that their differences stay finite.
const LARGEST_EXPONENT: i32 = 300;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scale {
    #[default]
    Linear,
    Log,
}

pub struct Axis {
    pub scale: Scale,
    pub low: f64,
    pub high: f64,
    /// Each with its label.
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    /// From one round value to another. A linear axis includes zero.
    pub fn rounded(scale: Scale, values: &[f64]) -> Self {
        let ticks = match scale {
            Scale::Linear => linear_ticks(range_with_zero(values)),
            Scale::Log => log_ticks(range(values).unwrap_or((1.0, 10.0))),
        };
        let low = ticks.first().map_or(0.0, |(value, _)| *value);
        let high = ticks.last().map_or(1.0, |(value, _)| *value);
        Self { scale, low, high, ticks }
    }

    /// From the least value to the greatest, with no ticks.
    pub fn tight(scale: Scale, values: &[f64]) -> Self {
        let (low, high) = range(values).unwrap_or((1.0, 1.0));
        Self { scale, low, high, ticks: Vec::new() }
    }

    /// 0 at the low end and 1 at the high end.
    pub fn share(&self, value: f64) -> f64 {
        if self.high <= self.low {
            return 0.5;
        }
        match self.scale {
            Scale::Linear => (value - self.low) / (self.high - self.low),
            Scale::Log => (value.log2() - self.low.log2()) / (self.high.log2() - self.low.log2()),
        }
    }

    /// The inverse of [`Self::share`].
    pub fn value_at(&self, share: f64) -> f64 {
        match self.scale {
            Scale::Linear => self.low + share * (self.high - self.low),
            Scale::Log => self.low * (self.high / self.low).powf(share),
        }
    }
}

fn range(values: &[f64]) -> Option<(f64, f64)> {
    let largest = 10f64.powi(LARGEST_EXPONENT);
    let values = || values.iter().map(|value| value.clamp(-largest, largest));
    Some((values().reduce(f64::min)?, values().reduce(f64::max)?))
}

pub fn range_with_zero(values: &[f64]) -> (f64, f64) {
    let (low, high) = range(values).unwrap_or_default();
    if low == 0.0 && high == 0.0 { (0.0, 1.0) } else { (low.min(0.0), high.max(0.0)) }
}

fn linear_ticks((low, high): (f64, f64)) -> Vec<(f64, String)> {
    let rough_step = (high / STEPS_WANTED - low / STEPS_WANTED).max(10f64.powi(-LARGEST_EXPONENT));
    let mut exponent = rough_step.log10().floor() as i32;
    let mut steps = ROUND_FACTORS.iter().map(|factor| factor * 10f64.powi(exponent));
    let step = steps.find(|&step| step >= rough_step).unwrap_or_else(|| {
        exponent += 1;
        10f64.powi(exponent)
    });
    let indices = (low / step).floor() as i64..=(high / step).ceil() as i64;
    indices.map(|index| tick(index as f64 * step, exponent)).collect()
}

fn log_ticks((low, high): (f64, f64)) -> Vec<(f64, String)> {
    let low = low.max(10f64.powi(-LARGEST_EXPONENT));
    let high = high.max(low);
    let (first, last) = (low.log10().floor() as i32, high.log10().floor() as i32 + 1);
    let is_short = high.log10() - low.log10() <= MAX_DECADES_SUBDIVIDED;
    let factors = if is_short { &ROUND_FACTORS[..] } else { &ROUND_FACTORS[..1] };
    let step = (last - first - 1) / MAX_DECADES_MARKED + 1;
    let mut ticks: Vec<(f64, String)> = Vec::new();
    for exponent in (first..last + step).step_by(step as usize) {
        for factor in factors {
            let value = factor * 10f64.powi(exponent);
            // Only the last round value at or below `low` is kept.
            if value <= low {
                ticks.clear();
            }
            ticks.push(tick(value, exponent));
            if value >= high && ticks.len() > 1 {
                return ticks;
            }
        }
    }
    ticks
}

/// A value whose last digit that matters stands for ten to the power `exponent`.
fn tick(value: f64, exponent: i32) -> (f64, String) {
    let decimals = (-exponent).max(0) as usize;
    let text = if value == 0.0 {
        "0".to_owned()
    } else if value.abs() >= LARGEST_IN_DIGITS || decimals > MAX_DECIMALS {
        format!("{value:.1e}")
    } else if decimals > 0 {
        format!("{value:.decimals$}")
    } else {
        let sign = if value < 0.0 { "-" } else { "" };
        format!("{sign}{}", grouped(value.abs().round() as u64))
    };
    (value, text)
}

#[cfg(test)]
mod tests {
    use super::{Axis, Scale};

    fn labels(scale: Scale, values: &[f64]) -> String {
        let ticks = Axis::rounded(scale, values).ticks;
        ticks.into_iter().map(|(_, text)| text).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_enclose_the_values() {
        assert_eq!(labels(Scale::Linear, &[4239.0]), "0 1,000 2,000 3,000 4,000 5,000");
        assert_eq!(labels(Scale::Linear, &[0.07]), "0 0.02 0.04 0.06 0.08");
        assert_eq!(labels(Scale::Linear, &[-3.0, 4.0]), "-4 -2 0 2 4");
        assert_eq!(labels(Scale::Log, &[0.3, 45.0]), "0.2 0.5 1 2 5 10 20 50");
        assert_eq!(labels(Scale::Log, &[0.08, 700.0]), "0.01 0.1 1 10 100 1,000");
        assert_eq!(labels(Scale::Log, &[10.0]), "10 20");
    }

    #[test]
    fn extreme_values_give_few_ticks() {
        assert!(Axis::rounded(Scale::Linear, &[-f64::MAX, f64::MAX]).ticks.len() < 10);
        assert!(Axis::rounded(Scale::Log, &[f64::MIN_POSITIVE, f64::MAX]).ticks.len() < 12);
    }
}
