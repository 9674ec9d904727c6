//! The C types of buffer elements and scalar kernel arguments.

use compact_str::CompactStringExt;
use float8::{F8E4M3, F8E5M2};
use half::{bf16, f16};
use serde::{Deserialize, Serialize};

use super::value::Value;

/// A C scalar type. The payload is the size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scalar {
    Bool,
    Signed(u8),
    Unsigned(u8),
    Float(u8),
    BFloat16,
    /// An 8-bit float with four exponent bits and no infinity.
    Fp8E4M3,
    Fp8E5M2,
}

/// The spellings of each type. Messages and fingerprints use the first spelling.
const NAMES: &[(Scalar, &[&str])] = &[
    (Scalar::Bool, &["bool"]),
    (Scalar::Signed(1), &["signed char", "char", "int8_t"]),
    (Scalar::Signed(2), &["short", "short int", "int16_t"]),
    (Scalar::Signed(4), &["int", "int32_t"]),
    (Scalar::Signed(8), &["long long", "long long int", "int64_t", "ptrdiff_t"]),
    (Scalar::Unsigned(1), &["unsigned char", "uint8_t"]),
    (Scalar::Unsigned(2), &["unsigned short", "unsigned short int", "uint16_t"]),
    (Scalar::Unsigned(4), &["unsigned", "unsigned int", "uint32_t"]),
    (Scalar::Unsigned(8), &["unsigned long long", "unsigned long long int", "uint64_t", "size_t"]),
    (Scalar::Float(2), &["half", "__half"]),
    (Scalar::Float(4), &["float"]),
    (Scalar::Float(8), &["double"]),
];

/// Types that are valid only in `args`. As casts, these names would shadow functions of the same
/// name in the user's code.
const ARG_ONLY_NAMES: &[(Scalar, &[&str])] = &[
    (Scalar::BFloat16, &["bf16", "bfloat16", "__nv_bfloat16"]),
    (Scalar::Fp8E4M3, &["fp8_e4m3", "fp8", "__nv_fp8_e4m3"]),
    (Scalar::Fp8E5M2, &["fp8_e5m2", "__nv_fp8_e5m2"]),
];

impl Scalar {
    /// Looks up a type name in `args`, which also accepts the `bf16` and `fp8` types.
    pub fn from_arg_type(name: &str) -> Option<Self> {
        let narrow = ARG_ONLY_NAMES.iter().find(|(_, names)| names.contains(&name));
        Self::named(name).or(narrow.map(|&(scalar, _)| scalar))
    }

    /// Looks up a type name that is valid in a cast.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.split_whitespace().join_compact(" ");
        NAMES.iter().find(|(_, names)| names.contains(&name.as_str())).map(|&(scalar, _)| scalar)
    }

    /// Every spelling of every type.
    pub fn names<'a>() -> impl Iterator<Item = &'a str> {
        NAMES.iter().chain(ARG_ONLY_NAMES).flat_map(|(_, names)| names.iter().copied())
    }

    /// The canonical spelling.
    pub fn name(self) -> &'static str {
        NAMES
            .iter()
            .chain(ARG_ONLY_NAMES)
            .find(|(scalar, _)| *scalar == self)
            .map_or("", |(_, names)| names[0])
    }

    /// The size in bytes.
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::Fp8E4M3 | Self::Fp8E5M2 => 1,
            Self::BFloat16 => 2,
            Self::Signed(size) | Self::Unsigned(size) | Self::Float(size) => size.into(),
        }
    }

    pub fn is_float(self) -> bool {
        !matches!(self, Self::Bool | Self::Signed(_) | Self::Unsigned(_))
    }

    /// Whether a value of this type can be passed to a parameter of type `other`: the types are
    /// equal, or are non-float types of the same size.
    pub fn is_compatible_with(self, other: Self) -> bool {
        self == other || (self.size() == other.size() && !self.is_float() && !other.is_float())
    }

    /// Converts `value` as a C cast does, truncating and wrapping. Returns `None` if the value
    /// cannot be converted.
    pub fn cast(self, value: &Value) -> Option<Value> {
        let real = value.number().or(value.as_integer().map(|whole| whole as f64))?;
        Some(match self {
            Self::Bool => Value::Bool(real != 0.0),
            _ if self.is_float() => self.decode(&self.float_bytes(real)),
            _ => self.decode(
                &value.as_integer().or(Value::Real(real.trunc()).as_integer())?.to_le_bytes(),
            ),
        })
    }

    /// Returns the little-endian bytes of `value`, or `None` if this type cannot represent the
    /// value.
    pub fn encode(self, value: &Value) -> Option<Vec<u8>> {
        if !self.is_float() {
            let bytes = value.as_integer()?.to_le_bytes();
            return self.decode(&bytes).same(value).then(|| bytes[..self.size()].into());
        }
        let real = value.number()?;
        let bytes = self.float_bytes(real);
        let overflows = match self {
            // The fp8 conversions saturate instead of overflowing to infinity.
            Self::Fp8E4M3 => real.abs() > 448.0,
            Self::Fp8E5M2 => real.abs() > 57344.0,
            _ => self.decode(&bytes).number()?.is_finite() != real.is_finite(),
        };
        (!overflows).then_some(bytes)
    }

    fn float_bytes(self, real: f64) -> Vec<u8> {
        match self {
            Self::Fp8E4M3 => vec![F8E4M3::from_f64(real).to_bits()],
            Self::Fp8E5M2 => vec![F8E5M2::from_f64(real).to_bits()],
            Self::BFloat16 => bf16::from_f64(real).to_le_bytes().into(),
            Self::Float(2) => f16::from_f64(real).to_le_bytes().into(),
            Self::Float(4) => (real as f32).to_le_bytes().into(),
            _ => real.to_le_bytes().into(),
        }
    }

    /// Like [`Self::decode`], but rounds a `float` to its shortest decimal. Use the result for
    /// display, not for arithmetic.
    pub fn decode_for_display(self, bytes: &[u8]) -> Value {
        if self == Self::Float(4) { shortest(self.decode(bytes)) } else { self.decode(bytes) }
    }

    /// Decodes the little-endian value at the start of `bytes`.
    pub fn decode(self, bytes: &[u8]) -> Value {
        let bits =
            bytes.iter().take(self.size()).rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let unused_bits = 64 - 8 * self.size();
        match self {
            Self::Bool => Value::Bool(bits != 0),
            Self::Signed(_) => Value::Integer(((bits << unused_bits) as i64 >> unused_bits).into()),
            Self::Unsigned(_) => bits.into(),
            Self::Fp8E4M3 => Value::Real(F8E4M3::from_bits(bits as u8).to_f64()),
            Self::Fp8E5M2 => Value::Real(F8E5M2::from_bits(bits as u8).to_f64()),
            Self::BFloat16 => Value::Real(bf16::from_bits(bits as u16).into()),
            Self::Float(2) => Value::Real(f16::from_bits(bits as u16).into()),
            Self::Float(4) => Value::Real(f32::from_bits(bits as u32).into()),
            Self::Float(_) => Value::Real(f64::from_bits(bits)),
        }
    }
}

/// Replaces a `float` with the shortest decimal that round-trips, so that `0.1f` is stored as
/// `0.1`.
pub fn shortest(float: Value) -> Value {
    match float {
        Value::Real(real) => Value::Real((real as f32).to_string().parse().unwrap_or(real)),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encode_rejects_unrepresentable_values() {
        assert_eq!(
            Scalar::Signed(4).encode(&Value::Integer(-2)),
            Some(vec![0xFE, 0xFF, 0xFF, 0xFF])
        );
        assert_eq!(Scalar::Signed(4).encode(&Value::Integer(1 << 31)), None);
        assert_eq!(Scalar::Signed(4).encode(&Value::Real(0.5)), None);
        assert_eq!(Scalar::Float(2).encode(&Value::Integer(70_000)), None);
        assert_eq!(Scalar::Unsigned(4).encode(&Value::Integer(-1)), None);
        assert_eq!(Scalar::Fp8E4M3.encode(&Value::Integer(448)), Some(vec![0x7E]));
        assert_eq!(Scalar::Fp8E4M3.encode(&Value::Integer(500)), None);
        assert_eq!(Scalar::Fp8E5M2.encode(&Value::Integer(57_344)), Some(vec![0x7B]));
        assert_eq!(Scalar::BFloat16.encode(&Value::Integer(1)), Some(vec![0x80, 0x3F]));
    }
}
