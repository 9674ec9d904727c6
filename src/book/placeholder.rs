//! Recognises placeholders, such as `TBD`, in names, dates and sources.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::date;

/// Words that make a placeholder, alone or combined with each other and with [`FILLERS`].
#[rustfmt::skip]
const PLACEHOLDER_WORDS: &[&str] = &[
    "anon", "anonymous", "anyone", "assigned", "awaiting", "blank", "changeme", "draft", "empty",
    "false", "fill", "fixme", "insert", "looking", "me", "missing", "myself", "name", "needed", "needs",
    "never", "nn", "no", "nobody", "none", "noone", "not", "notset", "null", "open", "pending",
    "placeholder", "replace", "required", "review", "reviewed", "same", "self", "somebody", "someone",
    "tba", "tbc", "tbd", "todo", "true", "unassigned", "unchecked", "undefined", "unknown", "unreviewed",
    "unset", "unsigned", "waiting", "wanted", "wip", "yes", "yourname", "yyyy",
    "announced", "confirmed", "decided", "determined",
    "未定", "待定", "无", "なし", "미정", "없음", "нет",
];

/// Words that make a placeholder only beside a placeholder word or a role. Alone, "An" is a name.
#[rustfmt::skip]
const FILLERS: &[&str] = &[
    "a", "an", "applicable", "as", "available", "be", "by", "checked", "dd", "for", "here", "in", "mm",
    "need", "one", "set", "the", "to", "under", "yet", "your",
];
const ROLES: &[&str] = &["author", "authors", "reviewer", "reviewers"];
/// Placeholder words that, after a name, only confirm the review or identify the person.
const HARMLESS_REMARKS: &[&str] =
    &["assigned", "confirmed", "me", "myself", "review", "reviewed", "true", "yes"];

/// Words in a byline that refer to a name elsewhere, give a verdict, or name no specific person.
#[rustfmt::skip]
const NON_NAMES: &[&str] = &[
    "above", "accepted", "admin", "all", "approved", "below", "checked", "commit", "complete",
    "completed", "contributors", "ditto", "done", "editor", "editors", "everybody", "everyone",
    "final", "history", "ibid", "idem", "later", "lgtm", "maintainer", "maintainers", "okay",
    "others", "passed", "peer", "pr", "previous", "published", "staff", "team", "today",
    "tomorrow", "various", "verified", "yesterday",
    "同上", "同左", "상동",
];
/// Words that may accompany [`NON_NAMES`], as in `see above`. Alone, "See" is a name.
const CONNECTIVES: &[&str] = &["and", "before", "cf", "git", "of", "our", "per", "see", "us"];

/// Whether `text` cannot be a person: a placeholder, a cross-reference such as `same as above`,
/// a verdict, a date, a number, or a template's unfilled variable.
pub fn is_placeholder_name(text: &str) -> bool {
    let text = text.trim();
    let (name, _) = split_remark(text);
    is_placeholder(text)
        || matches!(name.trim(), "ok" | "OK")
        || is_template_variable(text)
        || is_date_or_number(text)
        || is_non_name(name)
}

/// Matches `{{ reviewer }}`, `${USER}`, `<%= name %>`, `%REVIEWER%` and `$REVIEWER`.
fn is_template_variable(text: &str) -> bool {
    text.starts_with(['$', '%']) || ["{{", "{%", "${", "<%"].iter().any(|mark| text.contains(mark))
}

/// Matches `2026-08-30`, `30th August 2026`, `reviewed on 30/8`, `2026年8月30日` and `#123`.
fn is_date_or_number(text: &str) -> bool {
    #[rustfmt::skip]
    const DATE_WORDS: &[&str] = &[
        "am", "at", "gmt", "nd", "of", "on", "pm", "q", "rd", "st", "t", "th", "utc", "v", "z",
        "mon", "tue", "wed", "thu", "fri", "sat", "sun",
        "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday",
        "年", "月", "日", "년", "월", "일",
    ];
    // A handle such as `@1990`, `may1990` or `1024` is a person.
    let is_handle = text.starts_with('@')
        || (text.chars().all(|c| c.is_ascii_alphanumeric()) && date::parse(text).is_err());
    if is_handle || !text.contains(char::is_numeric) {
        return false;
    }
    words(&text.replace(char::is_numeric, " ")).iter().all(|word| {
        let word = word.as_str();
        DATE_WORDS.contains(&word)
            || is_known_word(word)
            || NON_NAMES.contains(&word)
            || date::is_month(word)
    })
}

fn is_non_name(name: &str) -> bool {
    let words = words(name);
    let is_non_name_word =
        |word: &str| NON_NAMES.contains(&word) || PLACEHOLDER_WORDS.contains(&word);
    // An initial indicates a person, as in `A. Done`.
    let could_be_person = has_initial(name) || name.starts_with('@');
    let has_only_listed_words = words.iter().all(|word| {
        is_non_name_word(word) || is_known_word(word) || CONNECTIVES.contains(&word.as_str())
    });
    let is_reference =
        matches!(&words[..], [first, second, ..] if first == "same" && second == "as");
    is_reference
        || (!could_be_person
            && has_only_listed_words
            && words.iter().any(|word| is_non_name_word(word)))
}

/// Whether `text` is a placeholder for a name, a date or a source.
pub fn is_placeholder(text: &str) -> bool {
    let text = text.trim();
    let text: Cow<str> = if text.is_ascii() { text.into() } else { text.nfkc().collect() };
    let letters = words(&text).concat();
    // "Na" and "Nil" are names, whereas "N/A" and "nil" are placeholders.
    let is_short_name = matches!(text.trim_start_matches('@'), "Na" | "na" | "Nil");
    if letters == "0" || (matches!(&*letters, "na" | "nil") && !is_short_name) {
        return true;
    }
    if letters.bytes().all(|byte| byte == b'x') || PLACEHOLDER_WORDS.contains(&&*letters) {
        return true;
    }
    if ["TBD ", "TODO ", "FIXME "].iter().any(|mark| text.starts_with(mark)) {
        return true;
    }
    let (name, remark) = split_remark(&text);
    let after_comma = name.rsplit_once(',').map_or("", |(_, after)| after);
    is_placeholder_phrase(name)
        || ends_in_question_mark(&text)
        || is_pending_remark(remark)
        || is_pending_remark(after_comma)
}

/// The words of `text`, in lower case.
fn words(text: &str) -> Vec<String> {
    // Hangul fillers are alphanumeric but invisible.
    let is_visible = |c: char| c.is_alphanumeric() && !matches!(c, '\u{115F}' | '\u{1160}');
    text.split(|c| !is_visible(c)).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Splits a name from a trailing remark, as in `TBD (ask around)`, `TODO: find someone` or
/// `Ben Sample - pending`.
fn split_remark(text: &str) -> (&str, &str) {
    let bracket = text.find('[').filter(|&at| at > 0);
    let starts = [text.find([':', '(', ';', '–', '—']), text.find(" - "), bracket];
    text.split_at(starts.into_iter().flatten().min().unwrap_or(text.len()))
}

fn is_known_word(word: &str) -> bool {
    [PLACEHOLDER_WORDS, FILLERS, ROLES].iter().any(|list| list.contains(&word))
}

/// Whether `name` consists of placeholder words, or describes a role such as `original author`.
fn is_placeholder_phrase(name: &str) -> bool {
    // An initial indicates a person, as in `A. Blank`.
    if has_initial(name) {
        return false;
    }
    let words = words(name);
    if words.iter().all(|word| is_known_word(word)) {
        return words.iter().any(|word| !FILLERS.contains(&word.as_str()));
    }
    let written: Vec<&str> = name.split_whitespace().collect();
    // A family name is capitalised, so `Ada Author` is a person.
    let ends_in_role = written.last().is_some_and(|last| ROLES.contains(last));
    ends_in_role && !written[1..].iter().any(|word| word.starts_with(char::is_uppercase))
}

fn has_initial(name: &str) -> bool {
    let is_initial =
        |word: &str| matches!(word.trim_end_matches(',').as_bytes(), [b'A'..=b'Z', b'.']);
    name.split_whitespace().count() > 1 && name.split_whitespace().any(is_initial)
}

/// Matches `Ben Sample?` and `Ben Sample (?)`.
fn ends_in_question_mark(text: &str) -> bool {
    text.trim_end_matches([')', ']']).ends_with('?')
}

/// Whether a remark after a name, such as `(pending)`, says that the person has not acted yet.
fn is_pending_remark(remark: &str) -> bool {
    let words = words(remark);
    let is_pending_word = |word: &String| {
        PLACEHOLDER_WORDS.contains(&word.as_str()) && !HARMLESS_REMARKS.contains(&word.as_str())
    };
    if words.iter().all(|word| is_known_word(word))
        && words.first().is_some_and(|first| first == "to")
    {
        return true;
    }
    // A capitalised word may be a name, as in `Sample, Self` or `(Open Lab)`.
    let first_word =
        remark.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty()).unwrap_or("");
    let is_capitalised =
        first_word.starts_with(char::is_uppercase) && first_word.contains(char::is_lowercase);
    if is_capitalised {
        let is_bracketed = remark.starts_with(['(', '[']) || remark.starts_with(" - ");
        return is_bracketed
            && words.iter().all(|word| is_known_word(word))
            && words.iter().any(is_pending_word);
    }
    words.first().is_some_and(is_pending_word)
}
