//! The output folder, and command-line conventions such as pipes, colour and exit codes.

use std::process::Stdio;
use std::time::{Duration, SystemTime};

use crate::scratch::{Book, Run, assert_has, draft, signed};

fn book_of(entries: usize) -> Book {
    let book = Book::new()
        .with("book.toml", "[book]\ntitle = \"T\"\nbase_url = \"https://example.org\"\n");
    (0..entries).for_each(|index| write_entry(&book, index, entries));
    book
}

fn write_entry(book: &Book, index: usize, entries: usize) {
    let front =
        format!("written: 2026-08-30T23:30:00-07:00\nrelated: e{}\n", (index + 1) % entries);
    book.write(
        &format!("entries/s{}/e{index}.md", index % 3),
        signed(&format!("Ïtem {}", index % 7), &front, &format!("Word{index} shared [[e0]].")),
    );
}

#[test]
fn a_folder_with_foreign_files_is_refused_and_nothing_is_deleted() {
    let book = book_of(1).with("notes/mine.txt", "mine").with(".git/HEAD", "ref");
    let before = book.files("..");
    for out in
        [".", "..", "entries", "entries/new", "new/../entries", "measurements", "static", ".git"]
    {
        book.run(&["build", "--out", out]).exits(2).says("the book's own files");
    }
    book.run(&["build", "--out", "notes"])
        .exits(1)
        .says("`mine.txt`, which glossgen did not write");
    book.run(&["build", "--out", "book.toml"]).exits(1);
    book.run(&["build", "--drafts", "--out", "public"]).exits(2).says("drafts");
    assert_eq!(book.files(".."), before);

    book.run(&["build"]).exits(0);
    book.write("public/s0/added-later.txt", "mine");
    book.run(&["build"]).exits(1).says("added-later.txt");
    assert!(book.exists("public/s0/added-later.txt"));
}

#[test]
fn git_and_cname_are_kept() {
    let book = book_of(1).with("public/.git/HEAD", "ref").with("public/CNAME", "example.org");
    book.run(&["build"]).exits(0);
    book.run(&["build"]).exits(0);
    assert_eq!(
        (book.read("public/.git/HEAD").as_str(), book.read("public/CNAME").as_str()),
        ("ref", "example.org")
    );
}

#[test]
fn a_rebuild_touches_only_what_changed() {
    let book = book_of(4);
    book.run(&["build"]).exits(0);
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    let file = |path: &String| {
        std::fs::File::options().write(true).open(book.path("public").join(path)).unwrap()
    };
    let before = book.files("public");
    before.keys().for_each(|path| file(path).set_modified(long_ago).unwrap());
    book.replace("entries/s2/e2.md", "shared", "shared. Changed");
    book.run(&["build"]).exits(0);
    let after = book.files("public");
    assert_ne!(after["s2/e2/index.html"], before["s2/e2/index.html"]);
    for (path, bytes) in &after {
        let is_untouched = file(path).metadata().unwrap().modified().unwrap() == long_ago;
        assert_eq!(is_untouched, before.get(path) == Some(bytes), "{path}");
    }
}

#[test]
fn an_error_in_a_template_leaves_the_output_as_it_was() {
    let book = book_of(3);
    book.run(&["build"]).exits(0);
    book.write("templates/entry.html", "{% if entry.slug == \"s2/e2\" %}{{ nonesuch }}{% endif %}");
    let before = book.files("..");
    book.run(&["build"]).exits(1).says("templates/entry.html:1");
    book.run(&["build", "--out", "new"]).exits(1);
    assert_eq!(book.files(".."), before);
}

#[test]
fn the_next_build_recovers_from_a_killed_build() {
    let book = book_of(60);
    book.run(&["build", "--out", "../reference"]).exits(0);
    // Kill each build as soon as it starts writing: first into a new folder, then into an existing
    // one.
    for staging in [".public.glossgen-staging", "public/.glossgen-staging"] {
        let mut build = book
            .command(&["build", "--base-url", "https://other.example.org"])
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        while !book.exists(&format!("{staging}/s0")) && build.try_wait().unwrap().is_none() {}
        build.kill().unwrap();
        build.wait().unwrap();
        book.run(&["build"]).exits(0);
        assert!(book.files("public") == book.files("../reference") && !book.exists(staging));
    }
    book.write("public/s0/e0/index.html", "half a pa");
    std::fs::remove_file(book.path("public/index.html")).unwrap();
    book.run(&["build"]).exits(0);
    assert!(book.files("public") == book.files("../reference"));
}

/// A file size limit makes a write fail partway, as a full disk would.
#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_the_old_site() {
    let book = book_of(3);
    book.run(&["build"]).exits(0);
    let before = book.files("public");
    book.replace("entries/s0/e0.md", "shared", &"long ".repeat(10_000));
    let mut shell = std::process::Command::new("sh");
    shell
        .args([
            "-c",
            "trap '' XFSZ; ulimit -f 16; exec \"$0\" build",
            env!("CARGO_BIN_EXE_glossgen"),
        ])
        .current_dir(book.root());
    Run::from(shell.output().unwrap()).exits(1).says("cannot write");
    assert_eq!(book.files("public"), before);
}

#[test]
fn concurrent_builds_run_one_at_a_time() {
    let book = book_of(30);
    let builds: Vec<_> = (0..4)
        .map(|number| {
            let temporary = book.path(&format!("../temporary-{number}"));
            std::fs::create_dir(&temporary).unwrap();
            let mut build = book.command(&["build"]);
            build.env("TMPDIR", temporary).stdout(Stdio::piped()).stderr(Stdio::piped());
            build.spawn().unwrap()
        })
        .collect();
    for build in builds {
        Run::from(build.wait_with_output().unwrap()).exits(0);
    }
    book.run(&["build", "--out", "../reference"]).exits(0);
    assert!(book.files("public") == book.files("../reference"));
}

#[test]
fn the_same_book_gives_the_same_bytes() {
    let (first, second) = (book_of(40), book_of(0));
    (0..40).rev().for_each(|index| write_entry(&second, index, 40));
    for (book, zone, locale, threads) in
        [(&first, "UTC", "C", "1"), (&second, "Pacific/Kiritimati", "tr_TR.UTF-8", "7")]
    {
        Run::from(
            book.command(&["build"])
                .envs([("TZ", zone), ("LC_ALL", locale), ("RAYON_NUM_THREADS", threads)])
                .output()
                .unwrap(),
        )
        .exits(0);
    }
    assert!(first.files("public") == second.files("public"));
}

#[test]
fn the_book_is_found_from_a_subfolder_or_with_root() {
    let book = book_of(1);
    Run::from(book.command(&["build"]).current_dir(book.path("entries/s0")).output().unwrap())
        .exits(0);
    assert!(book.exists("public/index.html"));
    let outside = |args: &[&str]| {
        Run::from(book.command(args).current_dir(book.path("..")).output().unwrap())
    };
    outside(&["--root", "book", "check"]).exits(0);
    outside(&["check", "--root", "book"]).exits(0);
    outside(&["check"]).exits(2).says("glossgen init");
    book.run(&["build", "--nonesuch"]).exits(2);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let book = book_of(2).entry("warns", draft("W", "", "[[nowhere]]"));
    for args in [
        &["build"][..],
        &["check"],
        &["check", "--format", "json"],
        &["build", "--drafts"],
        &["completions", "bash"],
        &["--help"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status =
            book.command(args).stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert_eq!(status.code(), Some(0), "{args:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_report_that_cannot_be_written_is_an_error() {
    let full = std::fs::File::create("/dev/full").unwrap();
    Run::from(book_of(1).command(&["check"]).stdout(full).output().unwrap())
        .exits(1)
        .says("cannot write the output");
}

#[test]
fn colour_follows_the_terminal_and_the_environment() {
    let book = Book::new().entry("a", draft("A", "", "[[nowhere]]"));
    let with = |variables: &[(&str, &str)]| {
        Run::from(
            book.command(&["build"])
                .env_remove("NO_COLOR")
                .envs(variables.iter().copied())
                .output()
                .unwrap(),
        )
    };
    with(&[]).says("warning[broken-link]").never_says("\u{1B}").never_says("\r");
    assert_has(&with(&[("CLICOLOR_FORCE", "1")]).all(), "\u{1B}[");
    with(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")])
        .says("warning[broken-link]")
        .never_says("\u{1B}");
}
