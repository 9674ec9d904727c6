//! Blocks that would give a wrong number in silence, as far as `check` can tell with no GPU.

use crate::gpu::table;
use crate::nvrtc::program;
use crate::scratch::{Book, Run, draft};

const KERNEL: &str = "__global__ void k(int *out) {}";
const LAUNCH: &str = "with: {grid: 1, block: 1, n: 1000}\nargs:\n  out: {type: int, len: n}\n";

/// The entries are drafts, whose problems are warnings, so any other status is a crash.
fn check(entry: String) -> Run {
    let run = Book::new().entry("a", entry).run(&["check"]);
    run.exits(0).says("Found 0 errors");
    run
}

#[test]
fn decimals_of_a_whole_quotient_get_a_warning() {
    let column = |value: &str, format: &str| {
        let column = format!("columns:\n  c: {{value: '{value}', format: '{format}'}}");
        check(table(KERNEL, &format!("{LAUNCH}{column}")))
    };
    for (value, format) in [("2 * n / (12 * n)", "0.00"), ("n / 3", "0.0"), ("1 / n * 1.0", "0%")] {
        column(value, format).says("warning[lost-fraction]");
    }
    for (value, format) in [("2.0 * n / (12 * n)", "0.00"), ("n / 3", "0"), ("n / 4", "0.00")] {
        column(value, format).never_says("lost-fraction");
    }
}

#[test]
fn an_item_of_args_that_nothing_reads_is_reported() {
    let with_taps = |code: &str, more: &str| {
        check(table(code, &format!("{LAUNCH}  taps: {{type: int, len: 4, fill: 1}}\n{more}")))
    };
    with_taps(KERNEL, "").says("`taps`");
    with_taps(&format!("// __constant__ int taps[4];\n{KERNEL}"), "").says("`taps`");
    with_taps(KERNEL, "columns: {total: sum(taps)}").never_says("`taps`");
    for space in ["__constant__", "__device__", "static __device__ __constant__"] {
        with_taps(&format!("{space} int taps[4];\n{KERNEL}"), "").never_says("`taps`");
    }
}

#[test]
fn no_file_of_the_machine_escapes_the_fingerprint() {
    let flags = [
        "-I/abs",
        "-Xcompiler=-I/abs",
        "-Xcompiler -Wall,-I/abs",
        "--compiler-options=-include,/abs/n.h",
        "-Xcompiler=-Wp,-I/abs",
        "--pre-include=/abs/n.h",
        "--options-file /abs/flags",
        "/abs/other.cu",
    ];
    for flag in flags {
        check(program("int main() {}", &format!("flags: '{flag}'"))).says("invalid-experiment");
        let in_row = format!("rows: {{r: {{flags: '{flag}'}}}}");
        check(program("int main() {}", &in_row)).says("invalid-experiment");
    }
    let usual = "flags: -lcublas -O3 -Xcompiler=-fopenmp,-Wall -DNAME=I";
    check(program("int main() {}", usual)).never_says("invalid-experiment");

    let includes = [
        "#include </abs/n.h>",
        "#include \"/abs/n.h\"",
        "#  include <../../abs/n.h>",
        "#include_next </abs/n.h>",
        "#define PATH </abs/n.h>\n#include PATH",
    ];
    for include in includes {
        let book = Book::new().entry("a", program(&format!("{include}\nint main() {{}}"), ""));
        book.run(&["measure", "--compile-only"]).exits(1).never_says("compile-error");
    }
}

#[test]
fn a_shown_file_goes_by_its_path_or_its_name() {
    let entry = |files: &[&str], code: &str| {
        let blocks: String = files.iter().map(|it| format!("```cuda file={it}\n```\n\n")).collect();
        draft("A", "", &format!("{blocks}```measure\nid: t\ncode: {code}\n{LAUNCH}```"))
    };
    let run = |entry| {
        let book = Book::new().with("code/a.cu", KERNEL).with("other/a.cu", KERNEL);
        book.entry("a", entry).run(&["check"])
    };
    for (file, code) in
        [("../code/a.cu", "a.cu"), ("/code/a.cu", "a.cu"), ("/code/a.cu", "/code/a.cu")]
    {
        run(entry(&[file], code)).never_says("invalid-experiment").never_says("broken-include");
    }
    let both = ["../code/a.cu", "../other/a.cu"];
    run(entry(&both, "../other/a.cu")).never_says("invalid-experiment");
    run(entry(&both, "a.cu")).says("several files named `a.cu`");
    run(entry(&["/../outside.cu"], "outside.cu")).says("outside the book");
}
