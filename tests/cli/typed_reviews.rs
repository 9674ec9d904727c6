//! Typed reviews, which have a reviewer's name but no seal. Git's history decides when they lapse.

use std::fs;

use serde_json::json;

use crate::pull_requests::{commit, git, notes, report};
use crate::scratch::{Book, Run, assert_has, assert_lacks, draft, signed};
use crate::seals_v2::{quoting, remeasure};
use crate::serve::Server;

const ENTRY: &str = "entries/warp.md";
const BODY: &str = "A warp is a group of threads. See [[lane]].\n\n```cuda file=/code/warp.cu\n```\n\n![Lanes](/images/lanes.png)";
const REVIEWER: &str = "reviewer: Ben Sample\n";
const UNCHANGED: &str = "Not sealed. Unchanged since the reviewer";
const UNKNOWN: &str = "Not sealed. The page may have changed";

/// An uncommitted book in which `warp` has a typed review.
fn typed() -> Book {
    Book::new()
        .with(".gitignore", "public\npreview\n")
        .entry("warp", signed("Warp", "", BODY))
        .entry("thread", draft("Thread", "aliases: [lane]\n", "One of many."))
        .with("code/warp.cu", "int lanes = 32;\n")
        .with("entries/images/lanes.png", "pixels")
}

fn committed() -> Book {
    let book = typed();
    commit(&book);
    book
}

fn reword(book: &Book, path: &str) {
    book.replace(path, "a group of", "a team of");
}

fn rename(book: &Book, from: &str, to: &str) {
    fs::create_dir_all(book.path(to).parent().unwrap()).unwrap();
    fs::rename(book.path(from), book.path(to)).unwrap();
}

#[track_caller]
fn assert_published(book: &Book, slug: &str) {
    let report = book.check();
    assert_eq!(report.state(slug), "published", "{:#}", report.0);
}

#[track_caller]
fn assert_lapsed(book: &Book, slug: &str, cause: &str) {
    let report = book.check();
    assert_eq!(report.state(slug), "refused", "{:#}", report.0);
    assert_has(&report.0["diagnostics"].to_string(), &format!("the review has lapsed: {cause}"));
}

#[test]
fn outside_git_the_byline_does_not_say_that_the_page_is_unchanged() {
    let book = typed();
    Run::from(book.command(&["build"]).env("PATH", "").output().unwrap()).exits(0);
    let page = book.read("public/warp/index.html");
    assert_has(&page, UNKNOWN);
    assert_lacks(&page.to_lowercase(), "unchanged");
}

#[test]
#[ignore = "needs git"]
fn edits_that_break_a_seal_also_lapse_a_typed_review() {
    let edits = [
        (ENTRY, "a group of", "a team of", "the text changed"),
        (ENTRY, "title: Warp", "title: Wave", "the front matter changed"),
        ("code/warp.cu", "32", "64", "an included file or figure changed"),
        ("entries/images/lanes.png", "pixels", "others", "an included file or figure changed"),
        ("entries/other.md", "title: Other", "title: Other\nterm: lane", "a link's target changed"),
    ];
    for (path, from, to, cause) in edits {
        let book = committed().entry("other", draft("Other", "", "Unrelated."));
        assert_has(&book.page("warp"), UNCHANGED);
        book.replace(path, from, to);
        assert_lapsed(&book, "warp", cause);
        commit(&book);
        assert_lapsed(&book, "warp", cause);
        book.replace(path, to, from);
        assert_published(&book, "warp");
    }
}

#[test]
#[ignore = "needs git"]
fn a_changed_quote_lapses_the_review_but_jitter_and_rewrapping_do_not() {
    let book = quoting("t.r.time");
    book.replace("entries/reader.md", "seal:", "# seal:");
    commit(&book);
    book.replace("entries/reader.md", "It is", "It\nis");
    book.replace("entries/reader.md", "\n", "\r\n");
    remeasure(&book, json!({"time": {"median": 2500.0, "spread": 0.01}}));
    commit(&book);
    assert_published(&book, "reader");
    remeasure(&book, json!({"time": {"median": 3000.0, "spread": 0.01}}));
    assert_lapsed(&book, "reader", "the quoted timing `lab#t.r.time` (was 2,420, now 3,000)");
}

#[test]
#[ignore = "needs git"]
fn every_command_agrees_on_a_lapse() {
    let book = committed();
    book.page("warp");
    git(&book, &["switch", "--create", "reword"]);
    reword(&book, ENTRY);
    commit(&book);
    for command in ["build", "check"] {
        book.run(&[command]).exits(1).says("error[unsealed-change]").says("named Ben Sample as");
    }
    assert_has(&book.read("public/warp/index.html"), "a group of");
    book.run(&["status"]).says("warp    refused").says("signing again");
    book.run(&["diff", "warp"]).exits(0).says("has lapsed").says("[-group-] {+team+}");
    report(&book).exits(1).says("### Reviews that lapsed").says("~~`group`~~");
    book.run(&["build", "--drafts"]).exits(0);
    assert_has(&book.read("preview/warp/index.html"), "<mark class=\"changed\">team</mark>");

    book.run(&["sign", "warp", "--reviewer", "Ben Sample"]).exits(0).says("next build publishes");
    assert_has(&book.page("warp"), "unchanged since this review");
}

#[test]
#[ignore = "needs git"]
fn the_preview_follows_edits_and_commits() {
    let book = typed();
    git(&book, &["init", "--initial-branch=main"]);
    let server = Server::start(&book);
    server.wait_for("/warp/", UNKNOWN);
    commit(&book);
    server.wait_for("/warp/", UNCHANGED);
    book.replace("code/warp.cu", "32", "64");
    server.wait_for("/warp/", "the review has lapsed");
    git(&book, &["commit", "--all", "--amend", "--no-edit"]);
    server.wait_for("/warp/", UNCHANGED);
}

#[test]
#[ignore = "needs git"]
fn removing_the_seal_lapses_the_review() {
    let book = committed();
    book.run(&["sign", "warp", "--reviewer", "Ben Sample"]).exits(0);
    commit(&book);
    book.replace(ENTRY, "seal:", "# seal:");
    assert_lapsed(&book, "warp", "the seal was removed");
    commit(&book);
    rename(&book, ENTRY, "entries/wave.md");
    commit(&book);
    assert_lapsed(&book, "wave", "the seal was removed");
    book.run(&["diff", "wave"]).says("the seal was removed").says("Nothing on the page differs");
}

#[test]
#[ignore = "needs git"]
fn only_a_newly_added_name_renews_the_review() {
    let book = committed();
    reword(&book, ENTRY);
    commit(&book);
    let lapsed = book.read(ENTRY);
    for same in [
        "ben sample",
        "B. Sample",
        "Ben Smaple",
        "Ben",
        "Dr. Ben Sample <ben@example.org>",
        "[Ben Sample, Cy Fixture]",
        "Ben Sample\nchecked: 2026-08-30",
    ] {
        book.write(ENTRY, lapsed.replace("Ben Sample", same));
        assert_lapsed(&book, "warp", "the text changed");
    }
    // A commit that marks the entry as a draft, or breaks its front matter, does not renew the
    // review.
    for temporary_edit in ["title: Warp\ndraft: true", "title: [Warp"] {
        book.write(ENTRY, lapsed.replace("title: Warp", temporary_edit));
        commit(&book);
        book.write(ENTRY, &lapsed);
        commit(&book);
        assert_lapsed(&book, "warp", "the text changed");
    }
    book.replace(ENTRY, "Ben Sample", "Cy Fixture");
    assert_published(&book, "warp");

    book.write(ENTRY, lapsed.replace(REVIEWER, ""));
    commit(&book);
    book.write(ENTRY, &lapsed);
    commit(&book);
    assert_has(&book.page("warp"), UNCHANGED);
}

#[test]
#[ignore = "needs git"]
fn an_alias_in_the_roster_is_the_same_reviewer() {
    let book = committed();
    let people = "[people]\n\"Ada Example\" = {}\n\"Ben Sample\" = { aliases = [\"@quokka\"] }\n";
    book.write("book.toml", book.read("book.toml") + people);
    book.replace(ENTRY, "Ben Sample", "\"@quokka\"");
    assert_published(&book, "warp");
    reword(&book, ENTRY);
    assert_lapsed(&book, "warp", "the text changed");
}

#[test]
#[ignore = "needs git"]
fn a_rename_neither_lapses_nor_renews_the_review() {
    for (path, slug) in [("entries/warp/index.md", "warp"), ("entries/gpu/wave.md", "gpu/wave")] {
        let book = committed();
        rename(&book, ENTRY, path);
        assert_has(&book.page(slug), UNCHANGED);
        commit(&book);
        assert_has(&book.page(slug), UNCHANGED);

        let book = committed();
        rename(&book, ENTRY, path);
        reword(&book, path);
        book.replace(path, "title: Warp", "title: Wave");
        assert_lapsed(&book, slug, "the front matter and the text changed");
        commit(&book);
        book.run(&["diff", slug]).says("has lapsed").says("[-group-] {+team+}");
    }
}

#[test]
#[ignore = "needs git"]
fn a_book_keeps_its_history_in_a_subfolder_and_when_it_moves() {
    let book = committed();
    reword(&book, ENTRY);
    commit(&book);
    let check = |root: &str| book.run(&["check", "--root", root]);
    for name in ["book.toml", "entries", "code"] {
        rename(&book, name, &format!("docs/my book/{name}"));
    }
    check("docs/my book").exits(1).says("the text changed");
    commit(&book);
    rename(&book, "docs/my book", "glossary");
    commit(&book);
    check("glossary").exits(1).says("the text changed");
    book.replace("glossary/entries/warp.md", "a team of", "a group of");
    check("glossary").exits(0);
}

#[test]
#[ignore = "needs git"]
fn a_merge_keeps_a_review_unless_the_other_side_changed_the_page() {
    for merge in ["--no-ff", "--squash"] {
        let book = typed();
        book.replace(ENTRY, REVIEWER, "");
        commit(&book);
        git(&book, &["switch", "--create", "review"]);
        book.replace(ENTRY, "title: Warp\n", &format!("title: Warp\n{REVIEWER}"));
        commit(&book);
        git(&book, &["switch", "main"]);
        rename(&book, ENTRY, "entries/warp/index.md");
        commit(&book);
        git(&book, &["branch", "before"]);
        git(&book, &["merge", merge, "--no-commit", "review"]);
        commit(&book);
        assert_has(&book.page("warp"), UNCHANGED);

        git(&book, &["switch", "before"]);
        book.replace("code/warp.cu", "32", "64");
        commit(&book);
        git(&book, &["merge", "--no-edit", "main"]);
        assert_lapsed(&book, "warp", "an included file or figure changed");
    }
}

#[test]
#[ignore = "needs git"]
fn a_review_renewed_on_a_branch_survives_a_merge_and_a_rebase() {
    let book = committed();
    let text = book.read(ENTRY);
    book.replace("code/warp.cu", "32", "64");
    commit(&book);
    git(&book, &["switch", "--create", "renew"]);
    for version in [text.replace(REVIEWER, ""), text] {
        book.write(ENTRY, version);
        commit(&book);
    }
    assert_eq!(notes(&book, &[]), ["new-review warp", "page-appears warp"]);
    git(&book, &["switch", "main"]);
    book.write("entries/other.md", draft("Other", "", "Unrelated."));
    commit(&book);
    git(&book, &["branch", "unmerged"]);
    git(&book, &["merge", "--no-edit", "renew"]);
    assert_has(&book.page("warp"), UNCHANGED);
    git(&book, &["rebase", "unmerged", "renew"]);
    assert_has(&book.page("warp"), UNCHANGED);
}

#[test]
#[ignore = "needs git"]
fn each_entry_is_compared_with_the_book_as_it_was_at_its_own_review() {
    let book = committed();
    // Between the two reviews, the code changes and `lane` starts to resolve to another entry.
    book.write("entries/lane.md", draft("Lane", "", "A position in a warp."));
    book.replace("code/warp.cu", "32", "64");
    book.write("entries/later.md", signed("Later", "", BODY));
    commit(&book);
    book.write("entries/untracked.md", signed("Untracked", "", BODY));
    assert_lapsed(&book, "warp", "an included file or figure and a link's target changed");
    assert_published(&book, "later");
    assert_published(&book, "untracked");
}

#[test]
#[ignore = "needs git"]
fn signing_again_as_the_author_keeps_the_review() {
    let book = committed();
    book.run(&["sign", "warp", "--author", "Ada Example"]).exits(0);
    assert_has(&book.page("warp"), UNCHANGED);
}

#[test]
#[ignore = "needs git"]
fn a_shallow_clone_is_an_error_only_if_it_lacks_the_review_commit() {
    let book = committed();
    let clone = |name: &str, depth: &str| {
        let url = format!("file://{}", book.root().display());
        git(&book, &["clone", "--depth", depth, &url, &format!("../{name}")]);
        book.run(&["build", "--root", &format!("../{name}")])
    };
    clone("whole", "1").exits(0);
    book.write("entries/later.md", signed("Later", "", "Text."));
    commit(&book);
    let run = clone("shallow", "1");
    run.exits(1).says("git fetch --unshallow").says("fetch-depth: 0").says("1 error");
    assert_eq!(run.all().matches("error[missing-history]").count(), 1);
    book.run(&["diff", "warp", "--root", "../shallow"]).exits(1).says("git fetch --unshallow");
    git(&book, &["-C", "../shallow", "fetch", "--unshallow"]);
    book.run(&["build", "--root", "../shallow"]).exits(0);

    book.run(&["sign", "warp", "later", "--reviewer", "Ben Sample"]).exits(0);
    commit(&book);
    book.write("entries/last.md", signed("Last", "", "More."));
    commit(&book);
    clone("deep enough", "2").exits(0);
}

#[test]
fn the_workflows_fetch_the_whole_history() {
    let book = Book::new();
    book.run(&["init", "--github"]).exits(0);
    for name in ["check", "pages"] {
        assert_has(&book.read(&format!(".github/workflows/{name}.yml")), "fetch-depth: 0");
    }
}

#[test]
fn a_repository_without_git_publishes_only_sealed_reviews() {
    let book = typed().with(".git/refs/heads/main", "");
    let build = || Run::from(book.command(&["build"]).env("PATH", "").output().unwrap());
    build().exits(1).says("error[missing-history]").says("install git");
    book.run(&["sign", "warp", "--reviewer", "Ben Sample"]).exits(0);
    build().exits(0);
}

#[test]
#[ignore = "needs git"]
fn a_nested_repository_and_a_damaged_one_are_errors() {
    let book = committed().entry("part/inner", signed("Inner", "", "Text."));
    git(&book, &["init", "entries/part"]);
    book.check().has("error missing-history entries/part/inner.md:4", "nested repository");
    fs::remove_dir_all(book.path(".git/objects")).unwrap();
    book.run(&["build"]).exits(1).says("git cannot open the repository");
}

#[test]
#[ignore = "needs git"]
fn an_image_in_git_lfs_is_compared_by_its_contents() {
    use sha2::{Digest, Sha256};
    let digest = base16ct::lower::encode_string(&Sha256::digest("pixels"));
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 6\n");
    let book = typed().with("entries/images/lanes.png", pointer);
    commit(&book);
    book.write("entries/images/lanes.png", "pixels");
    assert_published(&book, "warp");
    book.write("entries/images/lanes.png", "others");
    assert_lapsed(&book, "warp", "an included file or figure changed");
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn write_script(book: &Book, path: &str, commands: &str) {
        book.write(path, format!("#!/bin/sh\n{commands}\n"));
        fs::set_permissions(book.path(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// The number of git processes that `check` starts.
    fn count_git_processes(book: &Book) -> usize {
        let path = std::env::var("PATH").unwrap();
        let log = book.path("../starts");
        book.write("../starts", "");
        write_script(
            book,
            "../bin/git",
            &format!("echo >> '{}'\nPATH='{path}' exec git \"$@\"", log.display()),
        );
        let run = book.command(&["check"]).env("PATH", book.path("../bin")).output().unwrap();
        Run::from(run).exits(0);
        book.read("../starts").lines().count()
    }

    #[test]
    #[ignore = "needs git"]
    fn git_starts_a_fixed_number_of_times_and_only_for_typed_reviews() {
        let book = committed();
        let for_one = count_git_processes(&book);
        assert!(for_one > 0);
        let slugs = ["a", "b", "c", "d", "e", "f"];
        for slug in slugs {
            book.write(&format!("entries/{slug}.md"), signed(slug, "", "Text."));
            commit(&book);
        }
        assert_eq!(count_git_processes(&book), for_one);
        book.run(&[&["sign", "--reviewer", "Ben Sample", "warp"], &slugs[..]].concat()).exits(0);
        assert_eq!(count_git_processes(&book), 0);
    }

    #[test]
    #[ignore = "needs git"]
    fn git_runs_no_program_that_the_repository_configures() {
        let book = typed().with(".gitattributes", "* filter=own diff=own\n");
        commit(&book);
        let script = book.path("git");
        write_script(&book, "git", &format!("echo > '{}'", book.path("../ran").display()));
        for key in [
            "filter.own.clean",
            "filter.own.smudge",
            "diff.own.textconv",
            "diff.external",
            "core.fsmonitor",
            "core.pager",
        ] {
            git(&book, &["config", key, script.to_str().unwrap()]);
        }
        reword(&book, ENTRY);
        let path = format!(".:{}", std::env::var("PATH").unwrap());
        let run = book.command(&["check", "--base", "main"]).env("PATH", path).output().unwrap();
        Run::from(run).exits(1).says("the review has lapsed");
        assert!(!book.exists("../ran"));
    }

    #[test]
    #[ignore = "needs git"]
    fn an_entry_behind_a_symbolic_link_has_the_history_of_its_target() {
        let book = typed().with("real.md", signed("Real", "", "It is a group of words."));
        symlink("../real.md", book.path("entries/link.md")).unwrap();
        commit(&book);
        assert_has(&book.page("link"), UNCHANGED);
        reword(&book, "real.md");
        assert_lapsed(&book, "link", "the text changed");
    }
}
