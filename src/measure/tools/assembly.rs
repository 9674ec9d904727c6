//! Reads what a compiler made of each kernel: ptxas' report, PTX, and nvdisasm's SASS.

use std::collections::BTreeMap;
use std::path::Path;

use super::paths::place_in_book;
use super::{COMPILE_TIME, Tool};
use crate::evaluator::evidence::CompiledKernel;
use crate::evaluator::gpu::RunError;
use crate::measure::process::{Access, Deadline, Launcher, run_to_end_into};
use crate::results::printed;
use crate::spec::Experiment;
use crate::support::hinted::HintedError;
use crate::support::maps::IndexMap;

pub type Kernels = IndexMap<String, CompiledKernel>;

/// What the names of glossgen's own kernels start with.
const OWN_PREFIX: &str = "gg_";

pub fn find_disassembler(launcher: &Launcher) -> Result<Tool, HintedError> {
    Tool::find(launcher, "nvdisasm", &["--version"], "the toolkit's `cuda-nvdisasm`")
}

/// The listing goes to a file, since that of a library's kernels is larger than any output may be.
pub fn disassemble(launcher: &Launcher, nvdisasm: &Tool, cubin: &Path) -> Result<String, RunError> {
    let access = Access { readable: vec![cubin.to_owned()], ..Access::default() };
    let listing = cubin.with_extension("sass");
    let mut command = launcher.command(&nvdisasm.path, &access).map_err(RunError::Unavailable)?;
    command.args(["--print-code", "--print-line-info-inline"]).arg(cubin);
    let exited =
        run_to_end_into(command, std::fs::File::create(&listing)?, Deadline::after(COMPILE_TIME))?;
    if !exited.status.success() {
        return Err(RunError::Broken(format!(
            "nvdisasm failed{}",
            printed::last_words(&exited.stderr)
        )));
    }
    super::read_report(&listing)
}

/// Moves ptxas' report from a compiler's log to `kernels`, and returns the rest.
pub fn take_ptxas_report(log: &str, kernels: &mut Kernels) -> String {
    let (mut rest, mut entry) = (String::new(), None);
    for line in log.lines() {
        let is_frame = line.contains(" bytes stack frame, ");
        if !line.starts_with("ptxas info") && !is_frame {
            rest += &format!("{line}\n");
            continue;
        }
        if let Some((_, name)) = line.split_once("Compiling entry function '") {
            entry = name.split('\'').next().filter(|name| !is_own(name));
        } else if let Some((_, name)) = line.split_once("Function properties for ") {
            entry = entry.filter(|entry| *entry == name.trim());
        }
        let Some(name) = entry.filter(|_| !line.contains("Compile time")) else { continue };
        let kernel = kernels.entry(name.to_owned()).or_default();
        kernel.ptxas_report.push(without_hashes(line));
        let figures = [
            (" registers", &mut kernel.registers),
            (" bytes smem", &mut kernel.shared_bytes),
            (" bytes stack frame", &mut kernel.stack_bytes),
            (" bytes spill stores", &mut kernel.spill_stores),
            (" bytes spill loads", &mut kernel.spill_loads),
        ];
        for (words, figure) in figures {
            if let Some(number) = line
                .split_once(words)
                .and_then(|(before, _)| before.rsplit(' ').next()?.parse().ok())
            {
                *figure = number;
            }
        }
    }
    rest
}

pub fn add_ptx(ptx: &str, experiment: &Experiment, kernels: &mut Kernels) {
    let mut files = BTreeMap::new();
    for line in ptx.lines() {
        if let Some((number, rest)) =
            line.trim().strip_prefix(".file").and_then(|rest| rest.split_once('"'))
        {
            files.insert(number.trim(), rest.split('"').next().unwrap_or_default());
        }
    }
    let mut current: Option<(&str, Listing)> = None;
    for line in ptx.lines() {
        if let Some((_, name)) =
            line.split_once(".entry ").filter(|_| !line.starts_with(['\t', '/']))
        {
            current = name.split('(').next().map(|name| (name.trim(), Listing::default()));
        }
        let Some((name, listing)) = &mut current else { continue };
        if let Some(location) =
            line.trim().strip_prefix(".loc").filter(|rest| rest.starts_with(char::is_whitespace))
        {
            let mut numbers = location.split_whitespace();
            let (file, number) = (
                numbers.next().and_then(|file| files.get(file)),
                numbers.next().and_then(|number| number.parse().ok()),
            );
            // Code from a toolkit's header stays with the line that called it.
            listing.move_to(
                file.zip(number).and_then(|(file, number)| place_in_book(file, number, experiment)),
            );
        } else if line == ";" {
            // That was only a declaration.
            current = None;
        } else if line == "}" {
            listing.push(line);
            if !is_own(name) {
                kernels.entry((*name).to_owned()).or_default().ptx =
                    std::mem::take(&mut listing.lines);
            }
            current = None;
        } else if !line.trim().is_empty() && !line.trim().starts_with("//") {
            listing.push(
                &line
                    .replacen('\t', "    ", usize::from(line.starts_with('\t')))
                    .replace(" \t", " ")
                    .replace('\t', " "),
            );
        }
    }
}

pub fn add_sass(sass: &str, experiment: &Experiment, kernels: &mut Kernels) {
    for section in sass.split("\n.text.").skip(1) {
        let Some((name, code)) = section.split_once(":\n") else { continue };
        let Some(kernel) = kernels.get_mut(name) else { continue };
        let (mut listing, mut is_place_known) = (Listing::default(), false);
        for line in code.lines().map(str::trim).take_while(|line| !line.starts_with("//---")) {
            if let Some(location) = line.strip_prefix("//## File \"") {
                // Inlined code has a line for each caller, the innermost first.
                let place = location.split_once("\", line ").and_then(|(file, rest)| {
                    place_in_book(file, rest.split(' ').next()?.parse().ok()?, experiment)
                });
                if !is_place_known && place.is_some() {
                    listing.move_to(place);
                    is_place_known = true;
                }
            } else if let Some((_address, instruction)) = line.split_once("*/") {
                listing.push(&format!("    {}", instruction.trim()));
                is_place_known = false;
            } else if line.ends_with(':') {
                listing.push(line);
            }
        }
        kernel.sass = without_padding(listing.lines);
    }
}

/// A kernel ends with a branch to itself and `NOP`s, which never run.
fn without_padding(mut lines: Vec<String>) -> Vec<String> {
    while lines.pop_if(|line| line.ends_with(':') || line.trim() == "NOP;").is_some() {}
    if let [.., label, branch] = &lines[..]
        && label.strip_suffix(':').is_some_and(|label| branch.trim() == format!("BRA `({label});"))
    {
        lines.truncate(lines.len() - 2);
    }
    lines
}

/// The mangled name that `__device__ void *gg_kernel_N = ...` was given in the PTX.
pub fn address_taken(ptx: &str, index: usize) -> Option<String> {
    let (_, rest) = ptx.split_once(&format!(" gg_kernel_{index} = "))?;
    rest.split(';').next().map(String::from)
}

pub fn take_address(kernel: &str, index: usize) -> String {
    format!("__device__ void *gg_kernel_{index} = (void *){kernel};\n")
}

fn is_own(symbol: &str) -> bool {
    symbol
        .trim_start_matches(|each: char| "_ZL".contains(each) || each.is_ascii_digit())
        .starts_with(OWN_PREFIX)
}

/// Names that are private to a file have a hash of its path, which differs from run to run.
fn without_hashes(line: &str) -> String {
    const DIGITS: usize = 8;
    let mut line = line.to_owned();
    for mark in ["_INTERNAL_", "_GLOBAL__N__"] {
        let starts: Vec<usize> =
            line.match_indices(mark).map(|(start, _)| start + mark.len()).collect();
        for start in starts {
            if line.get(start..start + DIGITS).is_some() {
                line.replace_range(start..start + DIGITS, &"0".repeat(DIGITS));
            }
        }
    }
    line
}

#[derive(Default)]
struct Listing {
    lines: Vec<String>,
    place: Option<String>,
    is_place_written: bool,
}

impl Listing {
    fn move_to(&mut self, place: Option<String>) {
        if place.is_some() && place != self.place {
            (self.place, self.is_place_written) = (place, false);
        }
    }

    fn push(&mut self, line: &str) {
        if let Some(place) = self.place.as_ref().filter(|_| !self.is_place_written) {
            self.lines.push(format!("// {place}"));
            self.is_place_written = true;
        }
        self.lines.push(without_hashes(line.trim_end()));
    }
}
