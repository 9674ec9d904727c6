//! Provides the timing helpers glossgen.h and glossgen.py, and summarizes the samples that they
//! write.

use std::path::Path;

use serde::Deserialize;

use super::read_report;
use crate::evaluator::evidence::KernelCounters;
use crate::evaluator::gpu::{RunError, Timing};
use crate::evaluator::{HOLD_KERNEL, HOLD_SOURCE};
use crate::measure::sampling::{Sample, Samples};
use crate::results::MAX_ROWS;
use crate::support::hinted::HintedError;
use crate::support::maps::IndexMap;

/// The environment variable with the path of the samples file, to which a helper appends one line
/// for each timed call. If the variable is unset, as under a profiler, the helper makes the call
/// once between two hold kernels.
pub const SAMPLES_VARIABLE: &str = "GLOSSGEN_SAMPLES";
/// The environment variable that makes glossgen.h precede a profiled call that has `warm_cache`
/// with a warm-up call. glossgen.py always does so.
pub const WARM_UP_VARIABLE: &str = "GLOSSGEN_WARM_UP";
pub const PYTHON_MODULE: &str = include_str!("glossgen.py");
const MAX_SAMPLES: usize = 10_000;

/// The source of `<glossgen.h>`, including the hold kernel.
pub fn cpp_header() -> String {
    // The kernel must be `static`, because several files of one program may include the header.
    let hold = HOLD_SOURCE.replace("extern \"C\"", "static");
    format!("#pragma once\n{hold}{}", include_str!("glossgen.h"))
}

/// Combines two profiles of one program: each timed call for which `is_warm` is true has its
/// kernels from `warm`, and everything else comes from `cold`.
pub fn with_warm_calls(
    cold: &[KernelCounters],
    warm: &[KernelCounters],
    is_warm: &[bool],
) -> Result<Vec<KernelCounters>, RunError> {
    let is_marker = |counters: &KernelCounters| counters.kernel.starts_with(HOLD_KERNEL);
    let mut warm_parts = warm.split_inclusive(is_marker);
    let mut kernels = Vec::new();
    // The parts alternate between untimed code and a timed call.
    for (index, mut part) in cold.split_inclusive(is_marker).enumerate() {
        let warm_part = warm_parts.next();
        if index % 2 == 1 && is_warm.get(index / 2) == Some(&true) {
            part = warm_part.ok_or_else(|| {
                RunError::Broken("Nsight Compute recorded no warm run of a timed call".to_owned())
            })?;
        }
        kernels.extend_from_slice(part);
    }
    Ok(kernels)
}

#[derive(Deserialize)]
struct TimedCall {
    name: String,
    warm_cache: bool,
    blocks_host: bool,
    top_mhz: f64,
    samples: Vec<Sample>,
}

/// Reads the samples file, and returns the timing of each call by name.
pub fn read(path: &Path) -> Result<IndexMap<String, Timing>, RunError> {
    parse(&read_report(path)?)
}

pub fn parse(lines: &str) -> Result<IndexMap<String, Timing>, RunError> {
    let unreadable = || RunError::Broken("its timings cannot be read".to_owned());
    let mut timings = IndexMap::default();
    for line in lines.lines().take(MAX_ROWS) {
        let call: TimedCall = serde_json::from_str(line).map_err(|_| unreadable())?;
        let mut samples = Samples::new(call.top_mhz);
        call.samples.into_iter().take(MAX_SAMPLES).for_each(|sample| samples.add(sample));
        let timing = Timing {
            warm_cache: call.warm_cache,
            blocks_host: call.blocks_host,
            ..samples.timing().ok_or_else(unreadable)?
        };
        if timings.insert(call.name.clone(), timing).is_some() {
            let message = format!("times two calls as `{:.200}`", call.name);
            return Err(RunError::Program(HintedError::new(
                message,
                "give each timed call a distinct name",
            )));
        }
    }
    Ok(timings)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_warm_calls_come_from_the_warm_profile() {
        let profile = |names: &str| -> Vec<KernelCounters> {
            let kernel = |name: &str| name.replace('|', HOLD_KERNEL);
            let counters = |name| KernelCounters { kernel: kernel(name), metrics: [].into() };
            names.split(' ').map(counters).collect()
        };
        let (cold, warm) = (profile("init | a | | b | end"), profile("INIT | A | B | B | END"));
        let combined = with_warm_calls(&cold, &warm, &[false, true]).unwrap();
        assert_eq!(combined, profile("init | a | | B | end"));
        assert!(with_warm_calls(&cold, &[], &[false, true]).is_err());
    }
}
