//! Results that must not be saved, and the experiments that other entries depend on.

use super::*;
use crate::measure::report::Conclusion;
use crate::measure::report::Outcome::*;

#[test]
fn an_impossible_rate_fails_unless_a_claim_expects_it() {
    // The fake GPU has 10 SMs, and one block takes 100 µs.
    let book = TestBook::new(&[
        block("cached", "works", 1, "columns: {rate: bandwidth(4e8)}"),
        block("bytes", "works", 1, "columns: {rate: bandwidth(5e8)}\nexpect: rate > 100"),
        block("operations", "works", 1, "columns: {rate: tflops(2e9)}"),
        block("shown", "works", 1, "columns: {rate: tflops(2e9)}\nexpect: result.rate > 2 * 9"),
    ]);
    let output = book.save();
    assert_eq!(output.outcomes(), [Saved, Failed, Failed, Saved]);
    assert_eq!(
        output.messages()[..2],
        [
            "`bytes` reaches 5,000 GB/s, and this GPU cannot exceed 4,480 GB/s",
            "`operations` reaches 20 TFLOP/s, and this GPU cannot exceed 18 TFLOP/s"
        ]
    );
    book.replace("entries/a.md", "void prints", "void uses_wmma");
    assert_eq!(book.save().outcomes(), [Saved, Failed, Saved, Saved]);
}

#[test]
fn an_illegal_address_names_a_buffer_only_if_it_is_near_one() {
    let args = "args: {a: {type: int, len: 4}, b: {type: int, len: 8}}";
    let book =
        TestBook::new(&[block("near", "overruns", 1, args), block("far", "strays", 1, args)]);
    book.replace("entries/a.md", "hangs()", "overruns(int *a, int *b)");
    book.replace("entries/a.md", "crashes()", "strays(int *a, int *b)");
    assert_eq!(
        book.save().messages(),
        [
            "`near` read or wrote outside `b`, whose `len` is 8",
            "`far` faulted with CUDA_ERROR_ILLEGAL_ADDRESS"
        ]
    );
    book.replace("entries/a.md", "block: 1}", "block: 1, may_fault: true}");
    assert_eq!(book.save().outcomes(), [Saved, Saved]);
}

#[test]
fn measuring_an_entry_runs_the_stale_experiments_that_it_quotes_or_borrows() {
    let book = TestBook::new(
        &["quoted", "borrowed", "unused"].map(|id| block(id, "works", 1, "columns: {n: threads}")),
    );
    book.write(
        "entries/b.md",
        "---\ntitle: B\n---\n\n`{measured} a#quoted.result.n as 0.0` threads.\n\n\
        ```figure\ntype: table\ntable: a#borrowed\nalt: The threads.\n```\n",
    );
    let measure_b = || {
        let (loaded, mut reports) = (Book::<ParsedEntry>::load(&book.files(), &Silent), Vec::new());
        let summary = crate::measure::run(&loaded, &[1], &options(Action::Save, &[]), &mut reports);
        assert_eq!(summary.conclusion(), Conclusion::Success);
        Vec::from_iter(reports.into_iter().map(|report: Report| report.name))
    };
    assert_eq!(measure_b(), ["a#quoted", "a#borrowed"]);
    assert_eq!(measure_b(), [""; 0]);
    book.replace("entries/a.md", "id: quoted", "id: quoted\nflags: -DCHANGED");
    assert_eq!(measure_b(), ["a#quoted"]);
}

#[test]
#[ignore = "needs Python"]
fn a_script_is_filed_under_the_toolkit_and_not_under_its_packages_build() {
    let script = "import sys, types\nsys.modules['torch'] = types.SimpleNamespace(version=types.SimpleNamespace(cuda='12.1'))";
    let book = TestBook::new(&[format!(
        "```python name=p\n{script}\n```\n\n```measure\nid: t\npython: p\n```\n"
    )]);
    assert_eq!(book.save().outcomes(), [Saved]);
    assert_eq!(book.stored("t")["tools"]["torch-cuda"], "12.1");

    // Store the run as the first method would have.
    let files = book.files();
    let store = crate::record::store::Store::open(&files).unwrap();
    let mut old = store.read(&record_path("t")).unwrap().remove(0);
    (old.run.method, old.platform.cuda) = (1, "12.1".to_owned());
    store.write("a", &old).unwrap();
    drop(store);
    std::fs::remove_file(book.0.path().join(record_path("t"))).unwrap();
    let stale_only = Options { only_stale: true, ..options(Action::Save, &[]) };
    assert_eq!(book.run(&stale_only).outcomes(), []);
    assert_eq!(book.run(&options(Action::Check, &[])).outcomes(), [Matches]);
    book.run(&Options { prune: true, ..options(Action::Save, &[]) });
    assert_eq!(Vec::from_iter(book.records().into_keys()), [record_path("t")]);
}

#[test]
fn runs_of_the_first_method_are_stale_only_if_a_fault_applies() {
    let is_outdated = |code: &str, keys: &str, rate: f64| {
        let book = TestBook::new(&[]);
        let block = format!("```cuda name=k\n{code}\n```\n\n```measure\nid: t\n{keys}\n```\n");
        book.write("entries/a.md", &format!("---\ntitle: A\n---\n\n{block}"));
        let loaded = Book::<ParsedEntry>::load(&book.files(), &Silent);
        let experiment = loaded.entries[0].experiments[0].as_ref().unwrap();
        let mut run = crate::record::Run { method: 1, ..Default::default() };
        let cells = run.results.rows.entry("result".to_owned()).or_default();
        cells.insert("c".to_owned(), crate::expr::value::Value::Real(rate).into());
        let platform = crate::spec::examples::device().platform("13.0");
        crate::record::corrections::find(&run, &platform, experiment).is_some()
    };
    let kernel = |before: &str, flags: &str, column: &str, rate: f64| {
        let keys = format!(
            "code: k\nflags: [{flags}]\nwith: {{grid: 1, block: 1}}\n\
            args: {{y: {{type: float, len: 1}}}}\ncolumns:\n  c: {column}"
        );
        is_outdated(&format!("{before}\n__global__ void k(float *y) {{}}"), &keys, rate)
    };
    assert!(kernel("", "", "bandwidth(1)", 5000.0) && !kernel("", "", "bandwidth(1)", 4000.0));
    assert!(kernel("", "--use_fast_math", "wrong(y, sinf(i))", 0.0));
    assert!(kernel("#define sinf __sinf", "", "wrong(y, sinf(i))", 0.0));
    assert!(!kernel("", "--use_fast_math", "sum(y)", 0.0));
    assert!(kernel("__device__ int next;", "", "time_us", 1.0));
    assert!(!kernel("__device__ int next;", "", "sum(y)", 1.0));
    let program = |options: &str, counter: &str| {
        let code = format!("int main() {{ glossgen::time(\"k\", work, {{{options}}}); }}");
        is_outdated(&code, &format!("program: k\ncolumns: {{c: {{value: {counter}}}}}"), 0.0)
    };
    assert!(program(".warm_cache = true", "counter.dram_read_bytes"));
    assert!(!program(".warm_cache = true", "counter.sectors_per_request"));
    assert!(!program("", "counter.dram_read_bytes"));
}
