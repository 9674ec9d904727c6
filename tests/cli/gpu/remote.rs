//! A page of this repository's book, measured through `--on` and through `pack`.

use std::process::Command;

use super::turn;
use crate::scratch::{Book, Run};

/// The page has kernel tables and a program in a file of its own.
fn unmeasured_page() -> Book {
    Book::new().copy("entries/grid", "entries/grid")
}

#[test]
#[ignore = "needs a GPU"]
fn a_page_is_measured_through_a_command() {
    let book = unmeasured_page();
    let on = format!("env -C / XDG_CACHE_HOME={}", book.path("../cache").display());
    let _turn = turn();
    // An installed glossgen would be used in place of a copy.
    let path = std::env::var_os("PATH").unwrap();
    let path = std::env::split_paths(&path).filter(|bin| !bin.join("glossgen").exists());
    let mut command = book.command(&["measure", "--on", &on, "--device", "all"]);
    command.env("PATH", std::env::join_paths(path).unwrap()).env("HOME", book.path(".."));
    let run = Run::from(command.output().unwrap());
    println!("{}", run.all());
    run.exits(0).says("installing glossgen").says("saved");
    book.run(&["measure", "--stale"]).exits(0).says("No experiment was run");
    book.run(&["measure", "--on", &on, "--check"]).exits(0).says("as recorded");
}

#[test]
#[ignore = "needs a GPU"]
fn a_page_is_measured_through_a_pack() {
    let (book, far) = (unmeasured_page(), Book::empty());
    book.run(&["pack", "grid", "-o", far.path("job.tar").to_str().unwrap()]).exits(0);
    let unpacked = Command::new("tar").args(["-xf", "job.tar"]).current_dir(far.root()).output();
    Run::from(unpacked.unwrap()).exits(0);
    let _turn = turn();
    far.run(&["measure", "--root", "job"]).exits(0);
    let run = book.run(&["import", far.path("job").to_str().unwrap()]);
    println!("{}", run.all());
    run.exits(0).says("Wrote").never_says("rejected");
    book.run(&["measure", "--check"]).exits(0).says("as recorded");
}
