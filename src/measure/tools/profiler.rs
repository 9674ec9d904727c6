//! Reads hardware counters with Nsight Compute (ncu).

use std::ffi::OsString;

use super::{Tool, read_report};
use crate::evaluator::evidence::KernelCounters;
use crate::evaluator::gpu::RunError;
use crate::expr::value::Value;
use crate::measure::process::{Launcher, ScratchDir, Wrapper};
use crate::support::hinted::HintedError;

/// By default, ncu would lock the GPU's clocks for every user of the machine.
const NO_CLOCK_CONTROL: [&str; 2] = ["--clock-control", "none"];

pub fn find(launcher: &Launcher) -> Result<Tool, HintedError> {
    Tool::find(launcher, "ncu", &[&NO_CLOCK_CONTROL[..], &["--version"]].concat(), "Nsight Compute")
}

/// The settings of one ncu run.
pub struct ProfileOptions<'a> {
    pub metrics: &'a [String],
    pub warm_cache: bool,
    /// If false, ncu profiles only between the program's `cuProfilerStart` and `cuProfilerStop`.
    pub from_start: bool,
}

/// Calls `run` with the ncu command prefix. Returns each kernel's counters.
pub fn profile(
    ncu: &Tool,
    profile: &ProfileOptions,
    run: impl FnOnce(&Wrapper) -> Result<(), RunError>,
) -> Result<Vec<KernelCounters>, RunError> {
    let folder = ScratchDir::new()?;
    let log = folder.path().join("counters.csv");
    let metrics = profile.metrics.join(",");
    let options = [
        NO_CLOCK_CONTROL,
        // The user's configuration file could override any of these options.
        ["--config-file", "off"],
        ["--target-processes", "all"],
        ["--cache-control", if profile.warm_cache { "none" } else { "all" }],
        ["--profile-from-start", if profile.from_start { "on" } else { "off" }],
        ["--print-units", "base"],
        ["--metrics", &metrics],
        ["--csv", "--log-file"],
    ];
    let mut argv = vec![ncu.path.clone().into_os_string()];
    argv.extend(options.into_iter().flatten().map(OsString::from));
    argv.push(log.clone().into());
    let outcome = run(&Wrapper { argv, folder: folder.path().to_owned() });
    folder.check_space()?;
    // Report ncu's error first, because it says more than the failure of the profiled program.
    let kernels = parse(&read_report(&log)?)?;
    outcome.map(|()| kernels)
}

/// Parses ncu's CSV log, and turns ncu's errors into diagnostics.
pub fn parse(log: &str) -> Result<Vec<KernelCounters>, RunError> {
    if log.contains("ERR_NVGPUCTRPERM") {
        return Err(RunError::Unavailable(HintedError::new(
            "cannot read this GPU's counters: the driver denies them to this user",
            "run as root, or load the driver with `NVreg_RestrictProfilingToAdminUsers=0`; a container needs `--cap-add PERFMON`; before driver 565, root needs `--no-sandbox` too",
        )));
    }
    let is_profiler_error = |error: &&str| !error.contains("application returned an error code");
    if let Some(error) =
        log.lines().filter_map(|line| line.strip_prefix("==ERROR== ")).find(is_profiler_error)
    {
        let message = format!("cannot be profiled: Nsight Compute says `{error:.200}`");
        if error.contains("LaunchFailed") {
            return Err(RunError::Program(HintedError::new(
                message,
                "counters need kernels that run without a fault",
            )));
        }
        let help = "stop other profilers and DCGM, and check that this version supports the GPU and its driver";
        return Err(RunError::Unavailable(HintedError::new(message, help)));
    }
    let table: Vec<&str> = log.lines().filter(|line| line.starts_with('"')).collect();
    let table = table.join("\n");
    let mut kernels: Vec<KernelCounters> = Vec::new();
    let mut last_id = None;
    for row in csv::Reader::from_reader(table.as_bytes()).deserialize() {
        let row: Row = row.map_err(|error| {
            RunError::Broken(format!("Nsight Compute's table cannot be read: {error}"))
        })?;
        if last_id.replace(row.id) != Some(row.id) {
            kernels.push(KernelCounters { kernel: row.kernel, metrics: Default::default() });
        }
        if let Some(kernel) = kernels.last_mut().filter(|_| row.value != "n/a") {
            kernel.metrics.insert(row.metric, value(&row.value));
        }
    }
    Ok(kernels)
}

#[derive(serde::Deserialize)]
struct Row {
    #[serde(rename = "ID")]
    id: u64,
    #[serde(rename = "Kernel Name")]
    kernel: String,
    #[serde(rename = "Metric Name")]
    metric: String,
    #[serde(rename = "Metric Value")]
    value: String,
}

fn value(text: &str) -> Value {
    let digits = text.replace(',', "");
    let number = digits
        .parse()
        .ok()
        .and_then(Value::checked_integer)
        .or(digits.parse().ok().map(Value::Real));
    number.unwrap_or_else(|| Value::Text(format!("{text:.200}")))
}
