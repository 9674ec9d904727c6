//! Decodes files to text, and converts byte offsets to source locations.

use std::cell::Cell;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use crate::support::diagnostic::{Code, Diagnostic, Location};

/// Text from a file, with the location of its first character.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpannedText {
    pub text: String,
    pub at: Location,
}

impl SpannedText {
    pub fn new(text: impl Into<String>, at: Location) -> Self {
        Self { text: text.into(), at }
    }
}

/// Converts byte offsets in a text to source locations.
pub struct Locator<'a> {
    text: &'a str,
    start: Location,
    line_starts: Vec<usize>,
    /// The offset and column of the previous look-up. Resuming from there avoids quadratic time
    /// when one long line has many look-ups.
    last: Cell<(usize, usize)>,
}

impl<'a> Locator<'a> {
    /// Assumes that every line of `text` begins in the column of `start`, as in an indented fence.
    pub fn new(text: &'a str, start: &Location) -> Self {
        let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1);
        Self {
            text,
            start: start.clone(),
            line_starts: std::iter::once(0).chain(ends).collect(),
            last: Default::default(),
        }
    }

    /// Returns the location of the byte at `offset`. Columns count characters.
    pub fn at(&self, offset: usize) -> Location {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
        let line_start = self.line_starts[line];
        let (last_offset, last_column) = self.last.get();
        let column = if (line_start..=offset).contains(&last_offset) {
            last_column + self.text[last_offset..offset].chars().count()
        } else {
            self.text[line_start..offset].chars().count()
        };
        self.last.set((offset, column));
        Location {
            file: self.start.file.clone(),
            line: self.start.line + line as u32,
            column: self.start.column + column as u32,
        }
    }
}

/// Returns each line with its byte offset. A line includes its ending: `\n`, `\r\n` or `\r`.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let rest = text.get(offset..).filter(|rest| !rest.is_empty())?;
        let length = match memchr::memchr2(b'\n', b'\r', rest.as_bytes()) {
            Some(end) if rest[end..].starts_with("\r\n") => end + 2,
            Some(end) => end + 1,
            None => rest.len(),
        };
        offset += length;
        Some((offset - length, &rest[..length]))
    })
}

/// Decodes a file as UTF-8, or as UTF-16 if its byte-order mark says so. Removes the byte-order
/// mark and keeps the line endings.
pub fn decode_keeping_line_endings(bytes: Vec<u8>, file: &str) -> Result<String, Diagnostic> {
    let (text, encoding, is_malformed) = UTF_8.decode(&bytes);
    let not_text = |offset: usize, cause: &str| {
        let at = Locator::new(&text, &Location::start_of(file)).at(offset);
        let message = format!("this file is not text: {cause}");
        Diagnostic::error(Code::UnreadableFile, &at, message, "save it as UTF-8")
    };
    if is_malformed {
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        return Err(not_text(offset, &format!("it is not valid {}", encoding.name())));
    }
    if let Some(offset) = memchr::memchr(0, text.as_bytes()) {
        return Err(not_text(offset, "it has a zero byte, as binary files and unmarked UTF-16 do"));
    }
    Ok(text.into_owned())
}

/// The encoding that a file's byte-order mark declares, so that an edited file can be saved in the
/// same encoding.
pub struct Encoding(Option<&'static encoding_rs::Encoding>);

impl Encoding {
    /// Detects the byte-order mark at the start of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        Self(encoding_rs::Encoding::for_bom(bytes).map(|(encoding, _)| encoding))
    }

    /// The inverse of [`decode_keeping_line_endings`]. UTF-16 is encoded here because encoding_rs can only
    /// decode it.
    pub fn encode(self, text: &str) -> Vec<u8> {
        let Some(encoding) = self.0 else { return text.into() };
        let with_bom = format!("\u{FEFF}{text}");
        if encoding == UTF_16LE {
            with_bom.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if encoding == UTF_16BE {
            with_bom.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            with_bom.into()
        }
    }
}

/// Decodes a file so that every line, including the last, ends in `\n`. Merge conflict markers are
/// an error.
pub fn decode(bytes: Vec<u8>, file: &str) -> Result<String, Diagnostic> {
    let mut text = decode_keeping_line_endings(bytes, file)?;
    if memchr::memchr(b'\r', text.as_bytes()).is_some() {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    if let Some(offset) = find_marker(&text, "<<<<<<<").or_else(|| find_marker(&text, ">>>>>>>")) {
        let at = Locator::new(&text, &Location::start_of(file)).at(offset);
        let message = "the merge is unfinished: this file still has conflict markers";
        let help = "keep one side of each conflict, and delete the `<<<<<<<`, `=======` and \
                    `>>>>>>>` lines";
        return Err(Diagnostic::error(Code::MergeConflict, &at, message, help));
    }
    Ok(text)
}

/// Returns the offset of the first line whose first word is `marker`.
fn find_marker(text: &str, marker: &str) -> Option<usize> {
    memchr::memmem::find_iter(text.as_bytes(), marker).find(|&offset| {
        let starts_line = offset == 0 || text[..offset].ends_with('\n');
        starts_line && text[offset + marker.len()..].starts_with([' ', '\n'])
    })
}
