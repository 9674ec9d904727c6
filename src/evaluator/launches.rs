//! Resolves a case's variables into buffers and launches, and runs them.

use std::collections::BTreeSet;

use super::gpu::{
    Argument, Buffer, Call, Fill, Launch, LaunchResult, LaunchStatus, MAX_PRINTED_BYTES, MEMCPY,
    RunError, Setup,
};
use super::{CellScope, Evaluated, Pending};
use crate::expr::format::literal;
use crate::expr::scalar::Scalar;
use crate::expr::value::Value;
use crate::expr::{Expr, Term, UnaryOperator, invalid};
use crate::results::printed;
use crate::spec::{Content, KernelCall};
use crate::support::diagnostic::{Location, suggest};

const MAX_STREAM: u64 = 31;
const MAX_ELEMENTS: u64 = 1 << 48;

/// A buffer declared in `args`. `index` is its position in [`Setup::buffers`].
#[derive(Clone, Copy)]
pub struct DeclaredBuffer<'a> {
    pub index: usize,
    pub name: &'a str,
    pub scalar: Scalar,
    len: &'a Expr,
    fill: Option<&'a Expr>,
}

impl<'a> CellScope<'_, 'a> {
    /// Evaluates a shape variable such as `grid` or `block`. Returns `None` if the value is unknown
    /// in a dry run.
    pub fn shape(&mut self, name: &str) -> Evaluated<Option<[u32; 3]>> {
        let Some(definition) = self.definition(name) else {
            let message = format!("{} has no `{name}`", self.table.subject(self.case));
            return Err(invalid(
                self.row_at(),
                message,
                format!("add `{name}:` to the row, or to `with`"),
            ));
        };
        match self.variable(name, definition)? {
            Value::Shape(shape) => Ok(Some(shape)),
            size => {
                Ok(self.count(&size, u32::MAX.into(), &definition.at)?.map(|x| [x as u32, 1, 1]))
            }
        }
    }

    /// Calls `each` with the scope of each launch of this case.
    pub fn for_launches<T>(
        &mut self,
        mut each: impl FnMut(&mut CellScope<'_, 'a>) -> Evaluated<T>,
    ) -> Evaluated<Vec<T>> {
        let steps = match self.layers().find_map(|layer| layer.launches.as_ref()) {
            Some(steps) if self.step.is_none() => (0..steps.len()).map(Some).collect(),
            _ => vec![self.step],
        };
        steps.into_iter().map(|step| each(&mut self.table.scope(self.case, step))).collect()
    }

    /// Resolves the kernel to launch, and adds the kernel to the build's plan.
    pub fn kernel(&mut self) -> Evaluated<KernelCall> {
        let experiment = self.table.experiment;
        let names = || experiment.signatures.keys().map(String::as_str);
        let mut call = match self.layers().find_map(|layer| layer.kernel.as_ref()) {
            Some(call) => call.clone(),
            None if experiment.signatures.len() == 1 => KernelCall {
                name: names().collect(),
                arguments: None,
                at: self.table.experiment.at.clone(),
            },
            None if experiment.signatures.is_empty() => {
                let help = "name a code block with a `__global__` function in `code:`";
                return Err(invalid(
                    &self.table.experiment.at,
                    "this experiment has no kernel to launch",
                    help,
                ));
            }
            None => {
                let message = format!(
                    "{} does not say which kernel to launch",
                    self.table.subject(self.case)
                );
                return Err(invalid(self.row_at(), message, suggest("", names(), "add `kernel:`")));
            }
        };
        if experiment.signatures.get(&call.name).is_some_and(|signature| signature.is_template) {
            let message = format!(
                "{} launches the template `{}` without its arguments",
                self.table.subject(self.case),
                call.name
            );
            return Err(invalid(
                &call.at,
                message,
                format!("set `kernel: {}<...>` in `with`, the row or the column", call.name),
            ));
        }
        if call.name.contains('<') {
            call.name = self.instantiated_name(&call)?;
        }
        if call.name != MEMCPY {
            self.plan()?.kernels.entry(call.name.clone()).or_insert_with(|| call.at.clone());
        }
        Ok(call)
    }

    /// The launch without its grid and arguments, which occupancy does not depend on.
    pub fn block_launch(&mut self) -> Evaluated<Launch> {
        let call = Call { kernel: self.kernel()?.name, arguments: Vec::new() };
        let stream = self.integer_variable("stream", MAX_STREAM)?;
        if call.kernel == MEMCPY {
            return Ok(Launch { call, stream, ..Launch::default() });
        }
        Ok(Launch {
            call,
            stream,
            grid: [0; 3],
            block: self.shape("block")?.unwrap_or_default(),
            shared: self.integer_variable("shared", i32::MAX as u64)?,
            shared_opt_in: self.bool_variable("shared_opt_in")?,
            cooperative: self.bool_variable("cooperative")?,
            cluster: if self.definition("cluster_dims").is_some() {
                self.shape("cluster_dims")?
            } else {
                None
            },
        })
    }

    /// The launch with its grid, but without arguments.
    pub fn shaped_launch(&mut self) -> Evaluated<Launch> {
        let launch = self.block_launch()?;
        let grid = if launch.call.kernel == MEMCPY { None } else { self.shape("grid")? };
        Ok(Launch { grid: grid.unwrap_or_default(), ..launch })
    }

    /// The buffers declared in `args`, in name order.
    pub fn buffers(&self) -> impl Iterator<Item = DeclaredBuffer<'a>> + use<'a> {
        let buffers =
            self.table.experiment.args.iter().filter_map(|(name, arg)| match &arg.content {
                Content::Buffer { len, fill } => Some((name, arg.scalar, len, fill.as_ref())),
                Content::Value(_) => None,
            });
        buffers.enumerate().map(|(index, (name, scalar, len, fill))| DeclaredBuffer {
            index,
            name,
            scalar,
            len,
            fill,
        })
    }

    pub fn buffer(&self, term: &Term, at: &Location) -> Evaluated<DeclaredBuffer<'a>> {
        self.buffer_named(&term.to_string(), at)
    }

    /// The buffer that `term` names, unless a variable shadows the buffer.
    pub fn bare_buffer(&self, term: &Term) -> Option<DeclaredBuffer<'a>> {
        let name = term.word().filter(|name| self.definition(name).is_none())?;
        self.buffers().find(|buffer| buffer.name == name)
    }

    pub fn buffer_named(&self, name: &str, at: &Location) -> Evaluated<DeclaredBuffer<'a>> {
        self.buffers().find(|buffer| buffer.name == name).ok_or_else(|| {
            let help = suggest(
                name,
                self.buffers().map(|buffer| buffer.name),
                "name an item of `args` that has a `len`",
            );
            invalid(at, format!("`{name}` is not a buffer"), help)
        })
    }

    /// Evaluates the number of elements in `buffer`.
    pub fn len(&mut self, buffer: DeclaredBuffer) -> Evaluated<Option<u64>> {
        let len = self
            .table
            .scope(self.case, None)
            .variable(&format!("len({})", buffer.name), buffer.len)?;
        self.count(&len, MAX_ELEMENTS, &buffer.len.at)
    }

    /// Evaluates this case's buffers and launches.
    pub fn setup(&mut self) -> Evaluated<Setup> {
        let case = self.case;
        self.table.with_cycle_check((case, None, Pending::Launch), self.row_at(), |table| {
            table.scope(case, None).new_setup()
        })
    }

    fn new_setup(&mut self) -> Evaluated<Setup> {
        let mut buffers = Vec::new();
        for buffer in self.buffers() {
            let is_one = |term: &Term| matches!(term, Term::Literal(Value::Integer(1)));
            let has_all_bits_set = matches!(buffer.scalar, Scalar::Signed(_) | Scalar::Unsigned(_));
            let fill = match buffer.fill {
                None => Fill::Unspecified,
                Some(Expr { term: Term::Literal(Value::Integer(0)), .. }) => Fill::Byte(0),
                Some(Expr { term: Term::Unary(UnaryOperator::Minus, one), .. })
                    if is_one(one) && has_all_bits_set =>
                {
                    Fill::Byte(0xFF)
                }
                Some(fill) => Fill::Computed(self.fill_helper(buffer, fill)?),
            };
            let len = self.len(buffer)?.unwrap_or(0);
            buffers.push(Buffer { name: buffer.name.to_owned(), scalar: buffer.scalar, len, fill });
        }
        let mut passed = BTreeSet::new();
        let launches = self.for_launches(|scope| {
            let mut launch = scope.shaped_launch()?;
            launch.call.arguments = scope.arguments(&mut passed)?;
            Ok(launch)
        })?;
        let refills_warm_profile =
            self.bool_variable("warm_cache")? && self.bool_variable_or("refill", true)?;
        // Refilling needs the checksum kernel, which is compiled with the timing kernels.
        self.plan()?.is_timed |= refills_warm_profile;
        Ok(Setup {
            refills_warm_profile,
            buffers,
            launches,
            may_fault: self.bool_variable("may_fault")?,
            symbols: self.symbol_fills(&passed)?,
        })
    }

    /// The status of the launches, which run first if necessary. Returns `None` in a dry run.
    pub fn status(&mut self) -> Evaluated<Option<LaunchStatus>> {
        match &self.table.state(self.case).result {
            Some(result) => Ok(Some(result.status.clone())),
            None => self.run(),
        }
    }

    /// Like [`Self::status`], but also ensures that this case's buffers are on the GPU, unless the
    /// case faults.
    pub fn run(&mut self) -> Evaluated<Option<LaunchStatus>> {
        let case = self.case;
        let known = self.table.state(case).result.as_ref().map(|result| result.status.clone());
        if self.table.cache.case_on_gpu == Some(case)
            || matches!(known, Some(LaunchStatus::Fault(_)))
        {
            return Ok(known);
        }
        let setup = self.setup()?;
        self.build()?;
        self.table.cache.case_on_gpu = Some(case);
        let Some(result) = self.table.with_gpu(case, |gpu| gpu.run(&setup))? else {
            return Ok(None);
        };
        let status = result.status.clone();
        if known.is_none() {
            self.table.output.printed += &result.printed;
            self.log_launches(&setup, &result);
        }
        let last_words = printed::last_line_suffix(&result.printed);
        self.table.state(case).result = Some(result);
        let failure = match &status {
            LaunchStatus::Fault(error) if !setup.may_fault => {
                RunError::Fault(format!("{error}{last_words}"))
            }
            _ if self.table.output.printed.len() > MAX_PRINTED_BYTES => RunError::TooMuchOutput,
            _ => return Ok(Some(status)),
        };
        Err(failure.explain(&self.table.subject(case), self.row_at()))
    }

    fn log_launches(&mut self, setup: &Setup, result: &LaunchResult) {
        let row = self.table.row_id(self.case.row);
        for fill in &setup.symbols {
            self.table
                .log_line(|_| format!("{row}: filled {}", fill.symbol.trim_start_matches('&')));
        }
        for launch in &setup.launches {
            let arguments = launch.call.arguments.iter().map(|argument| match argument {
                Argument::Buffer(index) => {
                    let Buffer { name, scalar, len, .. } = &setup.buffers[*index];
                    format!("{} {name}[{len}]", scalar.name())
                }
                Argument::Scalar(scalar, bytes) => literal(&scalar.decode_for_display(bytes)),
                Argument::Struct(_) => "{...}".to_owned(),
            });
            let arguments = arguments.collect::<Vec<_>>().join(", ");
            let kernel = if launch.call.kernel == MEMCPY { "" } else { &launch.call.kernel };
            let mut attributes = if launch.cooperative { ", cooperative" } else { "" }.to_owned();
            attributes.extend(
                launch.cluster.map(|[x, y, z]| format!(", in clusters of {x} x {y} x {z}")),
            );
            self.table.log_line(|_| format!("{row}: {kernel}{launch}({arguments}){attributes}"));
        }
        for line in printed::lines(&result.printed) {
            self.table.log_line(|_| format!("{row}: printed {line}"));
        }
        self.table.log_line(|_| match &result.status {
            LaunchStatus::Ok => format!("{row}: ok"),
            LaunchStatus::Refused(error) => format!("{row}: refused with {error}"),
            LaunchStatus::Fault(error) => format!("{row}: faulted with {error}"),
        });
    }
}
