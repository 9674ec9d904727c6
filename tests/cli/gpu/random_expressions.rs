//! Generates seeded random expressions that evaluate without error for any buffer contents.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// Each integer type, with its width in bits and whether it is signed.
pub const INTEGER_TYPES: [(&str, i32, bool); 9] = [
    ("bool", 1, false),
    ("int8_t", 8, true),
    ("uint8_t", 8, false),
    ("int16_t", 16, true),
    ("uint16_t", 16, false),
    ("int32_t", 32, true),
    ("uint32_t", 32, false),
    ("int64_t", 64, true),
    ("uint64_t", 64, false),
];
/// The floating-point types. Only the first three can be the target of a cast.
pub const FLOAT_TYPES: [&str; 6] = ["double", "float", "half", "bf16", "fp8_e4m3", "fp8_e5m2"];
/// The length of each buffer. An expression reads the elements at `INDEX`.
pub const LEN: usize = 6;
/// The variables that an expression may read.
pub const VARIABLES: &str = "whole: -3, real: 0.3";
const SMALL: f64 = 9.0;

/// Declares two buffers for each integer type, one with small values and one with arbitrary values,
/// and one buffer for each floating-point type.
pub fn buffers() -> String {
    let mut buffers = Vec::new();
    for (name, bits, is_signed) in INTEGER_TYPES {
        let seed = buffers.len();
        let (low, high) = (if is_signed { -SMALL } else { 0.0 }, SMALL.min(f64::from(bits + 1)));
        let any = format!("(random({seed}, 0, 1 << 62) << 2) + i");
        buffers.push((format!("small_{name}"), name, format!("random({seed}, {low}, {high})")));
        buffers.push((format!("any_{name}"), name, any));
    }
    for (seed, name) in FLOAT_TYPES.into_iter().enumerate() {
        buffers.push((format!("small_{name}"), name, format!("random({seed}, -{SMALL}, {SMALL})")));
    }
    let line = |(name, scalar, fill)| {
        format!("  {name}: {{type: {scalar}, len: {LEN}, fill: '{fill}'}}\n")
    };
    buffers.into_iter().map(line).collect()
}

/// An expression's source, and the bounds on its value.
#[derive(Clone)]
pub struct Expression {
    pub text: String,
    pub is_float: bool,
    /// An upper bound on the magnitude. Infinity also means that the value may be NaN.
    bound: f64,
    may_be_negative: bool,
    /// Whether the value derives from a `uint64_t`, and so may exceed 2^63 on the GPU.
    is_wide: bool,
}

impl Expression {
    fn integer(text: String, bound: f64, may_be_negative: bool) -> Self {
        Self { text, is_float: false, bound, may_be_negative, is_wide: false }
    }

    fn real(text: String, bound: f64) -> Self {
        Self { is_float: true, ..Self::integer(text, bound, true) }
    }

    fn of_type(text: String, (_, bits, is_signed): (&str, i32, bool)) -> Self {
        let bound = 2f64.powi(bits - i32::from(is_signed));
        Self { is_wide: bits == 64 && !is_signed, ..Self::integer(text, bound, is_signed) }
    }

    /// The result of a binary operation, in the common type of `a` and `b`.
    fn promoted(text: String, a: &Self, b: &Self, bound: f64) -> Self {
        Self {
            text,
            is_float: a.is_float || b.is_float,
            bound,
            may_be_negative: a.may_be_negative || b.may_be_negative,
            is_wide: a.is_wide || b.is_wide,
        }
    }

    pub fn fits_in_integer(&self) -> bool {
        !self.is_float || self.bound < 1e18
    }

    fn cannot_overflow(&self) -> bool {
        let bits = if self.is_wide && !self.may_be_negative { 64 } else { 63 };
        self.is_float || self.bound <= 2f64.powi(bits)
    }
}

pub struct Generator {
    random: TestRng,
    pub reads_buffers: bool,
}

impl Generator {
    pub fn new(seed: u8) -> Self {
        Self { random: TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]), reads_buffers: true }
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.next_u32() as usize % choices.len()]
    }

    pub fn expression(&mut self, depth: u32) -> Expression {
        loop {
            let candidate = if depth == 0 { Some(self.leaf()) } else { self.operation(depth - 1) };
            if let Some(expression) = candidate.filter(Expression::cannot_overflow) {
                return expression;
            }
        }
    }

    fn leaf(&mut self) -> Expression {
        let (integer, real) = (self.pick(&INTEGER_TYPES), self.pick(&FLOAT_TYPES));
        let literal: i64 = self.pick(&[0, 1, 2, 7, 255, 70_000, (1 << 31) + 1, (1 << 53) + 1]);
        let kinds: &[u8] =
            if self.reads_buffers { &[0, 1, 2, 3, 4, 4, 5, 6, 6, 7] } else { &[0, 1, 2, 3, 3] };
        match self.pick(kinds) {
            0 => Expression::integer(literal.to_string(), literal as f64 + 2.0, false),
            1 => Expression::real(self.pick(&["0.5", "0.1", "0.1f", "2.5f", "real"]).into(), SMALL),
            2 => Expression::integer("whole".into(), SMALL, true),
            3 => Expression::integer("INDEX".into(), SMALL, false),
            4 => {
                let element = Expression::of_type(format!("small_{}[INDEX]", integer.0), integer);
                Expression { bound: SMALL + 1.0, ..element }
            }
            5 => Expression::of_type(format!("any_{}[INDEX]", integer.0), integer),
            6 => Expression::real(format!("small_{real}[INDEX]"), 2.0 * SMALL),
            _ => {
                let element = Expression::of_type("small_uint64_t[INDEX]".into(), INTEGER_TYPES[8]);
                Expression { bound: SMALL, ..element }
            }
        }
    }

    /// A random operation, or `None` if the operands have the wrong types for it.
    fn operation(&mut self, depth: u32) -> Option<Expression> {
        let shallower = self.pick(&[0, depth]);
        let (a, b) = (self.expression(depth), self.expression(shallower));
        let (a, b) = if self.pick(&[true, false]) { (a, b) } else { (b, a) };
        let (x, y) = (&a.text, &b.text);
        let are_integers = !a.is_float && !b.is_float;
        let larger = a.bound.max(b.bound);
        let binary = |text, bound| Expression::promoted(text, &a, &b, bound);
        let boolean = |text| Expression::integer(text, 2.0, false);
        let signed = |expression| Expression { may_be_negative: true, ..expression };
        let operations = "+ - * / / % bit << >> < == && ?: ?: minus ~ ! min abs round ceil_div sqrt \
            pow log2 cast cast real";
        Some(match self.pick(&operations.split_whitespace().collect::<Vec<_>>()) {
            "+" => binary(format!("({x} + {y})"), 1.01 * (a.bound + b.bound)),
            "-" => signed(binary(format!("({x} - {y})"), 1.01 * (a.bound + b.bound))),
            "*" => binary(format!("({x} * {y})"), 1.01 * a.bound * b.bound),
            sign @ ("/" | "%") if are_integers => {
                binary(format!("({x} {sign} ({y} | 1))"), a.bound)
            }
            "/" if b.is_float => binary(format!("({x} / {y})"), f64::INFINITY),
            "/" => Expression { text: format!("({x} / 3)"), ..a },
            "bit" if are_integers => {
                let sign = self.pick(&["&", "|", "^"]);
                binary(format!("({x} {sign} {y})"), larger.log2().ceil().exp2())
            }
            "<<" if are_integers => Expression {
                text: format!("({x} << ({y} & 31))"),
                bound: a.bound * 2f64.powi(31),
                ..a
            },
            ">>" if are_integers => Expression { text: format!("({x} >> ({y} & 63))"), ..a },
            "<" => boolean(format!("(0 + ({x} {} {y}))", self.pick(&["<", "<=", ">", ">="]))),
            // NaN equals itself on the host but not on the GPU.
            "==" if larger.is_finite() => {
                boolean(format!("({x} {} {y})", self.pick(&["==", "!="])))
            }
            "&&" => boolean(format!("({x} {} {y})", self.pick(&["&&", "||"]))),
            "?:" => binary(format!("(INDEX % 2 ? {x} : {y})"), larger),
            "minus" => signed(Expression { text: format!("(-{x})"), ..a }),
            "~" if !a.is_float => {
                signed(Expression { text: format!("(~{x})"), bound: a.bound + 1.0, ..a })
            }
            "!" => boolean(format!("(!{x})")),
            "min" => binary(format!("{}({x}, {y})", self.pick(&["min", "max"])), larger),
            "abs" => Expression { text: format!("abs({x})"), ..a },
            "round" if a.fits_in_integer() => {
                let text = format!("{}({x})", self.pick(&["floor", "ceil", "round"]));
                let bound = a.bound + f64::from(a.is_float);
                Expression { text, is_float: false, bound, is_wide: a.is_wide && !a.is_float, ..a }
            }
            "ceil_div" if are_integers => {
                binary(format!("ceil_div(abs({x}), abs({y} | 1))"), a.bound)
            }
            "sqrt" => Expression::real(format!("sqrt({x})"), f64::INFINITY),
            // `pow` and `log2` may differ in the last digit unless the result is an integer.
            "pow" if are_integers => Expression::real(format!("pow({x} & 15, {y} & 7)"), 2e8),
            "log2" if !a.is_float => Expression::real(format!("log2(1 << ({x} & 31))"), 32.0),
            "cast" if a.fits_in_integer() => {
                let integer = self.pick(&INTEGER_TYPES);
                Expression::of_type(format!("(({}){x})", integer.0), integer)
            }
            "real" => {
                let bound = if a.bound < 6e4 { 1.01 * a.bound } else { f64::INFINITY };
                Expression::real(format!("(({}){x})", self.pick(&FLOAT_TYPES[..3])), bound)
            }
            _ => return None,
        })
    }
}
