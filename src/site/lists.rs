//! The pages that are not entries: home, the lists of sections and letters, and the 404 page.

use std::collections::BTreeSet;

use rayon::prelude::*;
use tera::Value;

use super::alphabet::{Letter, OTHER_INITIAL};
use super::contents::{PAGE_LENGTH, Section};
use super::navigation::window;
use super::renderer::{Renderer, Variables};
use super::schema;
use super::view::{Head, base_path, empty_list, list, markup, object, root_from};
use crate::site::edition::GENERATED;
use crate::support::html::encode_path;

/// The home page of a large book shows this many entries of each of its first sections.
const SAMPLE_LENGTH: usize = 6;
const MAX_SAMPLED_SECTIONS: usize = 40;
/// A page of a long list links to this many of the nearest pages, and to the first and the last.
const NEAREST_PAGES: usize = 20;

pub fn write(renderer: &Renderer) {
    let contents = &renderer.contents;
    let letters = list(&contents.letters, |letter| letter_view(renderer, letter));
    write_home(renderer, &letters);
    write_not_found(renderer);
    for (number, section) in contents.sections.iter().enumerate() {
        if section.path.is_some() {
            write_section_pages(renderer, number);
        }
    }
    if !contents.fits_on_home {
        for letter in &contents.letters {
            write_letter_pages(renderer, letter, &letters);
        }
    }
}

fn write_home(renderer: &Renderer, letters: &Value) {
    let metadata = renderer.edition.metadata;
    let head = Head {
        title: &metadata.title,
        description: metadata.description.as_deref(),
        url: Some(""),
        json_ld: Some(schema::of_home(metadata)),
    };
    let variables = [
        ("sections", home_sections(renderer)),
        ("letters", letters.clone()),
        ("start", renderer.contents.start.map(|number| renderer.entry_view(number)).into()),
    ];
    renderer.write_page("index.html", "home.html", "./", &head, &variables);
}

fn home_sections(renderer: &Renderer) -> Value {
    let contents = &renderer.contents;
    let sections = contents.outline.iter().map(|&number| &contents.sections[number]);
    if contents.fits_on_home {
        return list(sections, |section| section_view(renderer, section, PAGE_LENGTH));
    }
    let outermost = sections.filter(|section| section.parent.is_none());
    list(outermost.take(MAX_SAMPLED_SECTIONS), |section| {
        section_view(renderer, section, SAMPLE_LENGTH)
    })
}

fn write_not_found(renderer: &Renderer) {
    let head = Head { title: "Page not found", ..Head::default() };
    // A server shows this page at any depth, so it alone cannot use relative links.
    let root = base_path(renderer.edition.metadata);
    renderer.write_page("404.html", "404.html", root, &head, &[]);
}

fn write_section_pages(renderer: &Renderer, section_number: usize) {
    let section = &renderer.contents.sections[section_number];
    // An introduction has the first page of the list under its own text.
    let first_page = if section.introduction.is_some() { 2 } else { 1 };
    (first_page..=page_count(&section.members)).into_par_iter().for_each(|page_number| {
        let variables = [
            ("list", section_page(renderer, section_number, page_number)),
            ("trail", renderer.navigation.trail(&renderer.contents, section.parent)),
            ("letters", empty_list()),
        ];
        write_list(renderer, &section_path(section, page_number), &section.title, &variables);
    });
}

fn write_letter_pages(renderer: &Renderer, letter: &Letter, letters: &Value) {
    let path_of = |page_number| letter_path(letter, page_number);
    for page_number in 1..=page_count(&letter.entries) {
        let variables = [
            ("list", list_page(renderer, &letter.entries, &[], page_number, path_of)),
            ("trail", empty_list()),
            ("letters", letters.clone()),
        ];
        write_list(renderer, &path_of(page_number), &letter.initial.to_string(), &variables);
    }
}

fn write_list(renderer: &Renderer, folder: &str, title: &str, variables: Variables) {
    let url = folder_url(folder);
    let head = Head { title, url: Some(&url), ..Head::default() };
    let path = format!("{folder}/index.html");
    renderer.write_page(&path, "list.html", &root_from(&path), &head, variables);
}

fn letter_view(renderer: &Renderer, letter: &Letter) -> Value {
    let id = format!("letter-{}", letter_name(letter));
    let (url, entries) = if renderer.contents.fits_on_home {
        (format!("#{}", encode_path(&id)), renderer.entry_list(&letter.entries))
    } else {
        (folder_url(&letter_path(letter, 1)), empty_list())
    };
    object! {
        letter: letter.initial,
        url: markup(&url),
        id: id,
        count: letter.entries.len(),
        entries: entries,
    }
}

fn section_view(renderer: &Renderer, section: &Section, most_entries: usize) -> Value {
    let entries = section.outline_entries();
    let shown = &entries[..entries.len().min(most_entries)];
    let parent = section.parent.map(|parent| &renderer.contents.sections[parent]);
    object! {
        title: section.title.as_str(),
        description: section.description.as_deref(),
        id: section.id(),
        url: section.path.as_deref().map(|path| markup(&folder_url(path))),
        parent_title: parent.map(|parent| parent.title.as_str()),
        introduction: section.introduction.map(|number| renderer.entry_view(number)),
        count: section.members.len(),
        partial: shown.len() < entries.len(),
        entries: renderer.entry_list(shown),
    }
}

/// One page of a section's list. Pages are counted from 1.
pub fn section_page(renderer: &Renderer, section_number: usize, page_number: usize) -> Value {
    let section = &renderer.contents.sections[section_number];
    let children = if page_number == 1 { &section.children[..] } else { &[] };
    let path_of = |page_number| section_path(section, page_number);
    list_page(renderer, &section.members, children, page_number, path_of)
}

fn list_page(
    renderer: &Renderer,
    entries: &[usize],
    sections: &[usize],
    page_number: usize,
    path_of: impl Fn(usize) -> String,
) -> Value {
    let pages = page_count(entries);
    let url_of = |page_number: usize| markup(&folder_url(&path_of(page_number)));
    let on_page = entries.chunks(PAGE_LENGTH).nth(page_number - 1).unwrap_or(&[]);
    object! {
        entries: renderer.entry_list(on_page),
        sections: list(sections.iter().take(PAGE_LENGTH), |&child| {
            section_view(renderer, &renderer.contents.sections[child], 0)
        }),
        count: entries.len(),
        number: page_number,
        pages: pages,
        previous_url: (page_number > 1).then(|| url_of(page_number - 1)),
        next_url: (page_number < pages).then(|| url_of(page_number + 1)),
        page_links: list(linked_pages(page_number, pages), |linked| {
            let first_entry = entries[(linked - 1) * PAGE_LENGTH];
            object! {
                number: linked,
                url: url_of(linked),
                first_term: renderer.edition.entries[first_entry].term.as_str(),
            }
        }),
    }
}

/// The numbers of the pages that one page of a list links to, its own included.
fn linked_pages(page_number: usize, pages: usize) -> BTreeSet<usize> {
    if pages == 1 {
        return BTreeSet::new();
    }
    let nearest = window(page_number - 1, NEAREST_PAGES, pages).map(|index| index + 1);
    nearest.chain([1, pages]).collect()
}

fn page_count(entries: &[usize]) -> usize {
    entries.len().div_ceil(PAGE_LENGTH).max(1)
}

fn section_path(section: &Section, page_number: usize) -> String {
    match &section.path {
        Some(path) if page_number == 1 => path.clone(),
        _ => section.list_path(page_number),
    }
}

fn letter_name(letter: &Letter) -> String {
    match letter.initial {
        OTHER_INITIAL => "other".to_owned(),
        initial => initial.to_lowercase().collect(),
    }
}

fn letter_path(letter: &Letter, page_number: usize) -> String {
    format!("{GENERATED}/a-z/{}/page-{page_number}", letter_name(letter))
}

fn folder_url(folder: &str) -> String {
    encode_path(folder) + "/"
}
