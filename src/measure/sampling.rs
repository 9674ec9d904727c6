//! Turns the samples of a timing into a median and a spread, for kernels and host calls alike.

use std::time::Duration;

use serde::Deserialize;

use crate::evaluator::gpu::Timing;

const SHORTEST: Duration = Duration::from_millis(100);
const LONGEST: Duration = Duration::from_secs(2);
const ENOUGH_SAMPLES: usize = 25;
/// So many fix the median, however they are spread.
const AMPLE_SAMPLES: usize = 1000;
const MIN_SAMPLES: usize = 5;
const QUIET_SPREAD: f64 = 0.005;
/// Events tick too coarsely to show a smaller spread than this.
const RESOLUTION_US: f64 = 0.05;
/// A clock under this share of the card's top speed is throttled. nvbench draws the same line.
const THROTTLED_BELOW: f64 = 0.75;

/// The `gg_hold_state` of hold.cuh.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Hold {
    pub released: i32,
    pub expired: i32,
    pub mhz: i32,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Sample {
    pub us: f64,
    /// The SM's clock, read next to the timed work.
    pub mhz: f64,
    /// Whether the hold kernel gave up, so that the host's delays may be in the time.
    pub late: bool,
}

pub struct Samples {
    top_mhz: f64,
    /// Both are sorted.
    good: Vec<f64>,
    all: Vec<f64>,
    throttled: usize,
    late: usize,
}

impl Samples {
    pub fn new(top_mhz: f64) -> Self {
        Self { top_mhz, good: Vec::new(), all: Vec::new(), throttled: 0, late: 0 }
    }

    pub fn add(&mut self, sample: Sample) {
        let insert = |sorted: &mut Vec<f64>| {
            sorted.insert(sorted.partition_point(|&known| known < sample.us), sample.us)
        };
        insert(&mut self.all);
        if sample.late {
            self.late += 1;
        } else if sample.mhz < THROTTLED_BELOW * self.top_mhz {
            self.throttled += 1;
        } else {
            insert(&mut self.good);
        }
    }

    /// `None` until there is a sample.
    pub fn timing(&self) -> Option<Timing> {
        let keeps_bad_samples = self.good.len() < MIN_SAMPLES.min(self.all.len());
        let sorted = if keeps_bad_samples { &self.all } else { &self.good };
        let last = sorted.len().checked_sub(1)?;
        let quantile = |fraction: f64| {
            let place = fraction * last as f64;
            sorted[place.floor() as usize] * (1.0 - place.fract())
                + sorted[place.ceil() as usize] * place.fract()
        };
        let median_us = quantile(0.5).max(RESOLUTION_US);
        let spread = ((quantile(0.75) - quantile(0.25)) / 2.0).max(RESOLUTION_US) / median_us;
        let (throttled, late) = (self.throttled, self.late);
        Some(Timing {
            median_us,
            spread,
            samples: sorted.len(),
            throttled,
            late,
            keeps_bad_samples,
            ..Timing::default()
        })
    }

    /// The timing, once sampling can stop.
    pub fn final_timing(&self, spent: Duration) -> Option<Timing> {
        let timing = self.timing()?;
        let is_quiet = timing.spread <= QUIET_SPREAD.max(2.0 * RESOLUTION_US / timing.median_us);
        let wanted = if is_quiet { ENOUGH_SAMPLES } else { AMPLE_SAMPLES };
        let is_enough = (self.good.len() >= wanted && spent >= SHORTEST)
            || (self.all.len() >= MIN_SAMPLES && spent >= LONGEST);
        is_enough.then_some(timing)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples(times: impl IntoIterator<Item = f64>) -> Samples {
        let mut samples = Samples::new(2000.0);
        times.into_iter().for_each(|us| samples.add(Sample { us, mhz: 1900.0, late: false }));
        samples
    }

    #[test]
    fn an_outlier_moves_neither_median_nor_spread() {
        let timing = samples([5000.0, 98.0, 99.0, 100.0, 101.0]).timing().unwrap();
        assert_eq!((timing.median_us, timing.spread), (100.0, 0.01));
    }

    #[test]
    fn sampling_goes_on_until_it_is_quiet_or_out_of_time() {
        let stops = |step: f64, count: u32, spent| {
            samples((0..count).map(|index| 100.0 + step * f64::from(index % 4)))
                .final_timing(spent)
                .is_some()
        };
        assert!(stops(0.1, 25, SHORTEST) && !stops(0.1, 24, SHORTEST));
        assert!(stops(5.0, 1000, SHORTEST) && !stops(5.0, 500, SHORTEST));
        assert!(stops(5.0, 500, LONGEST) && !stops(5.0, 2, LONGEST));
    }

    #[test]
    fn throttled_and_late_samples_are_dropped_unless_there_are_no_others() {
        for (good, median, is_kept) in [(5, 100.0, false), (4, 200.0, true)] {
            let mut samples = samples(vec![100.0; good]);
            for _ in 0..30 {
                samples.add(Sample { us: 200.0, mhz: 1000.0, late: false });
            }
            samples.add(Sample { us: 900.0, mhz: 1900.0, late: true });
            assert!(samples.final_timing(SHORTEST).is_none());
            let timing = samples.final_timing(LONGEST).unwrap();
            assert_eq!(
                (timing.median_us, timing.keeps_bad_samples, timing.throttled, timing.late),
                (median, is_kept, 30, 1)
            );
        }
    }
}
