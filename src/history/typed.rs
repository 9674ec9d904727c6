//! Finds, for each reviewer of an unsealed entry, the commits that added their name.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::baselines;
use super::bylines::Bylines;
use super::git::{self, Blob, Error, Repository};
use super::lineage::{Lineage, LineageTracer};
use super::log::{Edit, Log};
use crate::book::{Catalog, EntryHead};
use crate::review::people::Roster;
use crate::review::typed::{Baseline, ReviewerHistory, Revision};
use crate::support::hinted::HintedError;

/// A cache of the history of typed reviews, so that the preview server queries git only for new
/// data.
#[derive(Default)]
pub struct TypedReviews {
    tip: Option<TipCache>,
    bylines: Bylines,
    baselines: FxHashMap<Revision, Arc<Baseline>>,
    /// The base URLs that the links in `baselines` were resolved with.
    base_urls: Vec<String>,
}

/// Cached data that is valid for one tip commit.
struct TipCache {
    commit: String,
    log: Log,
    /// Keyed by the file's path in `commit`.
    lineages: FxHashMap<String, Arc<Lineage>>,
}

/// A [`ReviewerHistory`] before its baselines are computed.
enum PendingHistory {
    Uncommitted,
    Named(Vec<Edit>),
    SealRemoved(Edit),
    ShallowClone,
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
        let cached =
            self.tip.take().filter(|cached| cached.commit == tip && cached.log.is_complete());
        let TipCache { log, lineages, .. } = self.tip.insert(match cached {
            Some(cached) => cached,
            None => TipCache {
                commit: tip.to_owned(),
                log: Log::read(repository, tip, objects)?,
                lineages: FxHashMap::default(),
            },
        });
        let log = &*log;

        let mut tracer = LineageTracer::new(repository, log, book);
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
        let mut findings: Vec<(&EntryHead, Vec<PendingHistory>)> = Vec::new();
        for (entry, lineage) in traced {
            let find = |reviewer: &str| match &lineage {
                Some(lineage) => PendingHistory::of(reviewer, lineage, log, &self.bylines, &roster),
                None if is_in_nested_repository(entry, book) => PendingHistory::InNestedRepository,
                None => PendingHistory::Uncommitted,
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
            let wanted = findings
                .iter()
                .flat_map(PendingHistory::edits)
                .map(|&edit| (edit, revision(entry, edit)));
            missing.extend(wanted.filter(|(_, revision)| !self.baselines.contains_key(revision)));
        }
        missing.sort_by_key(|&(edit, _)| Reverse(edit));
        let mut missing: Vec<Revision> =
            missing.into_iter().map(|(_, revision)| revision).collect();
        missing.dedup();
        let computed = baselines::compute(repository, &missing, objects, base_urls)?;
        self.baselines.extend(missing.into_iter().zip(computed));

        let histories = |(entry, findings): (&EntryHead, Vec<PendingHistory>)| {
            let baseline = |edit| self.baselines[&revision(entry, edit)].clone();
            findings.into_iter().map(|finding| finding.into_history(baseline)).collect()
        };
        Ok(findings.into_iter().map(histories).collect())
    }
}

impl PendingHistory {
    fn of(
        reviewer: &str,
        lineage: &Lineage,
        log: &Log,
        bylines: &Bylines,
        roster: &Roster,
    ) -> Self {
        let has_name = |blob: &Blob| {
            bylines.of(blob).is_some_and(|byline| byline.has_reviewer(reviewer, roster))
        };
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
            // In a shallow clone, the oldest commit appears to have added every file.
            if !log.is_shallow_boundary(step.edit) && !step.before.iter().any(has_name) {
                additions.push(step.edit);
            }
            oldest = Some(step.edit);
        }
        match oldest {
            _ if !additions.is_empty() => Self::Named(additions),
            Some(oldest) if log.is_complete() => Self::Named(vec![oldest]),
            _ => Self::ShallowClone,
        }
    }

    fn edits(&self) -> &[Edit] {
        match self {
            Self::Named(edits) => edits,
            Self::SealRemoved(edit) => std::slice::from_ref(edit),
            Self::Uncommitted | Self::ShallowClone | Self::InNestedRepository => &[],
        }
    }

    fn into_history(self, baseline: impl Fn(Edit) -> Arc<Baseline>) -> ReviewerHistory {
        let unknown = |cause, help| ReviewerHistory::Unknown(HintedError::new(cause, help));
        match self {
            Self::Uncommitted => ReviewerHistory::Uncommitted,
            Self::Named(edits) => ReviewerHistory::Named(edits.into_iter().map(baseline).collect()),
            Self::SealRemoved(edit) => ReviewerHistory::SealRemoved(baseline(edit)),
            Self::ShallowClone => unknown(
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
