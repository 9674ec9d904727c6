//! Seeded property tests of `build`. Each case is a whole book, so one run tries many inputs.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::scratch::{Book, draft, signed};
use crate::strangers::{active_markup, entry_full_of};

/// A proptest configuration with a fixed seed. Set `PROPTEST_CASES` for more cases, or
/// `PROPTEST_RNG_SEED` for different cases.
pub fn seeded(cases: u32) -> Config {
    let from_env = Config::default();
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { from_env.cases } else { cases };
    let rng_seed =
        if from_env.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { from_env.rng_seed };
    Config { cases, rng_seed, failure_persistence: None, max_shrink_iters: 400, ..from_env }
}

/// Generates a string of fewer than `max_pieces` pieces, with occasional random characters.
fn joined(pieces: &'static [&'static str], max_pieces: usize) -> impl Strategy<Value = String> {
    let piece = prop_oneof![12 => select(pieces).prop_map(str::to_owned), 1 => any::<char>().prop_filter("text", |&c| c != '\0').prop_map(String::from)];
    prop::collection::vec(piece, 0..max_pieces).prop_map(|pieces| pieces.concat())
}

#[rustfmt::skip]
const MARKDOWN: &[&str] = &[
    "\n", "\n", "\n\n", " ", "    ", "\t", "a", "é", "线", "# ", "## ", "> ", "- ", "1. ", "- [ ] ", "*", "**", "_", "__", "~", "~~", "`", "\\",
    "[", "]", "[[", "]]", "![", "![[", "](", ")", "(", "|", "\n|---|---|\n", "[^a]", "\n[^a]: ", "\n[a]: ", "e0", "e1.md", "#", "{#", "}", "/", ":", "%", "%C3", ".", ". ",
    "<", ">", "<<<", ">>>", "<b>", "</b>", "<div>", "</div>", "<a href=", "</a>", "<img src=", "<pre>", "<!--", "-->", "\"", "'", "&", "&#0;", "&amp;", "=", "> [!TIP]\n",
    "\n```", "\n```\n", "cuda ", "ptx", "file=k.cu ", "region=r", "name=k", "\n```measure\n", "\n```figure\n", "definitions", "`{measured} ", "t.r.c", "#include ", "R\"(", "/*", "---\n", "===\n",
];

#[rustfmt::skip]
const YAML: &[&str] = &[
    "\n", "\n", "\n  ", "\n  - ", " ", "\t", ": ", ":", "- ", "? ", ", ", "[", "]", "{", "}", "\"", "'", "|", ">", "&a ", "*a", "!t ", "!!str ", "#", "%", "<<", "~", "null", "1", "8.10", "é", "e0", "/", "..", "@", "<", "(",
    "2026-08-30", "03/04/2026", "Aug 3", "https://x", "\ntitle: ", "\nterm: ", "\nsummary: ", "\naliases: ", "\nkind: ", "\nauthor: ", "\nreviewer: ", "\nwritten: ", "\nseal: ", "v1-",
    "\nrelated: ", "\nseen_in: ", "\nsources: ", "\nredirect_from: ", "\ndraft: ", "\nextra: ", "page: ", "url: ", "note: ",
];

#[rustfmt::skip]
const ATTACKS: &[&str] = &[
    "<script>", "</script>", "<pwn>", "pwn()", "<img ", "<a ", "<div ", "<svg ", "<style>", "</title>", "</a>", " src=", " href=", " title=", " id=", " onerror=pwn()", "onclick=\"pwn()\"",
    "javascript:pwn()", "java\tscript:pwn()", "&#106;avascript:pwn()", "data:,pwn", "\"", "'", ">", "<", "/", " ", "\n", "`", "<!--", "-->", "]]>", "[x](", ")", "![x](", "{", "}", "&lt;", "&quot;", "\\", "https://example.org/",
];

fn book_of(entries: impl IntoIterator<Item = String>) -> Book {
    let book = Book::new()
        .with("book.toml", "[book]\ntitle = \"T\"\nbase_url = \"https://example.org\"\n")
        .with("entries/k.cu", "// region: r\nint x;\n// endregion\n");
    entries
        .into_iter()
        .enumerate()
        .for_each(|(index, entry)| book.write(&format!("entries/e{index}.md"), entry));
    book
}

/// Runs both rendering paths: `check` renders every published entry even if other entries have
/// errors, and a preview build renders the drafts.
fn assert_no_panic(book: &Book) -> Result<(), TestCaseError> {
    for args in [&["check"][..], &["build", "--drafts"]] {
        let run = book.run(args);
        prop_assert!(
            matches!(run.status, Some(0 | 1)),
            "{:?}: {}",
            run.status,
            run.stderr.lines().filter(|line| line.contains("panick")).collect::<String>()
        );
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn arbitrary_markdown_does_not_panic(bodies in prop::collection::vec(joined(MARKDOWN, 60), 1..150)) {
        let summarised = bodies.iter().map(|body| signed("T", &format!("summary: {}\n", serde_json::json!(body)), ""));
        assert_no_panic(&book_of(bodies.iter().map(|body| signed("T", "", body)).chain(summarised)))?;
    }

    #[test]
    fn arbitrary_front_matter_does_not_panic(fronts in prop::collection::vec(joined(YAML, 14), 1..300)) {
        assert_no_panic(&book_of(fronts.iter().map(|front| format!("---\ntitle: T{front}\n---\nText.\n"))))?;
    }

    #[test]
    fn user_text_never_becomes_active_markup(texts in prop::collection::vec(joined(ATTACKS, 10), 1..60)) {
        let book = book_of(texts.iter().map(|text| entry_full_of(text)));
        // Remove the entries that fail the build, since they produce no output to inspect.
        let errors = book.run(&["build", "--drafts"]).stderr;
        for block in errors.split("\n\n").filter(|block| block.starts_with("error[")) {
            let file = block.split("--> ").nth(1).and_then(|location| location.split(':').next()).unwrap();
            let _ = std::fs::remove_file(book.path(file));
        }
        book.run(&["build", "--drafts"]).exits(0);
        prop_assert_eq!(active_markup(&book, "preview"), Vec::<String>::new());
    }

    #[test]
    fn no_word_of_a_draft_is_published(entries in prop::collection::vec((0..5u8, prop::collection::vec(any::<prop::sample::Index>(), 4)), 2..25)) {
        // Entry N consists of the word `qzNqz`. Other entries use that word only in references,
        // which must not be visible to readers.
        let book = book_of([]);
        let word = |index: usize| format!("qz{index}qz");
        for (index, (state, targets)) in entries.iter().enumerate() {
            let (own, [a, b, c, d]) = (word(index), [0, 1, 2, 3].map(|n| word(targets[n].index(entries.len()))));
            let front = format!("summary: S {own} [[{a}|x]].\naliases: {own}a\nabbreviation: {own}b\nwritten: 2026-01-01\nrelated: {b}\nredirect_from: {own}old\nseen_in: [{{page: {c}, title: {c}, note: {c}}}]\nsources: {own}\n");
            let body = format!("## {own}\n\n[x](/{d}/{d}#{d}) ![{own}]({own}.png)\n\n```cuda file={own}.cu\n```\n\n```definitions\n```");
            let entry = match state {
                0 => draft(&own, &front, &body),
                1 => signed(&own, &format!("draft: true\n{front}"), &body),
                _ => signed(&own, &front, &body),
            };
            for (extension, content) in [("md", &entry), ("png", &own), ("cu", &own)] {
                book.write(&format!("entries/{own}/{own}.{extension}"), content);
            }
        }
        book.run(&["build", "--deny-warnings"]).exits(0);
        let site: String = book.files("public").iter().map(|(path, bytes)| format!("{path}\n{}\n", String::from_utf8_lossy(bytes))).collect();
        for (index, (state, _)) in entries.iter().enumerate() {
            prop_assert_eq!(site.contains(&word(index)), *state > 1, "entry {}", index);
        }
    }
}
