//! The registry of built-in names and functions that a column can read.
//!
//! To add one, add an entry to [`BUILT_INS`] and a row to the manual.

use super::gpu::BufferQuery;
use super::readings::counters::STALL_REASONS;
use super::{CellScope, Evaluated};
use crate::experiment::spec::{Check, Column, Experiment, Kind};
use crate::expr::Term;
use crate::expr::value::{Tolerance, Value};
use crate::support::diagnostic::Location;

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
    pub(super) read: Read,
}

pub(super) type Read = fn(&mut CellScope, &Use) -> Evaluated<Value>;

/// One use of a built-in in an expression.
pub(super) struct Use<'a> {
    pub built_in: &'static BuiltIn,
    /// As it was written.
    pub name: &'a str,
    pub terms: &'a [Term],
    pub at: &'a Location,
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

const ROUGHLY: Repeats = Repeats::Within(Tolerance::Fraction(0.1));
const AS_A_PERCENT: Repeats = Repeats::Within(Tolerance::Either { fraction: 0.1, amount: 3.0 });
const AS_BYTES: Repeats = Repeats::Within(Tolerance::Either { fraction: 0.1, amount: 4e6 });

impl Need {
    fn is_met_by(self, kind: &Kind) -> bool {
        match kind {
            Kind::Kernels => self != Self::Process,
            Kind::Compile => matches!(self, Self::Compiler | Self::Assembly | Self::Disassembly),
            Kind::Program(_) => !matches!(self, Self::Nothing | Self::Loading | Self::Launch),
            Kind::Python(_) => {
                matches!(self, Self::Timing | Self::Process | Self::Profiler | Self::Sanitizer)
            }
        }
    }
}

impl BuiltIn {
    const fn name(name: &'static str, needs: Need, read: Read) -> Self {
        Self {
            name,
            family: None,
            parameters: None,
            unit: None,
            appearance: Appearance::Number,
            needs,
            repeats: Repeats::Exactly,
            read,
        }
    }

    const fn function(
        name: &'static str,
        parameters: &'static str,
        needs: Need,
        read: Read,
    ) -> Self {
        Self { parameters: Some(parameters), ..Self::name(name, needs, read) }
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
    &[
        B::name("launch", Launch, |cell, _| cell.launch_text()).looks(ByValue),
        B::name("kernel", Nothing, |cell, _| cell.kernel_names()).looks(ByValue),
        B::name("blocks", Launch, |cell, _| cell.launched(|_| Ok(Some(1)))),
        B::name("threads", Launch, |cell, _| cell.launched(|launch| launch.threads_in_block())),
        B::name("warps", Launch, |cell, _| cell.launched(|launch| launch.warps_in_block())),
        B::name("status", Launch, |cell, _| cell.status_text()).looks(ByValue),
        B::name("lines", Launch, |cell, _| cell.printed_lines()),

        B::name("time_us", Timing, |cell, _| cell.time(1.0)).unit("µs"),
        B::name("time_ms", Timing, |cell, _| cell.time(1e-3)).unit("ms"),
        B::function("bandwidth", "bytes", Timing, |cell, call| cell.bandwidth(call)).unit("GB/s"),
        B::function("percent_of_peak", "bytes", Timing, |cell, call| cell.percent_of_peak(call)).unit("%"),
        B::function("tflops", "operations", Timing, |cell, call| cell.tflops(call)).unit("TFLOP/s"),

        B::name("registers", Loading, |cell, _| cell.kernel_resource(|used| used.registers)),
        B::name("static_shared", Loading, |cell, _| cell.kernel_resource(|used| used.static_shared)),
        B::name("local_bytes", Loading, |cell, _| cell.kernel_resource(|used| used.local_bytes)),
        B::name("blocks_per_sm", Loading, |cell, _| cell.blocks_per_sm()),
        B::name("occupancy", Loading, |cell, _| cell.occupancy()).unit("%"),

        B::function("len", "buffer", Nothing, |cell, call| cell.buffer_len(call)),
        B::function("list", "buffer, count", Launch, |cell, call| cell.list(call)).looks(ByValue),
        B::function("sum", "buffer", Launch, |cell, call| cell.reduce(call, BufferQuery::Sum)),
        B::function("min", "buffer", Launch, |cell, call| cell.reduce(call, BufferQuery::Min)).looks(ByValue),
        B::function("max", "buffer", Launch, |cell, call| cell.reduce(call, BufferQuery::Max)).looks(ByValue),
        B::function("distinct", "buffer", Launch, |cell, call| cell.reduce(call, BufferQuery::Distinct)),
        B::function("count", "buffer, reference", Launch, |cell, call| cell.compare(call, true, BufferQuery::Count)),
        B::function("wrong", "buffer, reference", Launch, |cell, call| cell.compare(call, false, BufferQuery::Count)),
        B::function("first_wrong", "buffer, reference", Launch, |cell, call| cell.compare(call, false, BufferQuery::First)),
        B::function("verdict", "buffer, reference", Launch, |cell, call| cell.verdict(call)).looks(ByValue),
        B::function("count_if", "buffer, test", Launch, |cell, call| cell.test(call, BufferQuery::Count)),
        B::function("first_if", "buffer, test", Launch, |cell, call| cell.test(call, BufferQuery::First)),

        B::name("output", Process, |cell, _| cell.program_text(|run| Some(&run.stdout))).looks(ByValue),
        B::name("stderr", Process, |cell, _| cell.program_text(|run| Some(&run.stderr))).looks(ByValue),
        B::name("exception", Process, |cell, _| cell.program_text(|run| run.exception.as_ref())).looks(Code),
        B::name("lines", Process, |cell, _| cell.program_lines()),

        B::name("counter.sectors_per_request", Profiler, |cell, _| cell.sectors_per_request("ld")),
        B::name("counter.store_sectors_per_request", Profiler, |cell, _| cell.sectors_per_request("st")),
        B::name("counter.bank_conflicts", Profiler, |cell, _| cell.bank_conflicts()).repeats(ROUGHLY),
        B::name("counter.achieved_occupancy", Profiler, |cell, _| cell.metric("sm__warps_active.avg.pct_of_peak_sustained_active")).percent(),
        B::name("counter.dram_bytes", Profiler, |cell, _| cell.metric("dram__bytes.sum")).repeats(AS_BYTES),
        B::name("counter.dram_read_bytes", Profiler, |cell, _| cell.metric("dram__bytes_read.sum")).repeats(AS_BYTES),
        B::name("counter.dram_written_bytes", Profiler, |cell, _| cell.metric("dram__bytes_write.sum")).repeats(AS_BYTES),
        B::name("counter.l1_hit_rate", Profiler, |cell, _| cell.metric("l1tex__t_sector_hit_rate.pct")).percent(),
        B::name("counter.l2_hit_rate", Profiler, |cell, _| cell.metric("lts__t_sector_hit_rate.pct")).percent(),
        B::name("counter.branch_efficiency", Profiler, |cell, _| cell.metric("smsp__sass_average_branch_targets_threads_uniform.pct")).percent(),
        B::name("counter.active_lanes", Profiler, |cell, _| cell.metric("smsp__thread_inst_executed_per_inst_executed.ratio")).repeats(ROUGHLY),
        B::name("counter.instructions", Profiler, |cell, _| cell.metric("smsp__inst_executed.sum")),
        B::name("counter.compute_throughput", Profiler, |cell, _| cell.metric("sm__throughput.avg.pct_of_peak_sustained_elapsed")).percent(),
        B::name("counter.dram_throughput", Profiler, |cell, _| cell.metric("gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed")).percent(),
        B::name("counter.top_stall", Profiler, |cell, _| cell.top_stall()).looks(Code),
        B::name("counter.stall_REASON", Profiler, |cell, call| cell.stall(stall_reason(call.name).unwrap_or_default())).percent()
            .family(|name| stall_reason(name).is_some()),
        B::name("counter.METRIC", Profiler, |cell, call| cell.metric(raw_metric(call.name).unwrap_or_default())).looks(ByValue).repeats(ROUGHLY)
            .family(|name| raw_metric(name).is_some()),

        B::name("CHECK.verdict", Sanitizer, |cell, call| cell.sanitizer_verdict(check_of(call.name))).looks(Verdict)
            .family(|name| is_check_field(name, "verdict")),
        B::name("CHECK.count", Sanitizer, |cell, call| cell.sanitizer_count(check_of(call.name))).repeats(Repeats::Never)
            .family(|name| is_check_field(name, "count")),
        B::name("CHECK.line", Sanitizer, |cell, call| cell.sanitizer_line(check_of(call.name))).looks(Code)
            .family(|name| is_check_field(name, "line")),
        B::name("CHECK.block", Sanitizer, |cell, call| cell.sanitizer_index(check_of(call.name), |found| found.block)).repeats(Repeats::Never)
            .family(|name| is_check_field(name, "block")),
        B::name("CHECK.thread", Sanitizer, |cell, call| cell.sanitizer_index(check_of(call.name), |found| found.thread)).repeats(Repeats::Never)
            .family(|name| is_check_field(name, "thread")),

        B::name("compiler.status", Compiler, |cell, _| cell.compiler_status()).looks(Verdict),
        B::name("compiler.message", Compiler, |cell, _| cell.compiler_message(|message| Some(&message.text))).looks(Code),
        B::name("compiler.line", Compiler, |cell, _| cell.compiler_message(|message| message.place.as_ref())).looks(Code),
        B::name("compiler.warnings", Compiler, |cell, _| cell.compiler_warnings()),
        B::name("ptxas.registers", Assembly, |cell, _| cell.largest(|kernel| kernel.registers)),
        B::name("ptxas.shared_bytes", Assembly, |cell, _| cell.largest(|kernel| kernel.shared_bytes)),
        B::name("ptxas.stack_bytes", Assembly, |cell, _| cell.largest(|kernel| kernel.stack_bytes)),
        B::name("ptxas.spill_stores", Assembly, |cell, _| cell.largest(|kernel| kernel.spill_stores)),
        B::name("ptxas.spill_loads", Assembly, |cell, _| cell.largest(|kernel| kernel.spill_loads)),
        B::function("ptx_count", "\"ld.global\"", Assembly, |cell, call| cell.instruction_count(call, |kernel| &kernel.ptx)),
        B::function("sass_count", "\"FFMA\"", Disassembly, |cell, call| cell.instruction_count(call, |kernel| &kernel.sass)),
    ]
};

fn stall_reason(name: &str) -> Option<&str> {
    name.strip_prefix("counter.stall_").filter(|reason| STALL_REASONS.contains(reason))
}

/// Every one of Nsight Compute's metrics has two underscores after its unit, as in `dram__bytes.sum`.
fn raw_metric(name: &str) -> Option<&str> {
    name.strip_prefix("counter.").filter(|metric| metric.contains("__"))
}

fn is_check_field(name: &str, field: &str) -> bool {
    Check::ALL.iter().any(|check| name.split_once('.') == Some((check.name(), field)))
}

fn check_of(name: &str) -> Check {
    Check::ALL.into_iter().find(|check| name.starts_with(check.name())).unwrap_or(Check::Memcheck)
}

fn available(experiment: &Experiment) -> impl Iterator<Item = &'static BuiltIn> {
    BUILT_INS.iter().filter(|built_in| built_in.needs.is_met_by(&experiment.kind))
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
            include_str!("../../../docs/experiments.md"),
            include_str!("../../../docs/evidence.md"),
            include_str!("../../../docs/programs.md")
        );
        for built_in in super::BUILT_INS {
            let end = if built_in.parameters.is_some() { '(' } else { '`' };
            assert!(manual.contains(&format!("`{}{end}", built_in.name)), "{}", built_in.name);
        }
    }
}
