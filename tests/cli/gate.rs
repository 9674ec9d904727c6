//! Tests which entries are published, and that no content of other entries leaks into the site.

use crate::scratch::{Book, assert_has, assert_lacks, draft, signed};

fn byline(author: &str, reviewer: &str) -> String {
    draft(
        "T",
        &format!(
            "author: '{}'\nreviewer: '{}'\n",
            author.replace('\'', "''"),
            reviewer.replace('\'', "''")
        ),
        "Text.",
    )
}

#[track_caller]
fn assert_states(book: Book, pairs: &[(&str, &str)], expected: &str) {
    for (index, (author, reviewer)) in pairs.iter().enumerate() {
        book.write(&format!("entries/e{index}.md"), byline(author, reviewer));
    }
    let report = book.check();
    for (index, pair) in pairs.iter().enumerate() {
        assert_eq!(report.state(&format!("e{index}")), expected, "{pair:?}");
    }
}

#[test]
fn build_says_what_it_published_and_held_back() {
    let book = Book::new()
        .entry("warp", signed("Warp", "", "Text."))
        .entry("grid", byline("Ada Example", "TBD"));
    book.run(&["build"])
        .exits(0)
        .says("Published 1 entry: warp")
        .says("grid  draft: no reviewer")
        .says("glossgen serve");
    assert!(book.exists("public/warp/index.html") && !book.exists("public/grid"));
    book.check().is_clean();
}

#[test]
fn placeholders_are_not_names() {
    let words = [
        "",
        " ",
        "unassigned",
        "Not Set",
        "TBD",
        "t.b.d.",
        "TODO",
        "TODO: ask Ben",
        "none",
        "n/a",
        "N/A",
        "NA",
        "unknown",
        "?",
        "???",
        "-",
        "~",
        "null",
        "<reviewer>",
        "Your Name",
        "xxx",
        "\u{200B}",
        "\u{3164}",
        "ＴＢＤ",
        "pending",
        "Awaiting review",
        "Needs a reviewer",
        "not required",
        "REPLACE_ME",
        "N.N.",
        "TBD, TBD",
        "0",
        "未定",
        "self-reviewed",
        "same as author",
        "to be decided",
    ];
    assert_states(Book::new(), &words.map(|word| ("Ada Example", word)), "draft");
    assert_states(Book::new(), &words.map(|word| (word, "Ada Example")), "draft");
}

#[test]
fn one_person_spelled_twice_is_refused() {
    let pairs = [
        ("Ada Example", "Ada Example"),
        ("Ada Example", "ADA  EXAMPLE"),
        ("Ada Example", "ada-example"),
        ("Ada Example", "@AdaExample"),
        ("Ada Example", "Example, Ada"),
        ("Ada Example", "Ada Exa\u{200D}mple\u{FE0F}"),
        ("Ada Example", "Ａｄａ Ｅｘａｍｐｌｅ"),
        ("Ada Example", "Ad\u{430} Example"),
        ("Ada Example", "Ada Example (second pass)"),
        ("Zoë Exämple", "Zoe\u{308} Example"),
        ("Søren Straße", "SOREN STRASSE"),
        ("Ada O'Mock", "Ada OʼMock"),
        ("Ada <ada@example.org>", "A. Example <ADA@example.org>"),
        ("Ada <ada@example.org>", "ada@example.org"),
        ("Ada Example (@ada)", "@ada"),
        ("Ada Example, Ben Sample", "Ben Sample"),
        ("Ada Example and Ben Sample", "Sample, Ben"),
        ("Ada, Ben", "Ben"),
        ("Ada Example", "Ada Example, PhD"),
        ("@ada @ben", "@ben"),
        ("例甲，例乙", "例乙"),
        ("Dr. Ada Example", "Ada Example"),
        ("Пётр Пример", "ПЕТР ПРИМЕР"),
        ("Νίκος Δείγμα", "ΝΙΚΟΣ ΔΕΙΓΜΑ"),
        ("例 太郎", "例太郎"),
    ];
    assert_states(Book::new(), &pairs, "refused");
}

#[test]
fn different_people_in_any_script_stay_different() {
    let pairs = [
        ("Ada Example", "Na"),
        ("Ada Example", "Ada Sample"),
        ("Example, Ada", "Example, Ben"),
        ("A. Author", "A. Reviewer"),
        ("An", "Will Self-Mock"),
        ("例太郎", "例花子"),
        ("かな", "がな"),
        ("김예시", "감예시"),
        ("राम", "रमा"),
        ("Пример Май", "Пример Маи"),
        ("أحمد مثال", "محمد مثال"),
        ("Ada <ada@example.org>", "Ben <ben@example.org>"),
        ("@mock1", "@mock2"),
    ];
    assert_states(Book::new(), &pairs, "published");
}

#[test]
fn a_reviewer_who_is_an_author_is_refused_and_the_site_is_unchanged() {
    let book = Book::new().entry("a", signed("A", "", "Text."));
    book.run(&["build"]).exits(0);
    let before = book.files("public");
    book.write(
        "entries/a.md",
        draft(
            "A",
            "author: [Ada Example, Ben Sample]\nreviewer:\n  - Cy Fixture\n  - ben sample\n",
            "New.",
        ),
    );
    book.run(&["build"]).exits(1).says("entries/a.md:6:5").says("two entries are two people");
    assert_eq!(book.files("public"), before);
}

const ROSTER: &str = r#"[book]
title = "T"
[people]
"Ada Example" = { aliases = ["@countess"], url = "https://example.org/ada" }
"Lê Hùng Mock" = {}
"Lê Hưng Mock" = {}
ben = { name = "Ben Sample" }
ben2 = { name = "Ben Sample" }
"#;

#[test]
fn the_roster_determines_identity() {
    let book = || Book::new().with("book.toml", ROSTER);
    assert_states(
        book(),
        &[("Lê Hùng Mock", "Lê Hưng Mock"), ("ben", "ben2"), ("example, ada", "ben")],
        "published",
    );
    assert_states(
        book(),
        &[
            ("Ada Example", "@Countess"),
            ("Ada Example", "Cy Fixture"),
            ("Ada Example", "Ben Sample"),
        ],
        "refused",
    );
    book()
        .entry("a", byline("Ada Exampel", "ben"))
        .check()
        .has("error unknown-person entries/a.md:3", "did you mean `Ada Example`");
    let page = book().entry("a", byline("@countess", "ben")).page("a");
    assert_has(&page, "https://example.org/ada");
    assert_has(&page, "Ben Sample");
}

#[test]
fn an_email_is_not_published() {
    let page =
        Book::new().entry("a", byline("Ada Example <ada@example.org>", "Ben Sample")).page("a");
    assert_has(&page, ">Ada Example<");
    assert_lacks(&page, "ada@example.org");
}

#[test]
fn a_seal_without_a_byline_is_refused_unless_withdrawn() {
    let book = Book::new()
        .entry("lost", draft("T", "author: Ada Example\nseal: v1-a-b-c\n", ""))
        .entry("withdrawn", draft("T", "seal: v1-a-b-c\ndraft: true\n", ""));
    let report = book.check();
    report.has("error lost-byline entries/lost.md:4", "draft: true");
    assert_eq!((report.state("lost"), report.state("withdrawn")), ("refused", "draft"));
}

#[test]
fn a_draft_flag_that_cannot_be_read_holds_the_entry_back() {
    let report = Book::new()
        .entry("a", signed("A", "draft: maybe\n", ""))
        .entry("b", signed("B", "Draft: Yes\n", ""))
        .check();
    assert_eq!((report.state("a"), report.state("b")), ("draft", "draft"));
}

#[test]
fn problems_in_drafts_and_previews_are_warnings_until_denied() {
    let book = Book::new().entry("a", draft("A", "", "[[nowhere]]"));
    book.check().has("warning broken-link entries/a.md:5", "nowhere");
    book.run(&["build"]).exits(0);
    book.run(&["build", "--deny-warnings"]).exits(1);
    book.write("entries/a.md", draft("A", "", "Fine."));
    book.run(&["build", "--deny-warnings"]).exits(0);
    book.run(&["build", "--strict"]).exits(1).says("`a` is a draft");
    book.write("entries/b.md", byline("Ada Example", "Ada Example") + "[[nowhere]]");
    book.run(&["build", "--drafts"])
        .exits(0)
        .says("warning[self-review]")
        .says("warning[broken-link]");
    assert_has(&book.read("preview/b/index.html"), "is also an author");
}

#[test]
fn every_page_of_a_preview_is_noindex() {
    let book = Book::new()
        .entry("a", signed("A", "redirect_from: old\n", "Text."))
        .entry("s/b", draft("B", "", "Text."));
    book.run(&["build", "--drafts"]).exits(0);
    assert!(book.exists("preview/s/b/index.html") && !book.exists("public"));
    for (path, bytes) in book.files("preview").iter().filter(|(path, _)| path.ends_with(".html")) {
        assert!(String::from_utf8_lossy(bytes).contains("noindex"), "{path}");
    }
}

#[test]
fn a_page_that_goes_back_to_draft_leaves_no_trace() {
    let body =
        "Zebrabody [[open]].\n\n![Zebraalt](zebrafigure.svg)\n\n```cuda file=zebracode.cu\n```";
    let book = Book::new()
        .with("book.toml", "[book]\ntitle = \"T\"\nbase_url = \"https://example.org/g/\"\n")
        .entry("open", signed("Open", "related: [zebras/secret]\nseen_in: [{page: zebras/secret, title: Zebratitle, note: Zebranote}]\n", "See [the other page](zebras/secret.md), [[secret|this]] and [that](https://example.org/g/zebras/secret/)."))
        .entry("zebras/secret", signed("Zebratitle", "redirect_from: zebraold\naliases: Zebraalias\nrelated: open\n", body))
        .with("entries/zebras/zebrafigure.svg", "<svg xmlns=\"http://www.w3.org/2000/svg\"/>")
        .with("entries/zebras/zebracode.cu", "int zebra;");
    let traces = || {
        let has_trace = |text: &str| text.to_lowercase().contains("zebra");
        let paths = walkdir::WalkDir::new(book.path("public"))
            .into_iter()
            .flatten()
            .map(|item| item.into_path());
        paths
            .filter(|path| {
                has_trace(&path.to_string_lossy())
                    || has_trace(&std::fs::read_to_string(path).unwrap_or_default())
            })
            .collect::<Vec<_>>()
    };
    book.run(&["build"]).exits(0);
    assert!(traces().len() > 5);
    book.replace("entries/zebras/secret.md", "related: open", "draft: true");
    assert_has(&book.page("open"), "See the other page, this and that.");
    assert_eq!(traces(), Vec::<std::path::PathBuf>::new());
}

#[test]
fn a_published_entry_cannot_include_a_draft() {
    let book = Book::new()
        .entry("a", signed("A", "", "```text file=b.md\n```"))
        .entry("b", draft("B", "", "Secret."));
    book.check().has("error outside-book entries/a.md:7", "cannot be copied");
}
