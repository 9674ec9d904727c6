//! Tests which changes lapse a sealed review.

use proptest::prelude::*;
use proptest::sample::select;

use crate::properties::seeded;
use crate::scratch::{Book, signed};

const ENTRY: &str = "entries/scaling.md";
const TEXT: &str = "the text or front matter";
const FILE: &str = "an included file or figure";

fn sealed() -> Book {
    Book::empty().copy("tests/fixtures/sealed-v1", "")
}

#[test]
fn an_entry_sealed_in_format_1_is_still_published() {
    let book = sealed();
    assert!(book.read(ENTRY).contains("\nseal: v1-"));
    assert_eq!(book.check().is_clean().state("scaling"), "published");
}

#[test]
fn a_format_1_entry_that_quotes_values_is_still_published() {
    let book = Book::empty()
        .copy("tests/fixtures/record-v1", "")
        .copy("tests/fixtures/sealed-v1/quoting", "entries");
    assert!(book.read("entries/quoting.md").contains("\nseal: v1-"));
    assert_eq!(book.migrate().check().is_clean().state("quoting"), "published");
}

#[test]
fn a_draft_cannot_inject_text_into_a_value_that_version_1_does_not_cover() {
    let book = Book::empty()
        .copy("tests/fixtures/record-v1", "")
        .copy("tests/fixtures/sealed-v1/quoting", "entries");
    let path = "measurements/copy/nvidia-h200-cuda13.0.json";
    let mut record: serde_json::Value = serde_json::from_str(&book.read(path)).unwrap();
    record["experiments"]["ours"]["results"]["rows"]["copy"]["time"] = "quokka".into();
    book.write(path, record.to_string());
    book.replace("entries/copy.md", "time: time_us", "time: {value: time_us, varies: true}");
    book.migrate().run(&["build"]).exits(1).says("quotes text from a draft");
}

#[test]
fn format_1_entries_that_later_releases_parse_differently_are_still_published() {
    let book = Book::empty()
        .copy("tests/fixtures/record-v1", "")
        .copy("tests/fixtures/sealed-v1-wide", "");
    let report = book.migrate().check();
    for slug in ["addresses", "bold", "derived", "dollars", "habits", "joined", "sentences"] {
        assert!(book.read(&format!("entries/{slug}.md")).contains("\nseal: v1-"));
        assert_eq!(report.state(slug), "published", "{slug}: {:#}", report.0);
    }
}

#[test]
fn a_visible_change_lapses_the_review() {
    let in_entry = [
        ("title: What is", "title: Why"),
        ("term: scaling", "term: scale"),
        ("abbreviation: SC", "abbreviation: SG"),
        ("8.10]", "8.1]"),
        ("one factor.", "two factors."),
        ("kind: lesson", "kind: term"),
        ("Ada Example", "Cy Example"),
        ("Ben Sample", "[Ben Sample, Cy]"),
        ("written: 2026-08-30", "written: 2026-08-31"),
        ("related: [other]", "related: []"),
        ("org/lesson", "org/other"),
        ("owner: true", "owner: false"),
        ("title: A manual", "title: A blog"),
        ("org/manual", "org/blog"),
        ("Supports the", "Refutes the"),
        ("level: 2", "level: 3"),
        ("scales one element", "scales no element"),
        ("`code`.\n", "`code`.\n\n"),
        ("**weight**", "weight"),
        ("other.md#part", "other.md"),
        ("## The code", "### The code"),
        (" region=kernel", ""),
        ("<<<8, 256>>>", "<<<7, 256>>>"),
        ("![Two boxes]", "![Three boxes]"),
        ("n: 2000", "n: 2001"),
        ("[!TIP]", "[!WARNING]"),
        ("| 256 |", "| 128 |"),
        ("A footnote.", "Another footnote."),
    ];
    let in_files = [
        ("entries/scale.cu", "i < n", "i <= n"),
        ("entries/factor.cuh", "2.0f", "3.0f"),
        ("entries/boxes.svg", "teal", "red"),
    ];
    let in_entry = in_entry.map(|(from, to)| (ENTRY, from, to, TEXT));
    for (path, from, to, part) in
        in_entry.into_iter().chain(in_files.map(|(path, from, to)| (path, from, to, FILE)))
    {
        let book = sealed();
        book.replace(path, from, to);
        let run = book.run(&["build"]);
        assert!(
            run.status == Some(1) && run.stderr.contains(&format!("{part} changed")),
            "{from}: {}",
            run.all()
        );
        assert!(!book.exists("public"));
    }
}

#[test]
fn maintenance_and_layout_changes_keep_the_review() {
    let harmless = [
        (ENTRY, "one element, with", "one\nelement,   with"),
        (ENTRY, "`code`.\nA __global__", "`code`. A __global__"),
        (ENTRY, "<details>\n<summary>", "<details>\n  <summary>"),
        (ENTRY, "> Round the grid", "> Round\n> the grid"),
        (ENTRY, "summary: Multiplying *every*", "summary: >\n  Multiplying\n  *every*"),
        (ENTRY, "\nchecked: 2026", "\nchecked: 2021"),
        (ENTRY, "checked: 2026-08-29", "checked: 2021-01-01"),
        (ENTRY, "written: 2026-08-30", "Written-On: 30 August 2026 # by Ada"),
        (ENTRY, "term: scaling\nabbreviation: SC", "abbreviation: 'SC'\nterm: scaling"),
        (ENTRY, "kind: lesson", "kind: lesson\nredirect_from: [scale]\ndraft: false"),
        ("entries/scale.cu", "FACTOR;", "FACTOR;  "),
        ("entries/other.md", "A draft", "Some draft"),
        ("book.toml", "Sealed in", "Renamed, in"),
    ];
    for (path, from, to) in harmless {
        let book = sealed();
        book.replace(path, from, to);
        assert_eq!(book.check().is_clean().state("scaling"), "published", "{to}");
    }
}

#[test]
fn a_renamed_entry_keeps_its_seal() {
    let book = sealed();
    std::fs::rename(book.path(ENTRY), book.path("entries/renamed.md")).unwrap();
    assert_eq!(book.check().is_clean().state("renamed"), "published");
}

#[test]
fn a_reviewer_typed_by_hand_counts_unless_seals_are_required() {
    let book = Book::new().entry("a", signed("A", "", "Text."));
    assert_eq!(book.check().state("a"), "published");
    book.write("book.toml", "[book]\ntitle = \"T\"\n[review]\nrequire_seal = true\n");
    assert_eq!(
        book.check().has("error missing-seal entries/a.md:4", "--reviewer").state("a"),
        "refused"
    );
    book.run(&["sign", "a", "--reviewer", "Ben Sample"]).exits(0);
    assert_eq!(book.check().state("a"), "published");
}

#[test]
fn a_seal_of_a_later_format_is_refused() {
    let book = sealed();
    book.replace(ENTRY, "seal: v1-", "seal: v9-");
    book.run(&["check"]).exits(1).says("newer glossgen");
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn line_endings_change_no_seal(
        endings in prop::collection::vec(select(&["\n", "\r\n"][..]), 1..9),
        old_mac in prop::bool::weighted(0.2),
        last_newline: bool,
        mark in select(&["", "\u{FEFF}"][..]),
    ) {
        let book = sealed();
        let mut endings = endings.iter().cycle().map(|&ending| if old_mac { "\r" } else { ending });
        for (name, bytes) in book.files("entries") {
            let text = String::from_utf8(bytes).unwrap();
            let text: String = text.lines().flat_map(|line| [line, endings.next().unwrap()]).collect();
            book.write(&format!("entries/{name}"), [mark, if last_newline { &text } else { text.trim_end() }].concat());
        }
        let report = book.check();
        prop_assert_eq!(report.is_clean().state("scaling"), "published");
    }
}
