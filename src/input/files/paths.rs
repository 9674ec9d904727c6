//! Rules for paths within a book. These functions do not access the file system.

use crate::support::diagnostic::{Code, Diagnostic, Location};

/// Resolves `target` relative to the file `from`. Fails if the result is outside the book or inside
/// `.git`.
pub fn resolve(from: &str, target: &str, at: &Location) -> Result<String, Diagnostic> {
    let has_drive_letter = target.as_bytes().get(1) == Some(&b':');
    if target.starts_with(['/', '\\']) || has_drive_letter {
        return Err(outside(target, at));
    }
    let mut parts: Vec<&str> = from.split('/').collect();
    parts.pop();
    for part in target.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.is_empty() => return Err(outside(target, at)),
            ".." => parts.truncate(parts.len() - 1),
            _ if part.eq_ignore_ascii_case(".git") => return Err(outside(target, at)),
            _ => parts.push(part),
        }
    }
    Ok(parts.join("/"))
}

/// Rejects a file that pages must not include or link to, because the file could hold a secret or
/// the text of a draft.
pub fn ensure_publishable(path: &str, at: &Location) -> Result<(), Diagnostic> {
    let Some(kind) = private_kind(path) else { return Ok(()) };
    let message = format!("`{path}` is {kind}, and cannot be copied into a page");
    let help = "link to the entry, or keep a file of its own beside this one";
    Err(Diagnostic::error(Code::OutsideBook, at, message, help))
}

/// Describes the kind of file at `path`, if that kind must not be published.
pub fn private_kind(path: &str) -> Option<&'static str> {
    let path = path.to_lowercase();
    if path.split('/').any(|part| part.starts_with('.')) {
        return Some("a hidden file");
    }
    if path.split('/').any(is_hidden_or_backup) {
        return Some("an editor's backup");
    }
    match path.split('/').next() {
        Some("entries") if markdown_stem(&path).is_some() => Some("an entry"),
        Some("measurements") => Some("a record"),
        Some("preview") => Some("part of the preview"),
        _ => None,
    }
}

/// Returns `path` without its extension, if `path` names a Markdown file.
pub fn markdown_stem(path: &str) -> Option<&str> {
    let (stem, extension) = path.rsplit_once('.')?;
    ["md", "markdown"].iter().any(|known| known.eq_ignore_ascii_case(extension)).then_some(stem)
}

/// Creates the error for a path that leads outside the book.
pub fn outside(path: &str, at: &Location) -> Diagnostic {
    Diagnostic::error(
        Code::OutsideBook,
        at,
        format!("`{path}` leads outside the book, or into `.git`"),
        "keep the file inside the book, and name it by a relative path",
    )
}

/// Whether `name` is a hidden file, or a leftover from an editor, a merge or a file manager.
pub fn is_hidden_or_backup(name: &str) -> bool {
    name.starts_with(['.', '#'])
        || name.starts_with("~$")
        || name == "__MACOSX"
        || ["~", ".swp", ".bak", ".orig", ".rej", ".tmp", "Thumbs.db", "desktop.ini"]
            .iter()
            .any(|end| name.ends_with(end))
}
