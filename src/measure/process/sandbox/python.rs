//! The files of a Python environment: the interpreter, its packages, and editable installs.

use std::path::{Path, PathBuf};

use super::readable::{installation_of, items_where};
use crate::measure::tools::toolkit::{self, items, name_of};

#[derive(Default)]
pub struct Environment {
    pub readable: Vec<PathBuf>,
    /// Python lists a folder of `sys.path` before it imports from it.
    pub listable: Vec<PathBuf>,
}

/// An editable install inside `book` is left out, since no fingerprint covers it.
pub fn environment(interpreter: &Path, book: Option<&Path>) -> Environment {
    let is_python = |name: &str| name.starts_with("python");
    let mut readable = installation_of(interpreter);
    readable.extend(
        toolkit::pip_user_folder().iter().flat_map(|it| items_where(it.join("lib"), is_python)),
    );
    let versions = readable.iter().flat_map(|path| match name_of(path) {
        "lib" | "lib64" => items_where(path, is_python),
        name if is_python(name) => vec![path.clone()],
        _ => Vec::new(),
    });
    let sites: Vec<PathBuf> = versions
        .chain(items_where("/usr/local/lib", is_python))
        .flat_map(|version| items_where(version, |name| name.ends_with("-packages")))
        .collect();

    let is_outside_book = |path: &PathBuf| {
        path.canonicalize().is_ok_and(|real| book.is_none_or(|book| !real.starts_with(book)))
    };
    let files = |is_wanted: fn(&str) -> bool| {
        let files = sites.iter().flat_map(move |site| items_where(site, is_wanted));
        files.filter_map(|file| std::fs::read_to_string(file).ok())
    };
    let mut listable: Vec<PathBuf> = files(|name| name.ends_with(".pth"))
        .flat_map(|text| text.lines().map(|line| line.trim().into()).collect::<Vec<PathBuf>>())
        .filter(|folder| folder.is_absolute() && is_outside_book(folder))
        .collect();
    // A project's folder also has its `.git` and `.env`, so only what can be imported is readable.
    let modules = listable.iter().flat_map(|folder| items(folder)).filter(|it| is_importable(it));
    let mapped = files(|name| name.starts_with("__editable__") && name.ends_with("_finder.py"))
        .flat_map(|finder| mapped_packages(&finder));
    readable.extend(modules.chain(mapped).filter(is_outside_book));
    listable = super::readable::without_private(listable, book);
    Environment { readable, listable }
}

fn is_importable(item: &Path) -> bool {
    let outcomes = [".py", ".so", ".egg-info", ".dist-info"];
    outcomes.iter().any(|ending| name_of(item).ends_with(ending))
        || item.join("__init__.py").exists()
}

/// Reads the line `MAPPING = {'name': '/path/name'}` of the import hook that setuptools writes.
fn mapped_packages(finder: &str) -> Vec<PathBuf> {
    let mapping = finder.lines().find(|line| line.starts_with("MAPPING")).unwrap_or_default();
    let paths = mapping.split('\'').filter(|text| text.starts_with('/'));
    paths.flat_map(|path| [path.into(), format!("{path}.py").into()]).collect()
}
