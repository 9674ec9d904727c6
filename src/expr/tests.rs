//! Tests of the expression parser and evaluator.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// A scope in which every name evaluates to its own text.
struct EchoScope;

impl Scope for EchoScope {
    fn name(&mut self, name: &Name, _: &Location) -> Result<Value, Diagnostic> {
        Ok(Value::Text(name.to_string()))
    }
}

fn evaluate(text: &str) -> Result<Value, Diagnostic> {
    let at = Location::new("entry.md", 1, 1);
    Expr::parse(text, &at)?.term.evaluate(&mut EchoScope, &at)
}

#[test]
fn arithmetic_follows_c() {
    let cases = [
        ("2000 / 256", Value::Integer(7)),
        ("-7 / 2 + -7 % 2", Value::Integer(-4)),
        ("1 << 2 + 1", Value::Integer(8)),
        ("6 & 3 == 3", Value::Integer(0)),
        ("10 - 3 - 2", Value::Integer(5)),
        ("0 ? 1 : 0 ? 2 : 3", Value::Integer(3)),
        ("0 && 1 / 0", Value::Bool(false)),
        ("(unsigned)(4194304 * 1024)", Value::Integer(0)),
        ("(int)2147483648", Value::Integer(-2147483648)),
        ("(double)1 / 4 + 1e-1 * 0 + 0.5f", Value::Real(0.75)),
        ("(unsigned)~0", Value::Integer(u32::MAX.into())),
        ("16777216.f + 1 == 16777216 && 1.0f / 3 == (float)(1.0 / 3)", Value::Bool(true)),
        ("0x1e+1", Value::Integer(31)),
        ("ceil_div(2000, 256)", Value::Integer(8)),
        ("number(\"wrong from 135,168\")", Value::Integer(135_168)),
        ("\"at \" + 2000", Value::from("at 2,000")),
        ("none + 1 == none", Value::Bool(true)),
        ("dim3(16, 8)", Value::Shape([16, 8, 1])),
    ];
    for (text, value) in cases {
        assert_eq!(evaluate(text), Ok(value), "{text}");
    }
}

#[test]
fn names_may_be_keywords_or_start_with_digits() {
    for name in ["in", "shared", "128.time", "128_4.e", "3d/thread-block#a.b.c@H100@cuda12.6"] {
        assert_eq!(evaluate(name), Ok(Value::from(name)));
    }
}

#[test]
fn errors_have_a_column_and_an_explanation() {
    let cases = [
        ("a.b = 3", 5, "compare with `==`"),
        ("min(a", 6, "YAML splits"),
        ("2,000", 2, "without separators"),
        ("\"ok\" != 0", 1, "compares text"),
        ("010", 1, "octal"),
        ("~0u", 1, "unsigned in C"),
        ("1 / 0", 1, "divides by zero"),
        ("1 << 63 << 1", 1, "overflows"),
        ("celi_div(1, 2)", 1, "did you mean `ceil_div`?"),
        (&"(".repeat(500), 1, "nests over"),
        (&"1+".repeat(500), 1, "nests over"),
    ];
    for (text, column, words) in cases {
        let error = evaluate(text).unwrap_err();
        assert_eq!(error.at.column, column, "{text}");
        assert!(format!("{} {}", error.message, error.help).contains(words), "{error:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, ..Default::default() })]

    #[test]
    fn arbitrary_input_does_not_panic(text in r#"( |é|[-+*/%<>=!&|^~?:,.()\[\]"@#\\]|[0-9]{1,20}|e|x|int|min\(|dim3\(|NAN){0,12}"#) {
        let _ = evaluate(&text);
    }
}

#[test]
fn names_record_their_source_spans() {
    let text = "  µ.x+max( a/b#t.row.c @ H100 , \"µ.x\", µ.x )\n";
    let term = Expr::parse(text, &Location::start_of("entry.md")).unwrap().term;
    let written: Vec<&str> = term.names().iter().map(|name| &text[name.span.clone()]).collect();
    assert_eq!(written, ["µ.x", "a/b#t.row.c @ H100", "µ.x"]);
}
