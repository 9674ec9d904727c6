//! Records: the edits that a digest detects or allows, and migration from older formats.

use serde_json::Value as Json;

use super::*;
use crate::assessment::{self, Assessment};
use crate::measure::report::Outcome::*;
use crate::site::NullSink;
use crate::support::diagnostic::Code;

const LEGACY: &str = "measurements/a/fake-gpu-cuda13.0.json";

fn measured() -> TestBook {
    let timed = "columns: {time: time_us}";
    let book = TestBook::new(&[block("one", "works", 1, timed), block("two", "works", 2, timed)]);
    assert_eq!(book.save().outcomes(), [Saved, Saved]);
    book
}

/// The `invalid-record` errors that `build` would report.
fn problems(book: &TestBook) -> Vec<String> {
    let loaded = Book::<crate::book::Entry>::load(&book.files(), &Silent);
    let problems =
        loaded.entries[0].diagnostics.iter().filter(|problem| problem.code == Code::InvalidRecord);
    problems
        .map(|problem| format!("{}:{} {}", problem.at.file, problem.at.line, problem.message))
        .collect()
}

/// Replaces the stored runs with a synthetic format 1 file that has the same results.
fn convert_to_format_1(book: &TestBook, ids: &[&str]) {
    let run = |&id: &&str| {
        let mut run = book.stored(id);
        let kept = ["driver", "compiler", "flags", "date", "fingerprint"];
        run.as_object_mut().unwrap().retain(|key, _| kept.contains(&key.as_str()));
        run["results"] = serde_json::json!({ "rows": book.cells(id) });
        std::fs::remove_file(book.0.path().join(record_path(id))).unwrap();
        (id.to_owned(), run)
    };
    let mut record = book.stored(ids[0]);
    let kept = ["gpu", "compute_capability", "sm_count", "cuda"];
    record.as_object_mut().unwrap().retain(|key, _| kept.contains(&key.as_str()));
    (record["format"], record["experiments"]) = (1.into(), ids.iter().map(run).collect());
    book.write(LEGACY, &record.to_string());
    book.write(&LEGACY.replace(".json", ".txt"), "Made up.\n");
}

#[test]
fn a_manually_edited_record_is_an_error_and_is_not_overwritten() {
    let edits = [
        ("\"real\": \"200.0\"", "\"real\": \"150.0\"", "`two` was changed"),
        ("\"sm_count\": 10", "\"sm_count\": 132", "`two` was changed"),
        ("\"date\": \"2030", "\"date\": \"2031", "`two` was changed"),
        ("works<<<2, 1>>>()", "works<<<2, 1>>>(), checked twice", "`two` was changed"),
        ("\"method\"", "\"migrated_from\": 1, \"method\"", "`two` was changed"),
        ("Fake GPU", "Other", "or copied from another record"),
        ("\"format\": 3", "\"format\": 1", "this record is damaged"),
        ("\"digest\"", "\"layout\"", "`two` was changed"),
    ];
    for (from, to, message) in edits {
        let (book, path) = (measured(), record_path("two"));
        book.replace(&path, from, to);
        let problems = problems(&book);
        assert!(problems[0].starts_with(&path) && problems[0].contains(message), "{problems:?}");
        let before = book.records();
        assert!(book.save().reports.is_empty());
        assert_eq!(book.records(), before);
    }
}

#[test]
fn a_record_cannot_be_copied_under_another_name() {
    let book = measured();
    book.write("measurements/a/other-cuda13.0.one.json", &book.read(&record_path("one")));
    assert!(problems(&book)[0].ends_with("would be named `fake-gpu-cuda13.0.one.json`"));
}

#[test]
fn saving_a_run_writes_only_its_own_file() {
    let book = measured();
    convert_to_format_1(&book, &["one", "two"]);
    let mut expected = book.records();
    book.write("entries/a.md", &(book.read("entries/a.md") + &block("three", "works", 3, "")));
    book.run(&Options { only_stale: true, ..options(Action::Save, &[]) });
    expected.insert(record_path("three"), book.read(&record_path("three")));
    assert_eq!(book.records(), expected);
}

#[test]
fn a_new_run_replaces_one_without_a_digest_and_migrate_drops_the_old_one() {
    let book = measured();
    convert_to_format_1(&book, &["one", "two"]);
    book.replace("entries/a.md", "works, grid: 2", "faults, grid: 2");
    assert_eq!(book.save().outcomes(), [Saved, Failed]);
    let loaded = Book::<crate::book::Entry>::load(&book.files(), &Silent);
    assert_eq!(loaded.entries[0].records.runs[0].fresh[0].path(), record_path("one"));

    let migration = super::super::migrate::run(&Book::<ParsedEntry>::load(&book.files(), &Silent));
    assert_eq!((migration.runs, migration.superseded), (1, 1));
    assert_eq!(Vec::from_iter(book.records().into_keys()), ["one", "two"].map(record_path));
    let origins = ["one", "two"].map(|id| book.stored(id)["migrated_from"].take());
    assert_eq!(origins, [Json::Null, 1.into()]);
    assert_eq!(problems(&book), [""; 0]);
}

#[test]
fn stale_measures_an_outdated_run_again() {
    let book = measured();
    book.replace(
        "entries/a.md",
        "__global__ void works() {}",
        "__global__ void works() { __LINE__; }",
    );
    book.save();
    let only_stale = Options { only_stale: true, ..options(Action::Save, &[]) };
    assert!(book.run(&only_stale).reports.is_empty());
    convert_to_format_1(&book, &["one"]);
    super::super::migrate::run(&Book::<ParsedEntry>::load(&book.files(), &Silent));
    assert_eq!(book.run(&options(Action::Check, &[])).outcomes(), [Differs, Matches]);
    assert_eq!(book.run(&only_stale).outcomes(), [Saved]);

    book.replace("entries/a.md", "```cuda name=k", "A new paragraph.\n\n```cuda name=k");
    assert_eq!(book.run(&only_stale).outcomes(), [Saved, Saved]);
}

#[test]
fn line_numbers_in_results_are_updated_when_code_moves() {
    let book = TestBook::new(&[block(
        "t",
        "works",
        1,
        "columns: {place: '\"at entries/a.md:8, not entries/a.md:2\"'}",
    )]);
    book.save();
    book.replace("entries/a.md", "```cuda name=k\n", "New.\n\n```cuda name=k\n// Also new.\n");
    let loaded = Book::<crate::book::Entry>::load(&book.files(), &Silent);
    let table = loaded.entries[0].records.tables[0].as_ref().unwrap();
    assert_eq!(
        loaded.entries[0].records.bodies(table)[0].rows[0].cells[0].text,
        "at entries/a.md:11, not entries/a.md:2"
    );
}

#[test]
fn a_file_that_changes_after_it_was_checked_is_not_published() {
    let (book, path) = (measured(), record_path("one"));
    let options = assessment::Options { preview: true, ..Default::default() };
    let mut assessment = Assessment::new(&book.files(), options, &Silent);
    assessment.render(&NullSink);
    assert!(!assessment.has_errors());

    book.replace(&path, "2030-01-02", "2031-01-02");
    assessment.render(&NullSink);
    let errors = assessment.diagnostics.iter().filter(|problem| problem.is_error());
    let output: Vec<_> =
        errors.map(|error| format!("{}: {}", error.at.file, error.message)).collect();
    assert_eq!(output, [format!("{path}: this file changed while the site was being built")]);
}
