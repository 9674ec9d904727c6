//! Highlights CUDA, C and C++, using the lexer in `code`.
//!
//! Most code in a book is in these languages, and even a small regex grammar takes about as long as
//! the rest of the build.

use super::{Class, push_span};
use crate::code::lexer::{Kind, tokens};
use crate::support::html::push_escaped;

const LAUNCH_OPEN: &str = "<<<";
const LAUNCH_CLOSE: &str = ">>>";

/// The state from earlier tokens that decides how the next symbol is highlighted.
#[derive(Default)]
struct Context {
    in_launch: bool,
    after_include: bool,
}

/// Appends `code` to `out` as highlighted HTML.
pub fn push(out: &mut String, code: &str) {
    let mut context = Context::default();
    let mut token_end = 0;
    let mut written = 0;
    for (kind, token) in tokens(code) {
        let start = token_end;
        token_end += token.len();
        // A span such as `<stdio.h>` covers several tokens.
        if start < written {
            continue;
        }
        let span = match kind {
            Kind::Space => None,
            Kind::Comment => Some((Class::Comment, token)),
            Kind::Literal => Some((Class::String, token)),
            Kind::Number => Some((Class::Number, token)),
            Kind::Word => word_class(token, &code[token_end..]).map(|class| (class, token)),
            Kind::Symbol => symbol_span(&code[..start], &code[start..], &context),
        };
        let Some((class, text)) = span else { continue };
        context.after_include = class == Class::Directive && text.ends_with("include");
        if class == Class::LaunchBracket {
            context.in_launch = text == LAUNCH_OPEN;
        }
        push_escaped(out, &code[written..start]);
        push_span(out, class, text);
        written = start + text.len();
    }
    push_escaped(out, &code[written..]);
}

/// Returns the highlighted span, if any, that starts at the first symbol of `rest`.
fn symbol_span<'a>(before: &str, rest: &'a str, context: &Context) -> Option<(Class, &'a str)> {
    if rest.starts_with('#') && starts_line(before) {
        return Some((Class::Directive, &rest[..directive_length(rest)]));
    }
    if rest.starts_with('<') && context.after_include {
        let last = rest.find(['>', '\n']).unwrap_or(0);
        return Some((Class::String, &rest[..=last]));
    }
    if rest.starts_with(LAUNCH_OPEN) {
        return Some((Class::LaunchBracket, LAUNCH_OPEN));
    }
    // In `>>>>`, the first `>` closes a template argument list.
    if context.in_launch && rest.starts_with(LAUNCH_CLOSE) && !rest.starts_with(">>>>") {
        return Some((Class::LaunchBracket, LAUNCH_CLOSE));
    }
    None
}

fn starts_line(before: &str) -> bool {
    let before = before.trim_end_matches([' ', '\t']);
    before.is_empty() || before.ends_with('\n')
}

fn directive_length(rest: &str) -> usize {
    let after = rest[1..]
        .trim_start_matches([' ', '\t'])
        .trim_start_matches(|c: char| c.is_ascii_alphabetic());
    rest.len() - after.len()
}

#[rustfmt::skip]
fn word_class(word: &str, after: &str) -> Option<Class> {
    Some(match word {
        "threadIdx" | "blockIdx" | "blockDim" | "gridDim" | "warpSize" => Class::BuiltIn,
        "alignas" | "alignof" | "asm" | "auto" | "break" | "case" | "catch" | "class" | "const"
        | "const_cast" | "constexpr" | "continue" | "decltype" | "default" | "delete" | "do"
        | "dynamic_cast" | "else" | "enum" | "explicit" | "extern" | "for" | "friend" | "goto"
        | "if" | "inline" | "mutable" | "namespace" | "new" | "noexcept" | "operator" | "private"
        | "protected" | "public" | "reinterpret_cast" | "return" | "sizeof" | "static"
        | "static_assert" | "static_cast" | "struct" | "switch" | "template" | "this" | "throw"
        | "try" | "typedef" | "typename" | "union" | "using" | "virtual" | "volatile"
        | "while" => Class::Keyword,
        "true" | "false" | "nullptr" | "NULL" => Class::Number,
        "signed" | "unsigned" | "void" | "bool" | "dim3"
        | "__half" | "__half2" | "__nv_bfloat16" => Class::Type,
        _ if word.len() > "____".len() && word.starts_with("__") && word.ends_with("__") => {
            Class::Qualifier
        }
        _ if word.ends_with("_t") || is_number_type(word) => Class::Type,
        _ if after.starts_with('(') || after.starts_with("<<<") => Class::Function,
        _ => return None,
    })
}

/// Whether `word` is a scalar type such as `int`, or a vector type such as `uint3` or `float4`.
fn is_number_type(word: &str) -> bool {
    let scalar = word.strip_suffix(['1', '2', '3', '4']).unwrap_or(word);
    let scalar = scalar.strip_prefix('u').unwrap_or(scalar);
    matches!(scalar, "char" | "short" | "int" | "long" | "longlong" | "float" | "double")
}
