//! Unit tests of records.

mod agreement;
mod formats;
mod store;
