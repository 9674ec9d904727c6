//! Older formats, `migrate`, JSON formatters, and runs that a fixed bug could have changed.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{ENTRY, RECORD, measured};
use crate::pull_requests::{changes, commit};
use crate::scratch::{BYLINE, Book, assert_has, assert_lacks, signed};

/// The preview's HTML pages. Downloads are excluded, because they contain the records themselves.
fn pages(book: &Book) -> BTreeMap<String, String> {
    book.run(&["build", "--drafts"]).exits(0);
    let files = book.files("preview").into_iter().filter(|(path, _)| path.ends_with(".html"));
    files.map(|(path, bytes)| (path, String::from_utf8(bytes).unwrap())).collect()
}

fn edit_json(book: &Book, path: &str, edit: impl FnOnce(&mut Value)) {
    let mut json: Value = serde_json::from_str(&book.read(path)).unwrap();
    edit(&mut json);
    book.write(path, json.to_string());
}

fn sort_keys_of_every_record(book: &Book) {
    for name in book.files("measurements").keys().filter(|name| name.ends_with(".json")) {
        edit_json(book, &format!("measurements/{name}"), Value::sort_all_objects);
    }
}

/// Edits a cell, and hides the edit by marking the run as format 1.
fn edit_and_drop_digest(book: &Book) {
    edit_json(book, RECORD, |record| {
        let run = &mut record["experiments"]["coverage"];
        run["results"]["rows"]["wide"]["idle"] = 987.into();
        run.as_object_mut().unwrap().retain(|key, _| key != "digest" && key != "transcript");
        run["format"] = 1.into();
    });
}

#[test]
fn migrate_changes_no_page_and_a_second_run_changes_nothing() {
    for fixture in ["record-v1", "record-v1-spellings", "record-v2", "listings"] {
        let book = Book::empty().copy(&format!("tests/fixtures/{fixture}"), ".");
        let before = pages(&book);
        book.run(&["migrate"]).exits(0).says("Migrated ");
        let records = book.files("measurements");
        for (path, bytes) in &records {
            assert_eq!(serde_json::from_slice::<Value>(bytes).unwrap()["format"], 3, "{path}");
        }
        assert!(pages(&book) == before, "{fixture}");
        book.run(&["migrate"]).exits(0).says("Nothing needs migrating");
        assert!(book.files("measurements") == records, "{fixture}");
    }
}

#[test]
fn an_interrupted_migration_loses_nothing_and_the_next_completes_it() {
    let book = Book::empty().copy("tests/fixtures/record-v2", ".");
    let (before, old_files) = (pages(&book), book.files("measurements"));
    let migrated = book.migrate().files("measurements");
    for (path, bytes) in &old_files {
        book.write(&format!("measurements/{path}"), bytes);
    }
    let unwritten = migrated.keys().next().unwrap();
    std::fs::remove_file(book.path(&format!("measurements/{unwritten}"))).unwrap();
    assert!(pages(&book) == before);
    book.run(&["migrate"]).exits(0).says("Migrated 1 run from").never_says("Dropped");
    assert!(book.files("measurements") == migrated);
}

#[test]
fn migrate_leaves_an_edited_record_and_migrates_the_others() {
    let book = measured();
    book.replace(RECORD, "\"idle\": 48", "\"idle\": 47");
    let edited = book.read(RECORD);
    book.run(&["migrate"]).exits(1).says("was changed after").says("Migrated 2 runs from 1 file");
    assert_eq!(book.read(RECORD), edited);
}

#[test]
fn sorting_the_keys_of_every_record_changes_no_page() {
    for is_migrated in [false, true] {
        let book = Book::empty().copy("tests/fixtures/record-v2", ".");
        if is_migrated {
            book.migrate();
        }
        let before = pages(&book);
        sort_keys_of_every_record(&book);
        assert!(pages(&book) == before, "migrated: {is_migrated}");
    }
}

#[test]
fn a_run_with_no_digest_is_published_only_after_migrate() {
    let book = measured();
    edit_and_drop_digest(&book);
    let report = book.check();
    report.has("error missing-digest entries/buffers.md:17", "glossgen migrate");
    assert_eq!(report.state("buffers"), "refused");
    assert_has(&pages(&book)["buffers/index.html"], "987");

    book.run(&["migrate"]).exits(0).says("buffers/nvidia-h200-cuda13.0.coverage.json");
    assert_has(&book.page("buffers"), "987");
    book.run(&["status"]).says("it was stored with no digest");
}

#[test]
fn a_run_with_no_digest_cannot_be_quoted_or_borrowed() {
    let figure = "```figure\ntype: table\ntable: copy#ours\nalt: A table.\n```";
    for body in ["`{measured} copy#ours.copy.speed`", figure] {
        let book = Book::empty()
            .copy("tests/fixtures/record-v1", ".")
            .entry("reader", signed("Reader", "summary: S.\n", body));
        assert_eq!(book.check().state("reader"), "refused", "{body}");
        book.run(&["build"]).exits(1).says("has no digest");
        assert_has(&book.migrate().page("reader"), "4,268");
    }
}

#[test]
#[ignore = "needs git"]
fn a_comparison_lists_each_run_that_lost_its_digest_or_was_migrated() {
    let book = measured();
    commit(&book);
    let notes = |topic: &str| -> Vec<String> {
        let changes = changes(&book, &[]);
        let notes = changes["notes"].as_array().unwrap().iter();
        let notes = notes.filter(|note| note["topic"] == topic);
        notes.map(|note| note["detail"].as_str().unwrap().to_owned()).collect()
    };
    assert_eq!((notes("unverified-run"), notes("migrated-run")), (vec![], vec![]));
    edit_and_drop_digest(&book);
    assert_eq!(notes("unverified-run"), ["`coverage` lost its digest"]);
    book.migrate();
    assert_eq!(notes("unverified-run"), ["`coverage` lost its digest, and was then migrated"]);
    assert_eq!(notes("record"), [""; 0]);
    let migrated = notes("migrated-run");
    assert!(
        migrated.contains(&"`ours` was migrated, with the same results as at the base".to_owned())
    );
    book.run(&["check", "--base", "HEAD", "--format", "markdown"])
        .says("### Runs that may have been edited");
}

/// A book whose only program has a fake run from glossgen 0.1, which logged `transcript`.
fn old_run(code: &str, transcript: &str) -> Book {
    let body = format!("```cuda name=p\n{code}\n```\n\n```measure\nid: t\nprogram: p\n```");
    let book =
        Book::new().entry("a", format!("---\ntitle: A\n{BYLINE}---\n\nAn entry.\n\n{body}\n"));
    let setup = serde_json::json!([[code], [], [], ["program", "text", [], 0]]);
    let run = serde_json::json!({
        "driver": "1", "compiler": "made up", "flags": "", "date": "2026-01-02",
        "fingerprint": super::made_up::hash(&setup), "results": {"output": ["quokka"]},
    });
    let record = serde_json::json!({
        "gpu": "Example", "compute_capability": "9.0", "sm_count": 1, "cuda": "13.0",
        "experiments": {"t": run},
    });
    book.write("measurements/a/example-cuda13.0.json", record.to_string());
    book.write("measurements/a/example-cuda13.0.txt", format!("\n## t\n  {transcript}\n"));
    book.add_digests();
    book
}

#[test]
fn a_run_that_a_corrected_fault_could_have_changed_is_stale_but_shown_in_the_preview() {
    old_run("int main(){return 0;}", "ran").check().is_clean();
    let book = old_run("int main(){return __LINE__;}", "ran");
    for _ in ["before", "after migrate"] {
        book.check().has("error stale-measurement entries/a.md:14", "depend on line numbers");
        let page = &pages(&book)["a/index.html"];
        assert_has(page, "quokka");
        assert_has(page, "These results are out of date");
        book.migrate();
    }
}

#[test]
fn standard_error_that_an_old_run_logged_is_not_published() {
    let book = old_run("int main(){return 0;}", "$ ./p\n  stderr: wombat\n  exit status 0");
    book.run(&["build"]).exits(0);
    assert_has(&book.read("public/_glossgen/evidence/a/index.html"), "exit status 0");
    for bytes in book.files("public").values() {
        assert_lacks(&String::from_utf8_lossy(bytes), "wombat");
    }
}

#[test]
fn migrate_lapses_no_seal() {
    let book = measured();
    book.run(&["sign", "buffers", "--reviewer", "Ben Sample"]).exits(0);
    assert_has(&book.read(ENTRY), "seal: v2-");
    assert_eq!(book.migrate().check().is_clean().state("buffers"), "published");
}

#[test]
fn a_failed_build_whose_transcript_reports_a_full_disk_is_stale() {
    let book = Book::empty().copy("tests/fixtures/listings", ".");
    book.check().is_clean();
    let transcript = "measurements/listings/no-gpu-cuda13.0.txt";
    book.replace(transcript, "## errors\n", "## errors\n  fatal error: No space left on device\n");
    let report = book.add_digests().check();
    assert_eq!(report.codes(), ["stale-measurement"]);
    assert_has(report.diagnostics()[0]["message"].as_str().unwrap(), "a failure of the machine");
}

#[test]
#[ignore = "needs git"]
fn a_comparison_shows_the_text_that_a_new_run_printed() {
    let book = old_run("int main(){return 0;}", "ran");
    std::fs::rename(book.path("measurements"), book.path("../later")).unwrap();
    commit(&book);
    std::fs::rename(book.path("../later"), book.path("measurements")).unwrap();
    book.run(&["check", "--base", "main"]).says("t.output on Example, CUDA 13.0: (none) -> quokka");
}
