//! Finds, for each reviewer of an unsealed entry, the commits that added their name.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::baselines;
use super::bylines::Bylines;
use super::git::{self, Blob, Error, Repository};
use super::lineage::{Lineage, Tracer};
use super::log::{Edit, Log};
use crate::book::{Catalog, EntryHead};
use crate::review::people::Roster;
use crate::review::typed::{Baseline, ReviewerHistory, Revision};
use crate::support::hinted::HintedError;

/// Remembers what it has read, so that a preview asks git again only about what is new.
#[derive(Default)]
pub struct TypedReviews {
    tip: Option<TipCache>,
    bylines: Bylines,
    baselines: FxHashMap<Revision, Arc<Baseline>>,
    /// Those with which the baselines' links were resolved.
    base_urls: Vec<String>,
}

/// What holds only until there is a new commit.
struct TipCache {
    commit: String,
    log: Log,
    /// By the path in that commit.
    lineages: FxHashMap<String, Arc<Lineage>>,
}

/// A [`ReviewerHistory`] whose baselines are still to be computed.
enum Finding {
    Uncommitted,
    Named(Vec<Edit>),
    SealRemoved(Edit),
    CutOff,
    InNestedRepository,
}

impl TypedReviews {
    /// For each entry at `indices`, the history of each of its reviewers up to the commit `tip`.
    pub fn find(
        &mut self,
        repository: &Repository,
        tip: &str,
        book: Catalog,
        indices: &[usize],
        base_urls: &[String],
    ) -> Result<Vec<Vec<ReviewerHistory>>, Error> {
        let objects = &mut repository.objects()?;
        // A shallow clone can gain history with no new commit.
        let known = self.tip.take().filter(|known| known.commit == tip && known.log.is_complete());
        let TipCache { log, lineages, .. } = self.tip.insert(match known {
            Some(known) => known,
            None => TipCache {
                commit: tip.to_owned(),
                log: Log::read(repository, tip, objects)?,
                lineages: FxHashMap::default(),
            },
        });
        let log = &*log;

        let mut tracer = Tracer::new(repository, log, book);
        let mut traced: Vec<(&EntryHead, Option<Arc<Lineage>>)> = Vec::new();
        for &index in indices {
            let entry = &book.entries[index];
            let path = tracer.committed_path(entry, objects)?;
            if let Some(path) = path.filter(|path| !lineages.contains_key(*path)) {
                lineages.insert(path.to_owned(), tracer.lineage(path, objects)?);
            }
            traced.push((entry, path.map(|path| lineages[path].clone())));
        }
        let blobs =
            traced.iter().flat_map(|(_, lineage)| lineage).flat_map(|lineage| lineage.blobs());
        self.bylines.load(blobs, objects)?;

        let roster = Roster::new(book.config.people.as_deref());
        let mut findings: Vec<(&EntryHead, Vec<Finding>)> = Vec::new();
        for (entry, lineage) in traced {
            let find = |reviewer: &str| match &lineage {
                Some(lineage) => Finding::of(reviewer, lineage, log, &self.bylines, &roster),
                None if is_in_nested_repository(entry, book) => Finding::InNestedRepository,
                None => Finding::Uncommitted,
            };
            findings
                .push((entry, entry.front.reviewers.iter().map(|name| find(&name.text)).collect()));
        }

        let revision = |entry: &EntryHead, edit: Edit| {
            let (folder, path) = log.split(&log.change(edit).path);
            let is_linked = path != &*entry.path && tracer.link_target(entry).is_some();
            Revision {
                commit: log.commits[edit.commit].header.clone(),
                folder: folder.to_owned(),
                path: if is_linked { &entry.path } else { path }.to_owned(),
            }
        };
        if self.base_urls != base_urls {
            (self.base_urls, self.baselines) = (base_urls.to_vec(), FxHashMap::default());
        }
        let mut missing: Vec<(Edit, Revision)> = Vec::new();
        for (entry, findings) in &findings {
            let wanted =
                findings.iter().flat_map(Finding::edits).map(|&edit| (edit, revision(entry, edit)));
            missing.extend(wanted.filter(|(_, revision)| !self.baselines.contains_key(revision)));
        }
        missing.sort_by_key(|&(edit, _)| Reverse(edit));
        let mut missing: Vec<Revision> =
            missing.into_iter().map(|(_, revision)| revision).collect();
        missing.dedup();
        let computed = baselines::compute(repository, &missing, objects, base_urls)?;
        self.baselines.extend(missing.into_iter().zip(computed));

        let histories = |(entry, findings): (&EntryHead, Vec<Finding>)| {
            let baseline = |edit| self.baselines[&revision(entry, edit)].clone();
            findings.into_iter().map(|finding| finding.into_history(baseline)).collect()
        };
        Ok(findings.into_iter().map(histories).collect())
    }
}

impl Finding {
    fn of(
        reviewer: &str,
        lineage: &Lineage,
        log: &Log,
        bylines: &Bylines,
        roster: &Roster,
    ) -> Self {
        let has_name =
            |blob: &Blob| bylines.of(blob).is_some_and(|byline| byline.names(reviewer, roster));
        if !has_name(&lineage.tip) {
            return Self::Uncommitted;
        }
        let mut additions = Vec::new();
        let mut oldest = None;
        for step in lineage.steps.iter().filter(|step| has_name(&step.after)) {
            if bylines.of(&step.after).is_some_and(|byline| byline.is_sealed()) {
                // A seal supersedes every earlier typed review by the same person.
                return if additions.is_empty() {
                    Self::SealRemoved(step.edit)
                } else {
                    Self::Named(additions)
                };
            }
            // A shallow clone's oldest commit seems to have added every file.
            if !log.is_cut_off(step.edit) && !step.before.iter().any(has_name) {
                additions.push(step.edit);
            }
            oldest = Some(step.edit);
        }
        match oldest {
            _ if !additions.is_empty() => Self::Named(additions),
            Some(oldest) if log.is_complete() => Self::Named(vec![oldest]),
            _ => Self::CutOff,
        }
    }

    fn edits(&self) -> &[Edit] {
        match self {
            Self::Named(edits) => edits,
            Self::SealRemoved(edit) => std::slice::from_ref(edit),
            Self::Uncommitted | Self::CutOff | Self::InNestedRepository => &[],
        }
    }

    fn into_history(self, baseline: impl Fn(Edit) -> Arc<Baseline>) -> ReviewerHistory {
        let unknown = |cause, help| ReviewerHistory::Unknown(HintedError::new(cause, help));
        match self {
            Self::Uncommitted => ReviewerHistory::Uncommitted,
            Self::Named(edits) => ReviewerHistory::Named(edits.into_iter().map(baseline).collect()),
            Self::SealRemoved(edit) => ReviewerHistory::SealRemoved(baseline(edit)),
            Self::CutOff => unknown(
                "this shallow clone lacks the commit that named the reviewer",
                "run `git fetch --unshallow`, or check out with `fetch-depth: 0` on GitHub or `GIT_DEPTH: 0` on GitLab",
            ),
            Self::InNestedRepository => unknown(
                "the entry is in a submodule or another nested repository",
                "keep the entries in the repository that has book.toml",
            ),
        }
    }
}

fn is_in_nested_repository(entry: &EntryHead, book: Catalog) -> bool {
    entry
        .path
        .match_indices('/')
        .any(|(end, _)| git::is_working_tree(&book.files.root().join(&entry.path[..end])))
}
