//! The texts that `show` can put under a table.

/// A kind of text output, from the code or from a tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum OutputKind {
    /// The standard output of a program that runs once for each row. Shown even without `show`.
    Output,
    Stderr,
    /// The compiler's warnings and errors.
    Log,
    /// ptxas' report of registers and spills.
    Ptxas,
    Ptx,
    Sass,
    Sanitizer(SanitizerTool),
}

/// One of compute-sanitizer's tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SanitizerTool {
    Memcheck,
    Racecheck,
    Initcheck,
    Synccheck,
}

impl SanitizerTool {
    pub const ALL: [Self; 4] = [Self::Memcheck, Self::Racecheck, Self::Initcheck, Self::Synccheck];

    pub fn name(self) -> &'static str {
        match self {
            Self::Memcheck => "memcheck",
            Self::Racecheck => "racecheck",
            Self::Initcheck => "initcheck",
            Self::Synccheck => "synccheck",
        }
    }
}

impl OutputKind {
    pub fn all() -> impl Iterator<Item = Self> {
        let plain = [Self::Output, Self::Stderr, Self::Log, Self::Ptxas, Self::Ptx, Self::Sass];
        plain.into_iter().chain(SanitizerTool::ALL.map(Self::Sanitizer))
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|shown| shown.name() == name)
    }

    /// The title that readers see.
    pub fn title(self) -> &'static str {
        match self {
            Self::Output => "Output",
            Self::Stderr => "Standard error",
            Self::Log => "Compiler messages",
            Self::Ptxas => "ptxas report",
            Self::Ptx => "PTX",
            Self::Sass => "SASS",
            Self::Sanitizer(check) => check.name(),
        }
    }

    /// The name used in `show`, in claims and in records.
    pub fn name(self) -> &'static str {
        match self {
            Self::Output => "output",
            Self::Stderr => "stderr",
            Self::Log => "log",
            Self::Ptxas => "ptxas",
            Self::Ptx => "ptx",
            Self::Sass => "sass",
            Self::Sanitizer(check) => check.name(),
        }
    }
}
