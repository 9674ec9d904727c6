//! The keys with which glossgen and other site generators mark a page as not for publishing.

use super::fold_key;
use crate::input::yaml::Node;

/// Keys, as [`fold_key`] leaves them, that hold a page back when they are true.
const DRAFT_IF_TRUE: &[&str] =
    &["draft", "isdraft", "wip", "unpublished", "private", "hidden", "unlisted", "headless"];
/// Keys that hold a page back when they are false.
const DRAFT_IF_FALSE: &[&str] =
    &["published", "publish", "ispublished", "dgpublish", "public", "share", "live", "visible"];
/// Keys whose value is a stage in a workflow.
const STATUS_KEYS: &[&str] =
    &["status", "state", "stage", "visibility", "poststatus", "pagestatus", "reviewstatus"];
/// A status that has one of these words holds the page back, as in `first draft` or `In review`.
#[rustfmt::skip]
const DRAFT_WORDS: &[&str] = &[
    "awaiting", "draft", "drafting", "drafts", "future", "hidden", "hold", "idea", "incomplete",
    "internal", "needs", "not", "outline", "pending", "planned", "private", "progress", "rejected",
    "review", "reviewing", "scheduled", "skip", "tbd", "todo", "trash", "unfinished", "unlisted",
    "unpublished", "unreviewed", "wip", "withdrawn",
];
/// With one of these, `review` is no draft word, as in `review done`.
const FINISHED_WORDS: &[&str] = &["approved", "complete", "completed", "done", "passed"];

/// The line, such as `status: draft`, if this key and value hold the page back.
pub fn marker(key: &str, value: &Node) -> Option<String> {
    let folded = fold_key(key);
    let values: Vec<&str> = value.items().iter().filter_map(Node::text).map(str::trim).collect();
    let is_draft = if DRAFT_IF_TRUE.contains(&folded.as_str()) {
        value.boolean() == Some(true)
    } else if DRAFT_IF_FALSE.contains(&folded.as_str()) {
        value.boolean() == Some(false)
    } else {
        STATUS_KEYS.contains(&folded.as_str()) && values.iter().any(|text| is_draft_status(text))
    };
    is_draft.then(|| format!("{key}: {}", values.join(", ")))
}

fn is_draft_status(text: &str) -> bool {
    let text = text.to_lowercase();
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).collect();
    let is_finished = words.iter().any(|word| FINISHED_WORDS.contains(word));
    let is_draft_word =
        |word: &&str| DRAFT_WORDS.contains(word) && !(is_finished && *word == "review");
    words.iter().any(is_draft_word)
        || matches!(&*words.concat(), "todo" | "inprogress" | "inreview")
}
