//! Insertion-ordered maps and sets that use the same fast hasher (FxHash) as the rest of the crate.

use rustc_hash::FxBuildHasher;

pub type IndexMap<K, V> = indexmap::IndexMap<K, V, FxBuildHasher>;
pub type IndexSet<T> = indexmap::IndexSet<T, FxBuildHasher>;
