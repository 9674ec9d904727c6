//! The parts of the code's layout that can change a result, although the fingerprint ignores them.
//!
//! Line numbers reach results through `__LINE__`, spacing through stringified macro arguments, and
//! whole lines through compiler messages and tracebacks. Most programs have an error macro that
//! uses the first two and never prints, so such a macro counts only if the results show its text.
//!
//! Records hold these digests. A change here makes the records that it affects stale.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Map, Value as Json, json};

use super::places;
use crate::results::Results;
use crate::spec::fingerprint::{hash, lexer};
use crate::spec::{Experiment, Language, OutputKind, fingerprint};

const LINE_NUMBER_NAMES: [&str; 3] = ["__LINE__", "__builtin_LINE", "source_location"];
const PYTHON_LAYOUT_NAMES: [&str; 2] = ["lineno", "getsource"];
/// A macro that contains one of these names is assumed to use its stringified arguments in a
/// message.
const MESSAGE_NAMES: [&str; 6] = ["printf", "fprintf", "puts", "cout", "cerr", "__FILE__"];
/// With more arguments than this, searching the results for each would be slow, so the spacing of
/// every argument counts.
const MAX_ARGUMENTS_SEARCHED: usize = 2000;
/// The maximum nesting of macros through which a stringified argument is followed.
const MAX_MACRO_DEPTH: usize = 16;
/// A shorter line, such as `}`, could be in a message by chance.
const MIN_ECHOED_LINE_BYTES: usize = 8;

/// The digest of the layout that `results` depend on, or `None` if they depend on no layout.
/// `results` must be in stored form, after [`places::detach`].
pub fn digest(experiment: &Experiment, results: &Results) -> Option<String> {
    let analysis = Analysis::of(experiment, results);
    let mut parts = analysis.always;
    if !analysis.arguments.is_empty() {
        let printed = results.all_text();
        let arguments = analysis.arguments.iter().filter(|argument| printed.contains(*argument));
        add(&mut parts, "arguments", arguments);
    }
    let quoted = quoted_lines(results);
    if !quoted.is_empty() {
        add(&mut parts, "echoed", code_lines(experiment).filter(|line| quoted.contains(line)));
    }
    if experiment.kind.launches_kernels() && !results.output.is_empty() && !experiment.any_order {
        // Output follows the order of the rows, and of the columns that have their own launches.
        let launching = experiment.columns.iter().filter(|(_, column)| !column.with.is_empty());
        let order: Vec<_> = experiment.rows.keys().chain(launching.map(|(id, _)| id)).collect();
        if order.len() > 1 {
            add(&mut parts, "order", order);
        }
    }
    (!parts.is_empty()).then(|| hash(&parts))
}

/// Whether the layout may have changed since a run that has no layout digest was measured.
pub fn may_have_changed(experiment: &Experiment, results: &Results) -> bool {
    let analysis = Analysis::of(experiment, results);
    if !analysis.always.is_empty() {
        return true;
    }
    if !analysis.arguments.is_empty() {
        let printed = results.all_text();
        let unspaced = without_spaces(&printed);
        let is_respaced = |argument: &String| {
            !printed.contains(argument) && unspaced.contains(&without_spaces(argument))
        };
        if analysis.arguments.iter().any(is_respaced) {
            return true;
        }
    }
    let quoted = quoted_lines(results);
    if quoted.is_empty() {
        return false;
    }
    let exact: FxHashSet<&str> = code_lines(experiment).collect();
    let normalized = |line: &str| fingerprint::normalized(experiment, line);
    let statements: FxHashSet<String> = exact.iter().map(|line| normalized(line)).collect();
    quoted.iter().filter(|line| !exact.contains(*line)).any(|line| {
        let statement = normalized(line);
        statement.len() >= MIN_ECHOED_LINE_BYTES && statements.contains(&statement)
    })
}

#[derive(Default)]
struct Analysis {
    /// The layout that always counts, whatever the results contain.
    always: Map<String, Json>,
    /// Stringified macro arguments, which count only if the results contain them.
    arguments: Vec<String>,
}

impl Analysis {
    fn of(experiment: &Experiment, results: &Results) -> Self {
        let mut analysis = Self::default();
        let mentions = |names: &[&str]| {
            experiment.code().any(|code| names.iter().any(|name| code.text.contains(name)))
        };
        if experiment.kind.language() == Language::Python {
            if mentions(&PYTHON_LAYOUT_NAMES) {
                let code = experiment.code().map(|code| (code.at.line, &code.text));
                add(&mut analysis.always, "source", code);
            }
            return analysis;
        }
        if !mentions(&LINE_NUMBER_NAMES) && !mentions(&["define", "assert", "\\"]) {
            return analysis;
        }
        let statements: Vec<Statement> =
            experiment.code().flat_map(|code| statements(&code.text)).collect();
        let tokens = || statements.iter().flat_map(|statement| &statement.tokens);
        let raw_strings = tokens().filter(|token| is_raw_string_with_splice(token.text));
        add(&mut analysis.always, "raw strings", raw_strings.map(|token| token.text));
        if statements.iter().any(|statement| statement.exposes_line_number(experiment, results)) {
            let lines = |code| (fingerprint::covered_characters(experiment, code), code);
            let lines = experiment.code().map(lines).map(|(counts, code)| (code.at.line, counts));
            add(&mut analysis.always, "lines", lines);
        }
        let tokens = Vec::from_iter(tokens().copied());
        let macros = stringifying_macros(&statements);
        let mut always =
            macro_arguments(&tokens, |name| macros.get(name) == Some(&StringUse::Value));
        analysis.arguments =
            macro_arguments(&tokens, |name| macros.get(name) == Some(&StringUse::Message));
        if analysis.arguments.len() > MAX_ARGUMENTS_SEARCHED {
            always.append(&mut analysis.arguments);
        }
        add(&mut analysis.always, "spacing", always);
        analysis
    }
}

/// Adds a part unless it is empty, so that code without the feature keeps its digest.
fn add<T: serde::Serialize>(
    parts: &mut Map<String, Json>,
    name: &str,
    items: impl IntoIterator<Item = T>,
) {
    let items = Vec::from_iter(items);
    if !items.is_empty() {
        parts.insert(name.to_owned(), json!(items));
    }
}

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    /// Whether whitespace or a comment comes before the token.
    after_gap: bool,
}

/// A preprocessor directive, or other code up to a semicolon.
#[derive(Default)]
struct Statement<'a> {
    is_directive: bool,
    tokens: Vec<Token<'a>>,
}

fn statements(code: &str) -> Vec<Statement<'_>> {
    let (mut all, mut current) = (Vec::new(), Statement::default());
    let (mut after_gap, mut at_line_start, mut is_continued) = (false, true, false);
    for (kind, text) in lexer::tokens(code) {
        if matches!(kind, lexer::Kind::Space | lexer::Kind::Comment) || text == "\\" {
            let line_breaks =
                if kind == lexer::Kind::Space { text.matches('\n').count() } else { 0 };
            if line_breaks > usize::from(is_continued) {
                at_line_start = true;
                all.extend(current.is_directive.then(|| std::mem::take(&mut current)));
            }
            (after_gap, is_continued) = (true, text == "\\");
            continue;
        }
        if text == "#" && at_line_start {
            all.push(std::mem::take(&mut current));
            current.is_directive = true;
        }
        current.tokens.push(Token { text, after_gap });
        if text == ";" && !current.is_directive {
            all.push(std::mem::take(&mut current));
        }
        (after_gap, at_line_start, is_continued) = (false, false, false);
    }
    all.push(current);
    all
}

impl<'a> Statement<'a> {
    fn has_any(&self, names: &[&str]) -> bool {
        self.tokens.iter().any(|token| names.contains(&token.text))
    }

    fn macro_name(&self) -> Option<&'a str> {
        match &self.tokens[..] {
            [_, define, name, ..] if self.is_directive && define.text == "define" => {
                Some(name.text)
            }
            _ => None,
        }
    }

    /// Whether this defines a macro with the `#` operator, as opposed to `##`.
    fn stringifies(&self) -> bool {
        let mut hashes = self.tokens.get(1..).unwrap_or_default().split(|token| token.text != "#");
        self.macro_name().is_some() && hashes.any(|run| run.len() % 2 == 1)
    }

    /// Whether a line number from this statement can appear in the results, other than as
    /// `file:line`, which [`places`] keeps up to date.
    fn exposes_line_number(&self, experiment: &Experiment, results: &Results) -> bool {
        if !self.has_any(&LINE_NUMBER_NAMES) {
            return false;
        }
        if self.has_any(&["stderr", "cerr"]) && !experiment.show.contains(&OutputKind::Stderr) {
            return false;
        }
        !self.has_any(&["__FILE__"]) || places::names_file_without_line(results, experiment)
    }
}

/// How a macro uses an argument that it stringifies.
#[derive(Clone, Copy, PartialEq, Eq)]
enum StringUse {
    Message,
    /// Anything else, such as taking the string's length.
    Value,
}

/// The macros that stringify an argument, directly or through other macros.
fn stringifying_macros<'a>(statements: &[Statement<'a>]) -> FxHashMap<&'a str, StringUse> {
    let mut macros = FxHashMap::from_iter([("assert", StringUse::Message)]);
    for _ in 0..MAX_MACRO_DEPTH {
        let known = macros.len();
        for definition in statements {
            let Some(name) = definition.macro_name() else { continue };
            let inner = definition.tokens[3..].iter().find_map(|token| macros.get(token.text));
            let found =
                if definition.stringifies() { Some(StringUse::Value) } else { inner.copied() };
            if let Some(found) = found {
                let is_message = definition.has_any(&MESSAGE_NAMES);
                macros.insert(name, if is_message { StringUse::Message } else { found });
            }
        }
        if macros.len() == known {
            break;
        }
    }
    macros
}

/// The preprocessor joins a line that ends in a backslash to the next, except in a raw string.
fn is_raw_string_with_splice(token: &str) -> bool {
    token.split_once('"').is_some_and(|(prefix, rest)| {
        prefix.ends_with('R') && rest.lines().any(|line| line.trim_end().ends_with('\\'))
    })
}

/// The arguments of every call to a wanted macro, as the `#` operator would stringify them. A
/// single-token argument has no spacing, and is omitted.
fn macro_arguments(tokens: &[Token], is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let mut arguments = Vec::new();
    let may_be_variadic = tokens.iter().any(|token| token.text == "__VA_ARGS__");
    let mut index = 0;
    while index + 1 < tokens.len() {
        if tokens[index + 1].text != "(" || !is_wanted(tokens[index].text) {
            index += 1;
            continue;
        }
        let first = index + 2;
        let (mut start, mut depth) = (first, 0);
        index = first;
        while let Some(token) = tokens.get(index) {
            match token.text {
                "(" => depth += 1,
                ")" if depth == 0 => break,
                ")" => depth -= 1,
                "," if depth == 0 => {
                    arguments.push(&tokens[start..index]);
                    start = index + 1;
                }
                _ => {}
            }
            index += 1;
        }
        arguments.push(&tokens[start..index]);
        arguments.extend((may_be_variadic && start > first).then(|| &tokens[first..index]));
    }
    arguments.into_iter().filter(|tokens| tokens.len() > 1).map(stringify).collect()
}

fn stringify(tokens: &[Token]) -> String {
    let pieces =
        tokens.iter().flat_map(|token| [if token.after_gap { " " } else { "" }, token.text]);
    pieces.collect::<String>().trim_start().to_owned()
}

fn without_spaces(text: &str) -> String {
    text.replace(' ', "")
}

fn code_lines(experiment: &Experiment) -> impl Iterator<Item = &str> {
    let lines = experiment.code().flat_map(|code| code.text.lines()).map(str::trim);
    lines.filter(|line| line.len() >= MIN_ECHOED_LINE_BYTES)
}

/// The lines of compiler messages and tracebacks, which include any source lines that they quote.
fn quoted_lines(results: &Results) -> FxHashSet<&str> {
    let texts = results.shown.values().flatten();
    let messages = texts.filter(|(name, _)| {
        matches!(OutputKind::named(name), Some(OutputKind::Log | OutputKind::Stderr))
    });
    messages.flat_map(|(_, lines)| lines).map(|line| without_gutter(line).trim()).collect()
}

/// GCC and Clang put `  12 | ` before a source line.
fn without_gutter(line: &str) -> &str {
    match line.split_once(" | ") {
        Some((number, code)) if number.trim().parse::<u32>().is_ok() => code,
        _ => line,
    }
}
