//! Entries that must stay drafts: other generators' draft markers, and placeholders in bylines.

use crate::scratch::{Book, draft, signed};

#[test]
fn another_generators_draft_marker_makes_a_draft() {
    let drafts = [
        "status: draft",
        "Status: In review",
        "status: WIP",
        "status: [in-progress]",
        "state: unpublished",
        "status: hidden",
        "visibility: private",
        "isDraft: true",
        "_draft: yes",
        "private: true",
        "unlisted: true",
        "dg-publish: false",
        "published: draft",
        "published: not yet",
    ];
    let published = [
        "status: published",
        "status: reviewed",
        "status: review done",
        "status: new",
        "private: false",
        "published: 2026-08-30",
    ];
    let mut book = Book::new().entry("_drafts/early", signed("T", "", "Text."));
    for (number, line) in drafts.iter().chain(&published).enumerate() {
        book = book.entry(&format!("e{number}"), signed("T", &format!("{line}\n"), "Text."));
    }
    let report = book.check();
    for (number, line) in drafts.iter().chain(&published).enumerate() {
        let expected = if number < drafts.len() { "draft" } else { "published" };
        assert_eq!(report.state(&format!("e{number}")), expected, "{line}");
    }
    assert_eq!(report.state("_drafts/early"), "draft");
    book.run(&["build"]).exits(0).says("draft: marked `status: draft`").never_says("key `state`");
    book.run(&["status"]).says("`status: draft` taken out");
}

#[test]
fn a_cross_reference_verdict_or_date_is_not_a_name() {
    let placeholders = [
        "same as above",
        "Same as Ada Example",
        "see above",
        "as above",
        "ditto",
        "同上",
        "2026-08-30",
        "30th August 2026",
        "reviewed on 30/8",
        "2026-08-30T10:00:00Z",
        "2026年8月30日",
        "#123",
        "approved",
        "LGTM",
        "OK",
        "the team",
        "see git history",
        "{{ reviewer }}",
        "$USER",
    ];
    let names = [
        "May Mock",
        "June",
        "See Sample",
        "Ok Mock",
        "A. Done",
        "@1990",
        "may1990",
        "Ben Sample (2026-08-30)",
        "Ben Sample (approved)",
    ];
    let mut book = Book::new();
    for (number, name) in placeholders.iter().chain(&names).enumerate() {
        let front = format!("author: Ada Example\nreviewer: \"{name}\"\n");
        book = book.entry(&format!("e{number}"), draft("T", &front, "Text."));
    }
    let report = book.check();
    for (number, name) in placeholders.iter().chain(&names).enumerate() {
        let expected = if number < placeholders.len() { "draft" } else { "published" };
        assert_eq!(report.state(&format!("e{number}")), expected, "{name}");
    }
    book.run(&["sign", "e0", "--reviewer", "2026-08-30"]).exits(2).says("placeholder");
}
