//! The tracer's SVG: the grid above, the array below, and arrows between the two.

use super::{Layout, Mode, Shape, Tracer, cells};

const CELL_SIZE: u64 = 36;
const BLOCK_GAP: u64 = 10;
const LABEL_HEIGHT: u64 = 22;
/// The vertical space for arrows between the grid and the array.
const ARROW_GAP: u64 = 56;

/// Renders the tracer's state as an `<svg>` element.
pub fn draw(tracer: &Tracer) -> String {
    let (size, grid, block) = (tracer.shapes.size, tracer.shapes.grid, tracer.shapes.block);
    let plane = tracer.layout == Layout::Plane;
    // A block is at least two cells wide, so that its label fits.
    let pitch = [
        (block[0] * CELL_SIZE).max(2 * CELL_SIZE) + BLOCK_GAP,
        block[1] * CELL_SIZE + LABEL_HEIGHT + BLOCK_GAP,
    ];
    let (grid_width, array_width) = (grid[0] * pitch[0] - BLOCK_GAP, size[0] * CELL_SIZE);
    let width = grid_width.max(array_width);
    let (grid_left, array_left) = ((width - grid_width) / 2, (width - array_width) / 2);
    let array_top = grid[1] * pitch[1] - BLOCK_GAP + ARROW_GAP;
    let height = array_top + size[1] * CELL_SIZE + LABEL_HEIGHT;
    let thread_at = |[x, y]: Shape| {
        let left = grid_left + x / block[0] * pitch[0] + x % block[0] * CELL_SIZE;
        [left, y / block[1] * pitch[1] + LABEL_HEIGHT + y % block[1] * CELL_SIZE]
    };
    let element_at = |[x, y]: Shape| [array_left + x * CELL_SIZE, array_top + y * CELL_SIZE];
    let tint = |[x, y]: Shape| format!("tint-{}", (x / block[0] + y / block[1] * 2) % 4);
    let name = |[x, y]: Shape| if plane { format!("{x},{y}") } else { x.to_string() };
    let (thread, elements) = tracer.selection();

    let mut svg = String::new();
    for [x, y] in cells(grid) {
        let [left, top] = thread_at([x * block[0], y * block[1]]);
        svg += &format!(
            "<text class=\"label\" x=\"{}\" y=\"{}\">block {}</text>",
            left + 2,
            top - 6,
            name([x, y])
        );
    }
    for position in cells(tracer.threads()) {
        let class = if tracer.elements_of(position).is_empty() {
            "idle".to_owned()
        } else {
            tint(position)
        };
        let text = name([position[0] % block[0], position[1] % block[1]]);
        svg +=
            &cell("thread", position, &class, thread == Some(position), thread_at(position), &text);
    }
    for position in cells(size) {
        let class = tracer.thread_of(position).map_or("missed".to_owned(), tint);
        let text = (position[1] * size[0] + position[0]).to_string();
        svg += &cell(
            "element",
            position,
            &class,
            elements.contains(&position),
            element_at(position),
            &text,
        );
    }
    svg += &format!(
        "<text class=\"label\" x=\"{}\" y=\"{}\">elements</text>",
        array_left + 2,
        height - 5
    );
    // In 2D an arrow crosses other cells, so it runs along their edge to avoid their numbers.
    let arrow_offset = if plane { CELL_SIZE - 4 } else { CELL_SIZE / 2 };
    if let Some([left, top]) = thread.map(thread_at) {
        for [element_left, element_top] in elements.into_iter().map(element_at) {
            svg += &arrow(
                [left + arrow_offset, top + CELL_SIZE],
                [element_left + arrow_offset, element_top],
                array_top,
                tracer.mode,
            );
        }
    }
    format!(
        "<svg viewBox=\"0 0 {width} {height}\" style=\"--width:{width}px\" aria-hidden=\"true\">{svg}</svg>"
    )
}

fn cell(
    kind: &str,
    [x, y]: Shape,
    class: &str,
    selected: bool,
    [left, top]: Shape,
    text: &str,
) -> String {
    format!(
        "<g class=\"{class}{}\" data-{kind}=\"{x},{y}\" transform=\"translate({left} {top})\">\
         <rect x=\"1\" y=\"1\" width=\"34\" height=\"34\" rx=\"5\"/><text x=\"18\" y=\"23\">{text}</text></g>",
        if selected { " selected" } else { "" },
    )
}

/// Renders an arrow that is vertical at both ends, and curves between the grid and the array.
fn arrow([x1, y1]: Shape, [x2, y2]: Shape, array_top: u64, mode: Mode) -> String {
    let (above, middle, below) =
        (array_top - ARROW_GAP + 9, array_top - ARROW_GAP / 2, array_top - 9);
    let (from, to, head) = match mode {
        Mode::Forward => (y1, y2 - 9, format!("M{x2} {y2}l-6 -10h12z")),
        Mode::Reverse => (y1 + 9, y2, format!("M{x1} {y1}l-6 10h12z")),
    };
    format!(
        "<path class=\"arrow\" d=\"M{x1} {from}V{above}C{x1} {middle} {x2} {middle} {x2} {below}V{to}\"/>\
         <path class=\"arrowhead\" d=\"{head}\"/>"
    )
}
