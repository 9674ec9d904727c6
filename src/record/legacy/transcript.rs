//! The text file beside a record of format 1 or 2: a heading, and an indented section for each run.

use crate::device::Platform;

const SECTION_START: &str = "\n## ";
const INDENT: &str = "  ";

/// A parsed transcript file.
pub struct Transcript<'a> {
    /// The text before the first section.
    pub heading: &'a str,
    /// Each run's id and text, in the file's order.
    pub sections: Vec<(&'a str, &'a str)>,
}

impl<'a> Transcript<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut pieces = text.split(SECTION_START);
        let heading = pieces.next().unwrap_or_default();
        let sections = pieces.map(|piece| piece.split_once('\n').unwrap_or((piece, "")));
        Self { heading, sections: sections.map(|(id, text)| (id.trim_end(), text)).collect() }
    }

    /// The lines of the run `id`, without their indentation.
    pub fn lines_of(&self, id: &str) -> Vec<String> {
        let section = self.sections.iter().find(|(other, _)| *other == id);
        let lines = section.into_iter().flat_map(|(_, text)| text.trim_end().lines());
        lines.map(|line| line.strip_prefix(INDENT).unwrap_or(line).trim_end().to_owned()).collect()
    }

    /// The file's text with only the sections whose id `keep` accepts.
    pub fn text_with_only(&self, keep: impl Fn(&str) -> bool) -> String {
        let kept = self.sections.iter().filter(|(id, _)| keep(id));
        let sections = kept.flat_map(|&(id, text)| [SECTION_START, id, "\n", text]);
        std::iter::once(self.heading).chain(sections).collect()
    }
}

/// The first line of a transcript for `platform`.
pub fn heading(platform: &Platform) -> String {
    if !platform.has_gpu() {
        return format!("# {platform}, with no GPU");
    }
    let Platform { compute_capability, sm_count, .. } = platform;
    format!("# {platform}: compute capability {compute_capability}, {sm_count} SMs")
}
