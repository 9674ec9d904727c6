//! The coverage diagram, which lays the blocks of several launches over the same array.

use super::shape::{launch_config_html, required_count};
use super::{key, percent, pluralize, with_thousands_separators};
use crate::input::fields::Reader;
use crate::input::yaml::Node;
use crate::support::html::label;

/// The keys specific to `type: coverage`.
pub const KEYS: &[&str] = &[key::N, key::LAUNCHES];
const LAUNCH_KEYS: &[&str] = &[key::LABEL, key::GRID, key::BLOCK, key::STRIDE];

const MAX_ELEMENTS: u64 = 1 << 48;
const MAX_BLOCKS: u64 = u32::MAX as u64;
const MAX_THREADS_PER_BLOCK: u64 = 1 << 16;
const MAX_LAUNCHES: usize = 12;
const MAX_DRAWN_BLOCKS: u64 = 64;

/// A coverage diagram over an array of `n` elements.
#[derive(Clone, Debug)]
pub struct Coverage {
    n: u64,
    launches: Vec<Strip>,
}

/// One launch, drawn as a strip of blocks above the array.
#[derive(Clone, Debug)]
struct Strip {
    label: Option<String>,
    grid: u64,
    block: u64,
    /// Whether the kernel uses a grid-stride loop.
    stride: bool,
}

impl Coverage {
    /// Parses the diagram's keys, and reports errors to `reader`.
    pub fn read(reader: &mut Reader, map: &Node) -> Option<Self> {
        let n = required_count(reader, map, key::N, MAX_ELEMENTS);
        let help = "add `launches:` with a list of `{grid, block}`";
        let list = reader.required(map, key::LAUNCHES, help)?;
        if !(1..=MAX_LAUNCHES).contains(&list.items().len()) {
            let message = format!("a coverage diagram has 1 to {MAX_LAUNCHES} launches");
            return reader.fail(list.at(), message, "list each as `{grid: 8, block: 256}`");
        }
        let launches: Vec<Option<Strip>> =
            list.items().map(|item| Strip::read(reader, item.node)).collect();
        Some(Self { n: n?, launches: launches.into_iter().collect::<Option<_>>()? })
    }

    /// Renders the diagram as HTML.
    pub fn draw(&self) -> String {
        let n = self.n;
        // Clip a grid at twice the array's length. A far larger grid would make the array
        // invisible.
        let span = self.launches.iter().map(Strip::threads).fold(n, u64::max).min(2 * n);
        let strips: String = self.launches.iter().map(|strip| strip.draw(n, span)).collect();
        let cells = if n <= MAX_DRAWN_BLOCKS { n } else { 1 };
        format!(
            "<div class=\"coverage\" style=\"--end:{};--cells:{cells}\">{strips}\
             <p class=\"coverage-axis\"><span>0</span><span>{}</span></p></div>",
            percent(n as f64, span as f64),
            pluralize(n, "element"),
        )
    }
}

impl Strip {
    fn read(reader: &mut Reader, map: &Node) -> Option<Self> {
        reader.check_keys(map, LAUNCH_KEYS);
        map.pairs()?;
        let label = reader.spanned_text(map.filled(key::LABEL)).map(|label| label.text);
        let grid = required_count(reader, map, key::GRID, MAX_BLOCKS);
        let block = required_count(reader, map, key::BLOCK, MAX_THREADS_PER_BLOCK);
        let stride = reader.flag(map.filled(key::STRIDE));
        Some(Self { label, grid: grid?, block: block?, stride })
    }

    fn threads(&self) -> u64 {
        self.grid * self.block
    }

    fn draw(&self, n: u64, span: u64) -> String {
        let threads = self.threads();
        let covered_end = if self.stride { threads.max(n) } else { threads };
        let (uncovered, spare) = (n.saturating_sub(covered_end), threads.saturating_sub(n));
        let outcome = match (uncovered, spare) {
            (0, 0) if threads < n => {
                format!(
                    "<b>all covered in {} passes</b>",
                    with_thousands_separators(n.div_ceil(threads))
                )
            }
            (0, 0) => "<b>an exact fit</b>".to_owned(),
            (0, _) => format!("<b class=\"key-spare\">{}</b>", pluralize(spare, "spare thread")),
            _ => format!(
                "<b class=\"key-uncovered\">{} uncovered</b>",
                pluralize(uncovered, "element")
            ),
        };
        let segment = |class: &str, from: u64, to: u64, text: &str| {
            let (left, width) =
                (percent(from as f64, span as f64), percent((to - from) as f64, span as f64));
            format!("<i class=\"{class}\" style=\"left:{left};width:{width}\">{text}</i>")
        };
        let shown = covered_end.min(span);
        let blocks = shown.div_ceil(self.block);
        let mut above = String::new();
        if blocks > MAX_DRAWN_BLOCKS {
            above = segment(
                "block",
                0,
                shown,
                &format!("<span>{}</span>", pluralize(self.grid, "block")),
            );
        } else {
            for index in 0..blocks {
                let class =
                    if (index / self.grid).is_multiple_of(2) { "block" } else { "block again" };
                let number = format!("<span>{}</span>", index % self.grid);
                above += &segment(
                    class,
                    index * self.block,
                    ((index + 1) * self.block).min(shown),
                    &number,
                );
            }
        }
        let mut below = segment("covered", 0, n - uncovered, "");
        if uncovered > 0 {
            below += &segment("uncovered", covered_end, n, "");
        }
        if spare > 0 {
            below += &segment(if covered_end > span { "spare cut" } else { "spare" }, n, shown, "");
        }
        format!(
            "<p class=\"coverage-title\"><span>{} {}</span> {outcome}</p>\
             <div class=\"coverage-strip\"><div>{above}</div><div class=\"array\">{below}</div></div>",
            launch_config_html([self.grid, 1], [self.block, 1]),
            label(self.label.as_deref().unwrap_or("")),
        )
    }
}
