//! The texts that stand under a table.

use crate::evaluator::evidence::CompiledKernel;
use crate::evaluator::{CellScope, Evaluated, program};
use crate::results::printed;
use crate::results::printed::OutputFormat;
use crate::spec::built_ins::Need;
use crate::spec::{Execution, OutputKind, built_ins};

const MAX_SHOWN_LINES: usize = 2000;

impl CellScope<'_, '_> {
    /// What `show` asks for, after the text that the row's own run printed, unless a column has that.
    pub fn texts_to_show(&self) -> Vec<OutputKind> {
        let experiment = self.table.experiment;
        let is_in_column = experiment
            .columns
            .values()
            .filter_map(|column| built_ins::shown_by(column, experiment))
            .any(|built_in| built_in.name == "output");
        let prints_text = match &experiment.execution {
            Execution::Process(program) => {
                program.runs_each_row
                    && program.output == OutputFormat::Text
                    && program::runs_plainly(experiment, program)
            }
            Execution::Launches | Execution::CompileOnly => false,
        };
        let output = (prints_text && !is_in_column).then_some(OutputKind::Output);
        output.into_iter().chain(experiment.show.iter().copied()).collect()
    }

    pub fn shown_text(&mut self, shown: OutputKind) -> Evaluated<Vec<String>> {
        let lines = match shown {
            OutputKind::Output => self.program_run()?.map(|run| printed::lines(&run.stdout)),
            OutputKind::Stderr => self.program_run()?.map(|run| printed::lines(&run.stderr)),
            OutputKind::Log => self.compiler_output()?.map(|output| printed::lines(&output.log)),
            OutputKind::Ptxas => {
                Some(self.kernel_texts(Need::Assembly, |kernel| &kernel.ptxas_report)?)
            }
            OutputKind::Ptx => Some(self.kernel_texts(Need::Assembly, |kernel| &kernel.ptx)?),
            OutputKind::Sass => Some(self.kernel_texts(Need::Disassembly, |kernel| &kernel.sass)?),
            OutputKind::Sanitizer(check) => self.findings(check)?.map(|findings| findings.report),
        };
        Ok(printed::first_lines(lines.unwrap_or_default(), MAX_SHOWN_LINES))
    }

    fn kernel_texts(
        &mut self,
        need: Need,
        text: fn(&CompiledKernel) -> &Vec<String>,
    ) -> Evaluated<Vec<String>> {
        self.plan_for(need)?;
        Ok(self.compiled_kernels()?.into_iter().flat_map(text).cloned().collect())
    }
}
