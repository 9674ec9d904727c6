//! Tests what `glossgen sign` writes, preserves and refuses.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::properties::seeded;
use crate::scratch::{Book, assert_has, draft};

const FILE: &str = "entries/a.md";

fn book(front: &str) -> Book {
    Book::new().entry("a", draft("A", front, "Text."))
}

/// The value that `sign` wrote for `key`.
fn value_of(text: &str, key: &str) -> String {
    let line = text
        .split(['\r', '\n'])
        .find_map(|line| line.trim_start().strip_prefix(&format!("{key}: ")));
    line.unwrap_or_else(|| panic!("no {key} in {text:?}")).to_owned()
}

#[test]
fn sign_writes_todays_date_and_a_seal() {
    let today = || jiff::ZonedDateTime::now().date().to_string();
    let (book, started) = (book(""), today());
    book.run(&["sign", "a", "--author", "Ada Example"])
        .exits(0)
        .says("It still needs:\n  a reviewer\n");
    book.run(&["sign", FILE, "--reviewer", " Ben  Sample"])
        .exits(0)
        .says("The next build publishes `a`");
    let [written, checked, seal] =
        ["written", "checked", "seal"].map(|key| value_of(&book.read(FILE), key));
    assert!(
        [&written, &checked].into_iter().all(|date| (started.clone()..=today()).contains(date))
    );
    let byline = format!(
        "author: Ada Example\nwritten: {written}\nreviewer: Ben Sample\nchecked: {checked}\nseal: {seal}\n"
    );
    assert_eq!(book.read(FILE), draft("A", &byline, "Text."));
    assert_eq!(book.check().is_clean().state("a"), "published");
    assert_eq!(book.files("entries").len(), 1);
}

#[test]
fn missing_front_matter_is_added() {
    let book = Book::new().entry("a", "# Error: no room\r\n\r\nText.");
    book.run(&["sign", "a", "--author", "Ada"]).exits(0);
    let written = value_of(&book.read(FILE), "written");
    let front =
        format!("---\r\ntitle: \"Error: no room\"\r\nauthor: Ada\r\nwritten: {written}\r\n---\r\n");
    assert_eq!(book.read(FILE), front + "# Error: no room\r\n\r\nText.");
    book.run(&["sign", "a", "--reviewer", "Ben"]).exits(0);
    assert_eq!(book.check().is_clean().state("a"), "published");
}

#[test]
fn any_name_survives_yaml() {
    let names = [
        "@ada",
        "Example, Ada",
        "A: B #1",
        "O'Neil \"Ace\"",
        "[bot]",
        "*a",
        "C:\\a",
        "1024",
        "Off",
        "李娜",
        "-a",
    ];
    for name in names {
        let book = book("author: [Cy]\n");
        book.run(&["sign", "a", &format!("--author={name}")]).exits(0);
        book.run(&["sign", "a", &format!("--reviewer={name}")])
            .exits(1)
            .says(&format!("`{name}` is also an author"));
    }
}

#[test]
fn a_refusal_leaves_the_file_unchanged() {
    let roster = "[book]\ntitle = \"T\"\n[people]\nAda = { aliases = [\"@countess\"] }\nBen = {}\n";
    let cases = [
        (book(""), "--author", "TBD", 2, "placeholder"),
        (book("author: Ada\n"), "--reviewer", " ", 2, "placeholder"),
        (book(""), "--author", "Ada\u{1b}[0m", 2, "control characters"),
        (book("author: unassigned\n"), "--reviewer", "Ben", 1, "no author yet"),
        (book("author: [Cy, Ada Example]\n"), "--reviewer", "example, ADA", 1, "the same person"),
        (book("author: Ada\nreviewer: Ben\n"), "--author", "Ben", 1, "is also an author"),
        (book("").with("book.toml", roster), "--author", "Cy", 1, "not in [people]"),
        (
            book("author: Ada\n").with("book.toml", roster),
            "--reviewer",
            "@countess",
            1,
            "the same person",
        ),
        (
            book("author: Ada\n").with("book.toml", "[people"),
            "--reviewer",
            "Ben",
            1,
            "not valid TOML",
        ),
        (book("author: [\n"), "--author", "Ada", 1, "not valid YAML"),
        (book("author: Ada\nauthors: Cy\n"), "--reviewer", "Ben", 1, "repeated"),
        (book("author: &a TBD\nextra: *a\n"), "--author", "Ada", 1, "would change other keys"),
        (
            book("author: Ada\nsummary: About `{measured} t.r.c`.\n"),
            "--reviewer",
            "Ben",
            1,
            "has no value yet",
        ),
    ];
    for (book, role, name, status, cause) in cases {
        let before = book.files("entries");
        book.run(&["sign", "a", role, name]).exits(status).says(cause);
        assert_eq!(book.files("entries"), before, "{cause}");
    }
    book("").run(&["sign", "b", "--author", "Ada"]).exits(2).says("there is no entry `b`");
}

#[test]
fn authors_accumulate_unless_replaced() {
    let book = book("author: Ada Example\n");
    book.run(&["sign", "a", "--author", "Cy"]).exits(0).says("beside Ada Example");
    book.run(&["sign", "a", "--author", "example, ada"]).exits(0);
    assert_has(&book.read(FILE), "author: [Ada Example, Cy]\n");
    book.run(&["sign", "a", "--author", "Dee", "--replace"])
        .exits(0)
        .says("Removed Ada Example and Cy");
    assert_has(&book.read(FILE), "author: Dee\n");
}

#[test]
fn reviewers_stay_only_while_their_seal_holds() {
    let book = book("author: Ada\nreviewer: Typed By Hand\n");
    book.run(&["sign", "a", "--reviewer", "Ben"]).exits(0).says("Removed Typed By Hand");
    book.run(&["sign", "a", "--reviewer", "Cy"]).exits(0).says("beside Ben");
    assert_has(&book.read(FILE), "reviewer: [Ben, Cy]\n");
    assert_eq!(book.check().state("a"), "published");
    book.replace(FILE, "Text.", "Other text.");
    book.run(&["sign", "a", "--reviewer", "Cy"]).exits(0).says("Removed Ben");
    assert_has(&book.read(FILE), "reviewer: Cy\n");
    assert_eq!(book.check().state("a"), "published");
}

#[test]
fn an_author_who_signs_again_does_not_undo_a_review() {
    let book = book("author: Ada\nwritten: 2001-01-01\n");
    book.run(&["sign", "a", "--reviewer", "Ben"]).exits(0);
    let sealed = book.read(FILE);
    book.run(&["sign", "a", "--author", "Ada"]).exits(0).says("has already signed");
    assert_eq!(book.read(FILE), sealed);
    book.run(&["sign", "a", "--author", "Cy"]).exits(0).says("the review has lapsed");
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_respected() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let book = book("").with("real.md", draft("Real", "", ""));
    symlink("../real.md", book.path("entries/link.md")).unwrap();
    fs::set_permissions(book.path("real.md"), Permissions::from_mode(0o664)).unwrap();
    book.run(&["sign", "link", "--author", "Ada"]).exits(0);
    assert_has(&book.read("real.md"), "author: Ada");
    assert_eq!(fs::metadata(book.path("real.md")).unwrap().permissions().mode() & 0o777, 0o664);

    fs::set_permissions(book.path(FILE), Permissions::from_mode(0o444)).unwrap();
    book.run(&["sign", "a", "--author", "Ada"]).exits(1).says("cannot write");
    assert_eq!(book.read(FILE), draft("A", "", "Text."));
}

/// Front matter that `sign` must not change, including keys that resemble byline keys.
const OTHER_KEYS: [&str; 9] = [
    "# author: a comment\n",
    "\n",
    "Term  :   'spaced'   # why\n",
    "aliases: [ a,\n  \"author: b\" ]\n",
    "summary: >-\n  reviewer: folded\n\n  seal: text\n",
    "extra:\n    author: nested\n    1: ~\n",
    "sources:\n- title: é線\n  checked: 2001-01-01\n",
    "abbreviation: NO \n",
    "  # an indented comment\n",
];
/// `VALUE` is the only part that may change.
const AUTHORS: [&str; 4] = [
    "author: VALUE\n",
    "Written-By :  VALUE  # who\n",
    "authors:\n  # first\n  - VALUE\n",
    "'Author': VALUE\n",
];
const REVIEWERS: [&str; 3] =
    ["reviewer: VALUE\n", "reviewed_by: VALUE # later\n", "Reviewers:\n- VALUE\n"];

fn encode(text: &str, encoding: u8) -> Vec<u8> {
    let marked = format!("\u{FEFF}{text}");
    match encoding {
        0 => text.into(),
        1 => marked.into(),
        2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    }
}

fn front_matter() -> impl Strategy<Value = String> {
    // An indented comment would join a folded text above it.
    let others = subsequence(OTHER_KEYS[..8].to_vec(), 0..=8);
    (others, select(&AUTHORS[..]), select(&REVIEWERS[..]))
        .prop_flat_map(|(others, author, reviewer)| {
            let own = [
                author.replace("VALUE", "<author>") + OTHER_KEYS[8],
                reviewer.replace("VALUE", "<reviewer>"),
                "title: T\nwritten: <written>\n".into(),
                "checked: <checked>\n".into(),
                "seal: <seal>\n".into(),
            ];
            Just(others.into_iter().map(String::from).chain(own).collect::<Vec<_>>()).prop_shuffle()
        })
        .prop_map(|keys| keys.concat())
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn only_its_own_values_change(
        front in front_matter(),
        opening in select(&["---\n", "\n--- \n"][..]),
        ending in select(&["---", "---\n", "...\nauthor: body", "---\n\nText.  \n\n---\nseal: x\n\n\n"][..]),
        blank in select(&["unassigned", "'not set'", "\"\"", "~", "TBD"][..]),
        newline in select(&["\n", "\r\n", "\r"][..]),
        encoding in 0..4u8,
    ) {
        let keys = ["<author>", "<reviewer>", "<written>", "<checked>", "<seal>"];
        let file = |values: [&str; 5]| {
            let front = keys.iter().zip(values).fold(front.clone(), |front, (key, value)| front.replace(key, value));
            encode(&format!("{opening}{front}{ending}").replace('\n', newline), encoding)
        };
        let book = Book::new().entry("a", file([blank; 5]));
        book.run(&["sign", "a", "--author", "Ada Example"]).exits(0);
        book.run(&["sign", "a", "--reviewer", "@ben"]).exits(0).says("publishes");

        let saved = &book.files("entries")["a.md"];
        let ascii: String = saved.iter().filter(|byte| matches!(byte, 1..=127)).map(|&byte| byte as char).collect();
        let after = |start: &str| ascii.split(&format!("{newline}{start}")).nth(1).unwrap().split(newline).next().unwrap();
        prop_assert_eq!(saved, &file(["Ada Example", "\"@ben\"", after("written: "), after("checked: "), after("seal: ")]));
    }
}
