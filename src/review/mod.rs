//! The gate: who signed an entry, what they signed, and whether it may be published.

pub mod diff;
pub mod gate;
pub mod people;
pub mod seal;
pub mod signature;
pub mod typed;
