//! The ways from one entry to others: breadcrumbs, the sidebar, previous and next.
//!
//! Each has a bounded length, so that no page grows with the book.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tera::Value;

use super::contents::Contents;
use super::view::{list, markup, object};

/// The sidebar lists a book, or else the current section, whole up to this many entries.
const MAX_LISTED_WHOLE: usize = 32;
const NEAREST_ENTRIES: usize = 15;
const NEAREST_SECTIONS: usize = 12;

pub struct Navigation {
    reading_order: Vec<usize>,
    /// For each entry.
    positions: Vec<Position>,
    /// For each entry that introduces a folder, that folder's section.
    introduced: FxHashMap<usize, usize>,
    /// For each section.
    section_links: Vec<SectionLink>,
}

#[derive(Clone, Copy, Default)]
struct Position {
    section: usize,
    /// The section's place in the outline.
    in_outline: usize,
    in_section: usize,
    in_reading_order: usize,
}

/// Made once, since every page shows several.
#[derive(Clone)]
struct SectionLink {
    title: Value,
    url: Value,
}

impl Navigation {
    pub fn new(contents: &Contents, entry_count: usize) -> Self {
        let mut reading_order = Vec::with_capacity(entry_count);
        let mut positions = vec![Position::default(); entry_count];
        for (in_outline, &section) in contents.outline.iter().enumerate() {
            for (in_section, &entry) in contents.sections[section].reading_order.iter().enumerate()
            {
                let in_reading_order = reading_order.len();
                positions[entry] = Position { section, in_outline, in_section, in_reading_order };
                reading_order.push(entry);
            }
        }
        let mut introduced = FxHashMap::default();
        let mut section_links = Vec::new();
        for (number, section) in contents.sections.iter().enumerate() {
            introduced.extend(section.introduction.map(|entry| (entry, number)));
            let title = section.title.as_str().into();
            section_links.push(SectionLink { title, url: markup(&section.url()) });
        }
        Self { reading_order, positions, introduced, section_links }
    }

    /// The section in whose part of the reading order the entry stands.
    pub fn section_of(&self, entry: usize) -> usize {
        self.positions[entry].section
    }

    pub fn section_introduced_by(&self, entry: usize) -> Option<usize> {
        self.introduced.get(&entry).copied()
    }

    pub fn previous(&self, entry: usize) -> Option<usize> {
        let before = self.positions[entry].in_reading_order.checked_sub(1)?;
        Some(self.reading_order[before])
    }

    pub fn next(&self, entry: usize) -> Option<usize> {
        self.reading_order.get(self.positions[entry].in_reading_order + 1).copied()
    }

    /// The sections from the outermost down to `innermost`.
    pub fn trail(&self, contents: &Contents, innermost: Option<usize>) -> Value {
        let parent = |&number: &usize| contents.sections[number].parent;
        let upward: Vec<usize> = std::iter::successors(innermost, parent).collect();
        list(upward.into_iter().rev(), |number| {
            let SectionLink { title, url } = self.section_links[number].clone();
            object! { title: title, url: url }
        })
    }

    pub fn sidebar(
        &self,
        contents: &Contents,
        entry_view: impl Fn(usize) -> Value,
        entry: usize,
    ) -> Value {
        let position = self.positions[entry];
        let nearest = window(position.in_outline, NEAREST_SECTIONS, contents.outline.len());
        list(&contents.outline[nearest], |&number| {
            let members = contents.sections[number].outline_entries();
            let shown = &members[self.listed_members(position, number, members.len())];
            let SectionLink { title, url } = self.section_links[number].clone();
            object! {
                title: title,
                url: url,
                count: members.len(),
                partial: !shown.is_empty() && shown.len() < members.len(),
                entries: list(shown, |&member| entry_view(member)),
            }
        })
    }

    /// Which of a section's `count` members the sidebar lists on the page at `current`.
    fn listed_members(&self, current: Position, section: usize, count: usize) -> Range<usize> {
        if self.reading_order.len() <= MAX_LISTED_WHOLE {
            return 0..count;
        }
        if section != current.section {
            return 0..0;
        }
        if count <= MAX_LISTED_WHOLE {
            return 0..count;
        }
        window(current.in_section, NEAREST_ENTRIES, count)
    }
}

/// Up to `length` consecutive numbers of `0..count`, centred on `middle` where there is room.
pub fn window(middle: usize, length: usize, count: usize) -> Range<usize> {
    let start = middle.saturating_sub(length / 2).min(count.saturating_sub(length));
    start..(start + length).min(count)
}
