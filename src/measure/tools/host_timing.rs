//! Provides the timing helpers glossgen.h and glossgen.py, and summarizes the samples that they
//! write.

use std::path::Path;

use serde::Deserialize;

use super::read_report;
use crate::evaluator::HOLD_SOURCE;
use crate::evaluator::gpu::{RunError, Timing};
use crate::measure::sampling::{Sample, Samples};
use crate::results::MAX_ROWS;
use crate::support::hinted::HintedError;
use crate::support::maps::IndexMap;

/// The environment variable with the path of the samples file, to which a helper appends one line
/// for each timed call. If the variable is unset, as under a profiler, the helper makes the call
/// once between two hold kernels.
pub const SAMPLES_VARIABLE: &str = "GLOSSGEN_SAMPLES";
pub const PYTHON_MODULE: &str = include_str!("glossgen.py");
const MAX_SAMPLES: usize = 10_000;

/// The source of `<glossgen.h>`, including the hold kernel.
pub fn cpp_header() -> String {
    // The kernel must be `static`, because several files of one program may include the header.
    let hold = HOLD_SOURCE.replace("extern \"C\"", "static");
    format!("#pragma once\n{hold}{}", include_str!("glossgen.h"))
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
