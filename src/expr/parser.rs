//! Parses text into [`Term`]s by precedence climbing.

use super::{BinaryOperator, Expr, Name, Term, UnaryOperator, invalid};
use crate::expr::scalar::Scalar;
use crate::expr::value::Value;
use crate::support::diagnostic::{Code, Diagnostic, Location};

const MAX_LENGTH: usize = 2000;
const MAX_DEPTH: usize = 50;

impl Expr {
    /// Parses `text`, which starts at the location `at`.
    pub fn parse(text: &str, at: &Location) -> Result<Self, Diagnostic> {
        let mut parser =
            Parser { text, rest: text.trim(), at, depth: 0, has_slugs: text.contains('#') };
        if text.len() > MAX_LENGTH {
            return Err(parser.too_large());
        }
        let term = parser.conditional()?;
        if !parser.rest.is_empty() {
            return Err(parser.expected("an operator"));
        }
        Ok(Self { term, at: at.clone() })
    }
}

struct Parser<'a> {
    text: &'a str,
    /// The input that is not yet consumed.
    rest: &'a str,
    at: &'a Location,
    depth: usize,
    /// Whether the text contains `#`. Only quotes have `slug#` prefixes, and searching for a prefix
    /// before each name is slow.
    has_slugs: bool,
}

type Parsed = Result<Term, Diagnostic>;

impl<'a> Parser<'a> {
    fn conditional(&mut self) -> Parsed {
        let condition = self.binary(0)?;
        if !self.accept("?") {
            return Ok(condition);
        }
        let if_true = self.nested(Self::conditional)?;
        self.require(":")?;
        Ok(Term::Conditional(Box::new([condition, if_true, self.nested(Self::conditional)?])))
    }

    /// Parses operands joined by operators whose precedence is higher than `above`.
    fn binary(&mut self, above: u8) -> Parsed {
        let depth = self.depth;
        let mut left = self.unary()?;
        let mut has_compared = false;
        while let Some(operator) = BinaryOperator::at_start_of(self.rest)
            && operator.precedence() > above
        {
            if operator.is_comparison() && has_compared {
                let message = format!(
                    "`{}` chains comparisons, and C would compare the first one's 0 or 1",
                    self.text
                );
                return Err(invalid(self.at, message, "write `a < b && b < c`"));
            }
            has_compared |= operator.is_comparison();
            self.take(operator.sign().len());
            // A long operator chain deepens the tree just as parentheses do.
            self.depth += 1;
            let right = self.nested(|parser| parser.binary(operator.precedence()))?;
            left = Term::Binary(operator, Box::new([left, right]));
        }
        self.depth = depth;
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        if let Some(operator) = UnaryOperator::at_start_of(self.rest) {
            self.take(operator.sign().len());
            return Ok(Term::Unary(operator, Box::new(self.nested(Self::unary)?)));
        }
        if self.accept("(") {
            if let Some(scalar) = self.cast() {
                return Ok(Term::Cast(scalar, Box::new(self.nested(Self::unary)?)));
            }
            let term = self.nested(Self::conditional)?;
            return self.require(")").map(|()| term);
        }
        if self.rest.starts_with('"') {
            let mut texts = serde_json::Deserializer::from_str(self.rest).into_iter::<String>();
            let text = texts
                .next()
                .and_then(Result::ok)
                .ok_or_else(|| self.expected("a valid string literal"))?;
            self.take(texts.byte_offset());
            return Ok(Term::Literal(Value::Text(text)));
        }
        let start = self.rest;
        let Some(number) = self.number() else { return self.named() };
        let spelling = start[..start.len() - self.rest.len()].trim_end();
        let digits = spelling.trim_end_matches(['l', 'L']);
        let (cause, help) = if spelling.contains(['u', 'U']) {
            (
                "is unsigned in C, but expressions have no unsigned numbers",
                "drop the suffix; to wrap a result, cast it: `(unsigned)~0`",
            )
        } else if digits.len() > 1
            && digits.starts_with('0')
            && digits.bytes().all(|byte| byte.is_ascii_digit())
        {
            ("is octal in C", "drop the leading zero, or write it in hexadecimal")
        } else {
            return Ok(number);
        };
        Err(invalid(self.at, format!("`{spelling}` {cause}"), help))
    }

    /// Parses the `type)` of a cast, after the opening parenthesis.
    fn cast(&mut self) -> Option<Scalar> {
        let (inside, after) = self.rest.split_once(')')?;
        // In `(half) - 1`, `half` is a variable.
        let has_operand =
            after.trim_start().starts_with(|first| is_word_character(first) || first == '(');
        let scalar = Scalar::named(inside).filter(|_| has_operand || inside.trim() != "half")?;
        self.take(inside.len() + 1);
        Some(scalar)
    }

    fn number(&mut self) -> Option<Term> {
        if !self.rest.starts_with(|first: char| first.is_ascii_digit() || first == '.')
            || self.slug().is_some()
        {
            return None;
        }
        let plain = path_length(self.rest);
        let signed = self.rest[plain..]
            .strip_prefix(['+', '-'])
            .map(|exponent| plain + 1 + path_length(exponent));
        let (length, term) = [Some(plain), signed]
            .into_iter()
            .flatten()
            .find_map(|end| Some((end, number(&self.rest[..end])?)))?;
        self.take(length);
        Some(term)
    }

    /// Returns the slug of an upcoming `slug#name`, without consuming it.
    fn slug(&self) -> Option<&'a str> {
        if !self.has_slugs {
            return None;
        }
        let end = self
            .rest
            .find(|character: char| character.is_whitespace() || "#(),\"".contains(character))?;
        self.rest[end..].starts_with('#').then(|| &self.rest[..end])
    }

    /// Parses a term that starts with an identifier: a name, call, buffer element or constant.
    fn named(&mut self) -> Parsed {
        let (start, slug) = (self.offset(), self.slug());
        self.take(slug.map_or(0, |slug| slug.len() + 1));
        let path = &self.rest[..path_length(self.rest)];
        let is_bad_number =
            path.starts_with(|first: char| first.is_ascii_digit()) && !path.contains('.');
        if is_bad_number || path.split('.').any(str::is_empty) {
            return Err(self.expected("a name, or a number of at most 64 bits"));
        }
        self.take(path.len());
        let mut records = Vec::new();
        while self.accept("@") {
            match self.take(path_length(self.rest)) {
                "" => return Err(self.expected("a GPU or a toolkit, such as `H100` or `cuda13`")),
                record => records.push(record.to_owned()),
            }
        }
        let name = Term::Name(Name {
            entry: slug.map(|slug| slug.trim_start_matches('/').into()),
            path: path.into(),
            records: records.into(),
            span: start..self.text[..self.offset()].trim_end().len(),
        });
        Ok(match name.word() {
            Some(word) if self.accept("(") => match (Scalar::named(word), self.arguments()?) {
                (Some(scalar), mut terms) if terms.len() == 1 => {
                    Term::Cast(scalar, Box::new(terms.remove(0)))
                }
                (_, terms) => Term::Call(word.to_owned(), terms),
            },
            Some(word) if self.accept("[") => {
                let index = self.nested(Self::conditional)?;
                self.require("]")?;
                Term::Element(word.to_owned(), Box::new(index))
            }
            Some("true") => Term::Literal(Value::Bool(true)),
            Some("false") => Term::Literal(Value::Bool(false)),
            Some("none") => Term::Literal(Value::None),
            Some("NAN") => Term::Literal(Value::Real(f64::NAN)),
            Some("INFINITY") => Term::Literal(Value::Real(f64::INFINITY)),
            _ => name,
        })
    }

    fn arguments(&mut self) -> Result<Vec<Term>, Diagnostic> {
        let mut terms = Vec::new();
        while !self.accept(")") {
            if !terms.is_empty() && !self.accept(",") {
                return Err(self.expected("`)`"));
            }
            terms.push(self.nested(Self::conditional)?);
        }
        Ok(terms)
    }

    /// Runs `parse` one level deeper, enforcing the depth limit.
    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        if self.depth >= MAX_DEPTH {
            return Err(self.too_large());
        }
        self.depth += 1;
        let term = parse(self);
        self.depth -= 1;
        term
    }

    /// The byte offset of `rest` in `text`.
    fn offset(&self) -> usize {
        self.text.trim_end().len() - self.rest.len()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    fn accept(&mut self, sign: &str) -> bool {
        let is_next = self.rest.starts_with(sign);
        if is_next {
            self.take(sign.len());
        }
        is_next
    }

    fn require(&mut self, sign: &str) -> Result<(), Diagnostic> {
        if self.accept(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    fn expected(&self, expectation: &str) -> Diagnostic {
        let text = self.text.trim_end();
        let before = text[..self.offset()].chars().count();
        let at = Location { column: self.at.column + before as u32, ..self.at.clone() };
        let help = match self.rest.chars().next() {
            None if expectation == "`)`" => {
                "close the bracket; inside `{...}` or `[...]` YAML splits a value at its commas"
            }
            Some('&') => {
                "pass a whole buffer by its name, and any offset as a parameter of its own"
            }
            Some('=') => "compare with `==`",
            Some(',') => "write a number without separators, and a shape as `[16, 16]`",
            Some('\'') => "put text in double quotes",
            Some('*') => "write a power as `pow(x, y)` or `1 << n`",
            _ => "write an expression as in C, with any text in double quotes",
        };
        let position =
            if self.rest.is_empty() { "the end".to_owned() } else { format!("`{}`", self.rest) };
        invalid(&at, format!("in `{text}`, expected {expectation} at {position}"), help)
    }

    fn too_large(&self) -> Diagnostic {
        let message = format!(
            "this expression has over {MAX_LENGTH} characters, or nests over {MAX_DEPTH} deep"
        );
        Diagnostic::error(
            Code::LimitExceeded,
            self.at,
            message,
            "move parts of the expression into variables",
        )
    }
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn path_length(text: &str) -> usize {
    text.find(|character| !is_word_character(character) && character != '.').unwrap_or(text.len())
}

fn number(text: &str) -> Option<Term> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let whole = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    if let Ok(whole) = whole {
        return Some(Term::Literal(whole.into()));
    }
    let single = text.strip_suffix(['f', 'F']);
    let real = single.unwrap_or(text).parse().ok().filter(|_| text.contains(['.', 'e', 'E']))?;
    let literal = Term::Literal(Value::Real(real));
    Some(if single.is_some() { Term::Cast(Scalar::Float(4), Box::new(literal)) } else { literal })
}
