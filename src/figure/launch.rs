//! The launch diagram: the blocks of one launch, and the threads or warps in each block.

use super::shape::{self, Shape, launch_config_html};
use super::{key, pluralize};
use crate::input::fields::Reader;
use crate::input::yaml::Node;

/// The keys specific to `type: launch`.
pub const KEYS: &[&str] = &[key::GRID, key::BLOCK, key::WARPS];

const MAX_CELLS: u64 = 512;
const WARP_SIZE: u64 = 32;
/// Roughly how many characters in the smallest font fit in one row of cells on a phone.
const MAX_CHARACTERS_ACROSS: u64 = 40;
/// How many column numbers fit on a phone, across all the blocks in a row.
const MAX_COLUMN_NUMBERS: u64 = 16;
/// A diagram with more blocks or threads per row than these limits cannot fit a phone, and scrolls.
const MAX_BLOCKS_ACROSS: u64 = 4;
const MAX_THREADS_ACROSS: u64 = 32;

/// A launch diagram.
#[derive(Clone, Debug)]
pub struct Launch {
    grid: Shape,
    block: Shape,
    /// Whether to draw each block as warps of 32 lanes.
    warps: bool,
}

impl Launch {
    /// Parses the diagram's keys, and reports errors to `reader`.
    pub fn read(reader: &mut Reader, map: &Node) -> Option<Self> {
        let grid = shape::required(reader, map, key::GRID, [MAX_CELLS; 2]);
        let block = shape::required(reader, map, key::BLOCK, [MAX_CELLS; 2]);
        let warps = reader.flag(map.filled(key::WARPS));
        let launch = Self { warps, grid: grid?, block: block? };
        let cells = launch.blocks() * launch.cells_per_block();
        if cells > MAX_CELLS {
            let message = format!(
                "this launch would be drawn as {cells} cells, but the limit is {MAX_CELLS}"
            );
            return reader.fail(&map.at, message, "draw a smaller launch, or use `type: coverage`");
        }
        Some(launch)
    }

    fn blocks(&self) -> u64 {
        self.grid[0] * self.grid[1]
    }

    fn threads_per_block(&self) -> u64 {
        self.block[0] * self.block[1]
    }

    fn cells_per_block(&self) -> u64 {
        self.threads_per_block().next_multiple_of(if self.warps { WARP_SIZE } else { 1 })
    }

    /// Returns the number of threads drawn side by side. A 1D block or grid wraps, and counts as 1.
    fn threads_across(&self) -> u64 {
        let across = |[x, y]: Shape| if y == 1 { 1 } else { x };
        across(self.grid) * across(self.block)
    }

    /// Whether the cells of a 2D block are too narrow for their coordinates.
    fn needs_axes(&self) -> bool {
        let longest = coordinates(self.threads_per_block() - 1, self.block).len() as u64;
        !self.warps && self.block[1] > 1 && self.threads_across() * longest > MAX_CHARACTERS_ACROSS
    }

    /// Whether the diagram may be too wide for a phone.
    pub fn may_scroll(&self) -> bool {
        let has_many_blocks = self.grid[1] > 1 && self.grid[0] > MAX_BLOCKS_ACROSS;
        has_many_blocks || self.threads_across() > MAX_THREADS_ACROSS
    }

    fn cells(&self) -> String {
        let threads = self.threads_per_block();
        let cell = |index: u64| match index < threads {
            true if self.warps => "<i></i>".to_owned(),
            true => format!("<i>{}</i>", coordinates(index, self.block)),
            false => "<i class=\"spare\"></i>".to_owned(),
        };
        (0..self.cells_per_block()).map(cell).collect()
    }

    /// Renders empty cells, with `threadIdx.x` above the columns and `threadIdx.y` before the rows.
    fn cells_with_axes(&self) -> String {
        let [width, height] = self.block;
        let step = self.threads_across().min(MAX_THREADS_ACROSS).div_ceil(MAX_COLUMN_NUMBERS);
        let mut cells = String::from("<span></span>");
        for x in 0..width {
            let number = if x.is_multiple_of(step) { x.to_string() } else { String::new() };
            cells += &format!("<span>{number}</span>");
        }
        for y in 0..height {
            cells += &format!("<span>{y}</span>{}", "<i></i>".repeat(width as usize));
        }
        cells
    }

    /// Renders the diagram as HTML.
    pub fn draw(&self) -> String {
        let threads = self.threads_per_block();
        let cells = if self.needs_axes() { self.cells_with_axes() } else { self.cells() };
        let (layout, columns) = match self.block {
            _ if self.warps => ("lanes", WARP_SIZE),
            [x, 1] => ("threads flow", x),
            [x, _] if self.needs_axes() => ("threads axes", x),
            [x, _] => ("threads", x),
        };
        let arrangement = match self.grid {
            [_, 1] => " flow",
            _ if self.may_scroll() => " wide",
            _ => "",
        };
        let member = |shape: Shape| if shape[1] == 1 { ".x" } else { "" };
        let blocks: String = (0..self.blocks())
            .map(|index| {
                format!(
                    "<div class=\"launch-block\"><p><span>blockIdx{} =</span> <b>{}</b></p><div class=\"{layout}\">{cells}</div></div>",
                    member(self.grid),
                    coordinates(index, self.grid)
                )
            })
            .collect();
        let mut note = if self.warps {
            let idle = self.blocks() * (self.cells_per_block() - threads);
            let warps = self.blocks() * self.cells_per_block() / WARP_SIZE;
            format!(
                "{}, <b class=\"key-spare\">{}</b>",
                pluralize(warps, "warp"),
                pluralize(idle, "idle lane")
            )
        } else if self.needs_axes() {
            "<code>threadIdx.x</code> runs across, and <code>threadIdx.y</code> down".to_owned()
        } else {
            format!("each cell shows its <code>threadIdx{}</code>", member(self.block))
        };
        if arrangement == " wide" {
            note += "; each box is headed by its <code>blockIdx</code>";
        }
        format!(
            "<p class=\"launch-title\"><span>{} {} of {}</span> <span>{note}</span></p>\
             <div class=\"launch{arrangement}\" style=\"--blocks:{};--threads:{columns}\">{blocks}</div>",
            launch_config_html(self.grid, self.block),
            pluralize(self.blocks(), "block"),
            pluralize(threads, "thread"),
            self.grid[0],
        )
    }
}

fn coordinates(index: u64, shape: Shape) -> String {
    match shape {
        [_, 1] => index.to_string(),
        [x, _] => format!("{},{}", index % x, index / x),
    }
}
