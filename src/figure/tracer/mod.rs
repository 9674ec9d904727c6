//! The index tracer, an interactive figure that maps threads to array elements.
//!
//! This module renders the initial state as a static picture. The theme's tracer/drawing.js renders
//! every later state, and a browser test checks that both produce the same markup.

mod picture;
mod readout;

use serde::Serialize;

use super::key;
use super::shape::{self, Shape};
use crate::input::fields::Reader;
use crate::input::yaml::Node;
use crate::support::html::escape;

/// The keys specific to `type: tracer`.
pub const KEYS: &[&str] = &[key::PRESET, key::MODE, key::ELEMENT, key::SIZE, key::GRID, key::BLOCK];

/// The indexing scheme: 1D, 2D row-major, or a grid-stride loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Layout {
    Linear,
    Plane,
    Stride,
}

/// Whether the reader selects a thread (`Forward`) or an element (`Reverse`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Forward,
    Reverse,
}

#[derive(Clone, Copy, Debug, Serialize)]
struct Shapes {
    size: Shape,
    grid: Shape,
    block: Shape,
}

/// Each preset's layout, shapes and initially selected element.
const PRESETS: [(&str, (Layout, Shapes, u64)); 3] = [
    ("1d-basic", (Layout::Linear, Shapes { size: [12, 1], grid: [3, 1], block: [4, 1] }, 5)),
    ("2d-row-major", (Layout::Plane, Shapes { size: [6, 4], grid: [2, 2], block: [3, 2] }, 16)),
    ("grid-stride", (Layout::Stride, Shapes { size: [16, 1], grid: [2, 1], block: [3, 1] }, 10)),
];
const MODES: &[(&str, Mode)] = &[("forward", Mode::Forward), ("reverse", Mode::Reverse)];
const MAX_1D: Shapes = Shapes { size: [48, 1], grid: [6, 1], block: [8, 1] };
const MAX_2D: Shapes = Shapes { size: [12, 8], grid: [3, 3], block: [4, 4] };

/// A tracer's state, which the theme's script reads as JSON from `data-tracer`.
#[derive(Clone, Debug, Serialize)]
pub struct Tracer {
    layout: Layout,
    mode: Mode,
    #[serde(flatten)]
    shapes: Shapes,
    /// The largest shapes that the reader may enter.
    #[serde(rename = "most")]
    max: Shapes,
    /// The selection: a thread's global coordinates in forward mode, or an element's in reverse
    /// mode.
    cursor: Shape,
}

impl Tracer {
    /// Parses the tracer's keys, and reports errors to `reader`.
    pub fn read(reader: &mut Reader, map: &Node) -> Option<Self> {
        let names = PRESETS.map(|(name, _)| name).join("`, `");
        let preset =
            reader.required(map, key::PRESET, &format!("add `preset:` with one of `{names}`"));
        let preset = reader.choice(preset, &PRESETS);
        let mode = reader.choice(map.filled(key::MODE), MODES).unwrap_or(Mode::Forward);
        let (layout, default, default_element) = preset?;
        let max = if layout == Layout::Plane { MAX_2D } else { MAX_1D };
        let mut read_shape = |key: &str, max: Shape, default: Shape| match map.filled(key) {
            Some(field) => shape::read(reader, field, max),
            None => Some(default),
        };
        let size = read_shape(key::SIZE, max.size, default.size);
        let grid = read_shape(key::GRID, max.grid, default.grid);
        let block = read_shape(key::BLOCK, max.block, default.block);
        let shapes = Shapes { size: size?, grid: grid?, block: block? };
        let [width, height] = shapes.size;
        let last_element = width * height - 1;
        let element = match map.filled(key::ELEMENT) {
            Some(field) => reader.whole_number(field, 0..=last_element)?,
            None => default_element.min(last_element),
        };
        let cursor = [element % width, element / width];
        let mut tracer = Self { layout, mode, shapes, max, cursor };
        if tracer.mode == Mode::Forward {
            tracer.cursor = tracer.thread_of(tracer.cursor).unwrap_or([0, 0]);
        }
        Some(tracer)
    }

    /// Renders the initial state as HTML.
    pub fn draw(&self, alt: &str) -> String {
        format!(
            "<div class=\"tracer\" data-tracer=\"{}\">\
             <div class=\"tracer-stage\" role=\"img\" tabindex=\"0\" aria-label=\"{}\">{}</div>\
             <div class=\"tracer-readout\">{}</div></div>",
            escape(&serde_json::to_string(self).unwrap_or_default()),
            escape(alt),
            picture::draw(self),
            readout::write(self),
        )
    }

    /// Returns the grid's dimensions in threads.
    fn threads(&self) -> Shape {
        [0, 1].map(|axis| self.shapes.grid[axis] * self.shapes.block[axis])
    }

    fn thread_of(&self, [x, y]: Shape) -> Option<Shape> {
        let [x_extent, y_extent] = self.threads();
        let x = if self.layout == Layout::Stride { x % x_extent } else { x };
        (x < x_extent && y < y_extent).then_some([x, y])
    }

    fn elements_of(&self, thread: Shape) -> Vec<Shape> {
        cells(self.shapes.size).filter(|&element| self.thread_of(element) == Some(thread)).collect()
    }

    /// Returns the selected thread and the elements that the selection connects it to.
    fn selection(&self) -> (Option<Shape>, Vec<Shape>) {
        match self.mode {
            Mode::Forward => (Some(self.cursor), self.elements_of(self.cursor)),
            Mode::Reverse => (self.thread_of(self.cursor), vec![self.cursor]),
        }
    }
}

/// Iterates over all coordinates in a shape, in row-major order.
fn cells([width, height]: Shape) -> impl Iterator<Item = Shape> {
    (0..width * height).map(move |index| [index % width, index / width])
}
