//! Finds the files of a Python environment: the interpreter, its packages and editable installs.

use std::path::{Path, PathBuf};

use super::readable::{installation_of, list_dir_where};
use crate::measure::tools::toolkit::{self, file_name_of, list_dir};

/// The paths that a sandboxed Python needs.
#[derive(Default)]
pub struct Environment {
    pub readable: Vec<PathBuf>,
    /// Python lists a folder of `sys.path` before it imports from it.
    pub listable: Vec<PathBuf>,
}

/// Collects the paths for `interpreter`. Editable installs inside `book` are excluded, because no
/// fingerprint covers them.
pub fn environment(interpreter: &Path, book: Option<&Path>) -> Environment {
    let is_python = |name: &str| name.starts_with("python");
    let mut readable = installation_of(interpreter);
    readable.extend(
        toolkit::pip_user_folder()
            .iter()
            .flat_map(|base| list_dir_where(base.join("lib"), is_python)),
    );
    let versions = readable.iter().flat_map(|path| match file_name_of(path) {
        "lib" | "lib64" => list_dir_where(path, is_python),
        name if is_python(name) => vec![path.clone()],
        _ => Vec::new(),
    });
    let sites: Vec<PathBuf> = versions
        .chain(list_dir_where("/usr/local/lib", is_python))
        .flat_map(|version| list_dir_where(version, |name| name.ends_with("-packages")))
        .collect();

    let is_outside_book = |path: &PathBuf| {
        path.canonicalize().is_ok_and(|real| book.is_none_or(|book| !real.starts_with(book)))
    };
    let files = |is_wanted: fn(&str) -> bool| {
        let files = sites.iter().flat_map(move |site| list_dir_where(site, is_wanted));
        files.filter_map(|file| std::fs::read_to_string(file).ok())
    };
    let mut listable: Vec<PathBuf> = files(|name| name.ends_with(".pth"))
        .flat_map(|text| text.lines().map(|line| line.trim().into()).collect::<Vec<PathBuf>>())
        .filter(|folder| folder.is_absolute() && is_outside_book(folder))
        .collect();
    // A project's folder also holds `.git` and `.env`, so only importable entries are readable.
    let modules =
        listable.iter().flat_map(|folder| list_dir(folder)).filter(|entry| is_importable(entry));
    let mapped = files(|name| name.starts_with("__editable__") && name.ends_with("_finder.py"))
        .flat_map(|finder| mapped_packages(&finder));
    readable.extend(modules.chain(mapped).filter(is_outside_book));
    listable = super::readable::without_private(listable, book);
    Environment { readable, listable }
}

fn is_importable(item: &Path) -> bool {
    let suffixes = [".py", ".so", ".egg-info", ".dist-info"];
    suffixes.iter().any(|suffix| file_name_of(item).ends_with(suffix))
        || item.join("__init__.py").exists()
}

/// Reads the line `MAPPING = {'name': '/path/name'}` of the import hook that setuptools writes.
fn mapped_packages(finder: &str) -> Vec<PathBuf> {
    let mapping = finder.lines().find(|line| line.starts_with("MAPPING")).unwrap_or_default();
    let paths = mapping.split('\'').filter(|text| text.starts_with('/'));
    paths.flat_map(|path| [path.into(), format!("{path}.py").into()]).collect()
}
