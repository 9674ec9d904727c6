//! Reduces timing samples to a median and a spread, for both kernels and host calls.

use std::time::Duration;

use serde::Deserialize;

use crate::evaluator::gpu::Timing;

const MIN_SAMPLING_TIME: Duration = Duration::from_millis(100);
const MAX_SAMPLING_TIME: Duration = Duration::from_secs(2);
/// The number of samples that is enough when their spread is low.
const SAMPLES_IF_STABLE: usize = 25;
/// The number of samples that is enough for a stable median, whatever their spread.
const SAMPLES_IF_NOISY: usize = 1000;
const MIN_SAMPLES: usize = 5;
const MAX_STABLE_SPREAD: f64 = 0.005;
/// The smallest spread that the resolution of CUDA events can show.
const RESOLUTION_US: f64 = 0.05;
/// An SM clock below this fraction of the maximum counts as throttled, as in nvbench.
const THROTTLED_BELOW: f64 = 0.75;

/// The Rust view of `gg_hold_state` in hold.cuh.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct HoldState {
    pub released: i32,
    pub expired: i32,
    pub mhz: i32,
}

/// One timed execution.
#[derive(Clone, Copy, Deserialize)]
pub struct Sample {
    pub us: f64,
    /// The SM clock, measured next to the timed work.
    pub mhz: f64,
    /// Whether the hold kernel timed out, in which case the time may include host delays.
    pub late: bool,
}

/// Collects samples, and decides when there are enough.
pub struct Samples {
    top_mhz: f64,
    /// The times of the samples that were neither late nor throttled. `good` and `all` are sorted.
    good: Vec<f64>,
    all: Vec<f64>,
    throttled: usize,
    late: usize,
}

impl Samples {
    /// `top_mhz` is the GPU's maximum SM clock.
    pub fn new(top_mhz: f64) -> Self {
        Self { top_mhz, good: Vec::new(), all: Vec::new(), throttled: 0, late: 0 }
    }

    pub fn add(&mut self, sample: Sample) {
        let insert = |sorted: &mut Vec<f64>| {
            sorted.insert(sorted.partition_point(|&time| time < sample.us), sample.us)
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

    /// The median and spread so far, or `None` if there are no samples. Late and throttled samples
    /// count only if there are too few others.
    pub fn timing(&self) -> Option<Timing> {
        let keeps_bad_samples = self.good.len() < MIN_SAMPLES.min(self.all.len());
        let sorted = if keeps_bad_samples { &self.all } else { &self.good };
        let last = sorted.len().checked_sub(1)?;
        let quantile = |fraction: f64| {
            let rank = fraction * last as f64;
            sorted[rank.floor() as usize] * (1.0 - rank.fract())
                + sorted[rank.ceil() as usize] * rank.fract()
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

    /// Returns the timing if sampling can stop after `elapsed`.
    pub fn final_timing(&self, elapsed: Duration) -> Option<Timing> {
        let timing = self.timing()?;
        let is_stable =
            timing.spread <= MAX_STABLE_SPREAD.max(2.0 * RESOLUTION_US / timing.median_us);
        let required = if is_stable { SAMPLES_IF_STABLE } else { SAMPLES_IF_NOISY };
        let is_enough = (self.good.len() >= required && elapsed >= MIN_SAMPLING_TIME)
            || (self.all.len() >= MIN_SAMPLES && elapsed >= MAX_SAMPLING_TIME);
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
    fn sampling_continues_until_stable_or_out_of_time() {
        let stops = |step: f64, count: u32, elapsed| {
            samples((0..count).map(|index| 100.0 + step * f64::from(index % 4)))
                .final_timing(elapsed)
                .is_some()
        };
        assert!(stops(0.1, 25, MIN_SAMPLING_TIME) && !stops(0.1, 24, MIN_SAMPLING_TIME));
        assert!(stops(5.0, 1000, MIN_SAMPLING_TIME) && !stops(5.0, 500, MIN_SAMPLING_TIME));
        assert!(stops(5.0, 500, MAX_SAMPLING_TIME) && !stops(5.0, 2, MAX_SAMPLING_TIME));
    }

    #[test]
    fn throttled_and_late_samples_are_dropped_unless_there_are_no_others() {
        for (good, median, is_kept) in [(5, 100.0, false), (4, 200.0, true)] {
            let mut samples = samples(vec![100.0; good]);
            for _ in 0..30 {
                samples.add(Sample { us: 200.0, mhz: 1000.0, late: false });
            }
            samples.add(Sample { us: 900.0, mhz: 1900.0, late: true });
            assert!(samples.final_timing(MIN_SAMPLING_TIME).is_none());
            let timing = samples.final_timing(MAX_SAMPLING_TIME).unwrap();
            assert_eq!(
                (timing.median_us, timing.keeps_bad_samples, timing.throttled, timing.late),
                (median, is_kept, 30, 1)
            );
        }
    }
}
