//! Reduces a name to normal forms, so that two spellings of one person compare equal.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const TITLES: [&str; 6] = ["dr", "prof", "mr", "mrs", "ms", "mx"];

/// What the spelling of a byline's name says about who it is.
pub struct Spelling {
    /// The normal forms of the name, and of each person in it if it is plainly a list.
    whole: Vec<String>,
    /// The normal forms of each side of a comma: `Ada, Ben` may be two people, or `Family, Given`.
    parts: Vec<String>,
    /// The words of each person's name.
    words: Vec<Vec<String>>,
}

impl Spelling {
    pub fn of(name: &str) -> Self {
        let mut people = listed_people(name);
        let mut whole = normal_forms(name);
        whole.extend(people.iter().flat_map(|person| normal_forms(person)));
        let parts = name.split([',', '，']).flat_map(|part| part.split(" @"));
        if people.is_empty() {
            people.push(name);
        }
        let words = people.into_iter().map(words).collect();
        Self { whole, parts: parts.flat_map(normal_forms).collect(), words }
    }

    /// A part of one that equals a part of the other is not enough: it may be a family name.
    pub fn could_be(&self, other: &Self) -> bool {
        let overlap =
            |one: &[String], other: &[String]| one.iter().any(|form| other.contains(form));
        overlap(&self.whole, &other.whole)
            || overlap(&self.parts, &other.whole)
            || overlap(&self.whole, &other.parts)
            || self.words.iter().any(|one| {
                other.words.iter().any(|other| is_within(one, other) || is_within(other, one))
            })
    }

    /// Looser than [`Self::could_be`]: it also accepts a typo, and one word of a longer name.
    pub fn resembles(&self, other: &Self) -> bool {
        const LETTERS_PER_TYPO: usize = 4;
        const MAX_TYPOS: usize = 2;
        let is_typo = |one: &String, other: &String| {
            let allowed = (one.chars().count() / LETTERS_PER_TYPO).min(MAX_TYPOS);
            one.len().abs_diff(other.len()) <= 4 * allowed
                && strsim::osa_distance(one, other) <= allowed
        };
        let is_word_of = |one: &Self, other: &Self| {
            other.words.iter().flatten().any(|word| one.whole.contains(word))
        };
        self.could_be(other)
            || is_word_of(self, other)
            || is_word_of(other, self)
            || self.whole.iter().any(|one| other.whole.iter().any(|form| is_typo(one, form)))
    }
}

fn words(name: &str) -> Vec<String> {
    let name: String = name.nfkc().collect();
    let (name, _) = split_remark(split_email(name.trim()).0);
    let words = name.split(|c: char| c.is_whitespace() || c == ',' || c == '.').map(letters);
    words.filter(|word| !word.is_empty()).collect()
}

/// Whether `longer` has every word of `name`, in any order, or a word for each of its initials.
/// So a title, a degree or a middle name makes no new person. One word alone says too little.
fn is_within(name: &[String], longer: &[String]) -> bool {
    let is_initial = |word: &&String| word.chars().count() == 1 && word.chars().all(has_capital);
    let (initials, full_words): (Vec<_>, Vec<_>) = name.iter().partition(is_initial);
    if name.len() < 2 || full_words.is_empty() {
        return false;
    }
    let mut unused: Vec<&String> = longer.iter().collect();
    let mut take = |fits: &dyn Fn(&str) -> bool| {
        let position = unused.iter().position(|word| fits(word));
        position.map(|position| unused.remove(position)).is_some()
    };
    full_words.iter().all(|full| take(&|word| word == *full))
        && initials.iter().all(|initial| take(&|word| word.starts_with(initial.as_str())))
}

/// In a script with no capitals, such as Chinese, one character is a whole name.
fn has_capital(letter: char) -> bool {
    letter.is_lowercase()
}

/// A name without its `<email>`, for showing to readers.
pub fn display_name(name: &str) -> &str {
    let (before_email, _) = split_email(name);
    match before_email.trim() {
        "" => name,
        shown => shown,
    }
}

/// Two names are one person's if any of their normal forms are equal. Only an email's has an `@`.
pub fn normal_forms(name: &str) -> Vec<String> {
    let name: String = name.nfkc().filter(|&c| !is_invisible(c)).collect();
    let (name, email) = split_email(name.trim());
    let (name, remark) = split_remark(name);
    let mut forms = vec![letters(name)];
    if let [family, given, rest @ ..] = &name.split(',').collect::<Vec<_>>()[..] {
        forms.push(letters(&format!("{given}{family}{}", rest.concat())));
    }
    if let Some((first_word, rest)) = name.split_once(' ')
        && TITLES.contains(&letters(first_word).as_str())
    {
        forms.push(letters(rest));
    }
    if remark.starts_with('@') {
        forms.push(letters(remark));
    }
    if let Some(email) = email {
        forms.push(email.trim().trim_start_matches("mailto:").to_lowercase());
    }
    forms.retain(|form| !form.is_empty());
    forms
}

/// Splits `Ada <ada@example.org>`. A bare address gives an empty name.
fn split_email(name: &str) -> (&str, Option<&str>) {
    let bracketed = name.trim_end().strip_suffix('>').and_then(|rest| rest.rsplit_once('<'));
    if let Some((before, email)) = bracketed
        && email.contains('@')
    {
        return (before, Some(email));
    }
    let has_domain = name.rfind('@').is_some_and(|at| at > 0 && name[at..].contains('.'));
    if has_domain && !name.contains(' ') { ("", Some(name)) } else { (name, None) }
}

/// Splits `Ada (second pass)` at its bracket.
fn split_remark(name: &str) -> (&str, &str) {
    match name.split_once('(') {
        Some((before, remark)) if !before.trim().is_empty() => (before, remark),
        _ => (name, ""),
    }
}

/// The people in `Ada Example and Ben Sample`, which should have been a list. None in one name.
fn listed_people(name: &str) -> Vec<&str> {
    let mut people = Vec::new();
    for part in name.split([';', '&', '/', '+', '、']).flat_map(|part| part.split(" and ")) {
        // One comma between single words is `Family, Given`.
        let has_full_names = part.split(',').all(|piece| piece.trim().contains([' ', '@']));
        if has_full_names || part.matches(',').count() > 1 {
            people.extend(part.split(','));
        } else {
            people.push(part);
        }
    }
    if people.len() > 1 { people } else { Vec::new() }
}

fn is_invisible(c: char) -> bool {
    matches!(c,
        // A soft hyphen, a grapheme joiner, and the fillers of Hangul and Khmer.
        '\u{AD}' | '\u{34F}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}'
        // Spaces and joiners of no width, and marks of direction.
        | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{FEFF}'
        // Variation selectors and tags.
        | '\u{180B}'..='\u{180F}' | '\u{FE00}'..='\u{FE0F}' | '\u{E0000}'..='\u{E0FFF}'
    )
}

/// Only the letters and digits, in lower case and without accents.
fn letters(name: &str) -> String {
    let has_latin = name.contains(|c: char| c.is_ascii_alphabetic());
    let mut kept = String::with_capacity(name.len());
    for c in name.to_lowercase().nfd() {
        if c.is_ascii() {
            kept.extend(c.is_ascii_alphanumeric().then_some(c));
        } else if makes_cyrillic_letter(&kept, c) {
            kept.push(c);
        } else if is_accent(c) {
            continue;
        } else if let Some(plain) = plain_spelling(c) {
            kept.push_str(plain);
        } else if let Some(latin) = latin_lookalike(c).filter(|_| has_latin) {
            kept.push(latin);
        } else if c.is_alphanumeric() || is_combining_mark(c) {
            // The marks that are left make other letters, as in Japanese が and Indic vowels.
            kept.push(c);
        }
    }
    kept
}

/// A breve or a diaeresis is no accent in й, ў or ї, which are letters of their own.
fn makes_cyrillic_letter(before: &str, mark: char) -> bool {
    match mark {
        '\u{306}' => before.ends_with(|base| ('\u{400}'..='\u{52F}').contains(&base)),
        '\u{308}' => before.ends_with('і'),
        _ => false,
    }
}

/// Accents, apostrophes that count as letters, Hebrew points and Arabic vowel marks.
fn is_accent(c: char) -> bool {
    matches!(c, '\u{2B9}'..='\u{36F}' | '\u{591}'..='\u{5C7}' | '\u{640}' | '\u{64B}'..='\u{652}')
}

/// How people type the letters that Unicode does not split into a base and an accent.
fn plain_spelling(c: char) -> Option<&'static str> {
    Some(match c {
        'ß' => "ss",
        'æ' => "ae",
        'œ' => "oe",
        'þ' => "th",
        'ø' => "o",
        'ł' => "l",
        'đ' | 'ð' => "d",
        'ħ' => "h",
        'ı' => "i",
        'ς' => "σ",
        _ => return None,
    })
}

/// The Latin letter that a Cyrillic or Greek one looks like.
fn latin_lookalike(c: char) -> Option<char> {
    const CYRILLIC_AND_GREEK: &str = "аеорсухіјѕοαν";
    const LATIN: &str = "aeopcyxijsoav";
    let position = CYRILLIC_AND_GREEK.chars().position(|other| other == c)?;
    LATIN.chars().nth(position)
}
