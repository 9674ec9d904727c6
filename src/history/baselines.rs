//! Computes baselines: the seal that a page would have had at a given commit.
//!
//! One snapshot visits the commits in order. The work is therefore proportional to the changes
//! between commits, and the number of git processes is constant.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::git::{Error, Repository};
use super::objects::ObjectReader;
use super::snapshot::Snapshot;
use crate::review::seal::v2;
use crate::review::typed::{Baseline, Revision};

/// Computes the baseline of each revision. `revisions` must be grouped by commit, oldest first.
pub fn compute(
    repository: &Repository,
    revisions: &[Revision],
    objects: &mut ObjectReader,
    base_urls: &[String],
) -> Result<Vec<Arc<Baseline>>, Error> {
    let groups: Vec<&[Revision]> =
        revisions.chunk_by(|a, b| (&a.commit, &a.folder) == (&b.commit, &b.folder)).collect();
    let Some((first, later)) = groups.split_first() else { return Ok(Vec::new()) };
    let mut trees = Vec::new();
    for group in &groups {
        let Revision { commit, folder, .. } = &group[0];
        trees.push(objects.read(&format!("{commit}:{}", folder.trim_end_matches('/')))?.hash);
    }
    let steps: String = trees.windows(2).map(|pair| format!("{} {}\n", pair[0], pair[1])).collect();
    let diffs = repository.diffs(&steps, &[])?;
    if diffs.len() != later.len() {
        return Err(std::io::Error::other("git did not compare every pair of commits").into());
    }

    let files = repository.files(&first[0].commit, &first[0].folder, &[])?;
    let mut snapshot = Snapshot::new(repository, &files, objects, base_urls)?;
    let mut baselines = compute_in_snapshot(&mut snapshot, first);
    for (group, diff) in later.iter().zip(&diffs) {
        snapshot.apply(&diff.changes, objects)?;
        baselines.extend(compute_in_snapshot(&mut snapshot, group));
    }
    Ok(baselines)
}

fn compute_in_snapshot(snapshot: &mut Snapshot, revisions: &[Revision]) -> Vec<Arc<Baseline>> {
    let mut seals: FxHashMap<&str, Option<v2::Seal>> =
        revisions.iter().map(|revision| (&*revision.path, None)).collect();
    let entries = snapshot.book.catalog().heads().enumerate();
    let wanted = entries.filter(|(_, entry)| entry.is_readable && seals.contains_key(&*entry.path));
    let indices: Vec<usize> = wanted.map(|(index, _)| index).collect();
    for (path, seal) in
        snapshot.inspect(&indices, |subject| (subject.entry.path.clone(), v2::Seal::new(subject)))
    {
        if let Some(slot) = seals.get_mut(&*path) {
            *slot = Some(seal);
        }
    }
    let baseline = |revision: &Revision| Baseline {
        revision: revision.clone(),
        seal: seals[&*revision.path].clone(),
    };
    revisions.iter().map(baseline).map(Arc::new).collect()
}
