//! The normalised body that a version 1 seal covers: words and structure, but not line wrapping.
//!
//! Stored seals depend on every byte of this output. The module has its own parser options and does
//! not use `markdown`, so that the rest of glossgen can gain new syntax.

use pulldown_cmark::{
    BlockQuoteKind, CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd,
};

const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_GFM)
    .union(Options::ENABLE_WIKILINKS);

/// Parses `source`, and calls `emit` with the kind and text of each normalised piece.
pub fn pieces(source: &str, emit: &mut dyn FnMut(&str, &str)) {
    let mut run = String::new();
    let mut verbatim = false;
    for (event, range) in Parser::new_ext(source, OPTIONS).into_offset_iter() {
        match &event {
            Event::Text(text) => run.push_str(text),
            Event::Html(html) => {
                verbatim |= html.to_ascii_lowercase().contains("<pre");
                run.push_str(html);
            }
            Event::SoftBreak => run.push(' '),
            _ => {
                if !run.is_empty() {
                    emit("text", &if verbatim { trim_lines(&run) } else { collapse(&run) });
                    run.clear();
                }
                verbatim = matches!(event, Event::Start(Tag::CodeBlock(_)));
                let (kind, detail) = describe(&event, source.get(range).unwrap_or(""));
                emit(kind, &collapse(&detail));
            }
        }
    }
}

/// Collapses each run of whitespace to one space. Whitespace between two Chinese or Japanese
/// characters is removed.
pub fn collapse(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_ascii_whitespace() {
            if !out.ends_with(' ') {
                out.push(' ');
            }
            continue;
        }
        let joins_unspaced_text = is_cjk(character)
            && out.strip_suffix(' ').is_some_and(|before| before.ends_with(is_cjk));
        if joins_unspaced_text {
            out.pop();
        }
        out.push(character);
    }
    out
}

/// Whether version 1 treats the character as Chinese or Japanese, which are written without spaces.
fn is_cjk(character: char) -> bool {
    matches!(character, '\u{3001}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{FF01}'..='\u{FF60}')
}

/// Removes trailing whitespace from each line and from the end of the text.
pub fn trim_lines(text: &str) -> String {
    text.trim_end().lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
}

fn describe(event: &Event, written: &str) -> (&'static str, String) {
    // `__x__` renders with its underscores and `**x**` renders bold, so the delimiter is sealed.
    let delimiter = || written.chars().take(2).filter(|c| "*_~".contains(*c)).collect();
    match event {
        Event::Start(Tag::Paragraph) => ("paragraph", String::new()),
        Event::Start(Tag::Heading { level, .. }) => ("heading", (*level as u8).to_string()),
        Event::Start(Tag::BlockQuote(kind)) => ("quote", callout_name(*kind).to_owned()),
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => ("fence", info.to_string()),
        Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => ("fence", String::new()),
        Event::Start(Tag::HtmlBlock) => ("html-block", String::new()),
        Event::Start(Tag::List(start)) => {
            ("list", start.map_or(String::new(), |start| start.to_string()))
        }
        Event::Start(Tag::FootnoteDefinition(name)) => ("footnote", name.to_string()),
        Event::Start(Tag::Table(alignments)) => ("table", alignments.len().to_string()),
        Event::Start(Tag::Emphasis) => ("emphasis", delimiter()),
        Event::Start(Tag::Strong) => ("strong", delimiter()),
        Event::Start(Tag::Strikethrough) => ("strike", delimiter()),
        Event::Start(Tag::Link { link_type: LinkType::WikiLink { .. }, dest_url, .. }) => {
            ("name-link", dest_url.to_string())
        }
        Event::Start(Tag::Link { dest_url, title, .. }) => ("link", format!("{dest_url}\0{title}")),
        Event::Start(Tag::Image { dest_url, title, .. }) => {
            ("image", format!("{dest_url}\0{title}"))
        }
        Event::Start(_) => ("start", String::new()),
        Event::End(TagEnd::TableHead) => ("head-end", String::new()),
        Event::End(_) => ("end", String::new()),
        Event::Code(code) => ("code", code.to_string()),
        Event::InlineHtml(html) => ("html", html.to_string()),
        Event::FootnoteReference(name) => ("footnote-reference", name.to_string()),
        Event::TaskListMarker(done) => ("task", done.to_string()),
        Event::HardBreak => ("break", String::new()),
        _ => ("other", String::new()),
    }
}

fn callout_name(kind: Option<BlockQuoteKind>) -> &'static str {
    match kind {
        None => "",
        Some(BlockQuoteKind::Note) => "Note",
        Some(BlockQuoteKind::Tip) => "Tip",
        Some(BlockQuoteKind::Important) => "Important",
        Some(BlockQuoteKind::Warning) => "Warning",
        Some(BlockQuoteKind::Caution) => "Caution",
    }
}
