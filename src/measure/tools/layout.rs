//! Copies an experiment's code into a scratch folder for a compiler.

use std::io;
use std::path::Path;

use crate::input::SpannedText;
use crate::measure::process::Scratch;
use crate::spec::Experiment;
use crate::support::diagnostic::Location;

pub struct Layout {
    pub folder: Scratch,
    /// The text of the file that joins the experiment's sources.
    pub main: String,
    /// The paths in `folder` of the files that are compiled apart.
    pub linked: Vec<String>,
}

/// Writes the code where it stands in the book, so that `#include` finds the same files.
pub fn lay_out(experiment: &Experiment) -> io::Result<Layout> {
    let mut layout = Layout { folder: Scratch::new()?, main: String::new(), linked: Vec::new() };
    for (index, code) in experiment.code().enumerate() {
        let path = path_of(code, index, "cu");
        write(layout.folder.path(), &path, &format!("{}{}\n", line_mark(&code.at), code.text))?;
        if index < experiment.sources.len() {
            layout.main += &format!("#include \"{path}\"\n");
        } else if index < experiment.sources.len() + experiment.linked.len() {
            layout.linked.push(path);
        }
    }
    Ok(layout)
}

/// Where a file of the book, or the experiment's block number `index`, goes in a scratch folder.
pub fn path_of(code: &SpannedText, index: usize, extension: &str) -> String {
    let is_whole_file = code.at.line == 1;
    let suffix = if is_whole_file { String::new() } else { format!(".{index}.{extension}") };
    format!("book/{}{suffix}", code.at.file)
}

impl Layout {
    pub fn include_flags(&self, experiment: &Experiment) -> Vec<String> {
        let flag = |folder| format!("-I{}", self.folder.path().join("book").join(folder).display());
        experiment.include_folders.iter().map(flag).collect()
    }
}

pub fn write(folder: &Path, path: &str, text: &str) -> io::Result<()> {
    let place = folder.join(path);
    place.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::write(place, text)
}

/// Makes the compiler count the next line as the book does.
pub fn line_mark(at: &Location) -> String {
    format!("#line {} \"{}\"\n", at.line, at.file.replace('\\', "\\\\").replace('"', "\\\""))
}
