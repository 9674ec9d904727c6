//! Converts TeX to MathML, and sanitises the converter's output against an allowlist.

use math_core::{LatexToMathML, MathDisplay};
use roxmltree::{Document, Node};

use crate::support::hinted::HintedError;
use crate::support::html::push_escaped;

const MAX_FORMULA_BYTES: usize = 4096;
/// The longest formula that is converted on the calling thread. The converter recurses once per
/// nesting level, and one character can add a level, so a longer formula gets a thread with a stack
/// proportional to its length.
const MAX_BYTES_ON_CALLER_STACK: usize = 40;
const STACK_BYTES_PER_BYTE: usize = 64 << 10;
/// An inline formula cannot wrap, so a formula with more characters than this gets a scroll
/// container.
const MAX_UNSCROLLED_CHARS: usize = 20;

#[rustfmt::skip]
const ALLOWED_ELEMENTS: &[&str] = &[
    "math", "menclose", "mfrac", "mi", "mmultiscripts", "mn", "mo", "mover", "mpadded", "mphantom",
    "mprescripts", "mroot", "mrow", "ms", "mspace", "msqrt", "mstyle", "msub", "msubsup", "msup",
    "mtable", "mtd", "mtext", "mtr", "munder", "munderover",
    // The converter uses these HTML elements to style `\text`.
    "b", "code", "em", "i", "s", "span", "strong", "u",
];
#[rustfmt::skip]
const ALLOWED_ATTRIBUTES: &[&str] = &[
    "accent", "accentunder", "columnspan", "depth", "display", "displaystyle", "form", "height",
    "largeop", "linethickness", "lspace", "mathvariant", "maxsize", "minsize", "movablelimits",
    "notation", "rowspan", "rspace", "scriptlevel", "stretchy", "symmetric", "voffset", "width",
];
/// The allowed prefixes of CSS properties. Colours are excluded, since a fixed colour is illegible
/// in either the light or the dark scheme.
const STYLE_PROPERTIES: &[&str] =
    &["border", "font", "justify", "margin", "math", "padding", "text-align", "width"];

/// Converts `tex` to sanitised HTML.
pub fn typeset(tex: &str, is_display: bool) -> Result<String, HintedError> {
    if tex.len() > MAX_FORMULA_BYTES {
        let message = format!("the TeX is longer than {MAX_FORMULA_BYTES} bytes");
        return Err(HintedError::new(message, "split it into several formulas"));
    }
    // The converter would stop at the dollar sign and silently drop the rest.
    if super::has_dollar_sign(tex) {
        let help = "remove the dollar sign, or write `\\$` to show one";
        return Err(HintedError::new("the TeX contains a dollar sign", help));
    }
    if tex.len() <= MAX_BYTES_ON_CALLER_STACK {
        return convert(tex, is_display);
    }
    let result = std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(tex.len() * STACK_BYTES_PER_BYTE);
        builder.spawn_scoped(scope, || convert(tex, is_display)).ok()?.join().ok()
    });
    result.unwrap_or_else(|| Err(HintedError::new("the converter failed", "simplify the formula")))
}

fn convert(tex: &str, is_display: bool) -> Result<String, HintedError> {
    let help = "correct the TeX or, if this is not a formula, write `\\$` for the dollar sign";
    let display = if is_display { MathDisplay::Block } else { MathDisplay::Inline };
    let converted = LatexToMathML::default()
        .convert_with_local_state(tex, display)
        .map_err(|error| HintedError::new(error.error_message().trim_end_matches('.'), help))?;
    let mathml = converted.mathml.replace("&nbsp;", "\u{A0}");
    let document = Document::parse(&mathml)
        .map_err(|_| HintedError::new("the TeX has characters that MathML cannot hold", help))?;
    let mut html = String::new();
    write_sanitised(document.root_element(), &mut html);
    if is_display {
        return Ok(format!("<span class=\"formula display\" tabindex=\"0\">{html}</span>"));
    }
    let texts = document.descendants().filter(Node::is_text).filter_map(|node| node.text());
    if texts.map(|text| text.chars().count()).sum::<usize>() > MAX_UNSCROLLED_CHARS {
        return Ok(format!("<span class=\"formula\" tabindex=\"0\">{html}</span>"));
    }
    Ok(html)
}

/// Serialises `node`, keeping only the allowed elements and attributes.
fn write_sanitised(node: Node, out: &mut String) {
    if node.is_text() {
        return push_escaped(out, node.text().unwrap_or(""));
    }
    let name = node.tag_name().name();
    if !ALLOWED_ELEMENTS.contains(&name) {
        return node.children().for_each(|child| write_sanitised(child, out));
    }
    *out += &format!("<{name}");
    for attribute in node.attributes() {
        let value = match attribute.name() {
            "style" => allowed_style(attribute.value()),
            name if ALLOWED_ATTRIBUTES.contains(&name) => attribute.value().to_owned(),
            _ => String::new(),
        };
        if !value.is_empty() {
            *out += &format!(" {}=\"", attribute.name());
            push_escaped(out, &value);
            out.push('"');
        }
    }
    out.push('>');
    node.children().for_each(|child| write_sanitised(child, out));
    *out += &format!("</{name}>");
}

fn allowed_style(style: &str) -> String {
    let is_allowed = |declaration: &&str| {
        STYLE_PROPERTIES.iter().any(|property| declaration.starts_with(property))
            && !declaration.contains(['(', '\\'])
    };
    style.split(';').map(str::trim).filter(is_allowed).collect::<Vec<_>>().join(";")
}
