//! Tests `init`, `new`, `status`, `completions` and `--help`.

use crate::scratch::{Book, assert_has, draft, signed};

#[test]
fn a_new_book_builds_at_once() {
    let book = Book::empty();
    book.run(&["init", "gpu-terms"]).exits(0).says("Next, in gpu-terms");
    book.run(&["build", "--root", "gpu-terms", "--deny-warnings"])
        .exits(0)
        .says("Held back 2 entries");
    book.run(&["build", "--root", "gpu-terms", "--deny-warnings", "--drafts"]).exits(0);
    assert_has(&book.read("gpu-terms/preview/kernel/index.html"), "Gpu terms");
    assert!(book.exists("gpu-terms/.gitignore") && !book.exists("gpu-terms/.github"));
}

#[test]
fn the_settings_that_a_new_book_suggests_are_valid() {
    let book = Book::empty();
    book.run(&["init", "--title", "A \"quoted\" \\ title"]).exits(0);
    let config = book.read("book.toml");
    let is_setting = |line: &&str| line.contains(" = ") || line.starts_with('[');
    let lines =
        config.lines().map(|line| line.strip_prefix("# ").filter(is_setting).unwrap_or(line));
    book.write("book.toml", lines.collect::<Vec<_>>().join("\n"));
    book.check().is_clean();
    book.run(&["sign", "kernel", "--author", "Cy"]).exits(1).says("not in [people]");
}

#[test]
fn init_never_overwrites() {
    let book = Book::empty().with(".gitignore", "mine").entry("own", draft("Own", "", ""));
    book.run(&["init", "."]).exits(0).says("Kept    .gitignore");
    assert_eq!((book.read(".gitignore").as_str(), book.files("entries").len()), ("mine", 1));

    let book = book.with(".github/workflows/pages.yml", "mine");
    let before = book.files("");
    book.run(&["init"]).exits(2).says("is already a book");
    assert_eq!(book.files(""), before);
    book.run(&["init", "--github", "--title", "Other"]).exits(0).says("in .github/glossgen.pin");
    let after = book.files("");
    assert!(before.iter().all(|(path, bytes)| after[path] == *bytes));
    assert_has(&book.read(".github/workflows/check.yml"), "./.github/actions/install-glossgen");
    assert!(book.exists(".github/actions/install-glossgen/action.yml"));
    book.run(&["init", ".gitignore/x"]).exits(1).says("cannot write");
}

#[test]
fn a_new_entry_is_a_clean_draft_whose_examples_work() {
    let book = Book::new();
    book.run(&["new", "Memory/L2 Cache.md"]).exits(0).says("glossgen sign memory/l2-cache");
    assert_eq!(book.check().is_clean().state("memory/l2-cache"), "draft");

    let text = book.read("entries/memory/l2-cache.md");
    assert_has(&text, "title: \"L2 cache\"");
    let (prose, example) = (text.find("<!--").unwrap(), text.find("```cuda").unwrap());
    let text = [&text[..prose], &text[example..]].concat().replace("-->", "");
    let text = text
        .replace("\n#  ", "\n ")
        .replace("# seen_in", "seen_in")
        .replace("# sources", "sources");
    book.write("entries/memory/l2-cache.md", text);
    assert_eq!(book.check().codes(), ["missing-measurement"; 2]);
}

#[test]
fn new_refuses_a_slug_that_is_taken_or_unusable() {
    let book = Book::new().with("entries/Warp.markdown", draft("W", "redirect_from: [lane]\n", ""));
    for slug in ["warp", "entries/WARP.md", "lane"] {
        book.run(&["new", slug]).exits(2).says("`entries/Warp.markdown` already has");
    }
    for slug in ["", "../out", "/a", "a//b", ".git/x", "a/", "c:x", "?", "_glossgen/x"] {
        book.run(&["new", slug]).exits(2).says("cannot be a slug");
    }
    assert_eq!(book.files("..").len(), 2);
}

#[test]
fn status_lists_what_each_entry_needs() {
    let today = jiff::ZonedDateTime::now().date();
    let sources = format!(
        "sources:\n- {{title: Old, checked: 2001-02-03}}\n- {{title: Undated}}\n- {{title: New, checked: {today}}}\n"
    );
    let book = Book::new()
        .entry("blank", draft("T", "draft: true\n", "[x](nowhere.md)"))
        .entry("done", draft("T", "author: Ada\n", ""))
        .entry("lapsed", draft("T", "author: Ada\n", "Before."))
        .entry("old", signed("T", &format!("checked: 2001-01-01\n{sources}"), ""));
    for slug in ["done", "lapsed"] {
        book.run(&["sign", slug, "--reviewer", "Ben"]).exits(0);
    }
    book.replace("entries/lapsed.md", "Before.", "After.");
    book.run(&["status"])
        .exits(0)
        .says("blank   draft      an author and a reviewer\n")
        .says("`draft: true` taken out")
        .says("a fix on line 6")
        .says("done    published  nothing\n")
        .says("lapsed  refused    signing again")
        .says("old     published  a seal")
        .says("a fresh review: the entry was last checked on 2001-01-01")
        .says("\"Old\" was last checked on 2001-02-03")
        .says("\"Undated\" has no `checked` date\n\n2 published, 1 draft, 1 refused.");
    book.write("book.toml", "[book]\ntitle = \"T\"\n[review]\nmax_age_days = 999999\n");
    book.run(&["status"]).exits(0).says(
        "old     published  a seal: the review is unsealed\n                   \
        a source check: \"Undated\" has no `checked` date\n\n",
    );
    book.write("book.toml", "[book");
    book.run(&["status"]).exits(1).says("not valid TOML");
}

#[test]
fn completions_need_no_book() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        Book::empty().run(&["completions", shell]).exits(0).says("reviewer");
    }
}

#[test]
fn every_command_has_an_example_and_every_flag_is_documented() {
    let book = Book::empty();
    let manual = include_str!("../../docs/commands.md");
    let help = book.run(&["--help"]).stdout;
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let commands: Vec<&str> = listed
        .filter_map(|line| line[2..].split(' ').next())
        .filter(|name| !matches!(*name, "" | "help"))
        .collect();
    assert!(commands.contains(&"sign"));
    for command in commands {
        let run = book.run(&[command, "--help"]);
        run.exits(0).says(&format!("Example:\n  glossgen {command}"));
        let flags = run
            .stdout
            .lines()
            .filter_map(|line| line.split_whitespace().next())
            .filter(|word| word.starts_with("--"));
        // `measure` has a page of its own.
        for flag in flags.filter(|_| command != "measure") {
            assert!(manual.contains(&format!("`{flag}")), "{command} {flag}");
        }
    }
}
