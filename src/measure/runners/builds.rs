//! Compiles each of a table's builds with NVRTC or nvcc, and reads what the table wants to know of it.

use std::path::PathBuf;

use rayon::prelude::*;

use super::{CompileOrder, Compiled, Executable};
use crate::evaluator::Plan;
use crate::evaluator::evidence::CompilerOutput;
use crate::evaluator::gpu::RunError;
use crate::measure::process::Scratch;
use crate::measure::tools::nvcc::Goal;
use crate::measure::tools::nvcc_arguments::Arguments;
use crate::measure::tools::target::{self, Builder, TargetMismatch};
use crate::measure::tools::{assembly, check_machine, compiler_failed, compiler_log};
use crate::measure::worker::protocol::{Compiler, Image};
use crate::spec::Build;
use crate::support::diagnostic::{Code, Diagnostic};
use crate::support::hinted::HintedError;

type Problems = Vec<Diagnostic>;

/// What the compiler made of every build: a `T` to run, and its output to read.
pub struct Builds<T> {
    pub products: Vec<T>,
    pub outputs: Vec<CompilerOutput>,
    compiler: &'static str,
    flags: Vec<Vec<String>>,
}

struct OneBuild<T> {
    product: T,
    output: CompilerOutput,
    flags: Vec<String>,
}

/// What a compiler left behind, for [`CompileOrder::read_output`].
struct Artifacts<'a> {
    folder: &'a Scratch,
    succeeded: bool,
    log: &'a str,
    ptx: &'a str,
    cubins: &'a [PathBuf],
}

impl<T> Builds<T> {
    pub fn into_compiled<'a, E: Executable + 'a>(
        self,
        executable: impl FnOnce(Self) -> E,
    ) -> Compiled<'a> {
        // A compiler's log can quote any file, so it is stored only where `show` makes it a result.
        let command = |flags: &Vec<String>| format!("$ {} {}", self.compiler, flags.join(" "));
        let transcript = self.flags.iter().map(command).collect();
        let mut common = self.flags.first().cloned().unwrap_or_default();
        common.retain(|flag| self.flags.iter().all(|flags| flags.contains(flag)));
        Compiled { executable: Box::new(executable(self)), flags: common.join(" "), transcript }
    }
}

impl CompileOrder<'_> {
    pub fn with_nvrtc(&self) -> Result<Builds<Image>, Problems> {
        let nvrtc = self.machine.nvrtc().map_err(|error| self.missing(error))?;
        self.each_build("nvrtc", |build, plan| {
            let builder = Builder::Nvrtc { has_fills_or_references: !plan.helpers.is_empty() };
            let flags = self.flags(build, builder, &nvrtc.compiler)?;
            let (folder, compilation) = nvrtc
                .compile(self.machine.launcher, self.experiment, plan, &flags)
                .map_err(|error| self.failed(error))?;
            let cubin = folder.path().join("experiment.cubin");
            if let Some(image) = compilation.image.as_ref().filter(|_| self.plan.disassembles) {
                std::fs::write(&cubin, &image.cubin).map_err(|error| self.failed(error.into()))?;
            }
            let (log, ptx, succeeded) =
                (&compilation.log, &compilation.ptx, compilation.image.is_some());
            let mut output = self.read_output(
                plan,
                &Artifacts { folder: &folder, succeeded, log, ptx, cubins: &[cubin] },
            )?;
            let image = compilation
                .image
                .ok_or_else(|| compiler_log::errors(&output.log, self.experiment, plan))?;
            output.symbols = image.symbols.clone();
            Ok(OneBuild { product: image, output, flags })
        })
    }

    /// Each product is the folder in which nvcc ran.
    pub fn with_nvcc(&self, goal: Goal) -> Result<Builds<Scratch>, Problems> {
        let nvcc = self.machine.nvcc().map_err(|error| self.missing(error))?;
        self.each_build("nvcc", |build, plan| {
            let flags = self.flags(build, Builder::Nvcc, &nvcc.compiler)?;
            let inspected = self.plan.inspects_code.then_some(plan);
            let arguments = Arguments::new(&flags)
                .map_err(|error| vec![error.at(Code::Experiment, &self.experiment.at)])?;
            let built = nvcc
                .compile(self.machine.launcher, self.experiment, arguments, goal, inspected)
                .map_err(|error| self.failed(error))?;
            let ptx: String = built
                .kept("ptx")
                .iter()
                .filter_map(|file| std::fs::read_to_string(file).ok())
                .collect();
            let artifacts = Artifacts {
                folder: &built.folder,
                succeeded: built.succeeded,
                log: &built.log,
                ptx: &ptx,
                cubins: &built.kept("cubin"),
            };
            let mut output = self.read_output(plan, &artifacts)?;
            if !built.succeeded {
                self.check_failure_is_expected(&output, plan)?;
            }
            let symbol = |(index, kernel): (usize, &String)| {
                Some((kernel.clone(), assembly::address_taken(&ptx, index)?))
            };
            output.symbols = plan.kernels.keys().enumerate().filter_map(symbol).collect();
            Ok(OneBuild { product: built.folder, output, flags })
        })
    }

    fn each_build<T: Send>(
        &self,
        compiler: &'static str,
        compile: impl Fn(&Build, &Plan) -> Result<OneBuild<T>, Problems> + Sync,
    ) -> Result<Builds<T>, Problems> {
        let plans: Vec<_> = self.plan.builds.iter().collect();
        let results: Vec<_> =
            plans.into_par_iter().map(|(build, plan)| compile(build, plan)).collect();
        let mut builds =
            Builds { products: Vec::new(), outputs: Vec::new(), compiler, flags: Vec::new() };
        for result in results {
            let OneBuild { product, output, flags } = result?;
            builds.products.push(product);
            builds.outputs.push(output);
            builds.flags.push(flags);
        }
        Ok(builds)
    }

    fn flags(
        &self,
        build: &Build,
        builder: Builder,
        compiler: &Compiler,
    ) -> Result<Vec<String>, Problems> {
        let mut flags = self.experiment.compiler_flags(build, &self.target);
        // `-G` has line information of its own.
        let has_line_info =
            flags.iter().any(|flag| ["-G", "--device-debug", "-lineinfo"].contains(&flag.as_str()));
        if self.plan.needs_line_info() && !has_line_info {
            flags.push("-lineinfo".to_owned());
        }
        if self.plan.inspects_code {
            flags.push("--ptxas-options=-v".to_owned());
        }
        // Only kernels must suit this GPU. A program may exist to show what happens when it does not.
        let is_deliberate = !self.experiment.kind.launches_kernels()
            && (build.target.is_some() || !build.flags.is_empty());
        let is_launched = !is_deliberate && self.experiment.kind.uses_gpu();
        let card =
            self.machine.device().filter(|_| is_launched).map(|device| device.architecture());
        target::fit(flags, builder, compiler, card.as_deref()).map_err(|mismatch| match mismatch {
            TargetMismatch::Entry(error) => vec![error.at(Code::Experiment, &self.experiment.at)],
            TargetMismatch::Machine(error) => self.missing(error),
        })
    }

    fn read_output(&self, plan: &Plan, artifacts: &Artifacts) -> Result<CompilerOutput, Problems> {
        check_machine(artifacts.log, self.experiment).map_err(|error| self.failed(error))?;
        let mut output =
            CompilerOutput { succeeded: artifacts.succeeded, ..CompilerOutput::default() };
        let mut log = artifacts.log.to_owned();
        if self.plan.inspects_code {
            log = assembly::take_ptxas_report(&log, &mut output.kernels);
            assembly::add_ptx(artifacts.ptx, self.experiment, &mut output.kernels);
        }
        output.log = compiler_log::without_paths(&log, artifacts.folder.path());
        output.messages = compiler_log::messages(&output.log, self.experiment, plan);
        if self.plan.disassembles && self.will_run && artifacts.succeeded {
            let nvdisasm = self.machine.disassembler().map_err(|error| self.missing(error))?;
            for cubin in artifacts.cubins {
                let sass = assembly::disassemble(self.machine.launcher, nvdisasm, cubin)
                    .map_err(|error| self.failed(error))?;
                assembly::add_sass(&sass, self.experiment, &mut output.kernels);
            }
        }
        artifacts.folder.check_space().map_err(|error| self.failed(error.into()))?;
        Ok(output)
    }

    /// A toolkit that is broken, or refuses a flag, has given no verdict on the code.
    fn check_failure_is_expected(
        &self,
        output: &CompilerOutput,
        plan: &Plan,
    ) -> Result<(), Problems> {
        let is_about_code = output.messages.iter().any(|message| message.is_error)
            && !output.log.contains("nvcc fatal");
        if plan.may_fail && is_about_code {
            return Ok(());
        }
        let mut errors = compiler_log::errors(&output.log, self.experiment, plan);
        if is_about_code && !self.experiment.kind.uses_gpu() {
            errors.iter_mut().for_each(|error| error.help = "correct the code or, if the error is the point, add `may_fail: true` to the row".to_owned());
        }
        Err(errors)
    }

    pub fn missing(&self, error: HintedError) -> Problems {
        vec![error.at(Code::MissingTool, &self.experiment.at)]
    }

    pub fn failed(&self, error: RunError) -> Problems {
        compiler_failed(self.experiment, error)
    }
}
