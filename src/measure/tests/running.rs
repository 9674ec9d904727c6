//! Saving, checking, and recovery from worker failures.

use serde_json::json;

use super::*;
use crate::measure::report::Conclusion;
use crate::measure::report::Outcome::*;

const TIMED: &str = "columns: {time: time_us}";

#[test]
fn a_run_is_saved_once_with_its_transcript() {
    let book = TestBook::new(&[block("t", "works", 2, TIMED)]);
    let first = book.save();
    assert_eq!((first.outcomes(), first.summary.conclusion()), (vec![Saved], Conclusion::Success));
    assert_eq!(first.reports[0].record, Some(record_path("t")));
    let stored = book.stored("t");
    assert_eq!(
        book.cells("t")["result"]["time"],
        json!({"median": {"real": "200.0"}, "spread": 0.001})
    );
    assert_eq!((&stored["date"], &stored["compiler"]), (&json!("2030-01-02"), &json!("Fake 13.0")));
    assert!(stored["transcript"].to_string().contains("result: works<<<2, 1>>>()"));

    let before = book.records();
    assert_eq!(book.run(&options(Action::Save, &["slowdown=1.02"])).outcomes(), [Unchanged]);
    assert_eq!(book.records(), before);
    let slower = book.run(&options(Action::Save, &["slowdown=1.5"]));
    assert_eq!(slower.reports[0].changes, ["result.time was 200, is now 300"]);
}

#[test]
fn check_writes_nothing_and_names_what_differs() {
    let book = TestBook::new(&[block("t", "works", 1, TIMED)]);
    let check = |settings: &[&str]| book.run(&options(Action::Check, settings));
    assert_eq!(
        check(&[]).messages(),
        ["`t` has no fresh record on Fake GPU with CUDA 13.0 to check against"]
    );
    assert!(book.records().is_empty());
    book.save();
    let before = book.records();
    assert_eq!(check(&["slowdown=1.04"]).outcomes(), [Matches]);
    let slower = check(&["slowdown=1.15"]);
    assert_eq!(
        (slower.outcomes(), slower.summary.conclusion()),
        (vec![Differs], Conclusion::BookHasErrors)
    );
    assert!(slower.messages()[0].ends_with("result.time was 100, is now 115"));
    assert_eq!(book.records(), before);
}

#[test]
fn stale_runs_only_experiments_without_a_fresh_record_on_this_gpu() {
    let book =
        TestBook::new(&[block("kept", "works", 1, TIMED), block("edited", "works", 2, TIMED)]);
    let stale = |settings: &[&str]| {
        let output = book.run(&Options { only_stale: true, ..options(Action::Save, settings) });
        output.reports.into_iter().map(|report| report.name).collect::<Vec<_>>()
    };
    book.save();
    assert_eq!(stale(&[]), [""; 0]);
    book.replace("entries/a.md", "grid: 2", "grid: 3");
    assert_eq!(stale(&[]), ["a#edited"]);
    assert_eq!(stale(&["gpu=Other"]), ["a#kept", "a#edited"]);
}

#[test]
fn the_worker_restarts_after_a_fault_crash_or_timeout() {
    let shown =
        "rows:\n  bad: {kernel: faults, may_fault: true}\n  good: {}\ncolumns: {status: status}";
    let book = TestBook::new(&[
        block("fault", "faults", 1, ""),
        block("crash", "crashes", 1, ""),
        block("slow", "hangs", 1, "timeout: 0.5"),
        block("shown", "works", 1, shown),
    ]);
    let output = book.save();
    assert_eq!(output.outcomes(), [Failed, Failed, Failed, Saved]);
    let messages = [
        "`fault` faulted with CUDA_ERROR_ILLEGAL_ADDRESS",
        "`crash` could not run: its worker process crashed",
        "`slow` was stopped after 0.5 s",
    ];
    assert_eq!(output.messages(), messages);
    let rows = json!({"bad": {"status": "CUDA_ERROR_ILLEGAL_ADDRESS"}, "good": {"status": "ok"}});
    assert_eq!(book.cells("shown"), rows);
}

#[test]
fn a_launch_that_may_have_lost_lines_runs_again_with_a_larger_buffer() {
    let book =
        TestBook::new(&[block("t", "prints", 3000, ""), block("loud", "prints", 200_000, "")]);
    assert_eq!(book.save().messages(), ["`loud` printed more than 1 MiB"]);
    let output = book.stored("t")["results"]["output"].take();
    assert_eq!((output.as_array().unwrap().len(), &output[0]), (3000, &json!("line 0")));
}

#[test]
fn buffers_are_reduced_on_the_host_in_their_own_type() {
    let table = |scalar: &str, len: u32| {
        let columns = "columns:\n  sum: sum(x)\n  min: min(x)\n  max: max(x)\n  distinct: distinct(x)\n  list: list(x, 3)\n  third: x[2]";
        block(
            scalar,
            "works",
            1,
            &format!("args: {{x: {{type: {scalar}, len: {len}}}}}\n{columns}"),
        )
    };
    let book = TestBook::new(&[
        table("int", 5),
        table("uint8_t", 300),
        table("half", 5),
        table("size_t", 5),
    ]);
    assert_eq!(book.save().messages(), ["`size_t` has a `sum(x)` that overflows 64 bits"]);
    let row = |id| {
        let cells = book.cells(id)["result"].take();
        json!(cells.as_object().unwrap().values().collect::<Vec<_>>())
    };
    assert_eq!(row("int"), json!([5, -1, 3, 5, "-1, 0, 1", 1]));
    assert_eq!(row("uint8_t"), json!([33_798, 0, 255, 256, "255, 0, 1", 1]));
    let [sum, min, max, last] = ["5.0", "-1.0", "3.0", "1.0"].map(|real| json!({ "real": real }));
    assert_eq!(row("half"), json!([sum, min, max, 5, "-1, 0, 1", last]));
}

#[test]
fn a_false_claim_is_stored_and_reported() {
    let book = TestBook::new(&[block("t", "works", 1, &format!("{TIMED}\nexpect: time < 50"))]);
    let output = book.save();
    assert_eq!(
        (output.outcomes(), output.summary.conclusion()),
        (vec![Saved], Conclusion::BookHasErrors)
    );
    assert_eq!(
        output.messages(),
        ["`time < 50` is false on Fake GPU with CUDA 13.0: expected < 50, found 100"]
    );
}
