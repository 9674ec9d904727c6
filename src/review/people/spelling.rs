//! Normalises names, so that different spellings of one person's name compare equal.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const TITLES: [&str; 6] = ["dr", "prof", "mr", "mrs", "ms", "mx"];

/// The normalised spellings of a name in a byline.
pub struct Spelling {
    /// The normal forms of the whole name and, if the name is clearly a list, of each person in it.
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

    /// Whether both names could belong to one person. A shared part alone is not enough, because it
    /// may be a family name.
    pub fn could_be(&self, other: &Self) -> bool {
        let overlap =
            |one: &[String], other: &[String]| one.iter().any(|form| other.contains(form));
        overlap(&self.whole, &other.whole)
            || overlap(&self.parts, &other.whole)
            || overlap(&self.whole, &other.parts)
            || self.words.iter().any(|one| {
                other
                    .words
                    .iter()
                    .any(|other| is_word_subset(one, other) || is_word_subset(other, one))
            })
    }

    /// A looser [`Self::could_be`], which also accepts a typo or a single word of a longer name.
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
    let words = name.split(|c: char| c.is_whitespace() || c == ',' || c == '.').map(fold_name);
    words.filter(|word| !word.is_empty()).collect()
}

/// Whether `longer` contains every word of `name` in any order, with initials matching whole words.
/// An added title, degree or middle name therefore still matches. A one-word name is too ambiguous,
/// and never matches.
fn is_word_subset(name: &[String], longer: &[String]) -> bool {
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

/// Whether the letter's script has capitals. In other scripts, such as Chinese, a single character
/// is a name and not an initial.
fn has_capital(letter: char) -> bool {
    letter.is_lowercase()
}

/// Strips the `<email>` from a name, for display.
pub fn display_name(name: &str) -> &str {
    let (before_email, _) = split_email(name);
    match before_email.trim() {
        "" => name,
        shown => shown,
    }
}

/// The normal forms of a name. Two names match if they share a form. Only the form of an email
/// address contains `@`.
pub fn normal_forms(name: &str) -> Vec<String> {
    let name: String = name.nfkc().filter(|&c| !is_invisible(c)).collect();
    let (name, email) = split_email(name.trim());
    let (name, remark) = split_remark(name);
    let mut forms = vec![fold_name(name)];
    if let [family, given, rest @ ..] = &name.split(',').collect::<Vec<_>>()[..] {
        forms.push(fold_name(&format!("{given}{family}{}", rest.concat())));
    }
    if let Some((first_word, rest)) = name.split_once(' ')
        && TITLES.contains(&fold_name(first_word).as_str())
    {
        forms.push(fold_name(rest));
    }
    if remark.starts_with('@') {
        forms.push(fold_name(remark));
    }
    if let Some(email) = email {
        forms.push(email.trim().trim_start_matches("mailto:").to_lowercase());
    }
    forms.retain(|form| !form.is_empty());
    forms
}

/// Splits `Ada <ada@example.org>` into name and address. A bare address has an empty name.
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

/// Splits `Ada (second pass)` at the opening parenthesis.
fn split_remark(name: &str) -> (&str, &str) {
    match name.split_once('(') {
        Some((before, remark)) if !before.trim().is_empty() => (before, remark),
        _ => (name, ""),
    }
}

/// Splits a string of several names, such as `Ada Example and Ben Sample`. Empty for a single name.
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
        // Zero-width spaces and joiners, and directional marks.
        | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{FEFF}'
        // Variation selectors and tags.
        | '\u{180B}'..='\u{180F}' | '\u{FE00}'..='\u{FE0F}' | '\u{E0000}'..='\u{E0FFF}'
    )
}

/// Reduces a name to lowercase letters and digits, without accents.
fn fold_name(name: &str) -> String {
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
        } else if let Some(latin) = latin_homoglyph(c).filter(|_| has_latin) {
            kept.push(latin);
        } else if c.is_alphanumeric() || is_combining_mark(c) {
            // The remaining combining marks form distinct letters, as in Japanese が and Indic
            // vowels.
            kept.push(c);
        }
    }
    kept
}

/// Whether `mark` completes й, ў or ї, which are distinct letters and not accented ones.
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

/// The usual plain spelling of a letter that Unicode does not decompose into a base and an accent.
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

/// The Latin homoglyph of a Cyrillic or Greek letter.
fn latin_homoglyph(c: char) -> Option<char> {
    const CYRILLIC_AND_GREEK: &str = "аеорсухіјѕοαν";
    const LATIN: &str = "aeopcyxijsoav";
    let position = CYRILLIC_AND_GREEK.chars().position(|other| other == c)?;
    LATIN.chars().nth(position)
}
