//! Recognises the keys that glossgen and other site generators use to mark a draft.

use super::fold_key;
use crate::input::yaml::Node;

/// Keys that mark a draft when true, normalised by [`fold_key`].
const DRAFT_IF_TRUE: &[&str] =
    &["draft", "isdraft", "wip", "unpublished", "private", "hidden", "unlisted", "headless"];
/// Keys that mark a draft when false.
const DRAFT_IF_FALSE: &[&str] =
    &["published", "publish", "ispublished", "dgpublish", "public", "share", "live", "visible"];
/// Keys whose value is a stage in a workflow.
const STATUS_KEYS: &[&str] =
    &["status", "state", "stage", "visibility", "poststatus", "pagestatus", "reviewstatus"];
/// A status that contains one of these words marks a draft, as in `first draft` or `In review`.
#[rustfmt::skip]
const DRAFT_WORDS: &[&str] = &[
    "awaiting", "draft", "drafting", "drafts", "future", "hidden", "hold", "idea", "incomplete",
    "internal", "needs", "not", "outline", "pending", "planned", "private", "progress", "rejected",
    "review", "reviewing", "scheduled", "skip", "tbd", "todo", "trash", "unfinished", "unlisted",
    "unpublished", "unreviewed", "wip", "withdrawn",
];
/// Beside one of these words, `review` does not mark a draft, as in `review done`.
const FINISHED_WORDS: &[&str] = &["approved", "complete", "completed", "done", "passed"];

/// If `key` and `value` mark a draft, returns them as a line such as `status: draft`.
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
