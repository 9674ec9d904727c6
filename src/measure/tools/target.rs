//! Whether a compiler can honour an experiment's flags, and whether the card can run the result.

use crate::device;
use crate::measure::worker::protocol::Compiler;
use crate::support::hinted::HintedError;

/// The first toolkit for each architecture that CUDA 12.0 lacks.
const ADDED: &[(u32, (u32, u32))] = &[
    (88, (13, 0)),
    (100, (12, 8)),
    (101, (12, 8)),
    (103, (12, 9)),
    (110, (13, 0)),
    (120, (12, 8)),
    (121, (12, 9)),
];
/// A later toolkit may know architectures that are not listed here.
const NEWEST_LISTED: (u32, u32) = (13, 0);
const IN_CUDA_12: &[u32] = &[50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90];
const OLDEST_IN_CUDA_13: u32 = 75;

const ARCH: [&str; 2] = ["-arch", "--gpu-architecture"];
const GENCODE: [&str; 2] = ["-gencode", "--generate-code"];
/// nvcc also takes the values of these as a word of their own.
const WITH_VALUE: &[&str] = &["-std", "--std", "-maxrregcount", "--maxrregcount", "-Xptxas"];
/// These set what NVRTC does anyway, or concern host code alone.
const NOT_FOR_NVRTC: &[&str] = &[
    "-O",
    "-O0",
    "-O1",
    "-O2",
    "-O3",
    "-g",
    "-expt-relaxed-constexpr",
    "--expt-relaxed-constexpr",
    "-extended-lambda",
    "--extended-lambda",
    "--expt-extended-lambda",
];
/// The code that these give must be linked before it can run.
const NEED_A_LINKER: &[&str] = &[
    "-dc",
    "--device-c",
    "-dlto",
    "--dlink-time-opt",
    "-rdc=true",
    "--relocatable-device-code=true",
];

/// How an experiment's code is built.
#[derive(Clone, Copy)]
pub enum Builder {
    Nvrtc { has_fills_or_references: bool },
    Nvcc,
}

#[derive(Debug)]
pub enum TargetMismatch {
    /// No machine could do what the entry asks.
    Entry(HintedError),
    /// Another card or toolkit could.
    Machine(HintedError),
}

/// Such as `sm_90a` or `compute_80`.
#[derive(Clone, Copy)]
struct Target<'a> {
    name: &'a str,
    /// Whether it stands for PTX, which the driver compiles for the card.
    is_virtual: bool,
    number: u32,
    /// `a` for this very architecture, `f` for its family, or nothing.
    suffix: &'a str,
}

impl<'a> Target<'a> {
    fn parse(name: &'a str) -> Option<Self> {
        let (kind, rest) = name.split_once('_')?;
        let digits = rest.trim_end_matches(['a', 'f']);
        let (number, suffix) = (digits.parse().ok()?, &rest[digits.len()..]);
        let is_virtual = kind == "compute";
        (is_virtual || kind == "sm").then_some(Self { name, is_virtual, number, suffix })
    }

    fn runs_on(self, card: u32) -> bool {
        match self.suffix {
            "a" => card == self.number,
            "" if self.is_virtual => card >= self.number,
            _ => card >= self.number && card / 10 == self.number / 10,
        }
    }

    /// nvcc's `-arch=sm_80` adds the PTX of `compute_80`.
    fn as_ptx(self) -> Self {
        Self { is_virtual: true, ..self }
    }
}

/// The flags to compile with, or why there are none. `card`, such as `sm_90`, is the GPU that will
/// run the code, if one will.
pub fn fit(
    flags: Vec<String>,
    builder: Builder,
    compiler: &Compiler,
    card: Option<&str>,
) -> Result<Vec<String>, TargetMismatch> {
    let words = joined(flags.clone());
    let card = card.and_then(Target::parse);
    let is_nvrtc = matches!(builder, Builder::Nvrtc { .. });
    if let Builder::Nvrtc { has_fills_or_references } = builder {
        check_for_nvrtc(&words, has_fills_or_references).map_err(TargetMismatch::Entry)?;
    }
    let targets = targets(&words);
    for &target in &targets {
        check_is_known(target, compiler).map_err(TargetMismatch::Machine)?;
    }
    let Some(card) = card else { return Ok(flags) };
    let arch = value_of(&words, &ARCH).and_then(Target::parse);
    let choice = match (is_nvrtc, arch) {
        _ if targets.is_empty() => card.name.to_owned(),
        _ if let Some(fitting) = targets.iter().find(|target| target.runs_on(card.number)) => {
            fitting.name.to_owned()
        }
        (_, Some(arch)) if arch.as_ptx().runs_on(card.number) => format!("compute_{}", arch.number),
        _ => return Err(TargetMismatch::Machine(cannot_run(&targets, card))),
    };
    // nvcc makes all the targets, and the driver chooses. NVRTC makes one.
    if !is_nvrtc || arch.is_some_and(|arch| arch.name == choice) {
        return Ok(flags);
    }
    let others = words.into_iter().filter(|word| !names_a_target(word));
    Ok([format!("-arch={choice}")].into_iter().chain(others).collect())
}

fn check_for_nvrtc(words: &[String], has_fills_or_references: bool) -> Result<(), HintedError> {
    if let Some(flag) = words.iter().find(|word| NEED_A_LINKER.contains(&word.as_str())) {
        return Err(HintedError::new(
            format!("`{flag}` makes code for a linker, and a kernel experiment has none"),
            "remove it, since the blocks of `code:` are compiled as one file, or use `program:`",
        ));
    }
    match value_of(words, &["-std", "--std"]) {
        Some(old @ ("c++03" | "c++11")) if has_fills_or_references || old == "c++03" => {
            Err(HintedError::new(
                format!("`-std={old}` is too old for the code that fills and checks buffers"),
                "write `-std=c++14` or later, or use `program:`",
            ))
        }
        _ => Ok(()),
    }
}

fn check_is_known(target: Target, compiler: &Compiler) -> Result<(), HintedError> {
    let Some(cuda) = device::version(&compiler.cuda) else { return Ok(()) };
    let added = ADDED.iter().find(|(number, _)| *number == target.number).map(|added| added.1);
    let needed = match added {
        Some((major, minor)) if cuda < (major, minor) => format!("CUDA {major}.{minor} or later"),
        None if target.number < OLDEST_IN_CUDA_13 && cuda.0 >= 13 => "CUDA 12".to_owned(),
        None if !IN_CUDA_12.contains(&target.number) && cuda <= NEWEST_LISTED => {
            "a toolkit that does, if there is such a GPU".to_owned()
        }
        _ => return Ok(()),
    };
    Err(HintedError::new(
        format!("{} does not know {}", compiler.name, target.name),
        format!("set CUDA_HOME to {needed}"),
    ))
}

fn cannot_run(targets: &[Target], card: Target) -> HintedError {
    let names: Vec<&str> = targets.iter().map(|target| target.name).collect();
    HintedError::new(
        format!("code for {} cannot run on this GPU, which is {}", names.join(" or "), card.name),
        "leave the target out, and the card's own is used; or say with `needs` which GPUs it is for",
    )
}

/// The flags as NVRTC takes them.
pub fn spelled_for_nvrtc(flags: Vec<String>) -> Vec<String> {
    let mut words = joined(flags);
    words.retain(|word| !NOT_FOR_NVRTC.contains(&word.as_str()));
    // Where there is no card to choose by, any one of several targets shows that the code compiles.
    if words.iter().any(|word| value(word, &GENCODE).is_some())
        && let Some(arch) = targets(&words).first().map(|it| format!("-arch={}", it.name))
    {
        words.retain(|word| !names_a_target(word));
        words.push(arch);
    }
    words
}

/// Whether NVRTC stops at PTX under these flags.
pub fn is_virtual(flags: &[String]) -> bool {
    value_of(flags, &ARCH).and_then(Target::parse).is_some_and(|target| target.is_virtual)
}

/// Makes one word of `-arch sm_80`, and of `-D N=4`.
fn joined(flags: Vec<String>) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for flag in flags {
        match words.last_mut() {
            Some(last) if matches!(last.as_str(), "-D" | "-U") => *last += &flag,
            Some(last) if [&ARCH, &GENCODE, WITH_VALUE, &["-rdc"]].concat().contains(&&**last) => {
                *last += &format!("={flag}");
            }
            _ => words.push(flag),
        }
    }
    words
}

fn value<'a>(word: &'a str, names: &[&str]) -> Option<&'a str> {
    word.split_once('=').filter(|(name, _)| names.contains(name)).map(|(_, value)| value)
}

/// The last one counts.
fn value_of<'a>(words: &'a [String], names: &[&str]) -> Option<&'a str> {
    words.iter().rev().find_map(|word| value(word, names))
}

fn names_a_target(word: &str) -> bool {
    value(word, &ARCH).or(value(word, &GENCODE)).is_some()
}

/// What the flags ask to be made. `-arch=native` and its like name none.
fn targets(words: &[String]) -> Vec<Target<'_>> {
    let codes = words.iter().filter_map(|word| Some(value(word, &GENCODE)?.split_once("code=")?.1));
    let names = codes.flat_map(|list| list.split([',', '[', ']', '"']));
    value_of(words, &ARCH).into_iter().chain(names).filter_map(Target::parse).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const NVRTC: Builder = Builder::Nvrtc { has_fills_or_references: true };

    fn words(flags: &str) -> Vec<String> {
        flags.split(' ').map(String::from).collect()
    }

    fn outcome(flags: &str, builder: Builder, cuda: &str, card: &str) -> String {
        let compiler = Compiler { name: format!("CUDA {cuda}"), cuda: cuda.to_owned() };
        match fit(words(flags), builder, &compiler, Some(card).filter(|card| !card.is_empty())) {
            Ok(flags) => flags.join(" "),
            Err(TargetMismatch::Entry(error)) => format!("entry: {}", error.message),
            Err(TargetMismatch::Machine(error)) => {
                format!("machine: {}; {}", error.message, error.help)
            }
        }
    }

    #[test]
    fn a_kernel_is_compiled_for_a_target_that_the_card_can_run() {
        let both = "-gencode arch=compute_75,code=sm_75 -gencode=arch=compute_90a,code=sm_90a -G";
        let cases = [
            ("-std=c++17 -arch=sm_90", "sm_90", "-std=c++17 -arch=sm_90"),
            ("-arch=sm_80", "sm_86", "-arch=sm_80"),
            ("-arch sm_80 -G", "sm_90", "-arch=compute_80 -G"),
            ("-arch=compute_75", "sm_90", "-arch=compute_75"),
            ("-arch=native", "sm_75", "-arch=sm_75"),
            ("-arch=sm_100", "", "-arch=sm_100"),
            (both, "sm_90", "-arch=sm_90a -G"),
            (both, "sm_75", "-arch=sm_75 -G"),
        ];
        for (flags, card, fitted) in cases {
            assert_eq!(outcome(flags, NVRTC, "13.0", card), fitted);
            assert_eq!(outcome(flags, Builder::Nvcc, "13.0", card), flags);
        }
    }

    #[test]
    fn what_a_machine_lacks_is_not_blamed_on_the_entry() {
        let cases = [
            ("-arch=sm_120", "12.6", "sm_120", "does not know sm_120; set CUDA_HOME to CUDA 12.8"),
            ("-arch=sm_70", "13.0", "sm_70", "does not know sm_70; set CUDA_HOME to CUDA 12"),
            ("-arch=sm_130", "13.0", "sm_130", "does not know sm_130"),
            ("-arch=sm_90", "12.6", "sm_75", "code for sm_90 cannot run on this GPU"),
            ("-arch=sm_90a", "13.0", "sm_100", "code for sm_90a cannot run"),
            ("-gencode=arch=compute_80,code=sm_80", "13.0", "sm_90", "code for sm_80 cannot run"),
        ];
        for (flags, cuda, card, cause) in cases {
            for builder in [NVRTC, Builder::Nvcc] {
                let said = outcome(flags, builder, cuda, card);
                assert!(said.starts_with("machine: ") && said.contains(cause), "{said}");
            }
        }
        assert_eq!(outcome("-arch=sm_130", NVRTC, "14.0", "sm_130"), "-arch=sm_130");
    }

    #[test]
    fn a_flag_that_only_a_program_can_have_is_named() {
        for flag in ["-dlto", "-rdc=true", "-std=c++11"] {
            assert!(outcome(flag, NVRTC, "13.0", "").starts_with(&format!("entry: `{flag}`")));
            assert_eq!(outcome(flag, Builder::Nvcc, "13.0", ""), flag);
        }
        let plain = Builder::Nvrtc { has_fills_or_references: false };
        assert_eq!(outcome("-std=c++11", plain, "13.0", ""), "-std=c++11");
    }

    #[test]
    fn flags_are_respelled_for_nvrtc() {
        let flags = "-O3 -D N=4 -Xptxas -v -gencode arch=compute_90a,code=[sm_90a,compute_90a]";
        assert_eq!(spelled_for_nvrtc(words(flags)), words("-DN=4 -Xptxas=-v -arch=sm_90a"));
    }
}
