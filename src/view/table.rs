//! What the records say about an experiment, ready for a page or a report.

use std::ops::Range;
use std::sync::Arc;

use crate::record::{Freshness, Verdict};
use crate::spec::{ColumnDeclaration, OutputKind};

use crate::expr::format::Format;
use crate::input::SpannedText;
use crate::support::diagnostic::Diagnostic;

/// One `measure` block, judged against its entry's records.
#[derive(Clone, Debug)]
pub struct TableView {
    pub id: String,
    /// Inline Markdown, which may quote values.
    pub caption: Option<SpannedText>,
    pub freshness: Freshness,
    /// Why the results in `variants` are stale although the code is unchanged, if they are.
    pub outdated: Option<&'static str>,
    /// The heading above the rows' labels, which may be empty.
    pub row_heading: String,
    /// The fresh results, the one that prose quotes first. Runs that agree share a variant.
    pub variants: Vec<Variant>,
    pub claims: Vec<Claim>,
    /// For a program, the command line with which a reader can compile and run it.
    pub command: Option<String>,
    /// The machines that it is for, such as `with compute capability 9.0+`, unless it is for all.
    pub applies: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub runs: Vec<Provenance>,
    /// Which of the experiment's fresh runs it shows. [`crate::view::EntryRecords::bodies`]
    /// makes its table.
    pub shown_run: usize,
}

#[derive(Clone, Debug)]
pub struct Provenance {
    /// False for a run that a compiler made alone.
    pub has_gpu: bool,
    pub gpu: String,
    pub compute_capability: String,
    pub sm_count: u32,
    pub driver: String,
    pub cuda: String,
    pub compiler: String,
    /// Each other tool and package, with its version.
    pub tools: Vec<String>,
    pub flags: String,
    pub date: String,
    pub has_transcript: bool,
}

/// A table, what the code printed, or both.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
    pub output: Option<String>,
    pub texts: Vec<Text>,
}

/// A text that `show` asks for, or the output of a row that is a run.
#[derive(Clone, Debug)]
pub struct Text {
    pub kind: OutputKind,
    /// The labels of the rows that gave it; none if all did.
    pub rows: Vec<String>,
    pub lines: Vec<TextLine>,
    /// For a listing, the code that it was made from.
    pub source: Vec<SourceLine>,
}

#[derive(Clone, Debug)]
pub struct TextLine {
    pub text: String,
    /// An index into [`Text::source`].
    pub source: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct SourceLine {
    pub text: String,
    /// Whether the line before it is from another block or file.
    pub starts_piece: bool,
}

/// Labels here and in [`Row`] are for [`crate::support::html::label`].
#[derive(Clone, Debug)]
pub struct Column {
    pub id: String,
    pub label: String,
    pub unit: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub id: String,
    pub label: String,
    /// One for each column.
    pub cells: Vec<Cell>,
}

#[derive(Clone, Debug)]
pub struct Cell {
    /// Plain text, formatted for the reader, without the column's unit.
    pub text: String,
    pub style: Style,
    /// The unrounded value, for charts.
    pub number: Option<f64>,
    /// The spread of a timing, such as `±0.3%`.
    pub spread: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Number,
    Text,
    Code,
    /// A verdict that all went well.
    Good,
    /// A verdict of a wrong result, a refusal or a fault.
    Bad,
}

#[derive(Clone, Debug)]
pub struct Claim {
    /// As written, with its scope.
    pub text: String,
    /// Where the names of its test stand in `text`.
    pub names: Box<[Range<usize>]>,
    pub verdict: Verdict,
}

/// The value of one `{measured}` quote.
#[derive(Clone, Debug, PartialEq)]
pub struct Quoted {
    /// Plain text, formatted for the reader.
    pub text: String,
    /// The GPUs and CUDA versions that gave it, in words.
    pub origin: String,
    /// The cells that it reads.
    pub cells: Vec<CellName>,
    /// One for each of `cells`.
    pub origins: Vec<CellOrigin>,
    /// The unrounded value, if it is a number.
    pub number: Option<f64>,
    pub format: Format,
    pub variation: Variation,
    /// A warning about the formula, or the reason why the value may not be published. Boxed, since few of a book's many quotes have one.
    pub problem: Option<Box<Diagnostic>>,
}

impl Quoted {
    /// The fingerprint of each cell's experiment.
    pub fn fingerprints(&self) -> Vec<&str> {
        self.origins.iter().map(|origin| origin.fingerprint.as_str()).collect()
    }
}

/// What seals need to know about a quoted cell, apart from its value.
#[derive(Clone, Debug, PartialEq)]
pub struct CellOrigin {
    /// The fingerprint of the cell's experiment. Seal version 2 stores a digest of these.
    pub fingerprint: String,
    pub is_timing: bool,
    pub variation: Variation,
    /// The columns of the cell's experiment.
    pub columns: Arc<[ColumnDeclaration]>,
}

/// How far a quoted value may differ in another run. Stored seals depend on how this is decided.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Variation {
    None,
    /// A timing, or a column with a tolerance: a share of the value, or an amount. Either may be 0.
    Within {
        share: f64,
        amount: f64,
    },
    /// As with a race.
    Any,
}

impl Variation {
    /// The variation of a formula that reads both values. An amount means nothing in a formula.
    pub fn combined(self, other: Self) -> Self {
        let share = |variation| match variation {
            Self::Within { share, .. } => share,
            Self::None | Self::Any => 0.0,
        };
        match (self, other) {
            (Self::Any, _) | (_, Self::Any) => Self::Any,
            (Self::None, Self::None) => Self::None,
            _ => Self::Within { share: f64::max(share(self), share(other)), amount: 0.0 },
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CellName {
    pub slug: String,
    pub experiment: String,
    pub row: String,
    pub column: String,
}
