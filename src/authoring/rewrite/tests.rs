//! Tests byline edits on each way of writing the YAML.

use super::{append, set};

fn file(front: &str) -> String {
    format!("---\n{front}\n---\nauthor: in the body")
}

#[test]
fn set_replaces_the_value_alone() {
    for (before, after) in [
        ("author: unassigned", "author: Ada"),
        ("Written-By :   TBD   # ask around", "Written-By :   Ada   # ask around"),
        ("author:", "author: Ada"),
        ("author: # who?\n\n# next\ntitle: x", "author: Ada # who?\n\n# next\ntitle: x"),
        ("\"author\": 'it''s # no comment' # one", "\"author\": Ada # one"),
        ("author: \"a \\\" # b\n  c\" # one", "author: Ada\n  # one"),
        ("author: O'Neil # it's", "author: Ada # it's"),
        (
            "authors:\n  - A # one\n  # two\n  - B # three\n  - C",
            "authors:\n  - Ada # one\n  # two\n  # three",
        ),
        ("authors:\n- A\n- B\ntitle: x", "authors:\n- Ada\ntitle: x"),
        ("authors: [\n  A, # one\n  B\n]", "authors: Ada\n  # one"),
        ("author: >\n  Long\n  Name\ntitle: x", "author: Ada\ntitle: x"),
        ("author:\n  name: A\n  url: b\n1: x", "author: Ada\n1: x"),
        ("extra:\n  author: B", "extra:\n  author: B\nauthor: Ada"),
        ("summary: |+\n  author: B\n", "summary: |+\n  author: B\n\nauthor: Ada"),
        ("  title: x", "  title: x\n  author: Ada"),
        ("reviewer: B\n# next\ntitle: x", "reviewer: B\nauthor: Ada\n# next\ntitle: x"),
        ("# nothing yet", "# nothing yet\nauthor: Ada"),
    ] {
        assert_eq!(set(&file(before), "author", "Ada"), Some(file(after)), "{before}");
    }
}

#[test]
fn append_keeps_the_form_of_a_list() {
    for (before, after) in [
        ("author: A # one", "author: [A, Ben] # one"),
        ("author: Example, Ada", "author: [\"Example, Ada\", Ben]"),
        ("author: [ 'A' ] # [one]", "author: [ 'A', Ben ] # [one]"),
        ("author: [\n  A, # one\n]", "author: [\n  A, Ben # one\n]"),
        (
            "author:\n    - A # one\n# next\ntitle: x",
            "author:\n    - A # one\n    - Ben\n# next\ntitle: x",
        ),
    ] {
        assert_eq!(append(&file(before), "author", "Ben"), Some(file(after)), "{before}");
    }
}

#[test]
fn an_edit_that_would_change_another_key_is_not_made() {
    for front in ["author: &who A\nextra: *who", "{title: x, author: A, kind: term}", "just words"]
    {
        assert_eq!(set(&file(front), "author", "Ada"), None, "{front}");
    }
}

#[test]
fn a_list_where_one_value_belongs_becomes_one_value() {
    assert_eq!(
        set(&file("seal:\n- old\ntitle: x"), "seal", "new"),
        Some(file("seal: new\ntitle: x"))
    );
}
