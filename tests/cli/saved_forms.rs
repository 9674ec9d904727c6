//! Variations in how authors and their tools save files. Each variation must build the same site as
//! the clean file, or get a diagnostic that explains the problem.

use crate::scratch::{Book, assert_has, draft, signed};

const CONFIG: &str = "[book]\ntitle = \"Glossäry\"\nbase_url = \"https://example.org/\"\n";
const CODE: &str = "// region: r\nint é;\n// endregion\n";
const ENTRY: &str = "---
title: Grïd
author: Ada Example
reviewer: Ben Sample
written: 2026-08-30
aliases: [lattice]
related: [other]
sources:
  - url: https://example.org/s
---

Text.

```cuda file=a.cu region=r
```
";

fn book(entry: impl AsRef<[u8]>) -> Book {
    Book::new()
        .with("book.toml", CONFIG)
        .with("entries/a.cu", CODE)
        .entry("other", signed("Other", "", ""))
        .entry("grid", entry)
}

#[track_caller]
fn assert_same_site(a: &Book, b: &Book, form: &str) {
    for book in [a, b] {
        let run = book.run(&["build", "--strict"]);
        assert_eq!(run.status, Some(0), "{form}: {}", run.all());
    }
    assert!(a.files("public") == b.files("public"), "{form} builds a different site");
}

#[track_caller]
fn assert_rewrites_change_nothing(rewrites: &[(&str, &str)]) {
    let clean = book(ENTRY);
    for (from, to) in rewrites {
        assert!(ENTRY.contains(from));
        assert_same_site(&clean, &book(ENTRY.replacen(from, to, 1)), to);
    }
}

#[test]
fn encodings_and_line_endings_do_not_change_the_site() {
    fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
        format!("\u{FEFF}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(unit).collect()
    }
    type Save = fn(&str) -> Vec<u8>;
    let forms: [(&str, Save); 6] = [
        ("byte-order mark", |text| format!("\u{FEFF}{text}").into()),
        ("CRLF", |text| text.replace('\n', "\r\n").into()),
        ("CR", |text| text.replace('\n', "\r").into()),
        ("UTF-16LE", |text| utf16(text, u16::to_le_bytes)),
        ("UTF-16BE", |text| utf16(text, u16::to_be_bytes)),
        ("no final newline", |text| text.trim_end().into()),
    ];
    let clean = book(ENTRY);
    for (name, save) in forms {
        assert_same_site(
            &clean,
            &book(save(ENTRY)).with("book.toml", save(CONFIG)).with("entries/a.cu", save(CODE)),
            name,
        );
    }
}

#[test]
fn front_matter_delimiters_may_vary() {
    assert_rewrites_change_nothing(&[
        ("---\ntitle", "\n \n---  \ntitle"),
        ("---\n\n", "--- \t\n"),
        ("---\n\n", "...\n\n"),
        ("title", "\n# A comment\n\ntitle"),
    ]);
}

#[test]
fn keys_and_lists_accept_alternative_spellings() {
    assert_rewrites_change_nothing(&[
        ("author:", "Author:"),
        ("author: Ada Example", "AUTHORS:\n- Ada Example"),
        ("reviewer:", "reviewed_by:"),
        ("reviewer:", "Reviewed-By :"),
        ("reviewer: Ben Sample", "Reviewed by: [Ben Sample, TBD]"),
        ("[lattice]", "lattice"),
        ("[other]", "other"),
        ("[other]", "other.md"),
        ("- url: https", "- https"),
        ("\n  - url: https", " https"),
        ("- url:", "- URL:"),
        ("written", "checked: not set\nkind: Term\ndraft: no\nseen_in:\nwritten"),
    ]);
    assert_same_site(
        &book(ENTRY),
        &book(ENTRY)
            .with("book.toml", CONFIG.replace("[book]", "[Book]").replace("base_url", "baseURL")),
        "book.toml",
    );
}

#[test]
fn unambiguous_dates_are_accepted_in_many_formats() {
    let dates = [
        "'2026-08-30'",
        "\"2026-8-30\"",
        "2026/08/30",
        "30 August 2026",
        "Aug 30, 2026",
        "August 30th, 2026",
        "30-Aug-2026",
        "30.08.2026",
        "08/30/2026",
        "20260830",
        "2026-08-30T23:59:00-07:00",
        "2026-08-30 01:02:03 +0200",
        "Sun, 30 Aug 2026 10:00:00 GMT",
    ];
    assert_rewrites_change_nothing(&dates.map(|date| ("2026-08-30", date)));
    let dated = |date: &str| book(ENTRY.replace("2026-08-30", date)).check();
    dated("03/04/2026").has(
        "error invalid-date entries/grid.md:5",
        "2026-04-03 for 3 April, or 2026-03-04 for 4 March",
    );
    for date in ["2026-02-30", "30/08/26", "August 2026", "yesterday"] {
        dated(date).has("error invalid-date entries/grid.md:5", "2026-08-30");
    }
}

#[test]
fn values_that_yaml_retypes_keep_their_spelling() {
    let front = "term: null\nabbreviation: NO\naliases: [8.10, 0x10, 1e3, true, 007, .inf, 99999999999999999999999]\nextra: {a: 8.10, b: 3}\n";
    let template = "{{ entry.title }}|{{ entry.term }}|{{ entry.abbreviation }}|{{ entry.aliases | join(sep=\" \") }}|{{ article.extra.a }}|{{ article.extra.b + 1 }}";
    let page = Book::new()
        .entry("a", signed("1024", front, ""))
        .with("templates/entry.html", template)
        .page("a");
    assert_eq!(
        page.trim(),
        "1024|null|NO|8.10 0x10 1e3 true 007 .inf 99999999999999999999999|8.10|4"
    );
}

#[test]
fn hidden_and_backup_files_are_ignored() {
    let cluttered = book(ENTRY);
    for name in [
        ".DS_Store",
        "grid.md~",
        ".#grid.md",
        "#grid.md#",
        ".grid.md.swp",
        "._grid.md",
        "grid.md.orig",
        "~$grid.md",
        ".obsidian/x.md",
        "Thumbs.db",
    ] {
        cluttered.write(&format!("entries/{name}"), b"\0\xFF");
    }
    cluttered.write("entries/README.md", "# For editors\n");
    #[cfg(unix)]
    std::os::unix::fs::symlink("someone@laptop.123", cluttered.path("entries/.#other.md")).unwrap();
    assert_same_site(&book(ENTRY), &cluttered, "clutter");
}

#[test]
fn file_and_folder_names_are_normalised_in_urls() {
    let entry = signed("T", "", "");
    let book = Book::new()
        .with("entries/Device Memory/L2 Cache.MD", &entry)
        .with("entries/Cafe\u{301}.markdown", &entry)
        .entry("线程/c++ #1", &entry)
        .entry(
            "a",
            signed(
                "A",
                "",
                "[x](Device%20Memory/L2%20Cache.MD) [y](<Café.markdown>) [[线程/c++ #1]]",
            ),
        );
    let page = book.page("a");
    for (url, folder) in [
        ("device-memory/l2-cache", "device-memory/l2-cache"),
        ("caf%C3%A9", "café"),
        ("%E7%BA%BF%E7%A8%8B/c%2B%2B-%231", "线程/c++-#1"),
    ] {
        assert_has(&page, &format!("href=\"../{url}/\""));
        assert!(book.exists(&format!("public/{folder}/index.html")));
    }
}

#[test]
fn invalid_front_matter_reports_the_line_and_the_cause() {
    let cases: [(&[u8], &str, &str); 14] = [
        (
            b"---\ntitle: T\nsources: [{title: Hello, world, note: }]\n---\n",
            "invalid-front-matter entries/a.md:3",
            "at the comma",
        ),
        (
            b"---\ntitle: Error: invalid argument\n---\n",
            "invalid-front-matter entries/a.md:2",
            "quote the value: 'Error: invalid argument'",
        ),
        (
            b"---\ntitle: T\nauthor: @name\n---\n",
            "invalid-front-matter entries/a.md:3",
            "quote the value: '@name'",
        ),
        (
            b"---\ntitle: T\nsummary: `dim3` is a type\n---\n",
            "invalid-front-matter entries/a.md:3",
            "quote the value",
        ),
        (
            b"---\ntitle: T\nsummary: *Very* fast\n---\n",
            "invalid-front-matter entries/a.md:3",
            "quote the value",
        ),
        (b"---\ntitle: T\nrelated:\n\t- b\n---\n", "invalid-front-matter entries/a.md:4", "spaces"),
        (b"\n---\ntitle: T\n\nText.\n", "invalid-front-matter entries/a.md:2", "never closed"),
        (
            b"---\ntitle: T\ntitle: U\n---\n",
            "invalid-front-matter entries/a.md:3",
            "`title` is repeated",
        ),
        (
            b"---\ntitle: T\nauthor: A\nAuthors: B\n---\n",
            "invalid-front-matter entries/a.md:4",
            "`author` is repeated",
        ),
        (
            b"---\ntitle: T\naliases: [!, not]\n---\n",
            "invalid-front-matter entries/a.md:3",
            "quote",
        ),
        (b"---\ntitle:T\n---\n", "invalid-front-matter entries/a.md:2", "a space after the colon"),
        (b"---\ntitle: Caf\xE9\n---\n", "unreadable-file entries/a.md:2", "UTF-8"),
        (b"-\0-\0-\0\n\0", "unreadable-file entries/a.md:1", "not text"),
        (
            b"---\ntitle: T\n---\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n",
            "merge-conflict entries/a.md:4",
            "merge is unfinished",
        ),
    ];
    for (bytes, heading, text) in cases {
        let book = Book::new().entry("a", bytes).entry("b", signed("B", "", "[[a]]"));
        let report = book.check();
        report.has(&format!("error {heading}"), text);
        assert_eq!(
            report.diagnostics().iter().filter(|each| each["file"] != "entries/a.md").count(),
            0
        );
        assert_eq!(report.state("b"), "published");
        book.run(&["build", "--drafts"]).exits(1);
    }
}

#[test]
fn likely_typos_in_valid_yaml_are_warnings() {
    let book = Book::new()
        .with("book.toml", "[book]\ntitle = \"T\"\ndescripton = \"D\"\n[reveiw]\n")
        .entry("a", draft("What does #pragma do?", "reveiwer: Ben Sample\n", ""))
        .entry("plain", "Intro\n\n# First heading\n\nText.");
    let report = book.check();
    report
        .has("warning unknown-key book.toml:3", "did you mean `description`")
        .has("warning unknown-key book.toml:4", "did you mean `review`")
        .has("warning invalid-value entries/a.md:2", "comment")
        .has("warning unknown-key entries/a.md:3", "did you mean `reviewer`")
        .has("warning no-front-matter entries/plain.md:1", "draft");
    assert_eq!(report.state("plain"), "draft");
    book.run(&["build", "--drafts"]).exits(0);
    assert_has(&book.read("preview/plain/index.html"), "First heading</h1>");
}

#[test]
fn errors_in_book_toml_have_a_line() {
    for (config, line, text) in [
        ("[book]\ntitle = Glossary\n", 2, "not valid TOML"),
        ("title = \"T\"\n", 1, "no title"),
        ("[book]\ntitle = \"T\"\nbase_url = \"example.org\"\n", 3, "https://"),
        ("[book]\ntitle = \"T\"\n[review]\nrequire_seal = \"yes\"\n", 4, "true or false"),
        ("[book]\ntitle = \"T\"\n[people]\nAda = \"@ada\"\n", 4, "aliases"),
    ] {
        Book::new()
            .with("book.toml", config)
            .check()
            .has(&format!("error invalid-config book.toml:{line}"), text);
    }
}

#[test]
fn accidental_yaml_anchors_and_escapes_are_warnings() {
    let front =
        "summary: &x takes the address\nterm: \"a\\times b\"\nextra: {a: &used one, b: *used}\n";
    let report = Book::new().entry("a", signed("A", front, "")).check();
    report
        .has("warning invalid-value entries/a.md:5", "anchor")
        .has("warning invalid-value entries/a.md:6", "single quotes");
    assert_eq!(report.codes().len(), 2);
}

#[test]
fn another_generators_front_matter_is_reported_and_blocks_signing() {
    for (text, cause) in [
        ("+++\ntitle = \"T\"\ndraft = true\n+++\n", "TOML"),
        ("{\n  \"title\": \"T\"\n}\n", "JSON"),
        ("<!-- A licence -->\n---\ntitle: T\n---\n", "other text comes before"),
        ("title: T\n---\n", "opening `---`"),
    ] {
        let book = Book::new().entry("a", text);
        book.check().has("warning no-front-matter entries/a.md:1", cause);
        book.run(&["sign", "a", "--author", "Ada Example"]).exits(1).says(cause);
        assert_eq!(book.read("entries/a.md"), text);
    }
    let book = Book::new()
        .entry("a", signed("A", "description: Theirs.\nsummary: Ours.\n", ""))
        .with("entries/b.mdx", "");
    book.check()
        .has("warning unknown-key entries/a.md:5", "has `summary`")
        .has("warning ambiguous-markdown entries/b.mdx:1", "`.md`");
    assert_has(&book.page("a"), "Ours.");
}

#[test]
fn copy_and_paste_errors_in_book_toml_are_explained() {
    let cases = [
        ("[book]\ntitle\u{A0}= \"T\"\n", "no-break space"),
        ("```toml\n[book]\ntitle = \"T\"\n```\n", "lines of backticks"),
        ("[book]\ntitle = \"T\"\nlanguage = \"English\"\n", "not a language code"),
    ];
    for (config, text) in cases {
        Book::new()
            .with("book.toml", config)
            .run(&["check", "--deny-warnings"])
            .exits(1)
            .says(text);
    }
}

#[test]
fn lists_and_quoted_strings_may_continue_on_an_unindented_line() {
    let entry = signed("A", "aliases: [one,\ntwo\n]\nsummary: \"First\nsecond.\"\n", "");
    let page = Book::new().entry("a", entry).page("a");
    for part in ["<span>one</span> <span>two</span>", "First second."] {
        assert!(page.contains(part), "{part} is not in {page}");
    }
}

#[test]
fn aliases_may_expand_only_in_proportion_to_their_text() {
    let ten = |item: &str| [item; 10].join(",");
    let front = format!("extra:\n  a: &a [{}]\n  b: &b [{}]\n", ten("x"), ten("*a"));
    Book::new().entry("a", signed("A", &front, "")).check().is_clean();
    let front = format!("{front}  c: &c [{}]\n  d: [{}]\n", ten("*b"), ten("*c"));
    assert_eq!(Book::new().entry("a", signed("A", &front, "")).check().codes(), ["limit-exceeded"]);
}

#[cfg(unix)]
#[test]
fn exponentially_many_folder_symlinks_are_rejected() {
    use std::os::unix::fs::symlink;
    let book = Book::new().entry("a", signed("A", "", ""));
    for level in 0..25 {
        std::fs::create_dir_all(book.path(&format!("levels/{level}"))).unwrap();
    }
    for (level, name) in (0..24).flat_map(|level| [(level, "a"), (level, "b")]) {
        symlink(format!("../{}", level + 1), book.path(&format!("levels/{level}/{name}"))).unwrap();
    }
    symlink("../levels/0", book.path("entries/top")).unwrap();
    book.check().has("error limit-exceeded entries:1", "over 500 links");
}
