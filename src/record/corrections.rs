//! Bugs in earlier versions of glossgen that could have changed a stored run.
//!
//! Each record names the revision of the measuring method that produced it. A run is outdated if a
//! later revision fixed a bug that applies to the run's experiment. All other runs stay fresh.

use super::{Record, Run, layout};
use crate::spec::{Execution, Experiment, Layer, Toolchain, fingerprint};
use crate::support::machine_failure;

/// The method of glossgen 0.1, which wrote record formats 1 and 2.
pub const FIRST_METHOD: u32 = 1;
/// The method of new runs. Raise it with each correction that could change a result.
pub const METHOD: u32 = 2;

struct Correction {
    /// The first method without the bug.
    method: u32,
    /// Completes "the table is stale: ...".
    reason: &'static str,
    applies: fn(&Run, &Experiment) -> bool,
}

const CORRECTIONS: &[Correction] = &[
    Correction {
        method: 2,
        reason: "glossgen 0.1 let a shell expand its compiler flags",
        applies: has_shell_expansion,
    },
    Correction {
        method: 2,
        reason: "glossgen 0.1 let its code read the user's files and environment variables",
        applies: reads_outside_input,
    },
    Correction {
        method: 2,
        reason: "glossgen 0.1 saved a failure of the machine as its result",
        applies: reports_machine_failure,
    },
    Correction {
        method: 2,
        reason: "its results depend on line numbers or spacing in the code, which glossgen 0.1 did not record",
        applies: |run, experiment| layout::may_have_changed(experiment, &run.results),
    },
];

/// The reason why `run` is outdated, if any. The run must have the fingerprint of `experiment`.
pub fn find(run: &Run, experiment: &Experiment) -> Option<&'static str> {
    let mut later = CORRECTIONS.iter().filter(|correction| correction.method > run.method);
    later.find(|correction| (correction.applies)(run, experiment)).map(|found| found.reason)
}

/// Whether a shell could have expanded a flag. nvcc passes its flags to a shell; NVRTC and Python
/// do not.
fn has_shell_expansion(_: &Run, experiment: &Experiment) -> bool {
    const SHELL_CHARACTERS: [char; 3] = ['$', '`', '\\'];
    let layers = experiment.layers();
    let mut flags =
        experiment.flags.iter().chain(layers.iter().flat_map(|layer| &layer.options.flags));
    experiment.kind.toolchain() == Toolchain::Nvcc
        && flags.any(|flag| flag.contains(SHELL_CHARACTERS))
}

/// Whether the run stored a failure of the machine as its result. Only an experiment that expects
/// to fail could do so.
fn reports_machine_failure(run: &Run, experiment: &Experiment) -> bool {
    let expects_failure = |layer: &&Layer| {
        layer.variables.contains_key("may_fail")
            || layer.options.exit_status.is_some()
            || layer.options.exception.is_some()
    };
    let expects_status = match &experiment.execution {
        Execution::Process(program) => program.exit_status != 0,
        Execution::Launches | Execution::CompileOnly => false,
    };
    if !expects_status && !experiment.layers().iter().any(expects_failure) {
        return false;
    }
    let text = run.results.all_text() + run.logged_failure.as_deref().unwrap_or_default();
    let code = experiment.code().map(|code| code.text.as_str());
    let sources = Vec::from_iter(code.chain([&*experiment.written.yaml]));
    machine_failure::find_unexpected(&text, &sources).is_some()
}

/// The value of [`Run::logged_failure`]. The results of a `compile` experiment may say only that
/// the build failed, and leave the cause to the transcript.
pub fn logged_failure(record: &Record) -> Option<String> {
    let is_candidate = record.run.method == FIRST_METHOD && !record.platform.has_gpu();
    let transcript = record.transcript.as_ref().filter(|_| is_candidate)?;
    machine_failure::find(&transcript.join("\n")).map(String::from)
}

fn reads_outside_input(_: &Run, experiment: &Experiment) -> bool {
    /// Folders that exist on every machine and hold no user files.
    const SYSTEM_FOLDERS: [&str; 5] = ["/dev/", "/proc/", "/sys/", "/tmp/", "/usr/"];
    const ENVIRONMENT_READERS: [&str; 3] = ["getenv(", "environ[", "environ.get("];
    let is_outside_path = |text: &str| {
        let is_absolute = text.strip_prefix('/').is_some_and(|rest| {
            rest.starts_with(char::is_alphabetic) && rest.contains('/') && !rest.contains(' ')
        });
        (is_absolute || text.starts_with("~/"))
            && !SYSTEM_FOLDERS.iter().any(|folder| text.starts_with(folder))
    };
    // glossgen 0.1 removed or set the `CUDA_*` variables, as every later version does.
    let is_users_variable = |name: &str| {
        !name.starts_with("CUDA_")
            && !experiment.layers().iter().any(|layer| layer.options.env.contains_key(name))
    };
    let may_read = |text: &str| ["env", "\"/", "'/", "~/"].iter().any(|hint| text.contains(hint));
    experiment.code().filter(|code| may_read(&code.text)).any(|code| {
        let code = fingerprint::normalized(experiment, &code.text);
        let variables = ENVIRONMENT_READERS.iter().flat_map(|reader| code.split(reader).skip(1));
        let mut variables = variables.filter(|rest| !is_assignment(rest));
        variables.any(|rest| first_literal(rest).is_none_or(is_users_variable))
            || code.split(['"', '\'']).skip(1).any(is_outside_path)
    })
}

/// The contents of the string literal at the start of `code`.
fn first_literal(code: &str) -> Option<&str> {
    code.strip_prefix(['"', '\''])?.split(['"', '\'']).next()
}

/// Whether `code`, which follows `environ[`, sets the variable.
fn is_assignment(code: &str) -> bool {
    let statement = code.lines().next().unwrap_or_default();
    statement.split_once(']').is_some_and(|(key, rest)| {
        !key.contains(')') && rest.starts_with('=') && !rest.starts_with("==")
    })
}
