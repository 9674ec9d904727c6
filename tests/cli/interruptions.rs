//! Tests `sign`, `init` and `new` with few file descriptors, after a kill, and under Ctrl-C.

use crate::scratch::{Book, assert_has, draft};

/// The temporary file that a run leaves if it is killed while writing.
const LEFTOVER: &str = "entries/.glossgen-AbC123.tmp";

#[test]
fn sign_and_new_remove_leftover_temporary_files() {
    for command in [&["sign", "a", "--author", "Ada Example"][..], &["new", "b"]] {
        let book = Book::new().entry("a", draft("A", "", "Text.")).with(LEFTOVER, "---\nti");
        book.run(command).exits(0);
        assert!(!book.exists(LEFTOVER), "{command:?}");
    }
}

#[test]
fn init_completes_an_interrupted_book() {
    let whole = Book::empty();
    whole.run(&["init"]).exits(0);
    let interrupted = [
        Book::empty().with("book.toml", ""),
        Book::empty().with(LEFTOVER, "").with(".glossgen-XyZ789.tmp", ""),
        Book::empty().with("entries/kernel.md", whole.read("entries/kernel.md")),
    ];
    for book in interrupted {
        book.run(&["init"]).exits(0);
        assert!(book.files("") == whole.files(""), "{:?}", book.files("").keys());
    }
}

#[cfg(unix)]
mod unix {
    use std::process::{Command, Stdio};

    use super::*;
    use crate::scratch::Run;

    fn unreviewed_entries() -> (Book, Vec<String>) {
        let slugs: Vec<String> = (0..300).map(|number| format!("e{number}")).collect();
        let text = draft("T", "author: Ada Example\n", "Text.");
        (slugs.iter().fold(Book::new(), |book, slug| book.entry(slug, &text)), slugs)
    }

    fn assert_all_sealed(book: &Book) {
        let files = book.files("entries");
        assert_eq!(files.len(), 300);
        files.values().for_each(|bytes| assert_has(&String::from_utf8_lossy(bytes), "seal:"));
    }

    #[test]
    fn sign_needs_few_file_descriptors() {
        let (book, slugs) = unreviewed_entries();
        let mut shell = Command::new("sh");
        shell.args(["-c", "ulimit -n 256 && exec \"$0\" sign --reviewer 'Ben Sample' \"$@\""]);
        shell.arg(env!("CARGO_BIN_EXE_glossgen")).args(slugs).current_dir(book.root());
        Run::from(shell.output().unwrap()).exits(0);
        assert_all_sealed(&book);
    }

    #[test]
    fn ctrl_c_while_sign_writes_lets_it_finish() {
        let (book, slugs) = unreviewed_entries();
        let mut command = book.command(&["sign", "--reviewer", "Ben Sample"]);
        let mut child = command.args(slugs).stdout(Stdio::null()).spawn().unwrap();
        let is_writing = || std::fs::read_dir(book.path("entries")).unwrap().count() > 300;
        while !is_writing() && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        if child.try_wait().unwrap().is_none() {
            let interrupt = format!("kill -INT {}", child.id());
            Command::new("sh").args(["-c", &interrupt]).status().unwrap();
        }
        child.wait().unwrap();
        assert_all_sealed(&book);
    }
}
