//! The registry of built-in names and functions that a column can read.
//!
//! To add one, add an entry to [`BUILT_INS`], a [`Quantity`] and a row to the manual.

use super::{Check, Column, Experiment, Kind};
use crate::expr::Term;
use crate::expr::value::Tolerance;

pub struct BuiltIn {
    pub name: &'static str,
    /// For a family of names, such as `CHECK.count`, whether a name is one of them.
    family: Option<fn(&str) -> bool>,
    /// A function's parameters, for messages; `None` for a plain name.
    pub parameters: Option<&'static str>,
    /// The unit of a column that shows this and nothing else.
    pub unit: Option<&'static str>,
    pub appearance: Appearance,
    pub needs: Need,
    pub repeats: Repeats,
    pub quantity: Quantity,
}

/// What a built-in reads. `evaluator::readings` has the code for each.
#[derive(Clone, Copy, Debug)]
pub enum Quantity {
    Launch,
    Kernel,
    Blocks,
    Threads,
    Warps,
    Status,
    PrintedLines,
    TimeUs,
    TimeMs,
    Bandwidth,
    PercentOfPeak,
    Tflops,
    Registers,
    StaticShared,
    LocalBytes,
    BlocksPerSm,
    Occupancy,
    Len,
    List,
    Sum,
    Min,
    Max,
    Distinct,
    Count,
    Wrong,
    FirstWrong,
    Verdict,
    CountIf,
    FirstIf,
    Output,
    Stderr,
    Exception,
    ProgramLines,
    SectorsPerRequest,
    StoreSectorsPerRequest,
    BankConflicts,
    TopStall,
    Stall,
    RawMetric,
    SanitizerVerdict,
    SanitizerCount,
    SanitizerLine,
    SanitizerBlock,
    SanitizerThread,
    CompilerStatus,
    CompilerMessage,
    CompilerLine,
    CompilerWarnings,
    PtxasRegisters,
    PtxasSharedBytes,
    PtxasStackBytes,
    PtxasSpillStores,
    PtxasSpillLoads,
    PtxCount,
    SassCount,
    /// One of Nsight Compute's metrics.
    Metric(&'static str),
}

/// How a column that shows a built-in is styled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Appearance {
    Number,
    Code,
    /// Good if it is `compiles`, plain if it is `clean`, and otherwise bad.
    Verdict,
    /// As each cell's value suggests: good, bad, code, text or a number.
    ByValue,
}

/// What must be done before a built-in can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// Nothing: the block says it.
    Nothing,
    /// The code must be loaded on the GPU.
    Loading,
    /// The launches must run once.
    Launch,
    /// The launches, or a program's calls, must be timed.
    Timing,
    /// A program must run.
    Process,
    Profiler,
    Sanitizer,
    /// The compiler's messages.
    Compiler,
    /// PTX and ptxas' report.
    Assembly,
    /// SASS.
    Disassembly,
}

/// How well another run on the same GPU agrees. Timings have a rule of their own.
#[derive(Clone, Copy, Debug)]
pub enum Repeats {
    Exactly,
    Within(Tolerance),
    Never,
}

/// Why a warp may be unable to issue, on every GPU since Volta.
pub const STALL_REASONS: &[&str] = &[
    "barrier",
    "branch_resolving",
    "dispatch_stall",
    "drain",
    "imc_miss",
    "lg_throttle",
    "long_scoreboard",
    "math_pipe_throttle",
    "membar",
    "mio_throttle",
    "misc",
    "no_instruction",
    "not_selected",
    "short_scoreboard",
    "sleeping",
    "tex_throttle",
    "wait",
];

const ROUGHLY: Repeats = Repeats::Within(Tolerance::Fraction(0.1));
const AS_A_PERCENT: Repeats = Repeats::Within(Tolerance::Either { fraction: 0.1, amount: 3.0 });
const AS_BYTES: Repeats = Repeats::Within(Tolerance::Either { fraction: 0.1, amount: 4e6 });

impl Need {
    fn is_met_by(self, kind: Kind) -> bool {
        match kind {
            Kind::Kernels => self != Self::Process,
            Kind::Compile => matches!(self, Self::Compiler | Self::Assembly | Self::Disassembly),
            Kind::Program => !matches!(self, Self::Nothing | Self::Loading | Self::Launch),
            Kind::Python => {
                matches!(self, Self::Timing | Self::Process | Self::Profiler | Self::Sanitizer)
            }
        }
    }
}

impl BuiltIn {
    const fn name(name: &'static str, needs: Need, quantity: Quantity) -> Self {
        Self {
            name,
            family: None,
            parameters: None,
            unit: None,
            appearance: Appearance::Number,
            needs,
            repeats: Repeats::Exactly,
            quantity,
        }
    }

    const fn function(
        name: &'static str,
        parameters: &'static str,
        needs: Need,
        quantity: Quantity,
    ) -> Self {
        Self { parameters: Some(parameters), ..Self::name(name, needs, quantity) }
    }

    const fn unit(self, unit: &'static str) -> Self {
        Self { unit: Some(unit), ..self }
    }

    const fn family(self, family: fn(&str) -> bool) -> Self {
        Self { family: Some(family), ..self }
    }

    const fn repeats(self, repeats: Repeats) -> Self {
        Self { repeats, ..self }
    }

    const fn percent(self) -> Self {
        self.unit("%").repeats(AS_A_PERCENT)
    }

    fn is_named(&self, name: &str) -> bool {
        self.family.map_or(self.name == name, |family| family(name))
    }

    const fn looks(self, appearance: Appearance) -> Self {
        Self { appearance, ..self }
    }
}

#[rustfmt::skip]
pub static BUILT_INS: &[BuiltIn] = {
    use Appearance::*;
    use BuiltIn as B;
    use Need::*;
    use Quantity as Q;
    &[
        B::name("launch", Launch, Q::Launch).looks(ByValue),
        B::name("kernel", Nothing, Q::Kernel).looks(ByValue),
        B::name("blocks", Launch, Q::Blocks),
        B::name("threads", Launch, Q::Threads),
        B::name("warps", Launch, Q::Warps),
        B::name("status", Launch, Q::Status).looks(ByValue),
        B::name("lines", Launch, Q::PrintedLines),

        B::name("time_us", Timing, Q::TimeUs).unit("µs"),
        B::name("time_ms", Timing, Q::TimeMs).unit("ms"),
        B::function("bandwidth", "bytes", Timing, Q::Bandwidth).unit("GB/s"),
        B::function("percent_of_peak", "bytes", Timing, Q::PercentOfPeak).unit("%"),
        B::function("tflops", "operations", Timing, Q::Tflops).unit("TFLOP/s"),

        B::name("registers", Loading, Q::Registers),
        B::name("static_shared", Loading, Q::StaticShared),
        B::name("local_bytes", Loading, Q::LocalBytes),
        B::name("blocks_per_sm", Loading, Q::BlocksPerSm),
        B::name("occupancy", Loading, Q::Occupancy).unit("%"),

        B::function("len", "buffer", Nothing, Q::Len),
        B::function("list", "buffer, count", Launch, Q::List).looks(ByValue),
        B::function("sum", "buffer", Launch, Q::Sum),
        B::function("min", "buffer", Launch, Q::Min).looks(ByValue),
        B::function("max", "buffer", Launch, Q::Max).looks(ByValue),
        B::function("distinct", "buffer", Launch, Q::Distinct),
        B::function("count", "buffer, reference", Launch, Q::Count),
        B::function("wrong", "buffer, reference", Launch, Q::Wrong),
        B::function("first_wrong", "buffer, reference", Launch, Q::FirstWrong),
        B::function("verdict", "buffer, reference", Launch, Q::Verdict).looks(ByValue),
        B::function("count_if", "buffer, test", Launch, Q::CountIf),
        B::function("first_if", "buffer, test", Launch, Q::FirstIf),

        B::name("output", Process, Q::Output).looks(ByValue),
        B::name("stderr", Process, Q::Stderr).looks(ByValue),
        B::name("exception", Process, Q::Exception).looks(Code),
        B::name("lines", Process, Q::ProgramLines),

        B::name("counter.sectors_per_request", Profiler, Q::SectorsPerRequest),
        B::name("counter.store_sectors_per_request", Profiler, Q::StoreSectorsPerRequest),
        B::name("counter.bank_conflicts", Profiler, Q::BankConflicts).repeats(ROUGHLY),
        B::name("counter.achieved_occupancy", Profiler, Q::Metric("sm__warps_active.avg.pct_of_peak_sustained_active")).percent(),
        B::name("counter.dram_bytes", Profiler, Q::Metric("dram__bytes.sum")).repeats(AS_BYTES),
        B::name("counter.dram_read_bytes", Profiler, Q::Metric("dram__bytes_read.sum")).repeats(AS_BYTES),
        B::name("counter.dram_written_bytes", Profiler, Q::Metric("dram__bytes_write.sum")).repeats(AS_BYTES),
        B::name("counter.l1_hit_rate", Profiler, Q::Metric("l1tex__t_sector_hit_rate.pct")).percent(),
        B::name("counter.l2_hit_rate", Profiler, Q::Metric("lts__t_sector_hit_rate.pct")).percent(),
        B::name("counter.branch_efficiency", Profiler, Q::Metric("smsp__sass_average_branch_targets_threads_uniform.pct")).percent(),
        B::name("counter.active_lanes", Profiler, Q::Metric("smsp__thread_inst_executed_per_inst_executed.ratio")).repeats(ROUGHLY),
        B::name("counter.instructions", Profiler, Q::Metric("smsp__inst_executed.sum")),
        B::name("counter.compute_throughput", Profiler, Q::Metric("sm__throughput.avg.pct_of_peak_sustained_elapsed")).percent(),
        B::name("counter.dram_throughput", Profiler, Q::Metric("gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed")).percent(),
        B::name("counter.top_stall", Profiler, Q::TopStall).looks(Code),
        B::name("counter.stall_REASON", Profiler, Q::Stall).percent()
            .family(|name| stall_reason(name).is_some()),
        B::name("counter.METRIC", Profiler, Q::RawMetric).looks(ByValue).repeats(ROUGHLY)
            .family(|name| raw_metric(name).is_some()),

        B::name("CHECK.verdict", Sanitizer, Q::SanitizerVerdict).looks(Verdict)
            .family(|name| is_check_field(name, "verdict")),
        B::name("CHECK.count", Sanitizer, Q::SanitizerCount).repeats(Repeats::Never)
            .family(|name| is_check_field(name, "count")),
        B::name("CHECK.line", Sanitizer, Q::SanitizerLine).looks(Code)
            .family(|name| is_check_field(name, "line")),
        B::name("CHECK.block", Sanitizer, Q::SanitizerBlock).repeats(Repeats::Never)
            .family(|name| is_check_field(name, "block")),
        B::name("CHECK.thread", Sanitizer, Q::SanitizerThread).repeats(Repeats::Never)
            .family(|name| is_check_field(name, "thread")),

        B::name("compiler.status", Compiler, Q::CompilerStatus).looks(Verdict),
        B::name("compiler.message", Compiler, Q::CompilerMessage).looks(Code),
        B::name("compiler.line", Compiler, Q::CompilerLine).looks(Code),
        B::name("compiler.warnings", Compiler, Q::CompilerWarnings),
        B::name("ptxas.registers", Assembly, Q::PtxasRegisters),
        B::name("ptxas.shared_bytes", Assembly, Q::PtxasSharedBytes),
        B::name("ptxas.stack_bytes", Assembly, Q::PtxasStackBytes),
        B::name("ptxas.spill_stores", Assembly, Q::PtxasSpillStores),
        B::name("ptxas.spill_loads", Assembly, Q::PtxasSpillLoads),
        B::function("ptx_count", "\"ld.global\"", Assembly, Q::PtxCount),
        B::function("sass_count", "\"FFMA\"", Disassembly, Q::SassCount),
    ]
};

pub fn stall_reason(name: &str) -> Option<&str> {
    name.strip_prefix("counter.stall_").filter(|reason| STALL_REASONS.contains(reason))
}

/// Every one of Nsight Compute's metrics has two underscores after its unit, as in `dram__bytes.sum`.
pub fn raw_metric(name: &str) -> Option<&str> {
    name.strip_prefix("counter.").filter(|metric| metric.contains("__"))
}

fn is_check_field(name: &str, field: &str) -> bool {
    Check::ALL.iter().any(|check| name.split_once('.') == Some((check.name(), field)))
}

pub fn check_of(name: &str) -> Check {
    Check::ALL.into_iter().find(|check| name.starts_with(check.name())).unwrap_or(Check::Memcheck)
}

fn available(experiment: &Experiment) -> impl Iterator<Item = &'static BuiltIn> {
    BUILT_INS.iter().filter(|built_in| built_in.needs.is_met_by(experiment.kind))
}

/// Every name that this kind of experiment can read, for suggestions.
pub fn names(experiment: &Experiment) -> Vec<String> {
    let mut names = Vec::new();
    for BuiltIn { name, .. } in
        available(experiment).filter(|built_in| built_in.parameters.is_none())
    {
        if name.contains("CHECK") {
            names.extend(Check::ALL.map(|check| name.replace("CHECK", check.name())));
        } else if name.contains("REASON") {
            names.extend(STALL_REASONS.iter().map(|reason| name.replace("REASON", reason)));
        } else {
            names.push((*name).to_owned());
        }
    }
    names
}

pub fn function_names(experiment: &Experiment) -> Vec<&'static str> {
    available(experiment)
        .filter(|built_in| built_in.parameters.is_some())
        .map(|built_in| built_in.name)
        .collect()
}

pub fn name(name: &str, experiment: &Experiment) -> Option<&'static BuiltIn> {
    // A row named `counter` keeps its cells.
    if name.split_once('.').is_some_and(|(row, _)| experiment.rows.contains_key(row)) {
        return None;
    }
    available(experiment).find(|built_in| built_in.parameters.is_none() && built_in.is_named(name))
}

/// Whether some other kind of experiment has a built-in of this name.
pub fn exists(name: &str) -> bool {
    BUILT_INS.iter().any(|built_in| built_in.is_named(name))
}

pub fn function(name: &str, terms: &[Term], experiment: &Experiment) -> Option<&'static BuiltIn> {
    // With two operands these are the functions that every expression has.
    if matches!(name, "min" | "max") && terms.len() != 1 {
        return None;
    }
    available(experiment).find(|built_in| built_in.parameters.is_some() && built_in.name == name)
}

/// The built-in that `term` itself is.
pub fn read_by(term: &Term, experiment: &Experiment) -> Option<&'static BuiltIn> {
    match term {
        Term::Call(called, terms) => function(called, terms, experiment),
        Term::Name(written) => name(written.local_path()?, experiment),
        _ => None,
    }
}

/// The built-in that a column shows, if its whole expression is one.
pub fn shown_by(column: &Column, experiment: &Experiment) -> Option<&'static BuiltIn> {
    read_by(&column.value.as_ref()?.term, experiment)
}

pub fn has_timed_column(experiment: &Experiment) -> bool {
    let mut found = false;
    for formula in experiment.columns.values().flat_map(|column| &column.value) {
        formula.term.walk(&mut |term| {
            found |=
                read_by(term, experiment).is_some_and(|built_in| built_in.needs == Need::Timing)
        });
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_names_every_built_in() {
        let manual = concat!(
            include_str!("../../docs/experiments.md"),
            include_str!("../../docs/evidence.md"),
            include_str!("../../docs/programs.md")
        );
        for built_in in super::BUILT_INS {
            let end = if built_in.parameters.is_some() { '(' } else { '`' };
            assert!(manual.contains(&format!("`{}{end}", built_in.name)), "{}", built_in.name);
        }
    }
}
