//! Finds the kernels in CUDA source and their parameters, so that `args` can be matched by name.

use std::collections::BTreeMap;

use crate::code::lexer::{self, Kind};
use crate::expr::scalar::Scalar;

/// The parameters of a `__global__` function.
#[derive(Clone, Debug)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    /// The parameters of other definitions with the same name: in another namespace, `#if` branch
    /// or specialization.
    others: Vec<Vec<Parameter>>,
    pub is_template: bool,
}

impl Signature {
    /// The parameter list of each definition. Only the compiler knows which definition a launch
    /// uses.
    pub fn definitions(&self) -> impl Iterator<Item = &[Parameter]> {
        std::iter::once(&self.parameters).chain(&self.others).map(Vec::as_slice)
    }
}

/// Splits a kernel's name into tokens. The flag is true for an unqualified identifier in the
/// template arguments, which may be a variable.
pub fn name_pieces(kernel: &str) -> Vec<(&str, bool)> {
    let (mut start, mut pieces) = (0, Vec::new());
    for (_, token) in lexer::tokens(kernel) {
        let (before, after) =
            (kernel[..start].trim_end(), kernel[start + token.len()..].trim_start());
        let is_qualified = before.ends_with("::") || after.starts_with("::");
        pieces.push((token, is_name(token) && before.contains('<') && !is_qualified));
        start += token.len();
    }
    pieces
}

/// One parameter of a kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: Option<String>,
    pub is_pointer: bool,
    /// The parameter's type, or its pointee type, if that is a known scalar type.
    pub scalar: Option<Scalar>,
}

const ATTRIBUTES: &[&str] =
    &["__launch_bounds__", "__cluster_dims__", "__maxnreg__", "__attribute__"];
const QUALIFIERS: &[&str] =
    &["const", "volatile", "__restrict__", "__restrict", "__grid_constant__", "std"];

/// Adds the kernels that `code` defines to `signatures`.
pub fn find(code: &str, signatures: &mut BTreeMap<String, Signature>) {
    let tokens: Vec<&str> = lexer::tokens(code)
        .filter(|(kind, _)| !matches!(kind, Kind::Space | Kind::Comment))
        .map(|(_, token)| token)
        .collect();
    let pieces: Vec<Tokens> = tokens.split(|&token| token == "__global__").collect();
    for (before, declaration) in pieces.iter().zip(pieces.iter().skip(1)) {
        let mut lead = before.iter().rev().take_while(|token| !matches!(**token, ";" | "{" | "}"));
        let is_template = lead.any(|&token| token == "template");
        let Some((name, parameters)) = parse_definition(declaration) else { continue };
        if let Some(known) = signatures.get_mut(&name) {
            known.is_template &= is_template;
            known.others.push(parameters);
        } else {
            signatures.insert(name, Signature { parameters, others: Vec::new(), is_template });
        }
    }
}

/// Parses the name and parameters after a `__global__`. Returns `None` for a declaration without a
/// body.
fn parse_definition(mut tokens: Tokens) -> Option<(String, Vec<Parameter>)> {
    loop {
        let mut angles = 0;
        let open = tokens.iter().position(|&token| {
            angles += i32::from(token == "<") - i32::from(token == ">");
            token == "(" && angles == 0
        })?;
        let path = tokens[..open].split(|&token| token == "<").next()?;
        let name = *path.last().filter(|name| is_name(name))?;
        let (items, rest) = split_list(&tokens[open + 1..])?;
        if !ATTRIBUTES.contains(&name) {
            let parameters =
                items.into_iter().filter(|item| !matches!(item, [] | ["void"])).map(parameter);
            return (rest.first() != Some(&";")).then(|| (name.to_owned(), parameters.collect()));
        }
        tokens = rest;
    }
}

type Tokens<'a> = &'a [&'a str];

/// Splits a list whose `(` has been consumed. Returns the items, and the tokens after the `)`.
fn split_list(tokens: Tokens<'_>) -> Option<(Vec<Tokens<'_>>, Tokens<'_>)> {
    let (mut items, mut start, mut brackets, mut angles) = (Vec::new(), 0, 0, 0);
    for (index, &token) in tokens.iter().enumerate() {
        match token {
            "(" => brackets += 1,
            "<" => angles += 1,
            ">" => angles -= 1,
            ")" if brackets > 0 => brackets -= 1,
            ")" => {
                items.push(&tokens[start..index]);
                return Some((items, &tokens[index + 1..]));
            }
            "," if brackets == 0 && angles == 0 => {
                items.push(&tokens[start..index]);
                start = index + 1;
            }
            _ => {}
        }
    }
    None
}

fn parameter(tokens: Tokens) -> Parameter {
    let declared = tokens.split(|&token| token == "=").next().unwrap_or_default();
    let before_sizes = declared.iter().copied().take_while(|&token| token != "[");
    let mut words: Vec<&str> =
        before_sizes.filter(|word| is_name(word) && !QUALIFIERS.contains(word)).collect();
    let is_named = words.len() > 1 && Scalar::named(&words.join(" ")).is_none();
    let name = words.pop_if(|_| is_named).map(str::to_owned);
    let is_pointer = declared.iter().any(|&token| token == "*" || token == "[");
    Parameter { name, is_pointer, scalar: Scalar::named(&words.join(" ")) }
}

fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_are_found_through_qualifiers_and_templates() {
        let code = "// __global__ void commented(int a)\n__global__ void idle(void) {}\n\
            template <class T> __global__ void __launch_bounds__(256, 2)\n\
            k(const float *__restrict__ in, T out[], std::uint32_t n = 4, unsigned int, Pair<int, int> p) {}\n\
            template __global__ void k<int>(const float *, int *);";
        let mut found = BTreeMap::new();
        find(code, &mut found);
        assert_eq!(found.keys().collect::<Vec<_>>(), ["idle", "k"]);
        assert!(
            found["idle"].parameters.is_empty()
                && !found["idle"].is_template
                && found["k"].is_template
        );
        let parameters: Vec<_> = found["k"]
            .parameters
            .iter()
            .map(|p| (p.name.as_deref(), p.is_pointer, p.scalar))
            .collect();
        let expected = [
            (Some("in"), true, Some(Scalar::Float(4))),
            (Some("out"), true, None),
            (Some("n"), false, Some(Scalar::Unsigned(4))),
            (None, false, Some(Scalar::Unsigned(4))),
            (Some("p"), false, None),
        ];
        assert_eq!(parameters, expected);
        assert_eq!(found["k"].definitions().count(), 1);
    }

    #[test]
    fn only_the_plain_words_of_template_arguments_may_be_variables() {
        let pieces = name_pieces("n::k<b, n::c, 2 * d>");
        assert_eq!(pieces.iter().map(|piece| piece.0).collect::<String>(), "n::k<b, n::c, 2 * d>");
        assert_eq!(
            pieces.iter().filter(|piece| piece.1).map(|piece| piece.0).collect::<String>(),
            "bd"
        );
    }
}
