//! Strips comments and layout from Python code. Stored fingerprints depend on the output, so the
//! output must never change.

/// Puts each statement on one line, prefixed with its indentation depth.
pub fn normalized(code: &str) -> String {
    let mut normal = String::new();
    let mut indents = vec![0];
    let (mut brackets, mut at_line_start, mut after_gap, mut column) = (0usize, true, false, 0);
    for token in tokens(code) {
        match token {
            "\n" if brackets == 0 => (at_line_start, column) = (true, 0),
            "\t" => (after_gap, column) = (true, (column / 8 + 1) * 8),
            " " | "\n" | "\\\n" => (after_gap, column) = (true, column + 1),
            _ if token.starts_with('#') => {}
            _ => {
                if at_line_start {
                    indents.retain(|&indent| indent < column);
                    indents.push(column);
                    normal += &format!("\n{}:", indents.len());
                } else if after_gap && normal.ends_with(needs_gap) && token.starts_with(needs_gap) {
                    normal.push(' ');
                }
                match token {
                    "(" | "[" | "{" => brackets += 1,
                    ")" | "]" | "}" => brackets = brackets.saturating_sub(1),
                    _ => {}
                }
                normal += token;
                (at_line_start, after_gap) = (false, false);
            }
        }
    }
    normal
}

fn needs_gap(character: char) -> bool {
    is_word(character) || matches!(character, '"' | '\'')
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Splits `code` into comments, strings, words, line continuations and single characters.
pub fn tokens(mut code: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = code.chars().next()?;
        let word = code.find(|next| !is_word(next)).unwrap_or(code.len());
        let length = if first == '#' {
            code.find('\n').unwrap_or(code.len())
        } else if code.starts_with("\\\n") {
            2
        } else if is_string_prefix(&code[..word]) && code[word..].starts_with(['"', '\'']) {
            word + string_length(
                &code.as_bytes()[word..],
                code[..word].contains(['f', 'F', 't', 'T']),
            )
        } else {
            word.max(first.len_utf8())
        };
        let (token, rest) = code.split_at(length);
        code = rest;
        Some(token)
    })
}

fn is_string_prefix(word: &str) -> bool {
    word.len() <= 2 && word.chars().all(|letter| "rbuftRBUFT".contains(letter))
}

/// The length of the string literal at the start of `text`. In an f-string, a quote between braces
/// starts a nested string and does not end the literal.
fn string_length(text: &[u8], is_formatted: bool) -> usize {
    let closer = if text.starts_with(&[text[0]; 3]) { &text[..3] } else { &text[..1] };
    let (mut index, mut braces) = (closer.len(), 0usize);
    while index < text.len() {
        match &text[index..] {
            [b'\\', b'{' | b'}', ..] => {}
            [b'\\', ..] => index += 1,
            rest if braces == 0 && rest.starts_with(closer) => return index + closer.len(),
            [b'{', b'{', ..] if braces == 0 => index += 1,
            [b'{', ..] if is_formatted => braces += 1,
            [b'}', ..] => braces = braces.saturating_sub(1),
            _ => {}
        }
        index += 1;
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn semantic_changes_change_the_normal_form() {
        let pairs = [
            ("a = n // 2", "a = n // 4"),
            ("if a:\n  b()\n  c()", "if a:\n  b()\nc()"),
            ("x = '# a'", "x = '# b'"),
            ("x = f\"{d[\"#\"]} a\"", "x = f\"{d[\"#\"]} b\""),
            ("x = \"\"\"\n  a\n\"\"\"", "x = \"\"\"\n a\n\"\"\""),
            ("a\n(b)", "a(b)"),
            ("not a", "nota"),
            ("f 'a'", "f'a'"),
        ];
        for (one, other) in pairs {
            assert_ne!(normalized(one), normalized(other), "{one}");
        }
    }

    #[test]
    fn comments_and_layout_change_nothing() {
        let tidy = "def f(a, b):\n    if a:\n        return [a, b] + c\nf(1, 'é')\n";
        let loose = "# It's a note.\n\ndef f( a,b ) :  # \"\n\tif a:\n # Here.\n\t\treturn [a,\n b] + \\\n c\n\nf(1,'é')";
        assert_eq!(normalized(tidy), normalized(loose));
    }
}
