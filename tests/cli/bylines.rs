//! Bylines: invalid names and dates, and signing by several people or of several entries at once.

use crate::scratch::{Book, assert_has, draft, signed};

fn state_of(author: &str, reviewer: &str) -> String {
    let front = format!("author: \"{author}\"\nreviewer: \"{reviewer}\"\n");
    Book::new().entry("a", draft("A", &front, "Text.")).check().state("a").to_owned()
}

#[test]
fn a_reordered_or_extended_author_name_is_a_self_review() {
    let reviewers = [
        "Example Ada",
        "Ada Example PhD",
        "Prof Dr Ada Example",
        "Ada B. Example",
        "A. Example",
        "EXAMPLE A.",
    ];
    for reviewer in reviewers {
        assert_eq!(state_of("Ada Example", reviewer), "refused", "{reviewer}");
        assert_eq!(state_of(reviewer, "Ada Example"), "refused", "{reviewer}");
    }
    assert_eq!(state_of("例 太郎", "太郎 例"), "refused");
}

#[test]
fn the_roster_distinguishes_people_with_similar_names() {
    let book = Book::new().entry("a", draft("A", "author: Mock Li\nreviewer: Li Mock\n", ""));
    book.check().has("error self-review entries/a.md:4", "[people]");
    book.write(
        "book.toml",
        "[book]\ntitle = \"T\"\n[people]\n\"Mock Li\" = {}\n\"Li Mock\" = {}\n",
    );
    assert_eq!(book.check().is_clean().state("a"), "published");
}

#[test]
fn a_role_or_a_pending_name_is_not_a_reviewer() {
    let reviewers = [
        "the author",
        "The Authors",
        "original author",
        "a second reviewer",
        "Ben Sample (pending)",
        "Ben Sample [to be confirmed]",
        "Ben Sample - TBC",
        "Ben Sample, not yet",
        "Ben Sample?",
        "Ben Sample (?)",
        "Ben Sample (pending his return)",
    ];
    for reviewer in reviewers {
        assert_eq!(state_of("Ada Example", reviewer), "draft", "{reviewer}");
    }
}

#[test]
fn names_that_resemble_placeholders_or_the_author_are_accepted() {
    let reviewers = [
        "A. Blank",
        "J. R. Self",
        "Blank, A.",
        "Jo Blank",
        "Test Reviewer",
        "Ben Sample (reviewer)",
        "Ben Sample (Open Source Lab)",
        "Ben Sample (reviewed)",
        "Sample, Na",
        "Ben Example",
        "B. Example",
        "Ada Sample",
        "Ada",
    ];
    for reviewer in reviewers {
        assert_eq!(state_of("Ada Example", reviewer), "published", "{reviewer}");
    }
    assert_eq!(state_of("Ada Example and Ben Sample", "Ada Sample"), "published");
}

#[test]
fn a_date_in_the_future_is_a_warning() {
    let tomorrow = jiff::ZonedDateTime::now().date().tomorrow().unwrap();
    let front = format!(
        "checked: 2999-01-01\nwritten: {tomorrow}\nsources:\n- {{title: S, checked: 2999-01-02}}\n"
    );
    let report = Book::new().entry("a", signed("A", &front, "")).check();
    report.has("warning future-date entries/a.md:5", "2999-01-01");
    report.has("warning future-date entries/a.md:8", "2999-01-02");
    assert_eq!((report.diagnostics().len(), report.state("a")), (2, "published"));
}

#[test]
fn adding_an_author_keeps_the_written_date() {
    let book = Book::new().entry("a", draft("A", "author: Ada Example\nwritten: 2001-01-01\n", ""));
    for author in ["Cy Fixture", "Cy Fixture", "Ada Example"] {
        book.run(&["sign", "a", "--author", author]).exits(0);
        assert_has(
            &book.read("entries/a.md"),
            "author: [Ada Example, Cy Fixture]\nwritten: 2001-01-01\n",
        );
    }
}

#[test]
fn concurrent_sign_commands_keep_every_name() {
    let names = ["Ben Sample", "Cy Fixture", "Dee Mock", "Eve Stub"];
    for _ in 0..5 {
        let book = Book::new().entry("a", draft("A", "author: Ada Example\n", "Text."));
        std::thread::scope(|scope| {
            for name in names {
                let book = &book;
                scope.spawn(move || book.run(&["sign", "a", "--reviewer", name]).exits(0).status);
            }
        });
        let page = book.page("a");
        names.iter().for_each(|name| assert_has(&page, name));
    }
}

#[test]
fn several_entries_are_signed_together_or_not_at_all() {
    let entry = |front| draft("T", front, "```cuda file=shared.cuh\n```");
    let book = Book::new()
        .entry("a", entry("author: Ada Example\n"))
        .entry("b", entry("author: Ada Example\n"))
        .entry("own", entry("author: Ben Sample\n"))
        .with("entries/shared.cuh", "int n;");
    let before = book.files("entries");
    book.run(&["sign", "a", "own", "b", "--reviewer", "Ben Sample"])
        .exits(1)
        .says("every entry is unchanged");
    book.run(&["sign", "a", "nowhere", "--reviewer", "Ben Sample"]).exits(2);
    assert_eq!(book.files("entries"), before);
    for header in ["int n;", "long n;"] {
        book.write("entries/shared.cuh", header);
        let run = book.run(&["sign", "a", "entries/b.md", "a", "--reviewer", "Ben Sample"]);
        assert_eq!(run.exits(0).stdout.matches("Signed and sealed").count(), 2);
        book.run(&["build"]).exits(0).says("Published 2 entries: a, b");
    }
}

#[test]
fn characters_that_make_the_page_differ_from_its_source_are_a_warning() {
    let body = "A block has \u{202E}4201\u{202C} threads.\n\nOr &#x202E;4201.\n\nHidden\u{E0041}.\n\n```cuda file=a.cu\n```";
    let book = Book::new()
        .entry("a", signed("A", "summary: \"\u{2067}b a\u{2069}\"\n", body))
        .with("entries/a.cu", "int a;\n/* \u{202E} */\n");
    let report = book.check();
    for (location, name) in [
        ("a.md:5", "U+2067"),
        ("a.md:8", "U+202E"),
        ("a.md:10", "U+202E"),
        ("a.md:12", "U+E0041"),
        ("a.cu:2", "U+202E"),
    ] {
        report.has(&format!("warning misleading-character entries/{location}"), name);
    }
    let legitimate = "يحتوي \u{2066}blockDim.x\u{2069} على — 🏴\u{E0067}\u{E0062}\u{E0077}\u{E006C}\u{E0073}\u{E007F} `&#x202E;`";
    Book::new().entry("a", signed("A", "", legitimate)).check().is_clean();
}

#[test]
fn no_command_prints_a_direction_control() {
    let book = Book::new().entry("a\u{202E}b", signed("A", "", "[[x\u{202E}y]]"));
    for command in [
        &["status"][..],
        &["build"],
        &["check", "--format", "markdown"],
        &["check", "--format", "github"],
    ] {
        book.run(command).says("x\u{FFFD}y").never_says("\u{202E}");
    }
    book.run(&["check", "--format", "json"]).says("x\\u202ey").never_says("\u{202E}");
}
