//! Errors in a `measure` block that are reported without a GPU or a compiler.

mod faults;

use crate::scratch::{Book, signed};

/// The `measure` block's first key is on line 13 of the entry.
const ENTRY: &str = "\
```cuda name=scale
__global__ void scale(float *x, int n) {}
template <class T> __global__ void any(T *x) {}
```

```measure
id: table
code: scale
with: {n: 64, block: 32, kernel: scale}
args:
  x: {type: float, len: n}
rows:
  one: {grid: 2}
columns:
  sum: sum(x)
```";

fn book(from: &str, to: &str) -> Book {
    assert!(ENTRY.contains(from));
    Book::new().entry("a", signed("A", "", &ENTRY.replacen(from, to, 1)))
}

#[test]
fn each_error_is_reported_on_its_line_with_help() {
    assert_eq!(book("", "").check().codes(), ["missing-measurement"]);
    let errors = [
        ("id: table", "id: my-table", 13, "as in `my_table`"),
        ("id: table", "caption: x", 13, "`id` is missing"),
        ("code: scale", "code: scael", 14, "did you mean `scale`?"),
        ("code: scale", "code: scale\noutput: csv", 15, "takes no `output`"),
        ("code: scale", "code: scale\nrefill: false", 15, "`with: {refill: ...}`"),
        ("columns:", "colums:", 20, "did you mean `columns`?"),
        ("kernel: scale", "kernel: scael", 15, "did you mean `scale`?"),
        ("kernel: scale", "kernel: any", 15, "set `kernel: any<...>`"),
        ("kernel: scale", "kernel: scale(x)", 15, "takes 2 arguments, not 1"),
        ("kernel: scale", "kernel: 'scale<<<1, 2>>>'", 15, "not a kernel's name"),
        (", kernel: scale", "", 19, "the choices are `any`, `scale`"),
        ("n: 64", "n: 1 << 31", 15, "for the `int` argument `n`"),
        ("n: 64", "n: sum(x)", 19, "the launch needs `len(x)` needs `n` needs the launch"),
        ("  x: {type", "  y: {type", 21, "`x` is not a buffer"),
        (
            "type: float",
            "type: int",
            17,
            "`x` is a buffer of `int`, where `scale` takes a buffer of `float`",
        ),
        ("type: float", "type: flaot", 17, "did you mean `float`?"),
        ("len: n}", "len: n, value: 1}", 17, "neither a buffer nor a scalar"),
        ("len: n}", "len: n, fill: 'x[0]'}", 17, "a fill cannot read"),
        ("{grid: 2}", "{grid: min(n, 2)}", 19, "write one key on each line"),
        ("{grid: 2}", "{grid: 2, label: Two, please}", 19, "write one key on each line"),
        ("{grid: 2}", "{grid: n / blok}", 19, "did you mean `block`?"),
        ("{grid: 2}", "{grid: -1}", 19, "a whole number from 0"),
        ("{grid: 2}", "{grid: device.sms}", 19, "there is no `device.sms`"),
        ("{grid: 2}", "{label: One}", 19, "has no `grid`"),
        ("sum(x)", "{value: 'wrong(x, a)', with: {a: a + i}}", 21, "let none of them use itself"),
        ("sum(x)", "x", 21, "it is a buffer"),
        ("sum(x)", "x[64]", 21, "outside a buffer of 64 elements"),
        ("sum(x)", "count(x)", 21, "write `count(buffer, reference)`"),
        ("sum(x)", "{value: sum(x), format: '%d'}", 21, "write `0`"),
    ];
    for (from, to, line, message) in errors {
        let report = book(from, to).check();
        report.has(&format!("error invalid-experiment entries/a.md:{line}"), message);
        assert_eq!(report.state("a"), "refused");
    }
}

#[test]
fn a_misspelled_variable_gets_a_warning() {
    let report = book("{grid: 2}", "{grid: 2, blcok: 64}").check();
    report.has("warning unknown-key entries/a.md:19", "did you mean `block`?");
}

#[test]
fn measure_reports_every_error_in_a_draft() {
    let book = book("type: float", "type: flaot");
    book.replace("entries/a.md", "reviewer: Ben Sample", "draft: true");
    book.replace("entries/a.md", "sum(x)", "sum(x");
    book.run(&["build"]).exits(0);
    book.run(&["measure"]).exits(1).says("entries/a.md:17:13").says("entries/a.md:21:13");
}

#[test]
fn two_experiments_cannot_share_an_id() {
    let book = Book::new().entry(
        "a",
        signed("A", "", &format!("{ENTRY}\n\n{ENTRY}").replacen("name=scale", "name=other", 1)),
    );
    book.run(&["check"]).exits(1).says("already has an experiment `table`");
}

#[test]
fn too_large_a_table_is_refused() {
    const ROWS: &str = "rows:\n  one: {grid: 2}";
    let listed: String = (0..10_001).map(|row| format!("\n  r{row}: {{grid: 1}}")).collect();
    for rows in [
        "sweep: {grid: 1..99999999999}",
        "sweep: {grid: 1..101, n: 1..100}",
        &format!("rows:{listed}"),
    ] {
        book(ROWS, rows).run(&["build", "--drafts"]).exits(1).says("over 10,000 rows");
    }
    let largest = book(ROWS, "sweep: {grid: 1..10000}");
    assert_eq!(largest.check().codes(), ["missing-measurement"]);
    let block = "\n```measure\nid: more\nsweep: {n: 1..10000}\ncolumns: {n: n}\n```\n";
    largest.write("entries/a.md", largest.read("entries/a.md") + &block.repeat(400));
    largest.run(&["build", "--drafts"]).exits(1).says("add up to 20,000 rows");
}

#[test]
fn a_template_argument_counts_as_reading_its_variable() {
    let body = "```cuda name=k\ntemplate <int N> __global__ void k() {}\n```\n\n```measure\nid: t\ncode: k\nwith: {kernel: k<b>, grid: 1, block: 1}\nsweep: {b: [4, 8]}\n```";
    assert_eq!(
        Book::new().entry("a", crate::scratch::draft("A", "", body)).check().codes(),
        ["missing-measurement"]
    );
}

#[test]
fn a_formula_that_a_program_would_take_for_a_label_is_reported() {
    let body = "```cuda name=p\nint main() {}\n```\n\n\
                ```measure\nid: p\nprogram: p\ncolumns: {found: memcheck.count}\n```";
    let book = Book::new().entry("a", signed("A", "", body));
    book.run(&["check"]).says("`found` only labels a printed column").says("`found: {value: ...}`");
    book.replace("entries/a.md", "memcheck.count", "{value: memcheck.count}");
    assert_eq!(book.check().codes(), ["missing-measurement"]);
}
