//! Counters, sanitizer verdicts and SASS, from tools that behave as they do on other machines.

use super::book;
use crate::fake::{Card, H100, Machine, RTX_5090, SPARK, T4, add_tool, beside, glossgen, run};
use crate::nvrtc::host::{compiled, stored};
use crate::scratch::{Book, Run, assert_has};

/// A kernel experiment with these `keys`. `settings` sets the variables of ncu.sh.
fn profiled(card: Card, settings: &str, keys: &str) -> Book {
    let book = book(&Machine::with(&[card]), keys);
    add_tool(&book, "ncu", &format!("{settings}\n{}", include_str!("ncu.sh")));
    book
}

/// A program experiment with these `keys`, whose executable is the shell script `script`.
fn program(script: &str, keys: &str) -> Book {
    let book = Book::new().entry("a", crate::nvrtc::program("int main() {}", keys));
    Machine::with(&[H100]).install(&book);
    add_tool(&book, "built", script);
    let nvcc = "[ \"$1\" = --version ] && echo 'release 13.0, V13.0.88' && exit\n\
        while [ \"$1\" != -o ]; do shift; done\ncp \"${0%/*}/built\" \"$2\"";
    add_tool(&book, "nvcc", nvcc);
    book
}

/// Adds a tool that sets `$log` and then runs `script`, with the program's command in `$@`.
fn add_wrapper(book: &Book, name: &str, script: &str) {
    let start = "case $* in *--version) echo 'Version 2025.3.1.0' && exit ;; esac\n\
        while [ \"$1\" != --log-file ]; do shift; done\nlog=$2\nshift 2";
    add_tool(book, name, &format!("{start}\n{script}"));
}

const STALLS_AND_BYTES: &str = "columns: {top: counter.top_stall, read: counter.dram_read_bytes}";

#[test]
fn a_plain_counter_reads_each_chips_own_metrics() {
    let cases = [
        (T4, "LACKS='gmma bytes_op_' LARGEST=imc_miss", "imc_miss"),
        (H100, "LACKS=bytes_op_ LARGEST=gmma", "gmma"),
        (RTX_5090, "LACKS='gmma imc_miss dram__bytes_read' LARGEST=membar", "membar"),
    ];
    for (card, settings, top) in cases {
        let keys = format!("{STALLS_AND_BYTES}\nexpect: ['top == \"{top}\"', read == 89856]");
        run(&profiled(card, settings, &keys), &["measure"]).exits(0).says("1 saved");
    }
}

#[test]
fn a_cell_says_that_the_card_lacks_its_counter() {
    let keys = "columns:\n  read: {value: counter.dram_read_bytes, format: bytes}\n  \
        share: 100.0 * counter.dram_bytes / 4096\n  gmma: counter.stall_gmma\n  twice: 2 * read\n  \
        hits: counter.l2_hit_rate\nexpect: [hits == 76.4, read == none, twice == none]";
    let book = profiled(SPARK, "LACKS='dram_ gmma imc_miss'", keys);
    run(&book, &["measure"]).exits(0).says("not on this GPU");
    run(&book, &["measure", "--check"]).exits(0).says("1 as recorded");
    run(&book, &["build", "--drafts"]).exits(0);
    assert_eq!(book.read("preview/a/index.html").matches(">not on this GPU<").count(), 3);
    book.replace("entries/a.md", "read == none", "read > 0");
    run(&book, &["check"]).says("false-claim").says("found none");
}

#[test]
fn a_metric_that_ncu_omits_is_the_entrys_fault_only_if_the_entry_names_it() {
    let measure = |counter: &str| {
        let keys = format!("columns: {{bytes: counter.{counter}}}");
        run(&profiled(H100, "LACKS=dram_", &keys), &["measure"])
    };
    measure("dram_bytes").exits(3).says("reported no `dram__bytes.sum`");
    measure("dram__bytes.sum").exits(1).says("has no metric `dram__bytes.sum`");
}

const NUMBERS: &str = "columns:\n  hits: {value: counter.l2_hit_rate}\n  count: {value: counter.instructions}\n\
    expect: [hits == 76.4, count == 89856]";

#[test]
fn no_tool_sees_the_users_locale() {
    let refuses_german = "env | grep -q de_DE && exit 1";
    let book = profiled(H100, refuses_german, NUMBERS);
    let mut command = glossgen(&book, &["measure"]);
    command.envs(["LANG", "LANGUAGE", "LC_ALL", "LC_NUMERIC"].map(|name| (name, "de_DE.UTF-8")));
    Run::from(command.output().unwrap()).exits(0).says("1 saved");
}

#[test]
fn counters_are_right_in_a_locale_that_the_block_sets() {
    let book = program("", &format!("with: {{env: {{LC_ALL: de_DE.UTF-8}}}}\n{NUMBERS}"));
    add_tool(&book, "ncu", include_str!("ncu.sh"));
    run(&book, &["measure"]).exits(0).says("1 saved");
}

#[test]
fn an_ncu_that_writes_no_counters_saves_nothing() {
    let scripts = ["exit 0", "exit 1", "\"$@\"", "echo '==PROF== Connected' >\"$log\"; \"$@\""];
    for book in [program("", NUMBERS), book(&Machine::with(&[H100]), NUMBERS)] {
        for script in scripts {
            add_wrapper(&book, "ncu", script);
            run(&book, &["measure"]).exits(3).says("exited before it wrote any counters");
            assert!(!book.exists("measurements"), "{script}");
        }
    }
}

#[test]
fn a_program_that_fails_only_under_ncu_has_no_counters() {
    let book = program("[ -z \"$PROFILED\" ]", NUMBERS);
    add_tool(&book, "ncu", &format!("export PROFILED=1\n{}", include_str!("ncu.sh")));
    run(&book, &["measure"]).exits(1).says("ended with exit status: 1");
    assert!(!book.exists("measurements"));
}

/// Measures a program under a sanitizer that reports `lines` and exits with `status`.
fn sanitized(lines: &[&str], status: u8) -> (Book, Run) {
    let book = program("", "columns: {verdict: {value: memcheck.verdict}}");
    let report: String = lines.iter().map(|line| format!("========= {line}\n")).collect();
    let script = format!("cat >\"$log\" <<'END'\n{report}END\nexit {status}");
    add_wrapper(&book, "compute-sanitizer", &script);
    let run = run(&book, &["measure"]);
    (book, run)
}

#[test]
fn a_program_that_dies_under_the_sanitizer_is_not_clean() {
    let died = "Error: process didn't terminate successfully";
    let hint = "    The application may have hit an error when dereferencing Unified Memory.";
    let failed = "Target application returned an error";
    let early = "Error: Target application terminated before first instrumented API call";
    let summary = "ERROR SUMMARY: 0 errors";
    let deaths: [(&[&str], u8); 4] = [
        (&[died, failed, summary], 0),
        (&[died, hint, failed, summary], 11),
        (&[early, summary], 0),
        (&[failed, summary], 1),
    ];
    for (lines, status) in deaths {
        let (book, run) = sanitized(lines, status);
        run.exits(1).says("program-failed");
        assert!(!book.exists("measurements"), "{lines:?}");
    }
    let (book, run) = sanitized(&[summary], 0);
    run.exits(0);
    assert_has(&stored(&book), "clean");

    let finding = ["Invalid __global__ write", "    at k()", died, hint, "ERROR SUMMARY: 1 error"];
    let (book, run) = sanitized(&finding, 11);
    run.exits(0);
    assert_has(&stored(&book), "Invalid __global__ write");
}

#[test]
fn a_program_that_is_meant_to_fail_can_be_clean() {
    let book = program("exit 2", "columns: {verdict: {value: memcheck.verdict}}\nexit_status: 2");
    let script = "echo '========= ERROR SUMMARY: 0 errors' >\"$log\"; \"$@\"";
    add_wrapper(&book, "compute-sanitizer", script);
    run(&book, &["measure"]).exits(0).says("clean");
}

#[test]
fn a_program_does_not_load_the_toolkits_stubs() {
    let book = program(
        "echo \"$LD_LIBRARY_PATH\" | grep -c stubs; true",
        "expect: ['number(output) == 0']",
    );
    let folders = ["driver", "toolkit/lib/stubs"].map(|folder| beside(&book, folder));
    let mut command = glossgen(&book, &["measure"]);
    command.env("LD_LIBRARY_PATH", std::env::join_paths(folders).unwrap());
    Run::from(command.output().unwrap()).exits(0).says("1 saved");
}

#[test]
#[ignore = "needs nvcc and nvdisasm"]
fn sass_is_counted_from_a_listing_with_crlf_and_never_from_an_empty_one() {
    let keys = "columns: {stores: 'sass_count(\"STG\")'}\nexpect: [stores == 1]";
    let book = Book::new().entry("a", compiled("__global__ void k(int *x) { *x = 1; }", keys));
    let real = std::env::var("CUDA_HOME").expect("set CUDA_HOME") + "/bin/nvdisasm";
    add_tool(&book, "nvdisasm", &format!("{real} \"$@\" | sed 's/$/\\r/'"));
    run(&book, &["measure"]).exits(0).says("1 saved");
    add_tool(&book, "nvdisasm", &format!("{real} --version"));
    run(&book, &["measure"]).exits(3).says("nvdisasm listed no instruction");
}
