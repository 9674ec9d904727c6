//! Binds `args` and variables to a kernel's parameters, and generates compile-time checks of their
//! types.

use std::collections::BTreeSet;

use super::gpu::{Argument, MEMCPY, SymbolFill};
use super::{CellScope, Evaluated};
use crate::expr::scalar::Scalar;
use crate::expr::value::Value;
use crate::expr::{BinaryOperator, Expr, Name, Term, invalid};
use crate::spec::signature::Parameter;
use crate::spec::{Arg, Content, KernelCall, StructArg, signature};
use crate::support::diagnostic::{Code, Diagnostic, Location, suggest};

impl<'a> CellScope<'_, 'a> {
    /// The kernel's name, with each variable in its template arguments replaced by the variable's
    /// value.
    pub fn instantiated_name(&mut self, call: &KernelCall) -> Evaluated<String> {
        let mut name = String::new();
        for (piece, may_be_variable) in signature::name_pieces(&call.name) {
            let Some(definition) = self.definition(piece).filter(|_| may_be_variable) else {
                name += piece;
                continue;
            };
            name += &match self.variable(piece, definition)? {
                Value::Bool(truth) => truth.to_string(),
                Value::Integer(whole) if whole < 0 => format!("({whole})"),
                Value::Integer(whole) => whole.to_string(),
                _ => {
                    let message =
                        format!("the variable `{piece}` cannot be an argument of `{}`", call.name);
                    let help = "set the variable to an integer, `true` or `false` that does not depend on a measured value";
                    return Err(invalid(&call.at, message, help));
                }
            };
        }
        Ok(name)
    }

    /// Evaluates the launch's arguments, and adds the name of each argument to `passed`.
    pub fn arguments(&mut self, passed: &mut BTreeSet<String>) -> Evaluated<Vec<Argument>> {
        let KernelCall { name, arguments, at } = self.kernel()?;
        let signatures = &self.table.experiment.signatures;
        let plain_name = name
            .split('<')
            .next()
            .and_then(|path| path.rsplit("::").next())
            .unwrap_or_default()
            .trim();
        let copied = [const { Parameter { name: None, is_pointer: true, scalar: None } }; 2];
        let mut definitions: Vec<&[Parameter]> = if name == MEMCPY {
            vec![&copied]
        } else {
            signatures
                .get(plain_name)
                .iter()
                .flat_map(|signature| signature.definitions())
                .collect()
        };
        let arguments = match (arguments, definitions.first()) {
            (Some(given), Some(first))
                if definitions.iter().all(|one| one.len() != given.len()) =>
            {
                let message =
                    format!("`{name}` takes {} arguments, not {}", first.len(), given.len());
                return Err(invalid(&at, message, "give one argument for each parameter"));
            }
            (Some(given), _) => given,
            (None, Some(first)) if definitions.iter().any(|one| names(one) != names(first)) => {
                let message =
                    format!("`{plain_name}` has several definitions, whose parameters differ");
                let help = format!(
                    "spell out the call, as in `kernel: {name}(a, b)`, or rename the others"
                );
                return Err(invalid(&at, message, help));
            }
            (None, Some(first)) => first
                .iter()
                .map(|parameter| self.bind_by_name(parameter, &name, &at))
                .collect::<Evaluated<_>>()?,
            (None, None) => {
                let otherwise =
                    "if a macro defines it, spell out its arguments, as in `name(a, b)`";
                let help = suggest(plain_name, signatures.keys().map(String::as_str), otherwise);
                return Err(invalid(&at, format!("the code has no kernel `{plain_name}`"), help));
            }
        };
        passed.extend(arguments.iter().filter_map(|given| given.term.word().map(String::from)));
        definitions.retain(|one| one.len() == arguments.len());
        let bind = |(index, given): (usize, &Expr)| {
            let kind = |one: &[Parameter]| (one[index].is_pointer, one[index].scalar);
            let agreed = definitions
                .first()
                .filter(|first| definitions.iter().all(|one| kind(one) == kind(first)));
            let argument = self.argument(given, agreed.map(|first| &first[index]), &name)?;
            if name != MEMCPY {
                let parameter =
                    format!("gg_nth<{index}, decltype(gg_parameters({name}))>::gg_type");
                self.require_argument_type(
                    &parameter,
                    &format!("parameter {} of `{name}`", index + 1),
                    given,
                    &argument,
                );
            }
            Ok(argument)
        };
        arguments.iter().enumerate().map(bind).collect()
    }

    /// The items of `args` that initialize a `__constant__` or `__device__` variable of the same
    /// name. An item in `passed` is only a kernel argument, and is skipped.
    pub fn symbol_fills(&mut self, passed: &BTreeSet<String>) -> Evaluated<Vec<SymbolFill>> {
        let experiment = self.table.experiment;
        let mut fills = Vec::new();
        for (name, whole_name) in
            experiment.symbols.iter().filter(|(name, _)| !passed.contains(*name))
        {
            let at = self.declared_at(name).unwrap_or(&experiment.at);
            let given = word(name, at);
            let source = self.argument(&given, None, name)?;
            let symbol = format!("&{whole_name}");
            let variable = match source {
                Argument::Buffer(_) => format!("decltype({symbol})"),
                Argument::Scalar(..) | Argument::Struct(_) => {
                    format!("gg_pointee<decltype({symbol})>::gg_type")
                }
            };
            self.require_argument_type(
                &variable,
                &format!("the variable `{whole_name}`"),
                &given,
                &source,
            );
            self.plan()?.kernels.entry(symbol.clone()).or_insert_with(|| at.clone());
            fills.push(SymbolFill { symbol, source });
        }
        Ok(fills)
    }

    fn declared_at(&self, name: &str) -> Option<&'a Location> {
        let experiment = self.table.experiment;
        experiment
            .args
            .get(name)
            .map(|arg| &arg.at)
            .or(experiment.structs.get(name).map(|arg| &arg.at))
    }

    /// Adds a type check for `argument`. `c_type` is the C++ type that receives the argument, and
    /// `receiver` describes the parameter or variable for messages.
    fn require_argument_type(
        &mut self,
        c_type: &str,
        receiver: &str,
        given: &Expr,
        argument: &Argument,
    ) {
        let (experiment, name) = (self.table.experiment, given.term.word().unwrap_or_default());
        match (argument, experiment.args.get(name), experiment.structs.get(name)) {
            (Argument::Scalar(scalar, _), ..) => {
                self.require_type(c_type, receiver, given, *scalar, false)
            }
            (Argument::Buffer(_), Some(arg), _) => {
                self.require_type(c_type, receiver, given, arg.scalar, true)
            }
            (Argument::Struct(_), _, Some(StructArg { type_name, .. })) => {
                self.add_type_check(
                    format!("gg_takes_struct<{c_type}, {type_name}>"),
                    &format!("`{type_name}`"),
                    receiver,
                    given,
                );
            }
            _ => {}
        }
    }

    /// Adds a check that `c_type` accepts a `scalar`, or a buffer of `scalar` if `is_buffer`.
    pub fn require_type(
        &mut self,
        c_type: &str,
        receiver: &str,
        given: &Expr,
        scalar: Scalar,
        is_buffer: bool,
    ) {
        let form = if is_buffer { "buffer" } else { "scalar" };
        let test = format!("gg_takes_{form}<{c_type}, {}>", type_number(scalar));
        self.add_type_check(test, &format!("{form} of `{}`", scalar.name()), receiver, given);
    }

    /// Adds a `static_assert` to the build. Only the compiler can resolve templates, aliases and
    /// macros.
    fn add_type_check(&mut self, test: String, what: &str, receiver: &str, given: &Expr) {
        let at = given.term.word().and_then(|name| self.declared_at(name)).unwrap_or(&given.at);
        let Ok(plan) = self.plan() else { return };
        plan.type_checks.entry(test).or_insert_with(|| {
            let message = format!("`{}` is a {what}, and {receiver} has another type", given.term);
            let help = "give it that type in `args`; a struct takes a `value` with its members";
            Diagnostic::error(Code::MismatchedArguments, at, message, help)
        });
    }

    /// The buffer's name in pointer arithmetic such as `out + 1`.
    fn offset_buffer<'t>(&self, term: &'t Term) -> Option<&'t str> {
        let Term::Binary(BinaryOperator::Add | BinaryOperator::Subtract, sides) = term else {
            return None;
        };
        sides.iter().find_map(|side| {
            self.bare_buffer(side).and(side.word()).or_else(|| self.offset_buffer(side))
        })
    }

    /// Binds a parameter by name, for a call without explicit arguments.
    fn bind_by_name(&self, parameter: &Parameter, kernel: &str, at: &Location) -> Evaluated<Expr> {
        let args = &self.table.experiment.args;
        let Some(name) = &parameter.name else {
            return Err(invalid(
                at,
                format!("`{kernel}` needs its arguments spelled out"),
                format!("write `{kernel}(a, b)`"),
            ));
        };
        if self.declared_at(name).is_none()
            && (parameter.is_pointer || self.definition(name).is_none())
        {
            let otherwise =
                format!("add it to `args`, or spell out the call as `kernel: {kernel}(a, b)`");
            let help = suggest(name, args.keys().map(String::as_str), &otherwise);
            return Err(invalid(
                at,
                format!("`args` has nothing for the parameter `{name}` of `{kernel}`"),
                help,
            ));
        }
        Ok(word(name, at))
    }

    fn argument(
        &mut self,
        given: &Expr,
        parameter: Option<&Parameter>,
        kernel: &str,
    ) -> Evaluated<Argument> {
        let declared = given.term.word().and_then(|name| self.table.experiment.args.get(name));
        if let Some(arg) =
            given.term.word().and_then(|name| self.table.experiment.structs.get(name))
        {
            return Ok(Argument::Struct(self.struct_helper(arg)?));
        }
        let is_buffer = matches!(declared, Some(Arg { content: Content::Buffer { .. }, .. }));
        if let Some(buffer) = self.offset_buffer(&given.term) {
            let message = format!("`{}` points into the buffer `{buffer}`", given.term);
            let help = "pass the whole buffer, and the offset as a separate parameter";
            return Err(invalid(&given.at, message, help));
        }
        // A typedef may hide a pointer, so parameters of unknown type are left to the compiler.
        if let Some(parameter) =
            parameter.filter(|known| known.is_pointer || known.scalar.is_some())
        {
            // A pointer to bytes accepts any buffer.
            let wanted =
                parameter.scalar.filter(|wanted| !parameter.is_pointer || wanted.size() > 1);
            let differs = declared
                .zip(wanted)
                .is_some_and(|(arg, wanted)| !arg.scalar.is_compatible_with(wanted));
            if differs || is_buffer != parameter.is_pointer {
                let describe = |is_buffer, scalar: Option<Scalar>| {
                    let of = scalar
                        .map_or_else(String::new, |scalar| format!(" of `{}`", scalar.name()));
                    format!("a {}{of}", if is_buffer { "buffer" } else { "scalar" })
                };
                let (found, wanted) = (
                    describe(is_buffer, declared.map(|arg| arg.scalar)),
                    describe(parameter.is_pointer, wanted),
                );
                let message =
                    format!("`{}` is {found}, where `{kernel}` takes {wanted}", given.term);
                let help = "make `args` match the kernel's parameters: a buffer has a `len`, and a scalar a `value`";
                return Err(invalid(declared.map_or(&given.at, |arg| &arg.at), message, help));
            }
        }
        let (formula, scalar) = match declared {
            Some(Arg { content: Content::Buffer { .. }, .. }) => {
                return Ok(Argument::Buffer(self.buffer(&given.term, &given.at)?.index));
            }
            Some(Arg { content: Content::Value(formula), scalar, .. }) => (formula, Some(*scalar)),
            None => (given, parameter.and_then(|parameter| parameter.scalar)),
        };
        let scalar = scalar.ok_or_else(|| {
            let message =
                format!("cannot infer the parameter type in `{kernel}` for `{}`", given.term);
            invalid(&given.at, message, "add it to `args`, with a `type` and a `value`")
        })?;
        let value = formula.term.evaluate(self, &formula.at)?;
        let what = format!("the `{}` argument `{}`", scalar.name(), given.term);
        let bytes = self.convert(&value, &what, &formula.at, |value| scalar.encode(value))?;
        Ok(Argument::Scalar(scalar, bytes.unwrap_or_default()))
    }
}

fn names(parameters: &[Parameter]) -> Vec<Option<&str>> {
    parameters.iter().map(|parameter| parameter.name.as_deref()).collect()
}

fn word(name: &str, at: &Location) -> Expr {
    let name = Name { path: name.into(), ..Name::default() };
    Expr { term: Term::Name(name), at: at.clone() }
}

/// The code that `gg_number` in types.cuh gives this type.
fn type_number(scalar: Scalar) -> i32 {
    match scalar {
        Scalar::Bool | Scalar::Signed(_) | Scalar::Unsigned(_) => scalar.size() as i32,
        Scalar::Float(size) => -i32::from(size),
        Scalar::BFloat16 => 102,
        Scalar::Fp8E4M3 => 103,
        Scalar::Fp8E5M2 => 104,
    }
}
