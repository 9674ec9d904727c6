//! The script with which a book's workflows install glossgen, beside a fake cargo and a fake curl.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::scratch::{Book, Run};

const REVISION: &str = "0123456789abcdef0123456789abcdef01234567";
/// Of what the fake curl downloads.
const CHECKSUM: &str = "58eaf5a78d580f5dbd49d31a5b733094169b31bfdf49055b74bcac2877d8f58c";

/// Runs the script in a new book that has `pin` appended to the pin that `init` wrote.
fn install(pin: &str) -> (Book, Run) {
    let book = Book::empty();
    book.run(&["init", "--github"]).exits(0);
    book.write(".github/glossgen.pin", book.read(".github/glossgen.pin") + pin);
    let fakes = [
        ("cargo", "echo \"in $(basename \"$PWD\"): cargo $*\""),
        ("curl", "echo binary > download"),
        ("uname", "echo Linux x86_64"),
    ];
    for (name, script) in fakes {
        let path = format!("../fakes/{name}");
        book.write(&path, format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(book.path(&path), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let output = Command::new("bash")
        .arg(".github/actions/install-glossgen/install.sh")
        .arg(book.path("../tools"))
        .env_clear()
        .env("PATH", format!("{}:/usr/bin:/bin", book.path("../fakes").display()))
        .current_dir(book.root())
        .output();
    (book, output.unwrap().into())
}

#[test]
#[ignore = "needs bash and GNU coreutils"]
fn it_builds_the_pinned_commit_outside_the_checkout_with_no_variables() {
    let (_, run) =
        install(&format!("source = https://example.org/g.git\r\nrevision={REVISION}\r\n"));
    let expected = format!(
        "in tools: cargo install --locked --root . --git https://example.org/g.git --rev {REVISION} glossgen\n"
    );
    assert_eq!(run.exits(0).stdout, expected);
    install("").1.exits(1).says("Set source and revision in .github/glossgen.pin");
    install("source = https://example.org/g.git\nrevision = main\n").1.exits(1).says("full hash");
}

#[test]
#[ignore = "needs bash and GNU coreutils"]
fn it_installs_a_binary_only_with_its_checksum() {
    let pin =
        |checksum: &str| format!("binary = https://example.org/glossgen\nsha256 = {checksum}\n");
    let (book, run) = install(&pin(CHECKSUM));
    run.exits(0);
    assert_eq!(book.read("../tools/bin/glossgen"), "binary\n");
    for (checksum, cause) in
        [("0".repeat(64), "does not have the pinned checksum"), (String::new(), "Set sha256")]
    {
        let (book, run) = install(&pin(&checksum));
        run.exits(1).says(cause);
        assert!(!book.exists("../tools/bin/glossgen"));
    }
}

#[test]
#[ignore = "needs git"]
fn a_checkout_on_windows_keeps_the_line_ends_of_embedded_files() {
    let script = "#!/bin/sh\ntrue\n";
    let checkout = Book::empty().with(".gitattributes", include_str!("../../.gitattributes"));
    checkout.write("install.sh", script);
    for arguments in ["init", "add .", "checkout-index --all --prefix=copy/"] {
        let mut git = Command::new("git");
        git.args(["-c", "core.autocrlf=true"]).args(arguments.split(' '));
        Run::from(git.current_dir(checkout.root()).output().unwrap()).exits(0);
    }
    assert_eq!(checkout.read("copy/install.sh"), script);
}

#[test]
fn every_action_runs_on_node_24() {
    let first_on_node_24 = [
        ("cache", 5),
        ("checkout", 5),
        ("configure-pages", 6),
        ("deploy-pages", 5),
        ("download-artifact", 7),
        ("setup-python", 6),
        ("upload-artifact", 6),
        ("upload-pages-artifact", 5),
    ];
    let workflows = Book::empty().copy(".github", ".github").files(".github");
    let text = String::from_utf8(workflows.into_values().flatten().collect()).unwrap();
    let used = Vec::from_iter(text.lines().filter_map(|line| line.split_once("uses: actions/")));
    assert!(!used.is_empty());
    for (_, action) in used {
        let (name, major) = action.split_once("@v").unwrap();
        let (_, first) = first_on_node_24.iter().find(|(known, _)| *known == name).expect(name);
        assert!(major.parse::<u32>().unwrap() >= *first, "{action}");
    }
}
