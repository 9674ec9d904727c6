//! Tests signed reviews, with keys that `ssh-keygen` generates for each test.

use std::process::Command;

use crate::pull_requests::{commit, git, notes, report};
use crate::scratch::{Book, Run, assert_has, draft, signed};

const ENTRY: &str = "entries/warp.md";
const VERIFIED: &str = "Verified by signature";

/// Generates a key next to the book, and returns the content of its `.pub` file.
fn make_key(book: &Book, name: &str, kind: &str) -> String {
    let mut command = Command::new("ssh-keygen");
    command
        .args(["-q", "-N", "", "-C", name, "-t", kind, "-f"])
        .arg(book.path(&format!("../{name}")));
    Run::from(command.output().expect("these tests need ssh-keygen")).exits(0);
    book.read(&format!("../{name}.pub")).trim().to_owned()
}

/// Ada wrote `warp`. She, Ben and Cy have the keys `../ada`, `../ben` and `../cy`.
fn book(review: &str) -> Book {
    let book = Book::new()
        .entry("warp", draft("Warp", "author: Ada Example\n", "A warp is a group of threads."));
    let mut config = format!("[book]\ntitle = \"T\"\n[review]\n{review}\n[people]\n");
    for (name, file) in [("Ada Example", "ada"), ("Ben Sample", "ben"), ("Cy Fixture", "cy")] {
        config +=
            &format!("\"{name}\" = {{ keys = [\"{}\"] }}\n", make_key(&book, file, "ed25519"));
    }
    book.with("book.toml", config)
}

fn sign(book: &Book, reviewer: &str, key: &str) -> Run {
    book.run(&["sign", "warp", "--reviewer", reviewer, "--key", key])
}

fn line_of(book: &Book, path: &str, key: &str) -> String {
    book.read(path).lines().find(|line| line.starts_with(key)).unwrap().to_owned()
}

#[test]
#[ignore = "needs git and ssh-keygen"]
fn sign_publish_edit_diff_and_sign_again() {
    let book = book("require_signature = true");
    let unsigned = book.read(ENTRY);
    book.run(&["sign", "warp", "--reviewer", "Ben Sample"])
        .exits(1)
        .says("requires every review to be signed");
    sign(&book, "Ben Sample", "../ada").exits(1).says("does not list for its reviewer");
    assert_eq!(book.read(ENTRY), unsigned);

    sign(&book, "Ben Sample", "../ben").exits(0).says("The next build publishes `warp`");
    commit(&book);
    // Verifying needs no other program.
    Run::from(book.command(&["build"]).env("PATH", "").output().unwrap()).exits(0);
    assert_has(&book.read("public/warp/index.html"), VERIFIED);

    git(&book, &["switch", "--create", "reword"]);
    book.replace(ENTRY, "group", "team");
    commit(&book);
    book.run(&["build"])
        .exits(1)
        .says("the review has lapsed: the text changed")
        .says("glossgen diff warp");
    book.run(&["diff", "warp"]).exits(0).says("A warp is a [-group-] {+team+} of threads.");

    // Ada seals her own edit in Ben's name, in a copy of book.toml that lists no keys.
    let (config, old_signature) = (book.read("book.toml"), line_of(&book, ENTRY, "signatures"));
    book.write("book.toml", "[book]\ntitle = \"T\"\n");
    book.run(&["sign", "warp", "--reviewer", "Ben Sample"]).exits(0).says("Removed a signature");
    book.write("book.toml", &config);
    book.run(&["build"]).exits(1).says("error[missing-signature]");
    book.replace(ENTRY, "title: Warp", &format!("title: Warp\n{old_signature}"));
    book.run(&["build"]).exits(1).says("the signature by `Ben Sample` does not match this seal");

    // Then she temporarily lists her own key as Ben's, and signs.
    book.replace("book.toml", book.read("../ada.pub").trim(), book.read("../cy.pub").trim());
    book.replace("book.toml", "\"Cy Fixture\"", "# ");
    book.replace("book.toml", book.read("../ben.pub").trim(), book.read("../ada.pub").trim());
    sign(&book, "Ben Sample", "../ada").exits(0);
    report(&book).says("### Changes to keys").says("`Ben Sample` gains the key `SHA256:");
    book.write("book.toml", &config);
    book.run(&["build"])
        .exits(1)
        .says("error[invalid-signature]")
        .says("does not list for its reviewer");
    assert_has(&book.read("public/warp/index.html"), "a group of threads");

    sign(&book, "Ben Sample", "../ben").exits(0);
    commit(&book);
    report(&book).exits(0).says("signed by Ben Sample with the key `SHA256:");
    book.run(&["diff", "warp"]).exits(0).says("The review of `warp` holds");
    let page = book.page("warp");
    assert_has(&page, "a team of threads");
    assert_has(&page, VERIFIED);
}

#[test]
#[ignore = "needs ssh-keygen"]
fn each_reviewer_signs_for_themselves() {
    let book = book("require_signature = true");
    sign(&book, "Ben Sample", "../ben").exits(0);
    let bens = line_of(&book, ENTRY, "signatures");
    sign(&book, "Cy Fixture", "../cy").exits(0).says("beside Ben Sample");
    sign(&book, "Cy Fixture", "../cy").exits(0).says("has already signed");
    assert_has(&book.page("warp"), VERIFIED);
    book.replace(ENTRY, &line_of(&book, ENTRY, "signatures"), &bens);
    let checked = book.check();
    assert_eq!(
        checked.has("error missing-signature entries/warp.md:4", "`Cy Fixture`").state("warp"),
        "refused"
    );

    book.replace("book.toml", "require_signature = true", "");
    assert_eq!(book.check().state("warp"), "refused");
    book.replace("book.toml", &format!("\"{}\"", book.read("../cy.pub").trim()), "");
    assert_has(&book.page("warp"), "Verified by signature for Ben Sample<");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_signature_binds_its_entry_and_its_reviewer() {
    let book = book("require_signature = true")
        .entry("grid", draft("Grid", "author: Ada Example\n", "Other text."));
    book.run(&["sign", "warp", "grid", "--reviewer", "Ben Sample", "--key", "../ben"]).exits(0);
    book.check().is_clean();
    book.replace(
        "entries/grid.md",
        &line_of(&book, "entries/grid.md", "signatures"),
        &line_of(&book, ENTRY, "signatures"),
    );
    assert_eq!(
        book.check()
            .has("error invalid-signature entries/grid.md:7", "does not match this seal")
            .state("grid"),
        "refused"
    );

    // Ben's key moves to another roster entry that also matches his name.
    book.replace("book.toml", "\"Ben Sample\" = {", "dee = { aliases = [\"Ben Sample\"],");
    assert_eq!(
        book.check().has("error invalid-signature entries/warp.md:7", "by `dee`").state("warp"),
        "refused"
    );
}

#[test]
#[ignore = "needs git and ssh-keygen"]
fn a_replaced_key_voids_its_signatures_and_the_report_says_so() {
    let book = book("");
    sign(&book, "Ben Sample", "../ben").exits(0);
    commit(&book);
    let (old, new) = (book.read("../ben.pub"), make_key(&book, "newer", "ed25519"));
    book.replace("book.toml", old.trim(), &format!("{}\", \"{new}", old.trim()));
    assert_eq!(notes(&book, &[]), ["keys book.toml", "setup book.toml"]);
    assert_has(&book.page("warp"), VERIFIED);

    book.replace("book.toml", &format!("\"{}\", ", old.trim()), "");
    report(&book).exits(1).says("`Ben Sample` loses the key");
    book.run(&["check", "--base", "main", "--format", "github"])
        .says("::warning file=book.toml,line=1,col=1,title=Changes to keys::");
    book.check().has("error invalid-signature entries/warp.md:7", "does not list");
    sign(&book, "Ben Sample", "../newer").exits(0);
    book.check().is_clean();
}

#[test]
#[ignore = "needs ssh-keygen"]
fn rsa_and_ecdsa_keys_work() {
    for kind in ["rsa", "ecdsa"] {
        let book = book("require_signature = true");
        book.replace("book.toml", book.read("../ben.pub").trim(), &make_key(&book, kind, kind));
        sign(&book, "Ben Sample", &format!("../{kind}")).exits(0);
        assert_has(&book.page("warp"), VERIFIED);
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs ssh-keygen and ssh-agent"]
fn a_key_in_an_agent_signs_by_its_public_file() {
    let book = book("require_signature = true");
    // The agent lives only as long as the command that it runs.
    let script = "ssh-add -q ../ben && rm ../ben && \"$0\" sign warp --reviewer 'Ben Sample' --key ../ben.pub";
    let mut agent = Command::new("ssh-agent");
    agent.arg("-a").arg(book.path("../agent")).args([
        "sh",
        "-c",
        script,
        env!("CARGO_BIN_EXE_glossgen"),
    ]);
    let nowhere = std::process::Stdio::null;
    let status = agent.current_dir(book.root()).stdout(nowhere()).stderr(nowhere()).status();
    assert!(status.unwrap().success());
    assert_has(&book.page("warp"), VERIFIED);
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_key_that_cannot_sign_says_why() {
    let book = book("");
    let before = book.files("entries");
    let run = |key: &str, variable: &str| {
        let mut command = book.command(&["sign", "warp", "--reviewer", "Ben Sample", "--key", key]);
        Run::from(command.env(variable, "").output().unwrap())
    };
    run("../nowhere", "SSH_AUTH_SOCK").exits(1).says("there is no key file");
    run("book.toml", "SSH_AUTH_SOCK").exits(1).says("ssh-keygen could not sign");
    run("../ben", "PATH").exits(3).says("install OpenSSH");
    book.run(&["sign", "warp", "--author", "Ada Example", "--key", "../ada"]).exits(2);
    book.write("book.toml", "[book]\ntitle = \"T\"\n");
    sign(&book, "Ben Sample", "../ben").exits(1).says("lists no key for `Ben Sample`");
    assert_eq!(book.files("entries"), before);
}

/// A public key whose private key was discarded.
const KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIJhTRdjPlg/jEN48P5TGnjEtCcU28xmaUrjX1tfj/LO2";

#[test]
fn a_key_belongs_to_one_person_and_must_be_a_public_key() {
    let with_people = |people: &str| {
        Book::new().with("book.toml", format!("[book]\ntitle = \"T\"\n[people]\n{people}")).check()
    };
    with_people(&format!("Ada = {{ keys = \"{KEY}\" }}\n")).is_clean();
    with_people(&format!(
        "Ada = {{ keys = [\"{KEY} ada\"] }}\nBen = {{ keys = [\"{KEY}  ben\"] }}\n"
    ))
    .has("error invalid-config book.toml:5", "belongs to `Ada` already");
    for wrong in ["~/.ssh/id_ed25519.pub", "SHA256:abc", &KEY[..40]] {
        with_people(&format!("Ada = {{ keys = [\"{wrong}\"] }}\n"))
            .has("error invalid-config book.toml:4", "not an SSH public key");
    }
}

#[test]
fn where_signatures_are_required_no_other_review_counts() {
    let book =
        Book::empty().copy("tests/fixtures/sealed-v1", "").entry("typed", signed("T", "", "Text."));
    book.replace("book.toml", "require_seal", "require_signature");
    let report = book.check();
    report.has("error missing-signature entries/typed.md:4", "--key FILE");
    report.has("error missing-signature entries/scaling.md:10", "add their `keys`");
    assert_eq!((report.state("typed"), report.state("scaling")), ("refused", "refused"));
}

#[test]
fn a_damaged_signature_is_refused_even_where_none_is_required() {
    let book = Book::new().entry("a", signed("A", "", "Text."));
    book.run(&["sign", "a", "--reviewer", "Ben Sample"]).exits(0);
    book.replace("entries/a.md", "title: A", "title: A\nsignatures: [é, U1NIU0lH]");
    let report = book.check();
    assert_eq!(
        report.has("error invalid-signature entries/a.md:3", "damaged").state("a"),
        "refused"
    );
}

#[test]
fn a_person_who_has_keys_cannot_review_without_one() {
    let book = Book::new()
        .entry("typed", signed("T", "", "Text."))
        .entry("sealed", signed("S", "", "Text."));
    book.run(&["sign", "sealed", "--reviewer", "Ben Sample"]).exits(0);
    let people =
        format!("[people]\n\"Ada Example\" = {{}}\n\"Ben Sample\" = {{ keys = \"{KEY}\" }}\n");
    book.write("book.toml", book.read("book.toml") + &people);
    let before = book.files("entries");
    book.run(&["sign", "typed", "--reviewer", "Ben Sample"]).exits(1).says("must sign with one");
    assert_eq!(book.files("entries"), before);
    let report = book.check();
    for slug in ["typed", "sealed"] {
        let remedy = format!("glossgen sign {slug} --reviewer \"Ben Sample\" --key FILE");
        report.has(&format!("error missing-signature entries/{slug}.md:4"), &remedy);
        assert_eq!(report.state(slug), "refused");
    }

    // `migrate` accepts the book's existing seals once, and never accepts a later seal.
    let unsigned = book.read("entries/sealed.md");
    book.run(&["migrate"]).exits(0).says("  sealed\n").never_says("typed");
    let report = book.check();
    assert_eq!((report.state("sealed"), report.state("typed")), ("published", "refused"));
    let config = book.read("book.toml");
    book.write("book.toml", "[book]\ntitle = \"Scratch\"\n");
    book.write("entries/sealed.md", unsigned.replace("Text.", "Other text."));
    book.run(&["sign", "sealed", "--reviewer", "Ben Sample"]).exits(0);
    book.write("book.toml", &config);
    book.run(&["migrate"]).exits(0).says("Nothing needs migrating");
    assert_eq!((book.check().state("sealed"), book.read("book.toml")), ("refused", config));
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_signature_of_another_seal_or_of_none_is_refused_by_default() {
    let book = book("").entry("grid", draft("Grid", "author: Ada Example\n", "Other text."));
    book.run(&["sign", "warp", "grid", "--reviewer", "Ben Sample", "--key", "../ben"]).exits(0);
    let others = line_of(&book, "entries/grid.md", "signatures");
    book.replace(ENTRY, &line_of(&book, ENTRY, "signatures"), &others);
    book.replace("entries/grid.md", "seal:", "# seal:");
    book.check().has("error invalid-signature entries/warp.md:7", "does not match this seal").has(
        "error invalid-signature entries/grid.md:7",
        "needs a `v2` seal, and the entry has none",
    );
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_key_works_with_any_line_endings_and_with_a_tilde_path() {
    let book = book("");
    let key = book.read("../ben");
    for text in [key.replace('\n', "\r\n"), key.trim_end().to_owned(), format!("\u{FEFF}{key}")] {
        book.write("../ben", &text);
        sign(&book, "Ben Sample", "../ben").exits(0);
        assert_eq!(book.read("../ben"), text);
    }
    let mut command = book.command(&["sign", "warp", "--reviewer", "Ben Sample", "--key=~/ben"]);
    command.env("HOME", book.path("..")).env("USERPROFILE", book.path(".."));
    Run::from(command.output().unwrap()).exits(0);
    assert_has(&book.page("warp"), VERIFIED);
    book.write("../ben.ppk", "PuTTY-User-Key-File-3: ssh-ed25519\n");
    sign(&book, "Ben Sample", "../ben.ppk").exits(1).says("puttygen");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn every_key_in_one_string_counts() {
    let book = book("");
    let (config, first) = (book.read("book.toml"), book.read("../ben.pub"));
    let second = make_key(&book, "second", "ed25519");
    let list = |more: &str| {
        book.write("book.toml", config.replace(first.trim(), &format!("{}{more}", first.trim())))
    };
    for separator in [" ", "\\n", ", "] {
        list(&format!("{separator}{second}"));
        sign(&book, "Ben Sample", "../second").exits(0);
    }
    list(&format!(" {}", &second[..40]));
    book.run(&["check"]).exits(1).says("not an SSH public key");
}
