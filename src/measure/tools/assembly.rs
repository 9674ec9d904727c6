//! Parses the compiler's output for each kernel: the ptxas report, PTX, and SASS from nvdisasm.

use std::collections::BTreeMap;
use std::path::Path;

use super::paths::location_in_book;
use super::{COMPILE_TIMEOUT, Tool};
use crate::evaluator::evidence::CompiledKernel;
use crate::evaluator::gpu::RunError;
use crate::measure::process::{Access, Deadline, Launcher, run_with_stdout_file};
use crate::results::printed;
use crate::spec::Experiment;
use crate::support::hinted::HintedError;
use crate::support::maps::IndexMap;

/// The compiler's output for each kernel, by mangled name.
pub type Kernels = IndexMap<String, CompiledKernel>;

/// The name prefix of glossgen's helper kernels.
const HELPER_PREFIX: &str = "gg_";

pub fn find_disassembler(launcher: &Launcher) -> Result<Tool, HintedError> {
    Tool::find(launcher, "nvdisasm", &["--version"], "the toolkit's `cuda-nvdisasm`")
}

/// Returns the SASS listing of `cubin`. nvdisasm writes to a file, because the listing of a
/// library's kernels can exceed the output limit.
pub fn disassemble(launcher: &Launcher, nvdisasm: &Tool, cubin: &Path) -> Result<String, RunError> {
    let access = Access { readable: vec![cubin.to_owned()], ..Access::default() };
    let listing = cubin.with_extension("sass");
    let mut command = launcher.command(&nvdisasm.path, &access).map_err(RunError::Unavailable)?;
    command.args(["--print-code", "--print-line-info-inline"]).arg(cubin);
    let output = run_with_stdout_file(
        command,
        std::fs::File::create(&listing)?,
        Deadline::after(COMPILE_TIMEOUT),
    )?;
    if !output.status.success() {
        return Err(RunError::Broken(format!(
            "nvdisasm failed{}",
            printed::last_line_suffix(&output.stderr)
        )));
    }
    super::read_report(&listing)
}

/// Moves the ptxas report from a compiler's log into `kernels`, and returns the rest of the log.
pub fn take_ptxas_report(log: &str, kernels: &mut Kernels) -> String {
    let (mut rest, mut entry) = (String::new(), None);
    for line in log.lines() {
        let is_frame = line.contains(" bytes stack frame, ");
        if !line.starts_with("ptxas info") && !is_frame {
            rest += &format!("{line}\n");
            continue;
        }
        if let Some((_, name)) = line.split_once("Compiling entry function '") {
            entry = name.split('\'').next().filter(|name| !is_helper(name));
        } else if let Some((_, name)) = line.split_once("Function properties for ") {
            entry = entry.filter(|entry| *entry == name.trim());
        }
        let Some(name) = entry.filter(|_| !line.contains("Compile time")) else { continue };
        let kernel = kernels.entry(name.to_owned()).or_default();
        kernel.ptxas_report.push(without_hashes(line));
        let fields = [
            (" registers", &mut kernel.registers),
            (" bytes smem", &mut kernel.shared_bytes),
            (" bytes stack frame", &mut kernel.stack_bytes),
            (" bytes spill stores", &mut kernel.spill_stores),
            (" bytes spill loads", &mut kernel.spill_loads),
        ];
        for (label, field) in fields {
            if let Some(number) = line
                .split_once(label)
                .and_then(|(before, _)| before.rsplit(' ').next()?.parse().ok())
            {
                *field = number;
            }
        }
    }
    rest
}

/// Adds each kernel's PTX to `kernels`, annotated with the book's source lines.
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
            // Code from a toolkit header is attributed to the line that called it.
            listing.set_location(
                file.zip(number)
                    .and_then(|(file, number)| location_in_book(file, number, experiment)),
            );
        } else if line == ";" {
            // The entry was a declaration, with no body.
            current = None;
        } else if line == "}" {
            listing.push(line);
            if !is_helper(name) {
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

/// Adds SASS to the kernels that are already in `kernels`, annotated with the book's source lines.
pub fn add_sass(sass: &str, experiment: &Experiment, kernels: &mut Kernels) {
    let sass = sass.replace("\r\n", "\n");
    for section in sass.split("\n.text.").skip(1) {
        let Some((name, code)) = section.split_once(":\n") else { continue };
        let Some(kernel) = kernels.get_mut(name) else { continue };
        let (mut listing, mut is_location_known) = (Listing::default(), false);
        for line in code.lines().map(str::trim).take_while(|line| !line.starts_with("//---")) {
            if let Some(location) = line.strip_prefix("//## File \"") {
                // Inlined code has one location for each caller, innermost first.
                let location = location.split_once("\", line ").and_then(|(file, rest)| {
                    location_in_book(file, rest.split(' ').next()?.parse().ok()?, experiment)
                });
                if !is_location_known && location.is_some() {
                    listing.set_location(location);
                    is_location_known = true;
                }
            } else if let Some((_address, instruction)) = line.split_once("*/") {
                listing.push(&format!("    {}", instruction.trim()));
                is_location_known = false;
            } else if line.ends_with(':') {
                listing.push(line);
            }
        }
        kernel.sass = without_padding(listing.lines);
    }
}

/// Fails if ptxas assembled kernels and none of them has SASS, so that a listing in an unknown
/// format does not count as zero instructions.
pub fn check_disassembled(kernels: &Kernels) -> Result<(), HintedError> {
    if kernels.values().all(|kernel| kernel.ptxas_report.is_empty())
        || kernels.values().any(|kernel| !kernel.sass.is_empty())
    {
        return Ok(());
    }
    Err(HintedError::new(
        "nvdisasm listed no instruction of any kernel",
        "use the nvdisasm of the toolkit that compiles the code",
    ))
}

/// Removes the self-branch and the `NOP`s that pad the end of a kernel and never execute.
fn without_padding(mut lines: Vec<String>) -> Vec<String> {
    while lines.pop_if(|line| line.ends_with(':') || line.trim() == "NOP;").is_some() {}
    if let [.., label, branch] = &lines[..]
        && label.strip_suffix(':').is_some_and(|label| branch.trim() == format!("BRA `({label});"))
    {
        lines.truncate(lines.len() - 2);
    }
    lines
}

/// Reads from the PTX the mangled name of the kernel that [`take_address`] stored for `index`.
pub fn mangled_name(ptx: &str, index: usize) -> Option<String> {
    let (_, rest) = ptx.split_once(&format!(" gg_kernel_{index} = "))?;
    rest.split(';').next().map(String::from)
}

/// Declares a variable that holds the kernel's address. This instantiates a template kernel, and
/// reveals its mangled name in the PTX.
pub fn take_address(kernel: &str, index: usize) -> String {
    format!("__device__ void *gg_kernel_{index} = (void *){kernel};\n")
}

fn is_helper(symbol: &str) -> bool {
    symbol
        .trim_start_matches(|character: char| {
            "_ZL".contains(character) || character.is_ascii_digit()
        })
        .starts_with(HELPER_PREFIX)
}

/// Zeroes the path hash in internal-linkage names, because the hash differs between runs.
fn without_hashes(line: &str) -> String {
    const DIGITS: usize = 8;
    let mut line = line.to_owned();
    for marker in ["_INTERNAL_", "_GLOBAL__N__"] {
        let starts: Vec<usize> =
            line.match_indices(marker).map(|(start, _)| start + marker.len()).collect();
        for start in starts {
            if line.get(start..start + DIGITS).is_some() {
                line.replace_range(start..start + DIGITS, &"0".repeat(DIGITS));
            }
        }
    }
    line
}

/// Builds a listing, with a comment wherever the source line changes.
#[derive(Default)]
struct Listing {
    lines: Vec<String>,
    location: Option<String>,
    is_location_written: bool,
}

impl Listing {
    fn set_location(&mut self, location: Option<String>) {
        if location.is_some() && location != self.location {
            (self.location, self.is_location_written) = (location, false);
        }
    }

    fn push(&mut self, line: &str) {
        if let Some(location) = self.location.as_ref().filter(|_| !self.is_location_written) {
            self.lines.push(format!("// {location}"));
            self.is_location_written = true;
        }
        self.lines.push(without_hashes(line.trim_end()));
    }
}
