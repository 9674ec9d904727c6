//! Reviews: who signed an entry, which content they signed, and whether the entry may be published.

pub mod diff;
pub mod gate;
pub mod people;
pub mod seal;
pub mod signature;
pub mod typed;
