//! Finds invisible Unicode characters that make a page read differently from its source.

/// Whether `c` is a bidirectional control character, which reorders the text after it.
pub fn is_bidi_control(c: char) -> bool {
    matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Whether `c` is a Unicode tag character: an invisible copy of an ASCII character, whose only
/// legitimate use is in a few flag emoji.
pub fn is_tag(c: char) -> bool {
    ('\u{E0000}'..='\u{E007F}').contains(&c)
}

/// Returns the first misleading character on each line, with its offset in `text`. A numeric entity
/// counts as the character that it encodes.
pub fn find(text: &str) -> Vec<(usize, char)> {
    // Fast path: in UTF-8, every misleading character starts with one of these two bytes.
    let has_character = memchr::memchr2_iter(0xE2, 0xF3, text.as_bytes())
        .any(|at| text[at..].starts_with(|c| is_bidi_control(c) || is_tag(c)));
    if !has_character && !text.contains("&#") {
        return Vec::new();
    }
    let mut found = Vec::new();
    let mut line_start = 0;
    for line in text.split_inclusive('\n') {
        found.extend(first_in_line(line).map(|(offset, c)| (line_start + offset, c)));
        line_start += line.len();
    }
    found
}

fn first_in_line(line: &str) -> Option<(usize, char)> {
    const FLAG: char = '🏴';
    /// A flag emoji has up to six tag characters for its region code, plus a terminator.
    const MAX_TAGS_IN_FLAG: usize = 7;
    let mut tags_allowed = 0;
    // Arabic and Hebrew need embeddings and isolates around code. No language needs an override.
    let mut has_right_to_left = None;
    for (offset, raw) in line.char_indices() {
        let c = entity_at(line, offset).unwrap_or(raw);
        let is_misleading = match c {
            '\u{202D}' | '\u{202E}' => true,
            _ if is_bidi_control(c) => {
                !*has_right_to_left.get_or_insert_with(|| line.contains(is_right_to_left))
            }
            _ => is_tag(c) && tags_allowed == 0,
        };
        if is_misleading {
            return Some((offset, c));
        }
        tags_allowed = match c {
            FLAG => MAX_TAGS_IN_FLAG,
            _ if is_tag(c) => tags_allowed - 1,
            _ => 0,
        };
    }
    None
}

/// Decodes a numeric entity such as `&#x202E;` at `offset`, unless the entity follows a backtick.
fn entity_at(line: &str, offset: usize) -> Option<char> {
    let rest = line[offset..].strip_prefix("&#").filter(|_| !line[..offset].ends_with('`'))?;
    let (digits, radix) = match rest.strip_prefix(['x', 'X']) {
        Some(hexadecimal) => (hexadecimal, 16),
        None => (rest, 10),
    };
    let length = digits.find(|c: char| !c.is_digit(radix))?;
    char::from_u32(u32::from_str_radix(&digits[..length], radix).ok()?)
}

/// Whether `c` is in the Unicode blocks for Hebrew, Arabic and neighbouring scripts.
fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{8FF}' | '\u{FB1D}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}')
}
