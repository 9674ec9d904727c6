//! Snapshots of the commands' long outputs, for one pull request that has a problem of each kind.

use super::commit;
use crate::records::{RECORD, measured};
use crate::scratch::{Book, draft, signed};

fn pull_request() -> Book {
    let quoting =
        "A warp is a group of threads, and `{measured} buffers#coverage.rounded.idle` are idle.";
    let book = measured()
        .entry("warp", signed("Warp", "", quoting))
        .entry("grid", signed("Grid", "", "A grid is all the blocks of a launch."));
    book.run(&["sign", "warp", "--reviewer", "Ben Sample"]).exits(0);
    commit(&book);
    book.replace("entries/warp.md", "a group", "a team");
    book.replace("entries/grid.md", "all the blocks", "the blocks");
    book.replace("entries/copy.md", "id: ours", "flags: -DCHANGED\nid: ours");
    book.replace(RECORD, "\"idle\": 48", "\"idle\": 47");
    book.add_digests();
    book.entry("lane", draft("Lane", "autor: Ada Example\n", "A lane belongs to a [[wrap]]."))
}

#[track_caller]
fn assert_output(name: &str, book: &Book, args: &[&str], status: i32) {
    let output = book.run(args).exits(status).all();
    let filters = vec![(r"commit `?[0-9a-f]{12}`?", "commit HASH"), (r"\b[0-9a-f]{12}\b", "HASH")];
    insta::with_settings!({ filters => filters, prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, output);
    });
}

#[test]
#[ignore = "needs git"]
fn the_reports_on_a_pull_request() {
    let book = pull_request();
    for format in ["text", "markdown", "github"] {
        let args = ["check", "--base", "main", "--format", format];
        assert_output(&format!("check-{format}"), &book, &args, 1);
    }
    assert_output("status", &book, &["status"], 0);
    assert_output("diff-sealed", &book, &["diff", "warp"], 0);
    assert_output("diff-typed", &book, &["diff", "grid"], 0);
    assert_output("build", &book, &["build"], 1);
}
