//! One entry: its front matter, body, code, experiments and figures.

mod head;
mod misleading;
mod names;
mod records;
mod term;

use std::sync::{Arc, OnceLock};

pub use names::{NameRank, fold_name};

use super::{Config, ENTRIES, FrontMatter, slug};
use crate::code::Snippet;
use crate::figure::Figure;
use crate::input::{FileDependencies, Files, SpannedText, files};
use crate::markdown::{self, Document, Fragment, Link, ParseContext, References};
use crate::spec;
use crate::spec::Experiment;
use crate::support::diagnostic::{Code, Diagnostic, Location};
use crate::support::html::label_text;
use crate::view::EntryRecords;

const MAX_CODE_BYTES: usize = 16 << 20;
const MAX_BLOCKS: usize = 500;

/// How much of an entry is read. Each step has all of the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// The front matter, and the names by which links find it.
    #[default]
    Names,
    /// The body, its code and its experiments.
    Experiments,
    /// The records, and the summary, captions and figures, which show them.
    Records,
}

/// How one entry is to be read.
#[derive(Clone, Copy)]
pub(super) struct LoadOptions<'a> {
    pub depth: Depth,
    pub config: &'a Config,
    /// Whether a file such as `guide/index.md` gets its folder's slug.
    pub may_be_folder_page: bool,
}

#[derive(Debug, Default)]
pub struct Entry {
    pub slug: String,
    /// Its file, such as `entries/grid.md`.
    pub path: Arc<str>,
    pub depth: Depth,
    /// The files that it was read from.
    pub dependencies: FileDependencies,
    /// Whether it has its folder's slug in place of its file's.
    pub is_folder_page: bool,
    /// False where the file or its front matter could not be parsed.
    pub is_readable: bool,
    pub front: FrontMatter,
    pub title: String,
    pub term: String,
    pub former_slugs: Vec<SpannedText>,
    /// Filled by [`Self::folded_names`].
    pub(super) folded_names: OnceLock<Vec<(NameRank, Arc<str>)>>,
    /// The Markdown below the front matter.
    pub body: String,
    pub document: Document,
    pub summary: Fragment,
    pub snippets: Vec<Snippet>,
    /// One for each `measure` block; `None` where the block has errors. Only
    /// [`Depth::Experiments`] keeps these.
    pub experiments: Vec<Option<Experiment>>,
    /// Empty short of [`Depth::Records`], as are the summary and the fields below.
    pub measurements: EntryRecords,
    /// One for each `measure` block.
    pub table_captions: Vec<Option<Fragment>>,
    pub figures: Vec<Option<CaptionedFigure>>,
    /// One for each source.
    pub source_notes: Vec<Option<Fragment>>,
    pub references: References,
    /// How many of the links are in prose. The rest stand for `related` and `seen_in`.
    pub prose_links: usize,
    /// Indices of links.
    pub related: Vec<usize>,
    /// One for each item of `seen_in`.
    pub seen_in: Vec<SeenInLink>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug)]
pub struct CaptionedFigure {
    pub figure: Figure,
    pub alt: Fragment,
    pub caption: Option<Fragment>,
}

#[derive(Debug)]
pub struct SeenInLink {
    pub link: Option<usize>,
    pub note: Option<Fragment>,
}

impl Entry {
    /// `text` is that of the file `path`.
    pub(super) fn read(
        path: &str,
        text: Result<String, Diagnostic>,
        reading: LoadOptions,
        files: &Files,
    ) -> Self {
        let slug = slug::of_path(&path[ENTRIES.len()..]);
        let mut entry = Self { slug, path: path.into(), depth: reading.depth, ..Self::default() };
        match text {
            Ok(text) => entry.parse(&text, files),
            Err(problem) => entry.diagnostics.push(problem),
        }
        entry.fill_in_names();
        if reading.may_be_folder_page {
            entry.become_folder_page();
        }
        if reading.depth == Depth::Records {
            entry.read_records(reading.config, files);
        }
        entry
    }

    /// Whether every link to either entry would find the other.
    pub fn has_names_of(&self, other: &Self) -> bool {
        (&self.path, &self.title, &self.term) == (&other.path, &other.title, &other.term)
            && self.front.abbreviation == other.front.abbreviation
            && self.front.aliases == other.front.aliases
            && self.is_signed() == other.is_signed()
            && self.has_slugs_of(other)
    }

    /// Former ones count too.
    pub fn has_slugs_of(&self, other: &Self) -> bool {
        let other_former = other.former_slugs.iter().map(|former| &former.text);
        self.slug == other.slug
            && self.former_slugs.iter().map(|former| &former.text).eq(other_former)
    }

    fn fill_in_names(&mut self) {
        if self.title.is_empty() {
            self.title = self.name_as_words();
        }
        self.term = self.front.term.clone().unwrap_or_else(|| self.default_term());
    }

    pub fn start(&self) -> Location {
        Location::start_of(self.path.clone())
    }

    /// Whether the byline asks for the entry to be published. The gate has the last word.
    pub fn is_signed(&self) -> bool {
        !(self.is_marked_draft()
            || self.front.authors.is_empty()
            || self.front.reviewers.is_empty())
    }

    /// Whether the entry is held back whatever its byline.
    pub fn is_marked_draft(&self) -> bool {
        self.front.draft_marker.is_some() || self.is_in_drafts_folder()
    }

    /// Jekyll and Hexo keep unfinished pages in `_drafts/`.
    pub fn is_in_drafts_folder(&self) -> bool {
        self.path.contains("/_drafts/")
    }

    /// The last part of the slug.
    pub fn name(&self) -> &str {
        self.slug.rsplit('/').next().unwrap_or(&self.slug)
    }

    /// The ids of the theme's own parts of this page, which the body may link to and cannot take.
    pub fn theme_anchors(&self) -> Vec<&'static str> {
        let mut ids = vec!["content", "byline", "where-you-meet-this", "terms-used"];
        if !self.front.related.is_empty() {
            ids.push("related-terms");
        }
        if !self.front.sources.is_empty() {
            ids.push("sources");
        }
        ids
    }

    fn parse(&mut self, text: &str, files: &Files) {
        let Some(body) = self.read_front_matter(text) else { return };
        self.is_readable = true;
        if let (Depth::Names, Some(title)) = (self.depth, &self.front.title) {
            self.title = title.clone();
            return;
        }
        let anchors = self.theme_anchors();
        let around = ParseContext {
            title: self.front.title.as_deref(),
            has_summary: self.front.summary.is_some(),
            anchors: &anchors,
        };
        self.document = markdown::parse_document(
            &body.text,
            &body.at,
            &around,
            &mut self.references,
            &mut self.diagnostics,
        );
        self.body = body.text;
        self.title = self.front.title.clone().or(self.document.title.take()).unwrap_or_default();
        if let Err(problem) = self.read_snippets(files) {
            self.diagnostics.push(problem);
            (self.document, self.is_readable) = (Document::default(), false);
        }
        self.diagnostics.extend(misleading::warnings(text, &self.start()));
        for file in self.snippets.iter().flat_map(Snippet::files) {
            self.diagnostics.extend(misleading::warnings(&file.text, &file.at));
        }
        let blocks = &self.document.measure_blocks;
        self.experiments =
            spec::read_blocks(blocks, &mut self.snippets, files, &mut self.diagnostics);
    }

    /// What the entry's records say now, and their problems.
    pub fn load_measurements(
        &self,
        config: &Config,
        files: &Files,
    ) -> (EntryRecords, Vec<Diagnostic>) {
        let former_slugs: Vec<&str> =
            self.former_slugs.iter().map(|former| &*former.text).collect();
        let mut diagnostics = Vec::new();
        let measurements = records::load(
            &self.slug,
            &former_slugs,
            &self.experiments,
            &config.measure,
            files,
            &mut diagnostics,
        );
        (measurements, diagnostics)
    }

    /// Adds the records, and then the figures and captions, which show them.
    fn read_records(&mut self, config: &Config, files: &Files) {
        let (measurements, diagnostics) = self.load_measurements(config, files);
        self.measurements = measurements;
        self.diagnostics.extend(diagnostics);
        self.experiments = Vec::new();
        self.read_inline_markdown();
        self.link_front_matter();
        self.shrink_to_fit();
    }

    /// A large book holds thousands of each of these lists, whose spare room adds up.
    fn shrink_to_fit(&mut self) {
        self.snippets.shrink_to_fit();
        self.figures.shrink_to_fit();
        self.document.body.slots.shrink_to_fit();
        self.references.links.shrink_to_fit();
        self.references.quotes.shrink_to_fit();
    }

    /// A few bytes of Markdown can include a large file or draw a large figure, many times over.
    fn read_snippets(&mut self, files: &Files) -> Result<(), Diagnostic> {
        let too_much = |at: &Location, message: &str| {
            Err(Diagnostic::error(Code::Limit, at, message, "split the entry"))
        };
        let mut blocks = self.document.measure_blocks.iter().chain(&self.document.figure_blocks);
        if let Some(block) = blocks.nth(MAX_BLOCKS) {
            let message = format!("this entry has over {MAX_BLOCKS} `measure` and `figure` blocks");
            return too_much(&block.at, &message);
        }
        let mut bytes = 0;
        for fence in std::mem::take(&mut self.document.code_blocks) {
            let snippet = Snippet::load(fence, files, &mut self.diagnostics);
            bytes += snippet.files().map(|file| file.text.len()).sum::<usize>();
            bytes += snippet.shown().iter().map(String::len).sum::<usize>();
            if bytes > MAX_CODE_BYTES {
                return too_much(&snippet.at, "the code of this entry adds up to over 16 MiB");
            }
            self.snippets.push(snippet);
        }
        Ok(())
    }

    /// Parses the summary, captions and notes. Seals depend on this order, in which their links
    /// and quotes are numbered.
    fn read_inline_markdown(&mut self) {
        let mut figures = Vec::new();
        for block in &self.document.figure_blocks {
            let figure = Figure::parse(block, &mut self.diagnostics);
            figures.push(
                figure.filter(|figure| figure.check(&self.measurements, &mut self.diagnostics)),
            );
        }
        let mut parse = |passage: &SpannedText| {
            markdown::parse_inline(passage, &mut self.references, &mut self.diagnostics)
        };
        self.summary = match &self.front.summary {
            Some(summary) => parse(summary),
            None => self.document.summary.take().unwrap_or_default(),
        };
        for table in &self.measurements.tables {
            let caption = table.as_ref().and_then(|table| table.caption.as_ref());
            self.table_captions.push(caption.map(&mut parse));
        }
        for figure in figures {
            self.figures.push(figure.map(|figure| CaptionedFigure {
                alt: parse(&figure.alt),
                caption: figure.caption.as_ref().map(&mut parse),
                figure,
            }));
        }
        for source in &self.front.sources {
            self.source_notes.push(source.note.as_ref().map(&mut parse));
        }
        for item in &self.front.seen_in {
            self.seen_in.push(SeenInLink { link: None, note: item.note.as_ref().map(&mut parse) });
        }
    }

    /// Makes links of `related` and `seen_in`, after those of the prose.
    fn link_front_matter(&mut self) {
        let links = &mut self.references.links;
        self.prose_links = links.len();
        let mut add_link = |target: &SpannedText| {
            links.push(link_to(target));
            links.len() - 1
        };
        self.related = self.front.related.iter().map(&mut add_link).collect();
        for (item, seen_in_link) in self.front.seen_in.iter().zip(&mut self.seen_in) {
            seen_in_link.link = item.target.as_ref().map(&mut add_link);
        }
    }

    fn name_as_words(&self) -> String {
        self.name().replace('-', " ")
    }

    fn default_term(&self) -> String {
        term::of_title(&label_text(&self.title)).map_or_else(|| self.name_as_words(), String::from)
    }
}

/// Front matter may give a name, a path or a URL.
fn link_to(target: &SpannedText) -> Link {
    // Obsidian writes a name as `[[name]]`.
    let text = target.text.trim_start_matches("[[").trim_end_matches("]]");
    let path = text.split('#').next().unwrap_or("");
    let is_url =
        path.starts_with(['/', '.']) || path.contains(':') || files::markdown_stem(path).is_some();
    Link {
        target: SpannedText::new(text, target.at.clone()),
        by_name: !is_url,
        title: String::new(),
    }
}
