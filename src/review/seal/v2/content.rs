//! What a page shows of its own entry, in the order of the page and in one normal form.

use sha2::{Digest, Sha256};

use super::markup::{self, Piece};
use crate::book::Kind;
use crate::input::SpannedText;
use crate::markdown::{Fragment, Slot};
use crate::resolve::{Asset, Target};
use crate::review::seal::Subject;
use crate::support::html::{escape, push_escaped};

#[derive(Default)]
pub struct Content<'a> {
    /// The keys that have a value, less the reviewers and what is only upkeep.
    pub front: Vec<Field>,
    /// The body as bare HTML, with a line for each passage.
    pub text: String,
    pub files: Vec<File<'a>>,
    /// Indices into the entry's references; so are the quotes.
    pub links: Vec<usize>,
    pub quotes: Vec<usize>,
}

/// A key of the front matter, or one item of its list.
pub struct Field {
    pub key: &'static str,
    pub sealed: String,
    /// For showing to a person.
    pub typed: String,
}

pub struct File<'a> {
    pub path: &'a str,
    pub digest: [u8; 32],
    /// `None` for an image or a download.
    pub code: Option<&'a str>,
}

impl<'a> Content<'a> {
    pub fn of(subject: Subject<'a>) -> Self {
        let mut reader = Reader { subject, content: Self::default() };
        reader.names();
        reader.content.text = reader.normal_form(&subject.entry.document.body);
        reader.appendices();
        reader.content
    }
}

struct Reader<'a> {
    subject: Subject<'a>,
    content: Content<'a>,
}

impl<'a> Reader<'a> {
    fn field(&mut self, key: &'static str, value: &str) {
        self.content.front.push(Field { key, sealed: value.to_owned(), typed: value.to_owned() });
    }

    fn fields<'v>(&mut self, key: &'static str, values: impl IntoIterator<Item = &'v String>) {
        for value in values {
            self.field(key, value);
        }
    }

    /// A field that may end in inline Markdown.
    fn field_with_note(
        &mut self,
        key: &'static str,
        start: &str,
        note: Option<(&SpannedText, &'a Fragment)>,
    ) {
        let Some((written, parsed)) = note else { return self.field(key, start) };
        let sealed = format!("{}<note>{}", escape(start), self.normal_form(parsed));
        let typed = format!("{start} {}", written.text).trim_start().to_owned();
        self.content.front.push(Field { key, sealed, typed });
    }

    /// The keys that the page shows above its body, and the byline.
    fn names(&mut self) {
        let entry = self.subject.entry;
        let front = &entry.front;
        self.field("title", &entry.title);
        self.fields("term", &front.term);
        self.fields("abbreviation", &front.abbreviation);
        self.fields("aliases", &front.aliases);
        if let Some(summary) = &front.summary {
            self.field_with_note("summary", "", Some((summary, &entry.summary)));
        }
        let kind = match front.kind {
            Kind::Term => "term",
            Kind::Lesson => "lesson",
            Kind::Error => "error",
        };
        self.field("kind", kind);
        self.fields("author", front.authors.iter().map(|author| &author.text));
        self.fields("written", &front.written.map(|date| date.to_string()));
    }

    /// The keys that the page shows below its body.
    fn appendices(&mut self) {
        let entry = self.subject.entry;
        let front = &entry.front;
        self.fields("related", front.related.iter().map(|related| &related.text));
        for &link in &entry.related {
            self.link(link);
        }
        for (item, parsed) in front.seen_in.iter().zip(&entry.seen_in) {
            let target = item.target.as_ref().map_or("", |target| &target.text);
            let title = item.title.as_deref().unwrap_or("");
            let start = format!("[{title}]({target}){}", if item.owner { " (owner)" } else { "" });
            self.field_with_note("seen_in", &start, item.note.as_ref().zip(parsed.note.as_ref()));
            if let Some(link) = parsed.link {
                self.link(link);
            }
        }
        for (source, note) in front.sources.iter().zip(&entry.source_notes) {
            let url = source.url.as_ref().map_or("", |url| &url.text);
            let start = format!("[{}]({url})", source.title);
            self.field_with_note("sources", &start, source.note.as_ref().zip(note.as_ref()));
        }
        if !front.extra.is_null() {
            let mut extra = front.extra.clone();
            extra.sort_all_objects();
            self.field("extra", &extra.to_string());
        }
    }

    /// Also notes the links, quotes and files that the fragment has.
    fn normal_form(&mut self, fragment: &'a Fragment) -> String {
        let mut out =
            NormalForm { text: String::with_capacity(fragment.html.len()), gap: Gap::Start };
        markup::read(fragment, &mut |piece| match piece {
            Piece::Text { html, keeps_spaces: true, .. } => out.inline(html),
            Piece::Text { html, .. } => out.words(html),
            Piece::Break => out.end_passage(),
            Piece::Tag { tag, is_block: true } => out.block(&tag),
            Piece::Tag { tag, .. } => out.inline(&tag),
            Piece::Slot { slot, .. } => self.slot(slot, &mut out),
        });
        out.text
    }

    fn slot(&mut self, slot: Slot, out: &mut NormalForm) {
        let Subject { entry, resolved, .. } = self.subject;
        let references = &entry.references;
        match slot {
            Slot::LinkStart(link) => {
                self.link(link);
                out.inline(&element("link", &[&references.links[link].title]));
            }
            Slot::LinkEnd(_) => out.inline("</link>"),
            Slot::Image(index) => {
                let image = &references.images[index];
                self.content.files.extend(resolved.images[index].as_deref().map(asset_file));
                let attributes = markup::meaningful_attributes(&image.attributes);
                let alt = self.normal_form(&image.alt);
                out.inline(&element("image", &[&image.target.text, &attributes, &alt]));
            }
            Slot::Quote(quote) => {
                self.content.quotes.push(quote);
                out.inline(&element("quote", &[&references.quotes[quote].text]));
            }
            Slot::Formula(index) => {
                let formula = &references.formulas[index];
                let name = if formula.is_display { "display-formula" } else { "formula" };
                out.inline(&element(name, &[&formula.on_one_line()]));
            }
            Slot::Code(index) => {
                let snippet = &entry.snippets[index];
                self.content.files.extend(snippet.files().map(code_file));
                let own_code = if snippet.slices.is_none() { &snippet.source.text } else { "" };
                out.block(&element("code-block", &[&snippet.info, &trim_lines(own_code)]));
            }
            Slot::Table(index) => {
                let source = trim_lines(&entry.document.measure_blocks[index].text);
                let caption =
                    self.optional(entry.table_captions.get(index).and_then(Option::as_ref));
                out.block(&element("measure", &[&source, &caption]));
            }
            Slot::Figure(index) => {
                let source = trim_lines(&entry.document.figure_blocks[index].text);
                let figure = entry.figures.get(index).and_then(Option::as_ref);
                let alt = self.optional(figure.map(|figure| &figure.alt));
                let caption = self.optional(figure.and_then(|figure| figure.caption.as_ref()));
                if let Some(Some(borrowed)) = resolved.borrowed.get(index) {
                    self.content.quotes.extend(borrowed.quotes.clone());
                }
                out.block(&element("figure-block", &[&source, &alt, &caption]));
            }
            Slot::Definitions => out.block("<definitions>"),
        }
    }

    fn optional(&mut self, fragment: Option<&'a Fragment>) -> String {
        fragment.map(|fragment| self.normal_form(fragment)).unwrap_or_default()
    }

    fn link(&mut self, link: usize) {
        self.content.links.push(link);
        if let Some(Target::File(asset)) = &self.subject.resolved.links[link] {
            self.content.files.push(asset_file(asset));
        }
    }
}

fn asset_file(asset: &Asset) -> File<'_> {
    File { path: &asset.path, digest: asset.digest, code: None }
}

fn code_file(file: &SpannedText) -> File<'_> {
    let digest = Sha256::digest(trim_lines(&file.text)).into();
    File { path: &file.at.file, digest, code: Some(&file.text) }
}

/// A slot as a tag that no entry can write, such as `<quote "t.row.time">`.
fn element(name: &str, values: &[&str]) -> String {
    let mut tag = format!("<{name}");
    for value in values {
        tag.push_str(" \"");
        push_escaped(&mut tag, value);
        tag.push('"');
    }
    tag + ">"
}

/// The text without spaces at the ends of its lines.
fn trim_lines(text: &str) -> String {
    text.trim_end().lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
}

/// Writes spaces as a browser shows them: one for a run, and none at either end of a passage.
struct NormalForm {
    text: String,
    gap: Gap,
}

/// What stands between the text so far and whatever comes next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    None,
    Space,
    NewPassage,
    Start,
}

impl NormalForm {
    fn words(&mut self, html: &str) {
        for (index, word) in html.split(|c: char| c.is_ascii_whitespace()).enumerate() {
            if index > 0 {
                self.gap = self.gap.max(Gap::Space);
            }
            if !word.is_empty() {
                self.inline(word);
            }
        }
    }

    fn inline(&mut self, html: &str) {
        match std::mem::replace(&mut self.gap, Gap::None) {
            Gap::Space => self.text.push(' '),
            Gap::NewPassage => self.text.push('\n'),
            Gap::None | Gap::Start => {}
        }
        self.text.push_str(html);
    }

    fn block(&mut self, tag: &str) {
        self.end_passage();
        self.inline(tag);
        self.end_passage();
    }

    fn end_passage(&mut self) {
        self.gap = self.gap.max(Gap::NewPassage);
    }
}
