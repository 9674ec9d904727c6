//! Maps each plain counter name to the metrics that it reads on each chip. These are the names that
//! Nsight Compute and CUPTI share, and nothing here depends on how they are collected.

use crate::device::{self, Device};
use crate::spec::built_ins::{Quantity, STALL_REASONS, raw_metric, stall_reason};

/// The metric that weights each kernel in an average over several kernels.
pub const DURATION: &str = "gpu__time_duration.sum";

/// A GPU's compute capability, which determines its set of metrics.
#[derive(Clone, Copy)]
pub struct Chip(u32, u32);

impl Chip {
    /// Stands in for the GPU when there is none. Hopper has every plain counter.
    const HOPPER: Self = Self(9, 0);

    pub fn of(device: Option<&Device>) -> Self {
        let capability = device.and_then(|device| device::version(&device.compute_capability));
        capability.map_or(Self::HOPPER, |(major, minor)| Self(major, minor))
    }

    /// The metrics that the built-in `name` reads. Empty if `quantity` is not a counter, and `None`
    /// if this chip lacks the counter.
    pub fn metrics(self, quantity: Quantity, name: &str) -> Option<Vec<String>> {
        let global_accesses = |operation| {
            ["sectors", "requests"]
                .map(|count| format!("l1tex__t_{count}_pipe_lsu_mem_global_op_{operation}.sum"))
        };
        let conflicts = |operation| {
            format!("l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_{operation}.sum")
        };
        Some(match quantity {
            Quantity::SectorsPerRequest => global_accesses("ld").into(),
            Quantity::StoreSectorsPerRequest => global_accesses("st").into(),
            Quantity::BankConflicts => ["ld", "st"].map(conflicts).into(),
            Quantity::TopStall => self.stall_reasons().map(stall_metric).collect(),
            Quantity::Stall => {
                let reason = self.stall_reasons().find(|&known| stall_reason(name) == Some(known));
                vec![stall_metric(reason?)]
            }
            Quantity::Metric(metric) => vec![self.local_name(metric)?],
            Quantity::RawMetric => Vec::from_iter(raw_metric(name).map(String::from)),
            _ => Vec::new(),
        })
    }

    /// The stall reasons of this chip, in the order of the metrics of [`Quantity::TopStall`].
    pub fn stall_reasons(self) -> impl Iterator<Item = &'static str> {
        STALL_REASONS.iter().copied().filter(move |&reason| match reason {
            "gmma" => self.0 == 9,
            "imc_miss" => self.0 < 10,
            _ => true,
        })
    }

    /// This chip's name for a metric of Hopper.
    fn local_name(self, metric: &str) -> Option<String> {
        match self {
            // Xavier, Orin, Thor and Spark use the system's memory controller, which the GPU's
            // counters do not cover. Thor is 10.1 before CUDA 13.
            Self(7, 2) | Self(8, 7 | 8) | Self(10, 1) | Self(11, 0) | Self(12, 1)
                if metric.contains("dram_") =>
            {
                None
            }
            Self(12, _) => Some(metric.replace("dram__bytes_", "dram__bytes_op_")),
            _ => Some(metric.to_owned()),
        }
    }
}

fn stall_metric(reason: &str) -> String {
    format!("smsp__warp_issue_stalled_{reason}_per_warp_active.pct")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::process::Command;

    use rayon::prelude::*;

    use super::*;
    use crate::spec::built_ins::{BUILT_INS, Requirement};

    /// The compute capability of each chip, by the longest prefix of the chip's name.
    const CHIPS: &[(&str, Chip)] = &[
        ("tu1", Chip(7, 5)),
        ("ga100", Chip(8, 0)),
        ("ga10", Chip(8, 6)),
        ("ga10b", Chip(8, 7)),
        ("ad10", Chip(8, 9)),
        ("gh100", Chip(9, 0)),
        ("gb10", Chip(10, 0)),
        ("gb11", Chip(10, 3)),
        ("gb10b", Chip(11, 0)),
        ("gb20", Chip(12, 0)),
        ("gb20b", Chip(12, 1)),
        ("gb20c", Chip(12, 1)),
    ];

    fn plain_counters() -> Vec<(Quantity, String)> {
        let counters = BUILT_INS.iter().filter(|built_in| built_in.needs == Requirement::Profiler);
        let names = counters.flat_map(|counter| match counter.quantity {
            Quantity::RawMetric => Vec::new(),
            Quantity::Stall => STALL_REASONS
                .iter()
                .map(|reason| (counter.quantity, format!("counter.stall_{reason}")))
                .collect(),
            quantity => vec![(quantity, counter.name.to_owned())],
        });
        names.collect()
    }

    fn ncu(arguments: &[&str]) -> String {
        let output = Command::new("ncu").args(arguments).output().expect("put ncu on the PATH");
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// The first word of each line that ncu lists for the chip.
    fn query(chip: &str, options: &[&str]) -> BTreeSet<String> {
        let listing = ncu(&[&["--query-metrics", "--chips", chip], options].concat());
        let rows = listing.lines().skip_while(|line| !line.starts_with("Metric Name"));
        rows.filter_map(|line| line.split(' ').next()).map(String::from).collect()
    }

    fn base_name(metric: &str) -> &str {
        metric.split('.').next().unwrap()
    }

    fn check_chip(name: &str) {
        let known = CHIPS.iter().filter(|(prefix, _)| name.starts_with(prefix));
        let (_, chip) = known.max_by_key(|(prefix, _)| prefix.len()).expect(name);
        let listed = query(name, &[]);
        let mut needed = BTreeSet::from([DURATION.to_owned()]);
        for (quantity, counter) in plain_counters() {
            if let Some(metrics) = chip.metrics(quantity, &counter) {
                assert!(!metrics.is_empty(), "{counter} reads no metric");
                needed.extend(metrics);
                continue;
            }
            let elsewhere = CHIPS.iter().filter_map(|(_, chip)| chip.metrics(quantity, &counter));
            for metric in elsewhere.flatten() {
                assert!(!listed.contains(base_name(&metric)), "{name} does have {metric}");
            }
        }
        let bases = Vec::from_iter(needed.iter().map(|metric| base_name(metric))).join(",");
        let complete = query(name, &["--query-metrics-mode", "suffix", "--metrics", &bases]);
        let missing = Vec::from_iter(needed.difference(&complete));
        assert!(missing.is_empty(), "{name} lacks {missing:?}");

        // `selected` is not a stall, and the other two are parts of another reason.
        let ignored = ["selected", "long_scoreboard_pipe_l1tex", "mio_throttle_pipe_mio"];
        let reasons = listed.iter().filter_map(|metric| {
            metric.strip_prefix("smsp__warp_issue_stalled_")?.strip_suffix("_per_warp_active")
        });
        let reasons: BTreeSet<&str> = reasons.filter(|reason| !ignored.contains(reason)).collect();
        assert_eq!(reasons, chip.stall_reasons().collect(), "{name}");
    }

    #[test]
    #[ignore = "needs Nsight Compute"]
    fn every_plain_counter_matches_ncus_list_for_every_chip() {
        let listing = ncu(&["--list-chips"]);
        let chips: Vec<&str> = listing.split(',').map(str::trim).collect();
        for (prefix, _) in CHIPS {
            assert!(chips.iter().any(|chip| chip.starts_with(prefix)), "ncu lacks {prefix}");
        }
        chips.into_par_iter().for_each(check_chip);
    }
}
