//! Compiles with nvcc.

use std::path::{Path, PathBuf};

use super::layout::{lay_out, line_mark, write};
use super::nvcc_arguments::{Arguments, is_plain};
use super::{COMPILE_TIME, assembly, banner, host_timing, toolkit};
use crate::device;
use crate::evaluator::Plan;
use crate::evaluator::gpu::RunError;
use crate::measure::process::{Access, Deadline, Launcher, Scratch, run_to_end};
use crate::measure::worker::protocol::Compiler;
use crate::spec::Experiment;

use crate::support::hinted::HintedError;

pub const EXECUTABLE: &str = if cfg!(windows) { "program.exe" } else { "program" };
const MAIN: &str = "experiment.cu";
const KEPT: &str = "kept";
const RESPONSE_FILE: &str = "host-arguments.rsp";
const HELPER_HEADER: &str = "glossgen.h";

pub struct Nvcc {
    path: PathBuf,
    pub compiler: Compiler,
}

#[derive(Clone, Copy)]
pub enum Goal {
    Program,
    /// Compiles both host and device code, and links nothing.
    Object,
}

pub struct NvccBuild {
    pub folder: Scratch,
    pub succeeded: bool,
    /// It still has the folder's path.
    pub log: String,
}

impl NvccBuild {
    /// The intermediate files with this extension, if they were kept.
    pub fn kept(&self, extension: &str) -> Vec<PathBuf> {
        let mut files = toolkit::items(&self.folder.path().join(KEPT));
        files.retain(|file| file.extension().is_some_and(|own| own == extension));
        files
    }
}

impl Nvcc {
    pub fn find(launcher: &Launcher) -> Result<Self, HintedError> {
        let help = "install the CUDA toolkit, and put its `bin` on the PATH or set CUDA_HOME";
        let path = toolkit::nvcc().ok_or_else(|| HintedError::new("nvcc was not found", help))?;
        let banner = banner(launcher, &path, &["--version"], &Access::default())?;
        let Some(compiler) = version_in(&banner) else {
            return Err(HintedError::new(
                format!("`{} --version` gives no version", path.display()),
                help,
            ));
        };
        Ok(Self { path, compiler })
    }

    /// `inspected` are the kernels whose PTX and machine code should be kept, if any should.
    pub fn compile(
        &self,
        launcher: &Launcher,
        experiment: &Experiment,
        mut arguments: Arguments,
        goal: Goal,
        inspected: Option<&Plan>,
    ) -> Result<NvccBuild, RunError> {
        let mut layout = lay_out(experiment)?;
        let folder = layout.folder.path();
        let mut command = launcher
            .command(&self.path, &Access::writing(folder))
            .map_err(RunError::Unavailable)?;
        command.arg(MAIN);
        for (index, path) in layout.linked.iter().enumerate() {
            command.arg(plainly_named(folder, path, index)?);
        }
        arguments.add_include_flags(layout.include_flags(experiment));
        if !arguments.response.is_empty() {
            write(folder, RESPONSE_FILE, &arguments.response)?;
            command.arg(format!("-Xcompiler=@{RESPONSE_FILE}"));
        }
        if experiment.code().any(|code| code.text.contains(HELPER_HEADER)) {
            write(folder, &format!("helper/{HELPER_HEADER}"), &host_timing::cpp_header())?;
            arguments.direct.push("-Ihelper".to_owned());
        }
        match goal {
            Goal::Program => command.args(["-o", EXECUTABLE]),
            Goal::Object => command.arg("-c"),
        };
        if let Some(plan) = inspected {
            std::fs::create_dir(folder.join(KEPT))?;
            command.args(["--keep", "--keep-dir", KEPT]);
            for (index, (kernel, at)) in plan.kernels.iter().enumerate() {
                layout.main += &(line_mark(at) + &assembly::take_address(kernel, index));
            }
        }
        write(folder, MAIN, &layout.main)?;
        // Libraries among the flags must follow the code that uses them.
        command.args(arguments.direct).current_dir(folder).env("TMPDIR", folder).env("LC_ALL", "C");
        let exited = run_to_end(command, Deadline::after(COMPILE_TIME))?;
        Ok(NvccBuild {
            succeeded: exited.status.success(),
            log: exited.stdout + &exited.stderr,
            folder: layout.folder,
        })
    }

    /// Libraries that are not on the loader's path, as in a conda environment, are beside nvcc.
    pub fn library_folders(&self) -> Vec<PathBuf> {
        let root = self.path.parent().and_then(Path::parent);
        root.iter()
            .flat_map(|root| [root.join("lib64"), root.join("lib")])
            .filter(|folder| folder.is_dir())
            .collect()
    }
}

/// `path`, or if a shell would misread it, the name of a new file that includes it.
fn plainly_named(folder: &Path, path: &str, index: usize) -> std::io::Result<String> {
    if is_plain(path) {
        return Ok(path.to_owned());
    }
    let extension = path.rsplit('.').next().filter(|it| is_plain(it) && !it.contains('/'));
    let name = format!("linked-{index}.{}", extension.unwrap_or("cu"));
    write(folder, &name, &format!("#include \"{path}\"\n"))?;
    Ok(name)
}

/// Reads `Cuda compilation tools, release 13.0, V13.0.88`.
fn version_in(banner: &str) -> Option<Compiler> {
    let (_, rest) = banner.split_once("release ")?;
    let (cuda, full) = rest.lines().next()?.split_once(", V")?;
    device::version(cuda)?;
    Some(Compiler { name: format!("nvcc {}", full.trim()), cuda: cuda.to_owned() })
}
