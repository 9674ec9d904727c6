//! Creates the initial files of a new book or entry. Existing files are never overwritten.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::ignore_interrupts;
use crate::book::{CONFIG_FILE, Catalog, ENTRIES, EntryHead, slug};
use crate::input::files::is_hidden_or_backup;
use crate::support::atomic;
use crate::support::diagnostic::Location;
use crate::support::hinted::HintedError;

/// Embeds a file of this repository as `(path, content)`.
macro_rules! repository_file {
    ($path:literal) => {
        ($path, include_str!(concat!("../../", $path)))
    };
}

const CONFIG: &str = include_str!("../../starter/book.toml");
const NEW_ENTRY: &str = include_str!("../../starter/new-entry.md");
const BOOK: [(&str, &str); 3] = [
    (".gitignore", include_str!("../../starter/gitignore")),
    ("entries/kernel.md", include_str!("../../starter/entries/kernel.md")),
    ("entries/thread-block.md", include_str!("../../starter/entries/thread-block.md")),
];
const GITHUB: [(&str, &str); 7] = [
    (".github/glossgen.pin", include_str!("../../starter/glossgen.pin")),
    repository_file!(".github/actions/install-glossgen/install.sh"),
    repository_file!(".github/actions/install-glossgen/action.yml"),
    repository_file!(".github/pull_request_template.md"),
    repository_file!(".github/workflows/check.yml"),
    repository_file!(".github/workflows/measure.yml"),
    repository_file!(".github/workflows/pages.yml"),
];

/// A file to create. `path` is relative to the book's folder.
pub struct File {
    pub path: String,
    text: String,
}

impl File {
    fn new(path: &str, text: &str) -> Self {
        Self { path: path.to_owned(), text: text.to_owned() }
    }
}

/// Creates the `files` that are missing from `folder`, and returns whether each one was created.
/// The caller must hold the folder's lock.
///
/// Each file is written atomically, and `book.toml` is written last. After a kill, the folder is
/// therefore not yet a book, and `init` can complete it.
pub fn create(files: &[File], folder: &Path) -> io::Result<Vec<bool>> {
    let paths: Vec<PathBuf> = files.iter().map(|file| folder.join(&file.path)).collect();
    let is_missing = |(file, path): (&File, &PathBuf)| match file.path.as_str() {
        CONFIG_FILE => !is_book(folder),
        _ => path.symlink_metadata().is_err(),
    };
    let missing: Vec<bool> = files.iter().zip(&paths).map(is_missing).collect();
    let mut order: Vec<usize> = (0..files.len()).filter(|&index| missing[index]).collect();
    order.sort_by_key(|&index| files[index].path == CONFIG_FILE);
    let contents: Vec<(&Path, &[u8])> =
        order.iter().map(|&index| (paths[index].as_path(), files[index].text.as_bytes())).collect();
    ignore_interrupts();
    atomic::replace(&contents)?;
    Ok(missing)
}

/// Whether `folder` has a non-empty `book.toml`, even an unreadable one.
pub fn is_book(folder: &Path) -> bool {
    let config = folder.join(CONFIG_FILE).symlink_metadata();
    config.is_ok_and(|config| !config.is_file() || config.len() > 0)
}

/// The files of a new book. The example entries are left out if the folder already has entries.
pub fn book(folder: &Path, title: Option<&str>) -> Vec<File> {
    let title = title.map_or_else(|| title_for(folder), str::to_owned);
    let has_entries = has_own_entries(folder);
    let mut files = vec![File::new(CONFIG_FILE, &with_title(CONFIG, &title))];
    for (path, text) in BOOK {
        if !(has_entries && path.starts_with(ENTRIES)) {
            files.push(File::new(path, text));
        }
    }
    files
}

/// Whether `entries/` contains anything besides the leftovers of an interrupted `init`.
fn has_own_entries(folder: &Path) -> bool {
    let is_from_init = |item: &fs::DirEntry| {
        let name = item.file_name().to_string_lossy().into_owned();
        let is_example = |&(path, text): &(&str, &str)| {
            path == format!("{ENTRIES}/{name}")
                && fs::read(item.path()).is_ok_and(|bytes| bytes == text.as_bytes())
        };
        atomic::is_temporary(&name) || BOOK.iter().any(is_example)
    };
    fs::read_dir(folder.join(ENTRIES))
        .into_iter()
        .flatten()
        .flatten()
        .any(|item| !is_from_init(&item))
}

/// The GitHub workflows that check, measure and deploy a book. This repository runs the same files.
pub fn github() -> Vec<File> {
    GITHUB.into_iter().map(|(path, text)| File::new(path, text)).collect()
}

/// The slug and file of a new entry called `name`.
pub fn entry(
    book: Catalog,
    name: &str,
    title: Option<&str>,
) -> Result<(String, File), HintedError> {
    let slug = validate_slug(name)?;
    let path = format!("{ENTRIES}/{slug}.md");
    let has_slug = |entry: &&EntryHead| {
        entry.slug == slug || entry.former_slugs.iter().any(|former| former.text == slug)
    };
    if let Some(existing) = book.heads().find(has_slug) {
        let message = format!("`{}` already has the slug `{slug}`", existing.path);
        return Err(HintedError::new(message, "edit that entry, or choose another slug"));
    }
    // An existing parent folder could be a symbolic link that leads out of the book.
    let full_path = book.files.root().join(&path);
    let folder = full_path.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(&full_path);
    book.files
        .canonicalize_in_book(folder, &path, &Location::start_of(&*path))
        .map_err(|problem| HintedError::new(problem.message, problem.help))?;
    let words = slug.rsplit('/').next().unwrap_or(&slug).replace('-', " ");
    let text = with_title(NEW_ENTRY, title.unwrap_or(&capitalized(&words)));
    Ok((slug, File::new(&path, &text)))
}

fn validate_slug(name: &str) -> Result<String, HintedError> {
    let name = name.replace('\\', "/");
    let name = name.trim_start_matches("./");
    let name = name.strip_prefix("entries/").unwrap_or(name);
    let slug = slug::from_path(name);
    let is_usable =
        |part: &str| !part.is_empty() && !is_hidden_or_backup(part) && !part.contains([':', '#']);
    let is_reserved = slug.split('/').next() == Some(crate::site::edition::GENERATED_FOLDER);
    if is_reserved || !name.split('/').chain(slug.split('/')).all(is_usable) {
        let help = "use words joined by hyphens, such as `shared-memory` or `memory/l2-cache`";
        return Err(HintedError::new(format!("`{name}` cannot be a slug"), help));
    }
    Ok(slug)
}

/// Derives a title from the folder's name: `gpu-terms` becomes "Gpu terms".
fn title_for(folder: &Path) -> String {
    let folder = folder.canonicalize().unwrap_or(folder.to_owned());
    let name = folder.file_name().unwrap_or_default().to_string_lossy().replace(['-', '_'], " ");
    if name.trim().is_empty() { "Glossary".to_owned() } else { capitalized(name.trim()) }
}

fn capitalized(text: &str) -> String {
    text.chars().take(1).flat_map(char::to_uppercase).chain(text.chars().skip(1)).collect()
}

/// Fills in a template's title as a JSON string, which is also valid in YAML and TOML.
fn with_title(template: &str, title: &str) -> String {
    let title = serde_json::Value::from(title.replace(char::is_control, " ").trim());
    template.replacen("\"TITLE\"", &title.to_string(), 1)
}
