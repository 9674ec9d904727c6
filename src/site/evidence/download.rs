//! The download that lets a reader rerun a page's experiments: a tar archive of a one-entry book.
//!
//! The entry is rebuilt from only the page's code and `measure` blocks. Prose, captions and
//! comments are omitted, because their source may name a draft.

use std::collections::BTreeMap;

use serde_json::json;

use crate::book::CONFIG_FILE;
use crate::code::Snippet;
use crate::record;
use crate::record::Record;
use crate::site::edition::Experiments;
use crate::site::renderer::Renderer;

const FILE_MODE: u32 = 0o644;
/// 2000-01-01. The current time would make builds irreproducible, and some tools warn about 1970.
const MTIME: u64 = 946_684_800;

/// Space for a file's header and padding, doubled to allow for a long name or the end-of-archive
/// marker.
const TAR_OVERHEAD_PER_FILE: usize = 2048;

/// Returns the name of the archive's top-level folder, which needs no quoting in a shell.
fn folder_name(slug: &str) -> String {
    let name = slug.replace(|c: char| !c.is_alphanumeric() && c != '_', "-");
    match name.trim_matches('-') {
        "" => "experiments".to_owned(),
        name => name.to_owned(),
    }
}

pub fn file_name(slug: &str) -> String {
    format!("{}.tar", folder_name(slug))
}

/// Returns the archive's path in the site.
pub fn path(slug: &str) -> String {
    format!("{}/{}", super::folder(slug), file_name(slug))
}

/// Returns the shell command that unpacks the archive and reruns the experiments.
pub fn command(slug: &str) -> String {
    format!(
        "tar -xf {} && glossgen measure --compare --root {}",
        file_name(slug),
        folder_name(slug)
    )
}

/// Writes the archive for entry `number`.
pub fn write(renderer: &Renderer, number: usize, entry: &Experiments, records: &[Vec<Record>]) {
    let title = &renderer.edition.entries[number].title;
    let (entry_text, readme) = (entry_text(entry, title), readme(entry, title));
    let mut files: BTreeMap<String, &str> = BTreeMap::new();
    for file in named_snippets(entry).flat_map(Snippet::files) {
        files.insert(file.at.file.to_string(), &file.text);
    }
    let record_file = |record: &Record| {
        (record::path_of(entry.slug, &record.platform, &record.id), record.to_json())
    };
    let record_files: Vec<(String, String)> = records.iter().flatten().map(record_file).collect();
    files.extend(record_files.iter().map(|(path, json)| (path.clone(), json.as_str())));
    // Inline code blocks have the entry's path too, so this overwrites the item added for them.
    files.insert(entry.path.to_owned(), &entry_text);
    files.insert(CONFIG_FILE.to_owned(), renderer.edition.measuring_config());
    files.entry("README.md".to_owned()).or_insert(&readme);
    renderer.write_file(&path(entry.slug), &archive(&folder_name(entry.slug), &files));
}

fn archive(folder: &str, files: &BTreeMap<String, &str>) -> Vec<u8> {
    let capacity = files.values().map(|text| text.len() + TAR_OVERHEAD_PER_FILE).sum();
    let mut archive = tar::Builder::new(Vec::with_capacity(capacity));
    for (path, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(FILE_MODE);
        header.set_mtime(MTIME);
        header.set_uid(0);
        header.set_gid(0);
        archive
            .append_data(&mut header, format!("{folder}/{path}"), text.as_bytes())
            .expect("a path in a book is relative, with no `..` in it");
    }
    archive.into_inner().expect("writing to memory does not fail")
}

fn readme(entry: &Experiments, title: &str) -> String {
    format!(
        "# {title}\n\n\
         `{}` has the page's code and experiments, and `measurements/` its published results.\n\
         Blank lines stand in for the prose, so that tools report the same line numbers.\n\
         On a machine with glossgen and an NVIDIA GPU, run this in the present folder:\n\n    \
         glossgen measure --compare\n\n\
         It compiles and runs the code, prints your results beside the published ones, and changes\n\
         no file. The code runs in a sandbox, with no access to your files or to the network.\n",
        entry.path
    )
}

fn named_snippets<'a>(entry: &Experiments<'a>) -> impl Iterator<Item = &'a Snippet> {
    entry.snippets.iter().filter(|snippet| snippet.name.is_some())
}

fn entry_text(entry: &Experiments, title: &str) -> String {
    let mut text = format!("---\ntitle: {}\n---\n", json!(title));
    let mut line_count = text.lines().count();
    for snippet in named_snippets(entry) {
        let code = if snippet.slices.is_none() { &snippet.source.text } else { "" };
        // Preserve the code's line numbers, because tools report them and claims may read them.
        let blank_lines = (snippet.at.line as usize).saturating_sub(line_count + 1);
        let block = "\n".repeat(blank_lines) + &fence(&snippet.info, code);
        line_count += block.lines().count();
        text += &block;
    }
    for runs in &entry.measurements.runs {
        text.push('\n');
        text += &fence("measure", &runs.outline.written.yaml);
    }
    text
}

fn fence(info: &str, content: &str) -> String {
    let mut delimiter = "~~~".to_owned();
    while content.contains(&delimiter) {
        delimiter = delimiter.repeat(2);
    }
    let line_end = if content.is_empty() || content.ends_with('\n') { "" } else { "\n" };
    format!("{delimiter}{info}\n{content}{line_end}{delimiter}\n")
}
