//! Checks an experiment's flags against the compiler and the GPU, and selects the target
//! architecture.

use crate::device;
use crate::measure::worker::protocol::Compiler;
use crate::support::hinted::HintedError;

/// Each architecture that CUDA 12.0 lacks, and the first toolkit version that supports it.
const FIRST_TOOLKIT: &[(u32, (u32, u32))] = &[
    (88, (13, 0)),
    (100, (12, 8)),
    (101, (12, 8)),
    (103, (12, 9)),
    (110, (13, 0)),
    (120, (12, 8)),
    (121, (12, 9)),
];
/// The newest toolkit that these tables cover. A later toolkit may support unlisted architectures.
const NEWEST_LISTED: (u32, u32) = (13, 0);
const IN_CUDA_12: &[u32] = &[50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90];
const OLDEST_IN_CUDA_13: u32 = 75;

const ARCH: [&str; 2] = ["-arch", "--gpu-architecture"];
const GENCODE: [&str; 2] = ["-gencode", "--generate-code"];
const CODE: [&str; 2] = ["-code", "--gpu-code"];
/// Other options whose value nvcc also accepts as a separate argument.
const OPTIONS_WITH_VALUE: &[&str] =
    &["-std", "--std", "-maxrregcount", "--maxrregcount", "-Xptxas"];
/// nvcc flags that are dropped for NVRTC, because they are its defaults or affect only host code.
const IGNORED_BY_NVRTC: &[&str] = &[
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
/// Flags that produce code which must be linked before it can run.
const LINKER_FLAGS: &[&str] = &[
    "-dc",
    "--device-c",
    "-dlto",
    "--dlink-time-opt",
    "-rdc=true",
    "--relocatable-device-code=true",
];

/// The compiler that builds an experiment's code.
#[derive(Clone, Copy)]
pub enum Builder {
    Nvrtc { has_fills_or_references: bool },
    Nvcc,
}

/// The reason that an experiment's flags cannot be used.
#[derive(Debug)]
pub enum TargetMismatch {
    /// The entry is at fault: no machine could use these flags.
    Entry(HintedError),
    /// The machine is at fault: another GPU or toolkit could use these flags.
    Machine(HintedError),
}

/// A target architecture, such as `sm_90a` or `compute_80`.
#[derive(Clone, Copy)]
struct Target<'a> {
    name: &'a str,
    /// Whether the target is PTX, which the driver compiles for the GPU.
    is_virtual: bool,
    number: u32,
    /// `a` for architecture-specific code, `f` for family-specific code, or empty.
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

    fn runs_on(self, gpu: u32) -> bool {
        match self.suffix {
            "a" => gpu == self.number,
            "" if self.is_virtual => gpu >= self.number,
            _ => gpu >= self.number && gpu / 10 == self.number / 10,
        }
    }

    /// The matching virtual target. nvcc's `-arch=sm_80` also embeds PTX for `compute_80`.
    fn as_ptx(self) -> Self {
        Self { is_virtual: true, ..self }
    }
}

/// Validates `flags` and adapts them to the GPU. `gpu`, such as `sm_90`, is the architecture that
/// will run the code, or `None` if the code is only compiled.
pub fn resolve_flags(
    flags: Vec<String>,
    builder: Builder,
    compiler: &Compiler,
    gpu: Option<&str>,
) -> Result<Vec<String>, TargetMismatch> {
    let words = join_values(flags.clone());
    let gpu = gpu.and_then(Target::parse);
    let is_nvrtc = matches!(builder, Builder::Nvrtc { .. });
    if let Builder::Nvrtc { has_fills_or_references } = builder {
        check_for_nvrtc(&words, has_fills_or_references).map_err(TargetMismatch::Entry)?;
    }
    let targets = targets(&words);
    for &target in &targets {
        check_is_known(target, compiler).map_err(TargetMismatch::Machine)?;
    }
    let Some(gpu) = gpu else { return Ok(flags) };
    let arch = last_value(&words, &ARCH).and_then(Target::parse);
    let choice = match (is_nvrtc, arch) {
        _ if targets.is_empty() => gpu.name.to_owned(),
        _ if let Some(compatible) = targets.iter().find(|target| target.runs_on(gpu.number)) => {
            compatible.name.to_owned()
        }
        (_, Some(arch)) if arch.as_ptx().runs_on(gpu.number) => format!("compute_{}", arch.number),
        _ => return Err(TargetMismatch::Machine(cannot_run(&targets, gpu))),
    };
    // nvcc compiles every target and lets the driver choose, but NVRTC compiles only one.
    if !is_nvrtc || arch.is_some_and(|arch| arch.name == choice) {
        return Ok(flags);
    }
    let others = words.into_iter().filter(|word| !is_target_flag(word));
    Ok([format!("-arch={choice}")].into_iter().chain(others).collect())
}

fn check_for_nvrtc(words: &[String], has_fills_or_references: bool) -> Result<(), HintedError> {
    if let Some(flag) = words.iter().find(|word| LINKER_FLAGS.contains(&word.as_str())) {
        return Err(HintedError::new(
            format!("`{flag}` makes code for a linker, and a kernel experiment has none"),
            "remove the flag, since the blocks of `code:` are compiled as one file, or use `program:`",
        ));
    }
    match last_value(words, &["-std", "--std"]) {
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
    let added =
        FIRST_TOOLKIT.iter().find(|(number, _)| *number == target.number).map(|added| added.1);
    let needed = match added {
        Some((major, minor)) if cuda < (major, minor) => format!("CUDA {major}.{minor} or later"),
        None if target.number < OLDEST_IN_CUDA_13 && cuda.0 >= 13 => "CUDA 12".to_owned(),
        None if !IN_CUDA_12.contains(&target.number) && cuda <= NEWEST_LISTED => {
            "a toolkit that supports this target, if the target exists".to_owned()
        }
        _ => return Ok(()),
    };
    Err(HintedError::new(
        format!("{} does not know {}", compiler.name, target.name),
        format!("set CUDA_HOME to {needed}"),
    ))
}

fn cannot_run(targets: &[Target], gpu: Target) -> HintedError {
    let names: Vec<&str> = targets.iter().map(|target| target.name).collect();
    HintedError::new(
        format!("code for {} cannot run on this GPU, which is {}", names.join(" or "), gpu.name),
        "remove the target to compile for this GPU, or use `needs` to say which GPUs the experiment is for",
    )
}

/// Translates nvcc flags to the form that NVRTC accepts.
pub fn to_nvrtc_flags(flags: Vec<String>) -> Vec<String> {
    let mut words = join_values(flags);
    words.retain(|word| !IGNORED_BY_NVRTC.contains(&word.as_str()));
    // Without a GPU to select a target, the first target is enough to check that the code compiles.
    if words.iter().any(|word| value(word, &GENCODE).is_some())
        && let Some(arch) = targets(&words).first().map(|target| format!("-arch={}", target.name))
    {
        words.retain(|word| !is_target_flag(word));
        words.push(arch);
    }
    words
}

/// Whether these flags make NVRTC emit only PTX.
pub fn is_virtual(flags: &[String]) -> bool {
    last_value(flags, &ARCH).and_then(Target::parse).is_some_and(|target| target.is_virtual)
}

/// Whether the driver must compile PTX to run code that was built with `flags` on the architecture
/// `gpu`.
pub fn runs_as_ptx(flags: &[String], gpu: &str) -> bool {
    let (words, Some(gpu)) = (join_values(flags.to_vec()), Target::parse(gpu)) else {
        return false;
    };
    let mut embedded = targets(&words);
    embedded.extend(last_value(&words, &ARCH).and_then(Target::parse).map(Target::as_ptx));
    let codes = words.iter().filter_map(|word| value(word, &CODE));
    embedded.extend(codes.flat_map(|list| list.split(',')).filter_map(Target::parse));
    embedded.retain(|target| target.runs_on(gpu.number));
    !embedded.is_empty() && embedded.iter().all(|target| target.is_virtual)
}

/// Joins each option to its value, as in `-arch sm_80` and `-D N=4`.
fn join_values(flags: Vec<String>) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for flag in flags {
        match words.last_mut() {
            Some(last) if matches!(last.as_str(), "-D" | "-U") => *last += &flag,
            Some(last)
                if [&ARCH, &GENCODE, &CODE, OPTIONS_WITH_VALUE, &["-rdc"]]
                    .concat()
                    .contains(&&**last) =>
            {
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

/// The value of the last occurrence of an option.
fn last_value<'a>(words: &'a [String], names: &[&str]) -> Option<&'a str> {
    words.iter().rev().find_map(|word| value(word, names))
}

fn is_target_flag(word: &str) -> bool {
    value(word, &ARCH).or(value(word, &GENCODE)).is_some()
}

/// The targets that the flags name. Values such as `-arch=native` name none.
fn targets(words: &[String]) -> Vec<Target<'_>> {
    let codes = words.iter().filter_map(|word| Some(value(word, &GENCODE)?.split_once("code=")?.1));
    let names = codes.flat_map(|list| list.split([',', '[', ']', '"']));
    last_value(words, &ARCH).into_iter().chain(names).filter_map(Target::parse).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const NVRTC: Builder = Builder::Nvrtc { has_fills_or_references: true };

    fn words(flags: &str) -> Vec<String> {
        flags.split(' ').map(String::from).collect()
    }

    fn outcome(flags: &str, builder: Builder, cuda: &str, gpu: &str) -> String {
        let compiler = Compiler { name: format!("CUDA {cuda}"), cuda: cuda.to_owned() };
        match resolve_flags(
            words(flags),
            builder,
            &compiler,
            Some(gpu).filter(|gpu| !gpu.is_empty()),
        ) {
            Ok(flags) => flags.join(" "),
            Err(TargetMismatch::Entry(error)) => format!("entry: {}", error.message),
            Err(TargetMismatch::Machine(error)) => {
                format!("machine: {}; {}", error.message, error.help)
            }
        }
    }

    #[test]
    fn a_kernel_is_compiled_for_a_target_that_the_gpu_can_run() {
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
        for (flags, gpu, expected) in cases {
            assert_eq!(outcome(flags, NVRTC, "13.0", gpu), expected);
            assert_eq!(outcome(flags, Builder::Nvcc, "13.0", gpu), flags);
        }
    }

    #[test]
    fn an_unsupported_target_is_a_machine_error() {
        let cases = [
            ("-arch=sm_120", "12.6", "sm_120", "does not know sm_120; set CUDA_HOME to CUDA 12.8"),
            ("-arch=sm_70", "13.0", "sm_70", "does not know sm_70; set CUDA_HOME to CUDA 12"),
            ("-arch=sm_130", "13.0", "sm_130", "does not know sm_130"),
            ("-arch=sm_90", "12.6", "sm_75", "code for sm_90 cannot run on this GPU"),
            ("-arch=sm_90a", "13.0", "sm_100", "code for sm_90a cannot run"),
            ("-gencode=arch=compute_80,code=sm_80", "13.0", "sm_90", "code for sm_80 cannot run"),
        ];
        for (flags, cuda, gpu, cause) in cases {
            for builder in [NVRTC, Builder::Nvcc] {
                let message = outcome(flags, builder, cuda, gpu);
                assert!(message.starts_with("machine: ") && message.contains(cause), "{message}");
            }
        }
        assert_eq!(outcome("-arch=sm_130", NVRTC, "14.0", "sm_130"), "-arch=sm_130");
    }

    #[test]
    fn a_program_only_flag_is_an_entry_error_under_nvrtc() {
        for flag in ["-dlto", "-rdc=true", "-std=c++11"] {
            assert!(outcome(flag, NVRTC, "13.0", "").starts_with(&format!("entry: `{flag}`")));
            assert_eq!(outcome(flag, Builder::Nvcc, "13.0", ""), flag);
        }
        let plain = Builder::Nvrtc { has_fills_or_references: false };
        assert_eq!(outcome("-std=c++11", plain, "13.0", ""), "-std=c++11");
    }

    #[test]
    fn code_runs_as_ptx_only_if_no_machine_code_fits() {
        let cases = [
            ("-arch=compute_80", true),
            ("-arch sm_80", true),
            ("-gencode arch=compute_80,code=[sm_80,compute_80]", true),
            ("-arch=sm_90", false),
            ("-arch=native", false),
            ("-arch=compute_80 -code sm_80,sm_90", false),
            ("-gencode arch=compute_80,code=sm_80", false),
            ("-arch=compute_100", false),
        ];
        for (flags, expected) in cases {
            assert_eq!(runs_as_ptx(&words(flags), "sm_90"), expected, "{flags}");
        }
    }

    #[test]
    fn flags_are_translated_for_nvrtc() {
        let flags = "-O3 -D N=4 -Xptxas -v -gencode arch=compute_90a,code=[sm_90a,compute_90a]";
        assert_eq!(to_nvrtc_flags(words(flags)), words("-DN=4 -Xptxas=-v -arch=sm_90a"));
    }
}
