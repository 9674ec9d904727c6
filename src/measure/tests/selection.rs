//! Running on other GPUs: skipping experiments, scoping claims, and distinguishing noise from
//! change.

use super::*;
use crate::measure::report::Conclusion;
use crate::measure::report::Outcome::*;

#[test]
fn an_experiment_with_unmet_needs_is_skipped_with_a_reason() {
    let needs = [
        ("{compute_capability: 8.0+}", Some("needs compute capability 8.0+, and this has 7.5")),
        ("{gpu: [H100, Hopper]}", Some("needs H100 or Hopper, and this is Fake GPU")),
        ("{cuda: 12}", Some("needs CUDA 12, and this is CUDA 13.0")),
        ("{memory: 40 GiB}", Some("needs 40 GiB of memory, and this has 16 GiB")),
        ("{gpu: Turing, compute_capability: 7, cuda: 12.6+, memory: 8 GB}", None),
    ];
    for (needs, reason) in needs {
        let book = TestBook::new(&[block("t", "works", 1, &format!("needs: {needs}"))]);
        for action in [Action::Save, Action::Check] {
            let output = book.run(&options(action, &["capability=7.5"]));
            assert_eq!(
                (output.reports[0].reason.as_deref(), output.summary.conclusion()),
                (reason, Conclusion::Success)
            );
        }
        assert_eq!(book.records().is_empty(), reason.is_some());
    }
}

#[test]
fn compile_only_takes_several_targets_and_skips_those_that_do_not_apply() {
    let book = TestBook::new(&[block(
        "t",
        "works",
        1,
        "needs: {compute_capability: 9.0, gpu: H100, memory: 1 GiB}",
    )]);
    let targets = vec!["sm_75".to_owned(), "sm_90".to_owned()];
    let output = book.run(&Options { targets, ..options(Action::CompileOnly, &[]) });
    let outcomes: Vec<_> =
        output.reports.iter().map(|report| (&*report.name, report.outcome)).collect();
    assert_eq!(outcomes, [("a#t for sm_75", Skipped), ("a#t for sm_90", Compiled)]);
}

#[test]
fn an_unsupported_gpu_is_a_missing_requirement() {
    let book = TestBook::new(&[block("t", "works", 1, "")]);
    let output = book.run(&options(Action::Save, &["capability=7.0"]));
    assert_eq!(
        (output.messages(), output.summary.conclusion()),
        (vec!["Fake 13.0 does not know sm_70"], Conclusion::MissingRequirements)
    );
}

#[test]
fn a_claim_that_fails_on_a_new_gpu_suggests_scoping_it() {
    let book =
        TestBook::new(&[block("t", "works", 1, "columns: {time: time_us}\nexpect: time < 150")]);
    book.save();
    let output = book.run(&options(Action::Save, &["gpu=Slow One", "slowdown=2"]));
    let help = &output.summary.problems.first().unwrap().help;
    assert!(
        help.starts_with("it holds on Fake GPU with CUDA 13.0;")
            && help.contains("`gpu: [Fake GPU]`"),
        "{help}"
    );
    book.replace(
        "entries/a.md",
        "expect: time < 150",
        "expect:\n  - claim: time < 150\n    gpu: [Fake GPU]",
    );
    assert_eq!(book.save().summary.conclusion(), Conclusion::Success);
}

#[test]
fn check_retries_a_timing_in_a_new_process() {
    let book =
        TestBook::new(&[block("t", "works", 1, "columns: {time: time_us}\nexpect: time < 110")]);
    book.save();
    let once = format!("slow_once={}", book.0.path().join("was-slow").display());
    let noisy = book.run(&options(Action::Check, &["slowdown=1.15", &once]));
    assert_eq!((noisy.outcomes(), noisy.messages()), (vec![Matches], vec![]));
    assert_eq!(noisy.reports[0].reason.as_deref(), Some("after 2 runs"));
    let slower = book.run(&options(Action::Check, &["slowdown=1.15"]));
    assert_eq!((slower.outcomes(), slower.messages().len()), (vec![Differs], 2));
}

#[test]
fn check_retries_a_claim_about_self_timed_code() {
    for tolerance in ["tolerance: 100%", "varies: true"] {
        let keys = format!(
            "args: {{x: {{type: int, len: 1}}}}\ncolumns: {{time: {{value: sum(x), {tolerance}}}}}\nexpect: time < 110"
        );
        let book = TestBook::new(&[block("t", "clocks", 1, &keys)]);
        book.save();
        let once = format!("slow_once={}", book.0.path().join("was-slow").display());
        let noisy = book.run(&options(Action::Check, &["slowdown=1.5", &once]));
        assert_eq!((noisy.outcomes(), noisy.messages()), (vec![Matches], vec![]));
        let slower = book.run(&options(Action::Check, &["slowdown=1.5"]));
        assert_eq!(slower.summary.conclusion(), Conclusion::BookHasErrors);
        assert_eq!(slower.reports[0].reason.as_deref(), Some("after 4 runs"));
    }
}

#[test]
fn compare_shows_the_records_without_checking_them() {
    let book =
        TestBook::new(&[block("t", "works", 1, "columns: {time: time_us}\nexpect: time < 110")]);
    book.save();
    let before = book.records();
    let output = book.run(&options(Action::Compare, &["gpu=Mine", "slowdown=3"]));
    let (mine, (platform, theirs)) =
        (&output.reports[0].table.as_ref().unwrap().1, &output.reports[0].published[0]);
    assert_eq!(
        [&mine.rows[0].cells[0].text, platform, &theirs.rows[0].cells[0].text],
        ["300", "Fake GPU with CUDA 13.0", "100"]
    );
    assert_eq!((output.summary.conclusion(), book.records()), (Conclusion::Success, before));
}
