//! The theme that is compiled in, and a book's replacements for its files.

use std::borrow::Cow;
use std::collections::BTreeMap;

use include_dir::{Dir, include_dir};
use tera::{ErrorKind, Tera};

use crate::input::files::{MAX_FILE_BYTES, is_hidden_or_backup};
use crate::input::{FileDependencies, Files};
use crate::site::edition::GENERATED;
use crate::support::diagnostic::{Code, Diagnostic, Location};

static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");
static ASSETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/static");

/// What `render` makes at the site's root, unless the book's static/ has a file of that name.
const GENERATED_AT_ROOT: [&str; 7] =
    [".nojekyll", "404.html", "feed.xml", "glossary.json", "index.html", "llms.txt", "sitemap.xml"];
/// The hidden names that static/ may publish.
const PUBLISHED_HIDDEN: [&str; 2] = [".well-known", ".htaccess"];
const TEMPLATE_ENDINGS: [&str; 4] = [".html", ".svg", ".txt", ".xml"];

/// The built-in templates and assets, each replaced by the book's file of that name.
pub struct Theme {
    tera: Tera,
    /// `None` for the book's own, which are read when they are written.
    assets: BTreeMap<String, Option<&'static [u8]>>,
    /// Only a book's own templates can fail on a page.
    pub has_own_templates: bool,
    pub dependencies: FileDependencies,
}

impl Theme {
    pub fn load(files: &Files) -> Result<Self, Vec<Diagnostic>> {
        let mut problems = Vec::new();
        let ((assets, own_templates), dependencies) = files.track_dependencies(|files| {
            (load_assets(files, &mut problems), read_templates(files, &mut problems))
        });
        let has_own_templates = !own_templates.is_empty();
        let tera = compile(own_templates, &mut problems);
        if !problems.is_empty() {
            return Err(problems);
        }
        Ok(Self { tera, assets, has_own_templates, dependencies })
    }

    /// The paths that the site has besides entries, redirects and [`GENERATED`]. Each comes with
    /// the book's file that it is copied from, if any.
    pub fn fixed_files(&self) -> Vec<(String, Option<String>)> {
        fixed_files(&self.assets)
    }

    /// The same for the book in `files`, without compiling its templates.
    pub fn fixed_files_of(files: &Files) -> Vec<(String, Option<String>)> {
        fixed_files(&load_assets(files, &mut Vec::new()))
    }

    pub(super) fn tera(&self) -> Tera {
        self.tera.clone()
    }

    pub(super) fn has_asset(&self, path: &str) -> bool {
        self.assets.contains_key(path)
    }

    pub(super) fn asset_paths(&self) -> impl Iterator<Item = &str> {
        self.assets.keys().map(String::as_str)
    }

    /// `path` is one of [`Self::asset_paths`].
    pub(super) fn asset(
        &self,
        path: &str,
        files: &Files,
    ) -> Result<Cow<'static, [u8]>, Diagnostic> {
        if let Some(&Some(bytes)) = self.assets.get(path) {
            return Ok(Cow::Borrowed(bytes));
        }
        let path = format!("static/{path}");
        files
            .read(&path, MAX_FILE_BYTES, &Location::start_of(&*path), Code::Unreadable)
            .map(Cow::Owned)
    }
}

/// Every file under `dir`, with its path.
fn built_in(dir: &'static Dir) -> Vec<(String, &'static [u8])> {
    let mut files = Vec::new();
    for file in dir.files() {
        let path = file.path().to_string_lossy().replace('\\', "/");
        if !path.split('/').any(is_hidden_or_backup) {
            files.push((path, file.contents()));
        }
    }
    files.extend(dir.dirs().flat_map(built_in));
    files
}

fn fixed_files(assets: &BTreeMap<String, Option<&'static [u8]>>) -> Vec<(String, Option<String>)> {
    let generated = GENERATED_AT_ROOT.into_iter().filter(|&path| !assets.contains_key(path));
    let mut files: Vec<_> = generated.map(|path| (path.to_owned(), None)).collect();
    for (path, built_in) in assets {
        files.push((path.clone(), built_in.is_none().then(|| format!("static/{path}"))));
    }
    files
}

fn load_assets(
    files: &Files,
    problems: &mut Vec<Diagnostic>,
) -> BTreeMap<String, Option<&'static [u8]>> {
    let mut assets: BTreeMap<_, _> =
        built_in(&ASSETS).into_iter().map(|(path, bytes)| (path, Some(bytes))).collect();
    let skip = |name: &str| is_hidden_or_backup(name) && !PUBLISHED_HIDDEN.contains(&name);
    for file in files.list_skipping("static", skip, problems) {
        let path = file.path.strip_prefix("static/").unwrap_or(&file.path);
        if path.split('/').next().is_some_and(|top| top.eq_ignore_ascii_case(GENERATED)) {
            let message = format!("the site needs `{GENERATED}/` for its own files");
            let at = Location::start_of(&*file.path);
            problems.push(Diagnostic::error(
                Code::UrlClash,
                &at,
                message,
                "move this file to another folder",
            ));
        }
        problems.extend(files.read_listed(&file, MAX_FILE_BYTES).err());
        assets.insert(path.to_owned(), None);
    }
    assets
}

fn read_templates(files: &Files, problems: &mut Vec<Diagnostic>) -> BTreeMap<String, String> {
    let mut sources = BTreeMap::new();
    for file in files.list("templates", problems) {
        let name = file.path.strip_prefix("templates/").unwrap_or(&file.path);
        if !TEMPLATE_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
            continue;
        }
        match files.read_listed_text(&file) {
            Ok(text) => {
                sources.insert(name.to_owned(), text);
            }
            Err(problem) => problems.push(problem),
        }
    }
    sources
}

fn compile(own: BTreeMap<String, String>, problems: &mut Vec<Diagnostic>) -> Tera {
    let mut sources: BTreeMap<String, Cow<str>> = built_in(&TEMPLATES)
        .into_iter()
        .map(|(name, bytes)| (name, String::from_utf8_lossy(bytes)))
        .collect();
    sources.extend(own.into_iter().map(|(name, text)| (name, Cow::Owned(text))));
    let mut tera = Tera::new();
    if let Err(first_error) = tera.add_raw_templates(&sources) {
        let mut errors = syntax_errors(&sources);
        if errors.is_empty() {
            errors.push(first_error);
        }
        for error in &errors {
            problems.extend(diagnostics(error, &likely_location(error, &sources)));
        }
    }
    tera
}

/// Tera stops at the first syntax error, so each file is tried alone to find them all.
fn syntax_errors(sources: &BTreeMap<String, Cow<str>>) -> Vec<tera::Error> {
    sources
        .iter()
        .filter_map(|(name, source)| Tera::new().add_raw_template(name, source).err())
        .filter(|error| matches!(error.kind(), ErrorKind::SyntaxError(_)))
        .collect()
}

/// Where to point for an error that carries no place of its own.
fn likely_location(error: &tera::Error, sources: &BTreeMap<String, Cow<str>>) -> Location {
    let (name, tag) = match error.kind() {
        ErrorKind::MissingParent { current, .. } => (current, "extends"),
        ErrorKind::CircularExtend { tpl, .. } => (tpl, "extends"),
        ErrorKind::CircularInclude { tpl, .. } => (tpl, "include"),
        _ => return Location::start_of("templates"),
    };
    let source = sources.get(name).map_or("", |source| source);
    let line_index = source.lines().position(|line| line.contains(tag)).unwrap_or(0);
    Location::new(format!("templates/{name}"), line_index as u32 + 1, 1)
}

/// Tera joins several reports into one message, so their places are read back from its text.
pub(super) fn diagnostics(error: &tera::Error, default_location: &Location) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    for report in error.to_string().split("\n\nerror: ") {
        let (message, after_arrow) = report.split_once("--> ").unwrap_or((report, ""));
        problems.push(Diagnostic::error(
            Code::Template,
            parse_location(after_arrow).as_ref().unwrap_or(default_location),
            message.trim().trim_start_matches("error: "),
            "correct the template, or delete it to use the built-in one; \
             docs/theme.md lists the variables",
        ));
    }
    problems
}

/// Reads `name:line:column` from the first line of `text`.
fn parse_location(text: &str) -> Option<Location> {
    let (rest, column) = text.lines().next()?.rsplit_once(':')?;
    let (name, line) = rest.rsplit_once(':')?;
    Some(Location::new(format!("templates/{name}"), line.parse().ok()?, column.parse().ok()?))
}
