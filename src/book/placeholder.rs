//! Words that stand where a name or a date is still to come.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::date;

/// Any of these makes a placeholder, alone or among [`FILLERS`] and one another.
#[rustfmt::skip]
const MARKS: &[&str] = &[
    "anon", "anonymous", "anyone", "assigned", "awaiting", "blank", "changeme", "draft", "empty",
    "false", "fill", "fixme", "insert", "looking", "me", "missing", "myself", "name", "needed", "needs",
    "never", "nn", "no", "nobody", "none", "noone", "not", "notset", "null", "open", "pending",
    "placeholder", "replace", "required", "review", "reviewed", "same", "self", "somebody", "someone",
    "tba", "tbc", "tbd", "todo", "true", "unassigned", "unchecked", "undefined", "unknown", "unreviewed",
    "unset", "unsigned", "waiting", "wanted", "wip", "yes", "yourname", "yyyy",
    "announced", "confirmed", "decided", "determined",
    "未定", "待定", "无", "なし", "미정", "없음", "нет",
];

/// These are no placeholder without a mark or a role: An is a name.
#[rustfmt::skip]
const FILLERS: &[&str] = &[
    "a", "an", "applicable", "as", "available", "be", "by", "checked", "dd", "for", "here", "in", "mm",
    "need", "one", "set", "the", "to", "under", "yet", "your",
];
const ROLES: &[&str] = &["author", "authors", "reviewer", "reviewers"];
/// After a name, these marks say that the work is done, or whose name it is.
const HARMLESS_REMARKS: &[&str] =
    &["assigned", "confirmed", "me", "myself", "review", "reviewed", "true", "yes"];

/// In a byline, these refer to a name elsewhere, give a verdict, or name no one in particular.
#[rustfmt::skip]
const NON_NAMES: &[&str] = &[
    "above", "accepted", "admin", "all", "approved", "below", "checked", "commit", "complete",
    "completed", "contributors", "ditto", "done", "editor", "editors", "everybody", "everyone",
    "final", "history", "ibid", "idem", "later", "lgtm", "maintainer", "maintainers", "okay",
    "others", "passed", "peer", "pr", "previous", "published", "staff", "team", "today",
    "tomorrow", "various", "verified", "yesterday",
    "同上", "同左", "상동",
];
/// These may stand beside [`NON_NAMES`], as in `see above`. Alone, See is a name.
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

/// `{{ reviewer }}`, `${USER}`, `<%= name %>`, `%REVIEWER%` or `$REVIEWER`.
fn is_template_variable(text: &str) -> bool {
    text.starts_with(['$', '%']) || ["{{", "{%", "${", "<%"].iter().any(|mark| text.contains(mark))
}

/// `2026-08-30`, `30th August 2026`, `reviewed on 30/8`, `2026年8月30日` or `#123`.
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
            || is_listed(word)
            || NON_NAMES.contains(&word)
            || date::is_month(word)
    })
}

fn is_non_name(name: &str) -> bool {
    let words = words(name);
    let is_marking = |word: &str| NON_NAMES.contains(&word) || MARKS.contains(&word);
    // An initial shows a person, as in `A. Done`.
    let could_be_person = has_initial(name) || name.starts_with('@');
    let has_only_listed_words = words
        .iter()
        .all(|word| is_marking(word) || is_listed(word) || CONNECTIVES.contains(&word.as_str()));
    let is_reference =
        matches!(&words[..], [first, second, ..] if first == "same" && second == "as");
    is_reference
        || (!could_be_person && has_only_listed_words && words.iter().any(|word| is_marking(word)))
}

/// Whether `text` stands where a name, a date or a source is still to come.
pub fn is_placeholder(text: &str) -> bool {
    let text = text.trim();
    let text: Cow<str> = if text.is_ascii() { text.into() } else { text.nfkc().collect() };
    let letters = words(&text).concat();
    // Na and Nil are names, so their spelling decides.
    let is_short_name = matches!(text.trim_start_matches('@'), "Na" | "na" | "Nil");
    if letters == "0" || (matches!(&*letters, "na" | "nil") && !is_short_name) {
        return true;
    }
    if letters.bytes().all(|byte| byte == b'x') || MARKS.contains(&&*letters) {
        return true;
    }
    if ["TBD ", "TODO ", "FIXME "].iter().any(|mark| text.starts_with(mark)) {
        return true;
    }
    let (name, remark) = split_remark(&text);
    let after_comma = name.rsplit_once(',').map_or("", |(_, after)| after);
    stands_for_nobody(name) || is_in_doubt(&text) || defers(remark) || defers(after_comma)
}

/// In lower case.
fn words(text: &str) -> Vec<String> {
    // Hangul fillers count as letters, and show as nothing.
    let is_shown = |c: char| c.is_alphanumeric() && !matches!(c, '\u{115F}' | '\u{1160}');
    text.split(|c| !is_shown(c)).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Splits `TBD (ask around)`, `TODO: find someone` or `Ben Sample - pending`.
fn split_remark(text: &str) -> (&str, &str) {
    let bracket = text.find('[').filter(|&at| at > 0);
    let starts = [text.find([':', '(', ';', '–', '—']), text.find(" - "), bracket];
    text.split_at(starts.into_iter().flatten().min().unwrap_or(text.len()))
}

fn is_listed(word: &str) -> bool {
    [MARKS, FILLERS, ROLES].iter().any(|list| list.contains(&word))
}

/// Whether `name` is only listed words, or describes a role as `original author` does.
fn stands_for_nobody(name: &str) -> bool {
    // An initial shows a person, as in `A. Blank`.
    if has_initial(name) {
        return false;
    }
    let words = words(name);
    if words.iter().all(|word| is_listed(word)) {
        return words.iter().any(|word| !FILLERS.contains(&word.as_str()));
    }
    let written: Vec<&str> = name.split_whitespace().collect();
    // A family name has a capital, so `Ada Author` is a person.
    let ends_in_role = written.last().is_some_and(|last| ROLES.contains(last));
    ends_in_role && !written[1..].iter().any(|word| word.starts_with(char::is_uppercase))
}

fn has_initial(name: &str) -> bool {
    let is_initial =
        |word: &str| matches!(word.trim_end_matches(',').as_bytes(), [b'A'..=b'Z', b'.']);
    name.split_whitespace().count() > 1 && name.split_whitespace().any(is_initial)
}

/// `Ben Sample?` and `Ben Sample (?)`.
fn is_in_doubt(text: &str) -> bool {
    text.trim_end_matches([')', ']']).ends_with('?')
}

/// Whether a remark after a name says that the person has yet to act, as `(pending)` does.
fn defers(remark: &str) -> bool {
    let words = words(remark);
    let is_deferring = |word: &String| {
        MARKS.contains(&word.as_str()) && !HARMLESS_REMARKS.contains(&word.as_str())
    };
    if words.iter().all(|word| is_listed(word)) && words.first().is_some_and(|first| first == "to")
    {
        return true;
    }
    // With a capital and then small letters it may be a name, as in `Sample, Self` or `(Open Lab)`.
    let first_word =
        remark.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty()).unwrap_or("");
    let is_capitalised =
        first_word.starts_with(char::is_uppercase) && first_word.contains(char::is_lowercase);
    if is_capitalised {
        let is_bracketed = remark.starts_with(['(', '[']) || remark.starts_with(" - ");
        return is_bracketed
            && words.iter().all(|word| is_listed(word))
            && words.iter().any(is_deferring);
    }
    words.first().is_some_and(is_deferring)
}
