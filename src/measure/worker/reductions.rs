//! Reduces a buffer's elements on the host, so that a sum has the same order of additions on every
//! GPU.

use std::cmp::Ordering;

use rustc_hash::FxHashSet;

use crate::evaluator::gpu::{Buffer, BufferQuery, RunError};
use crate::expr::format::Format;
use crate::expr::value::Value;

const CHUNK_BYTES: usize = 16 << 20;
const MAX_DISTINCT: usize = 1 << 24;

/// Copies bytes from a buffer, given the start offset and the maximum length.
type ReadBytes<'a> = &'a dyn Fn(usize, usize) -> Result<Vec<u8>, RunError>;

/// A buffer's description, and a function that reads its bytes.
pub struct BufferContents<'a> {
    pub buffer: &'a Buffer,
    pub read: ReadBytes<'a>,
}

impl BufferContents<'_> {
    /// Evaluates a query. `Count` and `First` are errors here, because they run on the GPU.
    pub fn answer(&self, query: &BufferQuery) -> Result<Value, RunError> {
        match query {
            BufferQuery::Element(index) => self.element(*index),
            BufferQuery::List(count) => self.list(*count),
            BufferQuery::Sum => self.sum(),
            BufferQuery::Min => self.extremum(Ordering::Less),
            BufferQuery::Max => self.extremum(Ordering::Greater),
            BufferQuery::Distinct => self.distinct(),
            BufferQuery::Count(_) | BufferQuery::First(_) => {
                Err(RunError::Broken("an element predicate must run on the GPU".to_owned()))
            }
        }
    }

    fn element(&self, index: u64) -> Result<Value, RunError> {
        let bytes = self.bytes(index, 1)?;
        if bytes.is_empty() {
            Err(RunError::OutOfRange)
        } else {
            Ok(self.buffer.scalar.decode(&bytes))
        }
    }

    fn list(&self, count: u64) -> Result<Value, RunError> {
        let (scalar, bytes) = (self.buffer.scalar, self.bytes(0, count)?);
        let texts = bytes
            .chunks(scalar.size())
            .map(|element| Format::Plain.apply(&scalar.decode_for_display(element)));
        Ok(Value::Text(texts.collect::<Vec<_>>().join(", ")))
    }

    fn bytes(&self, first: u64, count: u64) -> Result<Vec<u8>, RunError> {
        let size = self.buffer.scalar.size();
        (self.read)(first as usize * size, count as usize * size)
    }

    fn for_each(&self, mut visit: impl FnMut(&[u8])) -> Result<(), RunError> {
        for start in (0..self.buffer.bytes()).step_by(CHUNK_BYTES) {
            (self.read)(start, CHUNK_BYTES)?.chunks(self.buffer.scalar.size()).for_each(&mut visit);
        }
        Ok(())
    }

    fn sum(&self) -> Result<Value, RunError> {
        let (scalar, mut integer, mut real) = (self.buffer.scalar, 0, 0.0);
        self.for_each(|element| match scalar.decode(element) {
            Value::Real(term) => real += term,
            term => integer += term.as_integer().unwrap_or(0),
        })?;
        if scalar.is_float() {
            return Ok(Value::Real(real));
        }
        Value::checked_integer(integer).ok_or_else(|| RunError::Overflow(self.buffer.name.clone()))
    }

    /// The minimum or the maximum. Both are NaN if any element is NaN.
    fn extremum(&self, ordering: Ordering) -> Result<Value, RunError> {
        let scalar = self.buffer.scalar;
        let mut best: Option<Value> = None;
        self.for_each(|element| {
            let value = scalar.decode(element);
            let is_better = best.as_ref().is_none_or(|best| match (&value, best) {
                (Value::Real(value), Value::Real(best)) => {
                    value.is_nan() || value.partial_cmp(best) == Some(ordering)
                }
                _ => value.as_integer().cmp(&best.as_integer()) == ordering,
            });
            if is_better {
                best = Some(value);
            }
        })?;
        Ok(best.unwrap_or(Value::None))
    }

    fn distinct(&self) -> Result<Value, RunError> {
        let mut seen = FxHashSet::default();
        self.for_each(|element| {
            if seen.len() <= MAX_DISTINCT {
                seen.insert(element.iter().fold(0u64, |bits, &byte| bits << 8 | u64::from(byte)));
            }
        })?;
        if seen.len() > MAX_DISTINCT {
            return Err(RunError::OutOfMemory(format!(
                "has over 2^24 distinct values in `{}`",
                self.buffer.name
            )));
        }
        Ok((seen.len() as u64).into())
    }
}
