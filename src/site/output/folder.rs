//! Validates the output folder, and identifies the files in it that glossgen generated.

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashSet;
use unicode_normalization::UnicodeNormalization;
use walkdir::{DirEntry, WalkDir};

use crate::support::hinted::HintedError;

/// The file that lists the generated files.
pub const MANIFEST: &str = ".glossgen-files";
/// The folder that holds new files until the build succeeds.
pub const STAGING: &str = ".glossgen-staging";
const MANIFEST_HEADER: &str = "# Files that glossgen wrote here, and so may replace or delete.\n";

const SOURCE_FOLDERS: [&str; 5] = ["entries", "templates", "static", "measurements", ".git"];
/// Names that are left untouched at the top level of the output folder.
const PRESERVED: [&str; 4] = [".git", "CNAME", MANIFEST, STAGING];
/// Files that file managers create in any folder that they display.
const FILE_MANAGER_FILES: [&str; 3] = [".DS_Store", "Thumbs.db", "desktop.ini"];

/// Builds the error for a failed write to `path`.
pub fn cannot_write(path: &Path, error: &io::Error) -> HintedError {
    HintedError::new(
        format!("cannot write `{}`: {error}", path.display()),
        "free some disk space or fix the permissions, then build again",
    )
}

fn will_not_write(folder: &Path, cause: &str, help: &str) -> HintedError {
    HintedError::new(format!("will not write to `{}`: {cause}", folder.display()), help)
}

/// Resolves `out` to a canonical path. Fails if the site would overwrite the book's sources, or if
/// a preview would put drafts in `public/`.
pub fn resolve_output_folder(
    out: &Path,
    root: &Path,
    preview: bool,
) -> Result<PathBuf, HintedError> {
    let folder = real_path(out).map_err(|error| cannot_write(out, &error))?;
    let is_within =
        |name: &str| real_path(&root.join(name)).is_ok_and(|resolved| folder.starts_with(resolved));
    if root.starts_with(&folder) || SOURCE_FOLDERS.into_iter().any(is_within) {
        return Err(will_not_write(
            out,
            "it holds the book's own files",
            "choose a new or empty folder for --out",
        ));
    }
    if preview && is_within("public") {
        return Err(will_not_write(
            out,
            "a preview has drafts, and `public/` is what gets published",
            "omit --out to write the preview to `preview/`",
        ));
    }
    Ok(folder)
}

/// Like `canonicalize`, but the final components need not exist.
fn real_path(path: &Path) -> io::Result<PathBuf> {
    let mut real = PathBuf::new();
    for part in std::path::absolute(path)?.components() {
        match part {
            Component::ParentDir => {
                real.pop();
            }
            Component::Normal(name) => {
                real.push(name);
                real = real.canonicalize().unwrap_or(real);
            }
            _ => real.push(part),
        }
    }
    Ok(real)
}

/// Returns the text of a manifest that lists `paths`.
pub fn manifest<'a>(paths: impl Iterator<Item = &'a str>) -> String {
    let mut manifest = MANIFEST_HEADER.to_owned();
    for path in paths {
        manifest.extend([path, "\n"]);
    }
    manifest
}

/// Returns the files in `folder` that an earlier build wrote. Fails if the folder has any other
/// file.
pub fn generated_files(folder: &Path) -> Result<FxHashSet<String>, HintedError> {
    let refuse = |cause: &str| {
        let help = "move the file elsewhere (a file that the site needs belongs in `static/`), \
                    or choose a new folder with --out";
        will_not_write(folder, cause, help)
    };
    if !folder.is_dir() {
        return Err(refuse("it is a file"));
    }
    let manifest = fs::read_to_string(folder.join(MANIFEST)).unwrap_or_default();
    // Some file systems return names in decomposed Unicode form.
    let listed: FxHashSet<String> = manifest.lines().map(|line| line.nfc().collect()).collect();
    let mut generated = FxHashSet::default();
    // CNAME is preserved, unless glossgen copied it from the book's static/.
    if listed.contains("CNAME") && folder.join("CNAME").is_file() {
        generated.insert("CNAME".to_owned());
    }
    let is_preserved = |item: &DirEntry| item.depth() == 1 && is_named(item, &PRESERVED);
    for item in
        WalkDir::new(folder).min_depth(1).into_iter().filter_entry(|item| !is_preserved(item))
    {
        let item = item.map_err(|error| refuse(&error.to_string()))?;
        if item.file_type().is_dir() || is_named(&item, &FILE_MANAGER_FILES) {
            continue;
        }
        let inside = item.path().strip_prefix(folder).unwrap_or(item.path());
        let path = inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        if item.path_is_symlink() || !listed.contains(&path.nfc().collect::<String>()) {
            return Err(refuse(&format!("it has `{path}`, which glossgen did not write")));
        }
        generated.insert(path);
    }
    Ok(generated)
}

fn is_named(item: &DirEntry, names: &[&str]) -> bool {
    names.iter().any(|name| item.file_name() == *name)
}

/// Removes a file and any parent folders left empty, which would reveal a withdrawn page's name.
pub fn remove_with_empty_folders(folder: &Path, path: &str) -> io::Result<()> {
    let file = folder.join(path);
    fs::remove_file(&file)?;
    for parent in file.ancestors().skip(1).take_while(|parent| *parent != folder) {
        if fs::remove_dir(parent).is_err() {
            break;
        }
    }
    Ok(())
}
