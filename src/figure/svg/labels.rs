//! Converts the HTML labels in Mermaid and draw.io exports to SVG text.
//!
//! The sanitizer removes HTML, which would otherwise leave such a diagram with empty boxes.

use roxmltree::Node;

use crate::support::html::escape;

/// The elements allowed in a label. Content with any other element is not converted.
#[rustfmt::skip]
const TEXT_ELEMENTS: &[&str] = &[
    "a", "b", "br", "code", "div", "em", "font", "h1", "h2", "h3", "i", "li", "ol", "p", "span",
    "strong", "sub", "sup", "u", "ul",
];
const LINE_BREAK_ELEMENTS: &[&str] = &["br", "div", "h1", "h2", "h3", "li", "p"];
const DEFAULT_FONT_SIZE: f64 = 16.0;
/// The mean character width of a wide typeface, and the line height, relative to the font size.
const CHARACTER_WIDTH: f64 = 0.6;
const LINE_HEIGHT: f64 = 1.2;

/// The position and style of a label's text.
struct TextBox {
    x: f64,
    /// The vertical centre of the text.
    y: f64,
    /// `None` for text that does not wrap.
    width: Option<f64>,
    font_size: f64,
    /// Extra attributes for the `<text>` element, each preceded by a space.
    attributes: String,
}

/// Converts a `<foreignObject>` to `<text>`. Returns `None` unless the content is plain text with a
/// known position.
pub fn to_svg_text(label: Node) -> Option<String> {
    let mut elements = label.descendants().skip(1).filter(Node::is_element);
    if !elements.all(|element| TEXT_ELEMENTS.contains(&element.tag_name().name())) {
        return None;
    }
    let mut text = String::new();
    collect_text(label, &mut text);
    if text.trim().is_empty() {
        return Some(String::new());
    }
    let text_box = match fallback_of(label) {
        Some(fallback) => text_box_from_fallback(label, fallback)?,
        None => text_box_from_bounds(label)?,
    };
    let max_characters = text_box
        .width
        .map_or(f64::INFINITY, |width| width / (text_box.font_size * CHARACTER_WIDTH));
    let lines: Vec<String> = text.lines().flat_map(|line| wrap(line, max_characters)).collect();
    let mut out = format!("<text dominant-baseline=\"central\"{}>", text_box.attributes);
    for (index, line) in lines.iter().enumerate() {
        let lines_below_middle = index as f64 - (lines.len() - 1) as f64 / 2.0;
        let y = text_box.y + lines_below_middle * LINE_HEIGHT * text_box.font_size;
        out += &format!("<tspan x=\"{}\" y=\"{y:.1}\">{}</tspan>", text_box.x, escape(line));
    }
    Some(out + "</text>")
}

/// Finds the fallback `<text>` that draw.io writes after a label. The fallback has the label's
/// position, but only its first words.
fn fallback_of<'a, 'i>(label: Node<'a, 'i>) -> Option<Node<'a, 'i>> {
    let is_in_switch = label.parent_element()?.tag_name().name() == "switch";
    label.next_sibling_element().filter(|next| is_in_switch && next.tag_name().name() == "text")
}

fn text_box_from_fallback(label: Node, fallback: Node) -> Option<TextBox> {
    let font_size = length(fallback.attribute("font-size")).unwrap_or(DEFAULT_FONT_SIZE);
    let mut attributes = String::new();
    for name in ["fill", "font-family", "font-size", "font-style", "font-weight", "text-anchor"] {
        if let Some(value) =
            fallback.attribute(name).filter(|value| super::is_self_contained_css(value))
        {
            attributes += &format!(" {name}=\"{}\"", escape(value));
        }
    }
    // A label that does not wrap has a width of one pixel.
    let width = length(style(label, "width")).filter(|&width| width > font_size);
    // The fallback's y is its baseline, about a third of the font size below the centre.
    let y = length(fallback.attribute("y"))? - font_size / 3.0;
    Some(TextBox { x: length(fallback.attribute("x"))?, y, width, font_size, attributes })
}

/// Uses the label's own bounds, which Mermaid sets to the size of the text.
fn text_box_from_bounds(label: Node) -> Option<TextBox> {
    let (width, height) = (length(label.attribute("width"))?, length(label.attribute("height"))?);
    let font_size = length(style(label, "font-size")).unwrap_or(DEFAULT_FONT_SIZE);
    let is_one_line = height < 2.0 * font_size;
    let colour = style(label, "color").filter(|colour| super::is_self_contained_css(colour));
    // Use `style`, because the diagram's fill and stroke rules would override attributes.
    let fill = escape(colour.unwrap_or("currentColor"));
    Some(TextBox {
        x: length(label.attribute("x")).unwrap_or(0.0) + width / 2.0,
        y: length(label.attribute("y")).unwrap_or(0.0) + height / 2.0,
        width: (!is_one_line).then_some(width),
        font_size,
        attributes: format!(" text-anchor=\"middle\" style=\"fill:{fill};stroke:none\""),
    })
}

/// Parses a length in pixels. Returns `None` for a percentage.
fn length(value: Option<&str>) -> Option<f64> {
    value?.trim().trim_end_matches("px").parse().ok().filter(|number: &f64| number.is_finite())
}

/// Returns the first value of a CSS property in the label's inline styles.
fn style<'a>(label: Node<'a, '_>, property: &str) -> Option<&'a str> {
    let styles = label.descendants().skip(1).filter_map(|element| element.attribute("style"));
    let mut declarations =
        styles.flat_map(|style| style.split(';')).filter_map(|d| d.split_once(':'));
    declarations.find(|(name, _)| name.trim() == property).map(|(_, value)| value.trim())
}

fn collect_text(node: Node, text: &mut String) {
    if node.is_text() {
        return text.push_str(&node.text().unwrap_or("").replace('\n', " "));
    }
    let breaks_line = LINE_BREAK_ELEMENTS.contains(&node.tag_name().name());
    text.extend(breaks_line.then_some('\n'));
    for child in node.children() {
        collect_text(child, text);
    }
    text.extend(breaks_line.then_some('\n'));
}

fn wrap(text: &str, max_characters: f64) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut used = 0;
    for word in text.split_ascii_whitespace() {
        let length = word.chars().count();
        match lines.last_mut() {
            Some(line) if (used + 1 + length) as f64 <= max_characters => {
                *line += &format!(" {word}");
                used += 1 + length;
            }
            _ => {
                lines.push(word.to_owned());
                used = length;
            }
        }
    }
    lines
}
