//! Finds the `__constant__` and `__device__` variables in CUDA source, so that `args` can fill them.

use std::collections::BTreeMap;

use crate::code::lexer::{self, Kind};

const MEMORY_SPACES: [&str; 2] = ["__constant__", "__device__"];
/// A statement without one of these words declares no variable that outlives a launch.
const STORAGE_WORDS: [&str; 4] = ["__constant__", "__device__", "__managed__", "static"];
/// Attributes that take parentheses in a variable declaration.
const ATTRIBUTES: &[&str] = &["__align__", "alignas", "__attribute__"];

/// Maps the name of each variable in `code` to its qualified name, such as `filters::taps`.
pub fn find(code: &str, symbols: &mut BTreeMap<String, String>) {
    if !MEMORY_SPACES.iter().any(|space| code.contains(space)) {
        return;
    }
    for_each_statement(code, |statement, prefix| {
        if let Some(prefix) = prefix
            && statement.iter().any(|word| MEMORY_SPACES.contains(word))
        {
            for name in declared_variables(statement) {
                symbols.insert(name.to_owned(), format!("{prefix}{name}"));
            }
        }
    });
}

/// Whether `code` has a variable that keeps a kernel's writes until the next launch, and whose name
/// is not a key of `filled`.
pub fn has_unfilled_state(code: &str, filled: &BTreeMap<String, String>) -> bool {
    let mut found = false;
    for_each_statement(code, |statement, prefix| {
        let declaration = statement.split(|&word| word == "=").next().unwrap_or_default();
        let has = |words: &[&str]| declaration.iter().any(|word| words.contains(word));
        let persists =
            has(&["__device__", "__managed__"]) || (prefix.is_none() && has(&["static"]));
        let is_exempt =
            has(&["__constant__", "__shared__", "constexpr"]) || (has(&["const"]) && !has(&["*"]));
        found |= persists
            && !is_exempt
            && declared_variables(statement).iter().any(|&name| !filled.contains_key(name));
    });
    found
}

/// Calls `visit` with the tokens of each statement, and the prefix that the enclosing namespaces
/// add to a name. The prefix is `None` inside a function or a class.
fn for_each_statement(code: &str, mut visit: impl FnMut(&[&str], Option<String>)) {
    let is_code = |(kind, _): &(Kind, &str)| !matches!(kind, Kind::Space | Kind::Comment);
    let tokens: Vec<&str> = lexer::tokens(code).filter(is_code).map(|(_, token)| token).collect();
    // For each open brace, the prefix that the scope adds to a name. `None` for any scope but a
    // namespace or `extern "C"`.
    let mut scopes: Vec<Option<String>> = Vec::new();
    let mut statement_start = 0;
    for (index, &token) in tokens.iter().enumerate() {
        if !matches!(token, "{" | "}" | ";") {
            continue;
        }
        let statement = &tokens[statement_start..index];
        statement_start = index + 1;
        if statement.iter().any(|word| STORAGE_WORDS.contains(word)) {
            visit(statement, scopes.iter().map(Option::as_deref).collect());
        }
        match token {
            "{" => scopes.push(scope_prefix(statement)),
            "}" => drop(scopes.pop()),
            _ => {}
        }
    }
}

fn scope_prefix(statement: &[&str]) -> Option<String> {
    if statement.ends_with(&["extern", "\"C\""]) {
        return Some(String::new());
    }
    let name = statement[statement.iter().rposition(|&word| word == "namespace")? + 1..].concat();
    Some(if name.is_empty() { name } else { name + "::" })
}

/// The names that a statement such as `float a[4], b = 1` declares. Empty for a function.
fn declared_variables<'a>(statement: &[&'a str]) -> Vec<&'a str> {
    let start = statement.iter().position(|word| MEMORY_SPACES.contains(word));
    let statement = &statement[start.unwrap_or(0)..];
    let (mut names, mut name, mut depth, mut in_initializer) = (Vec::new(), None, 0, false);
    for &token in statement {
        match token {
            "(" if depth == 0
                && !in_initializer
                && !name.is_some_and(|name| ATTRIBUTES.contains(&name)) =>
            {
                return Vec::new();
            }
            "(" | "[" => depth += 1,
            ")" | "]" => depth -= 1,
            _ if depth > 0 => {}
            "=" => in_initializer = true,
            "," => {
                names.extend(name.take());
                in_initializer = false;
            }
            word if !in_initializer
                && word.starts_with(|first: char| first.is_alphabetic() || first == '_') =>
            {
                name = Some(word);
            }
            _ => {}
        }
    }
    names.extend(name);
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn state_is_any_writable_variable_that_args_does_not_fill() {
        let filled = BTreeMap::from([("filled".to_owned(), "filled".to_owned())]);
        for code in ["__device__ int next = 1;", "__global__ void k() { static int calls; }"] {
            assert!(has_unfilled_state(code, &filled), "{code}");
        }
        let stateless = "__device__ int filled; __constant__ int a; __device__ const int b[] = {1};\n\
            static __device__ int f(int x) { static __shared__ int tile[4]; return x; }";
        assert!(!has_unfilled_state(stateless, &filled));
    }

    #[test]
    fn variables_are_found_and_functions_are_not() {
        let code = "#define N (4)\n__constant__ float taps[N * (2)], gain = f(1);\n\
            __device__ int twice(int x) { static __device__ int inner; return 2 * x; }\n\
            namespace a::b { static __device__ __align__(16) int table[2] = {1, 2}; }\n\
            extern \"C\" { __device__ unsigned flag; }";
        let mut symbols = BTreeMap::new();
        find(code, &mut symbols);
        assert_eq!(
            symbols.into_values().collect::<Vec<_>>(),
            ["flag", "gain", "a::b::table", "taps"]
        );
    }
}
