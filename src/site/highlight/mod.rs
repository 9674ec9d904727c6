//! Syntax highlighting at build time, as `<span>`s with classes that the theme styles.

mod cuda;
mod grammars;
mod marks;

use std::cell::Cell;

pub use marks::push_marked;

use crate::support::html::push_escaped;

/// The per-page budget for regex grammars, which take about a second per 400 KB of code.
pub const MAX_GRAMMAR_BYTES_PER_PAGE: usize = 100_000;

/// Appends `code` as highlighted HTML. The code stays plain if the language is unknown, or if it
/// needs a grammar and exceeds the remaining `grammar_bytes`.
pub fn push_highlighted(out: &mut String, language: &str, code: &str, grammar_bytes: &Cell<usize>) {
    match language {
        "cuda" | "cu" | "cuh" | "cuda-cpp" | "cuda-c" | "c" | "h" | "cpp" | "c++" | "cc"
        | "cxx" | "hpp" | "hip" => cuda::push(out, code),
        "" | "text" | "txt" | "plain" => push_escaped(out, code),
        _ => match grammars::highlight(language, code, grammar_bytes) {
            Some(html) => out.push_str(&html),
            None => push_escaped(out, code),
        },
    }
}

/// Highlights `lines` as one text, and returns each line's HTML. No span crosses a line boundary.
pub fn highlight_lines<'a>(language: &str, lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    let code: String = lines.map(|line| line.replace('\n', " ") + "\n").collect();
    let (mut whole, mut by_line) = (String::new(), String::new());
    push_highlighted(&mut whole, language, &code, &Cell::new(MAX_GRAMMAR_BYTES_PER_PAGE));
    push_marked(&mut by_line, &whole, &mut std::iter::empty());
    by_line.split_terminator('\n').map(str::to_owned).collect()
}

/// The highlighting category of a token.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    BuiltIn,
    Comment,
    Directive,
    Function,
    Keyword,
    LaunchBracket,
    Number,
    Qualifier,
    String,
    Type,
}

impl Class {
    /// Returns the CSS class. Each name is one letter, because a page can have thousands of spans.
    fn css_name(self) -> char {
        match self {
            Self::BuiltIn => 'b',
            Self::Comment => 'c',
            Self::Directive => 'p',
            Self::Function => 'f',
            Self::Keyword => 'k',
            Self::LaunchBracket => 'l',
            Self::Number => 'n',
            Self::Qualifier => 'q',
            Self::String => 's',
            Self::Type => 't',
        }
    }
}

fn push_span(out: &mut String, class: Class, text: &str) {
    out.push_str("<span class=\"");
    out.push(class.css_name());
    out.push_str("\">");
    push_escaped(out, text);
    out.push_str("</span>");
}

#[cfg(test)]
mod tests {
    fn highlighted(language: &str, code: &str) -> String {
        let mut html = String::new();
        super::push_highlighted(
            &mut html,
            language,
            code,
            &super::MAX_GRAMMAR_BYTES_PER_PAGE.into(),
        );
        let mut text = String::new();
        crate::support::html::push_plain_text(&mut text, &html);
        assert_eq!(text, code, "highlighting changed the text");
        html
    }

    #[test]
    fn cuda_has_its_own_classes() {
        let html = highlighted(
            "cuda",
            "#include <stdio.h>\n__global__ void k() { threadIdx.x; }\nk<<<1, 2>>>(); // go\n",
        );
        for span in [
            "\"p\">#include<",
            "\"s\">&lt;stdio.h&gt;<",
            "\"q\">__global__<",
            "\"b\">threadIdx<",
            "\"l\">&lt;&lt;&lt;<",
            "\"l\">&gt;&gt;&gt;<",
            "\"c\">// go<",
        ] {
            assert!(html.contains(span), "{span} is not in {html}");
        }
    }

    #[test]
    fn grammars_stop_when_the_byte_budget_is_spent() {
        let (mut html, bytes_left) = (String::new(), 10.into());
        for language in ["python", "python", "cuda"] {
            super::push_highlighted(&mut html, language, "return\n", &bytes_left);
        }
        let coloured = "<span class=\"k\">return</span>\n";
        assert_eq!(html, format!("{coloured}return\n{coloured}"));
    }

    #[test]
    fn nested_templates_do_not_end_a_launch() {
        assert!(!highlighted("cuda", "a<b<c<int>>> x;").contains("\"l\""));
    }

    #[test]
    fn other_languages_go_through_their_grammars() {
        assert!(highlighted("ptx", "mov.u32 %r1, %tid.x;\n").contains("\"b\">%tid.x<"));
        assert!(highlighted("sass", "IMAD R1, R2, 0x4, RZ ;\n").contains("\"k\">IMAD<"));
        assert!(highlighted("python", "def f():\n    return 'a'\n").contains("\"k\">return<"));
        assert_eq!(highlighted("nonesuch", "a < b"), "a &lt; b");
    }
}
