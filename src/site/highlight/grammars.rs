//! Highlights all other languages with syntect, using our PTX and SASS grammars or its bundled
//! ones.
//!
//! The two syntax sets are separate and load lazily, because merging them costs 120 ms per start.

use std::cell::Cell;
use std::sync::LazyLock;

use syntect::parsing::{
    ParseState, Scope, ScopeStack, SyntaxDefinition, SyntaxReference, SyntaxSet, SyntaxSetBuilder,
};

use super::{Class, push_span};
use crate::support::html::push_escaped;

/// Code with a longer line stays plain, because regex grammars can take minutes on crafted input.
const MAX_LINE_BYTES: usize = 2_000;

static GPU_SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(|| {
    let mut builder = SyntaxSetBuilder::new();
    for source in [include_str!("ptx.sublime-syntax"), include_str!("sass.sublime-syntax")] {
        let syntax = SyntaxDefinition::load_from_str(source, true, None);
        builder.add(syntax.expect("the built-in grammars are valid"));
    }
    builder.build()
});

static BUNDLED_SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(SyntaxSet::load_defaults_newlines);

/// Maps scope prefixes to classes. The first match wins, and `None` leaves the text plain.
static CLASSES: LazyLock<Vec<(Scope, Option<Class>)>> = LazyLock::new(|| {
    let classes = [
        ("comment", Some(Class::Comment)),
        ("string", Some(Class::String)),
        ("constant", Some(Class::Number)),
        ("keyword.operator", None),
        ("keyword.other.directive", Some(Class::Directive)),
        ("keyword", Some(Class::Keyword)),
        ("storage.type", Some(Class::Type)),
        ("storage", Some(Class::Keyword)),
        ("support.type", Some(Class::Type)),
        ("entity.name.tag", Some(Class::Keyword)),
        ("entity.name", Some(Class::Function)),
        ("support.function", Some(Class::Function)),
        ("variable.function", Some(Class::Function)),
        ("variable.language", Some(Class::BuiltIn)),
    ];
    classes.into_iter().filter_map(|(name, class)| Some((Scope::new(name).ok()?, class))).collect()
});

/// Highlights `code` and deducts its length from `bytes_left`. Returns `None` if the language is
/// unknown, a limit is exceeded or the grammar fails.
pub fn highlight(language: &str, code: &str, bytes_left: &Cell<usize>) -> Option<String> {
    if code.lines().any(|line| line.len() > MAX_LINE_BYTES) {
        return None;
    }
    let (set, syntax) = find_syntax(language)?;
    bytes_left.set(bytes_left.get().checked_sub(code.len())?);
    let mut parser = ParseState::new(syntax);
    let mut stack = ScopeStack::new();
    let mut html = String::new();
    for line in code.split_inclusive('\n') {
        let mut consumed = 0;
        for (offset, change) in parser.parse_line(line, set).ok()? {
            push_scoped(&mut html, &stack, line.get(consumed..offset)?);
            stack.apply(&change).ok()?;
            consumed = offset;
        }
        push_scoped(&mut html, &stack, &line[consumed..]);
    }
    Some(html)
}

fn find_syntax(language: &str) -> Option<(&'static SyntaxSet, &'static SyntaxReference)> {
    let name = if matches!(language, "shell" | "console" | "zsh") { "sh" } else { language };
    if let Some(syntax) = GPU_SYNTAXES.find_syntax_by_token(name) {
        return Some((&GPU_SYNTAXES, syntax));
    }
    Some((&BUNDLED_SYNTAXES, BUNDLED_SYNTAXES.find_syntax_by_token(name)?))
}

fn push_scoped(html: &mut String, stack: &ScopeStack, text: &str) {
    let class_of = |scope: &Scope| {
        CLASSES.iter().find(|(prefix, _)| prefix.is_prefix_of(*scope)).map(|&(_, class)| class)
    };
    let innermost = stack.as_slice().iter().rev().find_map(class_of);
    match innermost.flatten() {
        Some(class) if !text.trim().is_empty() => push_span(html, class, text),
        _ => push_escaped(html, text),
    }
}
