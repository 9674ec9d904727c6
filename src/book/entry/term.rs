//! Derives a term from the title of an entry that has no `term` key.

const QUESTIONS: &[&str] = &["what is ", "what are ", "what's ", "what’s "];
const ARTICLES: &[&str] = &["a ", "an ", "the "];

/// The term that `title` implies: "warp" for "What is a warp?", `None` for any other question, and
/// otherwise the title itself.
pub fn of_title(title: &str) -> Option<&str> {
    let Some(subject) = strip_any_prefix(title, QUESTIONS) else {
        return (!title.ends_with(['?', '？'])).then_some(title);
    };
    let subject = strip_any_prefix(subject, ARTICLES).unwrap_or(subject);
    let subject = subject.trim_end_matches(['?', ' ']).trim_end_matches(" in CUDA");
    (!subject.is_empty()).then_some(subject)
}

/// Strips the first matching prefix from `text`, ignoring ASCII case.
fn strip_any_prefix<'a>(text: &'a str, prefixes: &[&str]) -> Option<&'a str> {
    prefixes.iter().find_map(|prefix| {
        let (start, rest) = text.split_at_checked(prefix.len())?;
        start.eq_ignore_ascii_case(prefix).then_some(rest)
    })
}
