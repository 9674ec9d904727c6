//! Wraps selected lines of highlighted code in `<mark>`.

const SPAN_START: &str = "<span";
const SPAN_END: &str = "</span>";

/// Appends `html`, marking each line for which `marks` yields true. Spans in `html` must not nest.
pub fn push_marked(out: &mut String, html: &str, marks: &mut impl Iterator<Item = bool>) {
    // A comment's span may cross lines. Close and reopen it on each line, so that it nests in
    // `<mark>`.
    let mut open_span = "";
    // A span that runs to the end of the code is closed after the last line break.
    let lines = html.strip_suffix("\n</span>").unwrap_or(html);
    for line in lines.split_terminator('\n') {
        let marked = marks.next() == Some(true);
        if marked {
            out.push_str("<mark>");
        }
        out.push_str(open_span);
        out.push_str(line);
        match (line.rfind(SPAN_START), line.rfind(SPAN_END)) {
            (Some(start), end) if end < Some(start) => {
                open_span = line[start..].split_inclusive('>').next().unwrap_or("");
            }
            (_, Some(_)) => open_span = "",
            _ => {}
        }
        if !open_span.is_empty() {
            out.push_str(SPAN_END);
        }
        out.push_str(if marked { "</mark>\n" } else { "\n" });
    }
}
