//! Makes `guide/index.md`, `guide/_index.md` or `guide/README.md` the page of its folder.

use rustc_hash::FxHashSet;

use super::EntryHead;
use super::slug::FOLDER_PAGE_NAMES;
use crate::input::SpannedText;

/// For each entry, whether it becomes its folder's page. An index file does, unless the folder's
/// slug is another entry's current or former slug.
pub fn choose(entries: &[&EntryHead]) -> Vec<bool> {
    let mut is_chosen = vec![false; entries.len()];
    if entries.iter().all(|entry| entry.folder_of_index_file().is_none()) {
        return is_chosen;
    }
    let mut taken: FxHashSet<&str> = FxHashSet::default();
    for entry in entries {
        taken.insert(entry.file_slug());
        let former_slugs = entry.former_slugs.iter().map(|former| former.text.as_str());
        taken.extend(former_slugs.filter(|&slug| Some(slug) != entry.folder_of_index_file()));
    }
    for name in FOLDER_PAGE_NAMES {
        for (entry, is_chosen) in entries.iter().zip(&mut is_chosen) {
            if let Some((folder, own_name)) = entry.file_slug().rsplit_once('/')
                && own_name == name
            {
                *is_chosen = taken.insert(folder);
            }
        }
    }
    is_chosen
}

impl EntryHead {
    /// The slug derived from the file's path, even for a folder's page.
    fn file_slug(&self) -> &str {
        let former = self.former_slugs.last().filter(|_| self.is_folder_page);
        former.map_or(&self.slug, |former| &former.text)
    }

    /// The slug of the entry's folder, if the file has one of [`FOLDER_PAGE_NAMES`].
    fn folder_of_index_file(&self) -> Option<&str> {
        let (folder, name) = self.file_slug().rsplit_once('/')?;
        FOLDER_PAGE_NAMES.contains(&name).then_some(folder)
    }

    /// Gives the entry its folder's slug, if the file has one of [`FOLDER_PAGE_NAMES`]. The file's
    /// slug becomes a former slug, so that the old URL, links and records still work.
    pub(super) fn become_folder_page(&mut self) {
        let Some(folder) = self.folder_of_index_file().map(String::from) else { return };
        let file_name = self.name().to_owned();
        self.former_slugs.retain(|former| former.text != folder);
        let former = std::mem::replace(&mut self.slug, folder);
        self.former_slugs.push(SpannedText::new(former, self.start()));
        self.is_folder_page = true;
        // A title or term that defaulted to the file's name now defaults to the folder's name.
        let folder_name = self.name().replace('-', " ");
        if self.front.title.is_none() && self.title == file_name {
            self.title = folder_name.clone();
        }
        if self.front.term.is_none() && self.term == file_name {
            self.term = folder_name;
        }
    }
}
