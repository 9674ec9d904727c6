//! The text under the tracer, which explains the selection with its index arithmetic.

use super::{Layout, Mode, Shape, Tracer};

/// A variable, its formula, and the formula with the values substituted.
type Step = (&'static str, &'static str, String);

/// Renders a sentence and the steps of the calculation as HTML.
pub fn write(tracer: &Tracer) -> String {
    let (sentence, steps) = match tracer.mode {
        Mode::Forward => forward(tracer),
        Mode::Reverse => reverse(tracer),
    };
    let steps: String = (steps.iter())
        .map(|(name, formula, calculation)| {
            format!("<li><span>{name} = {formula}</span> <b>= {calculation}</b></li>")
        })
        .collect();
    format!("<p>{sentence}</p><ul>{steps}</ul>")
}

fn describe_thread(tracer: &Tracer, [x, y]: Shape) -> String {
    let [x_extent, y_extent] = tracer.shapes.block;
    match tracer.layout {
        Layout::Plane => {
            format!(
                "({}, {}), thread ({}, {})",
                x / x_extent,
                y / y_extent,
                x % x_extent,
                y % y_extent
            )
        }
        _ => format!("{}, thread {}", x / x_extent, x % x_extent),
    }
}

fn forward(tracer: &Tracer) -> (String, Vec<Step>) {
    let ([x, y], [x_extent, y_extent], [width, _]) =
        (tracer.cursor, tracer.shapes.block, tracer.shapes.size);
    let global = |position: u64, extent: u64| {
        format!("{} * {extent} + {} = {position}", position / extent, position % extent)
    };
    let indices: Vec<String> = tracer
        .elements_of(tracer.cursor)
        .iter()
        .map(|[x, y]| (y * width + x).to_string())
        .collect();
    let name = if tracer.layout == Layout::Plane { "col" } else { "i" };
    let mut steps = vec![(name, "blockIdx.x * blockDim.x + threadIdx.x", global(x, x_extent))];
    match tracer.layout {
        Layout::Linear => {}
        Layout::Stride => {
            let blocks = tracer.shapes.grid[0];
            steps.push((
                "stride",
                "gridDim.x * blockDim.x",
                format!("{blocks} * {x_extent} = {}", blocks * x_extent),
            ));
        }
        Layout::Plane => {
            steps.push(("row", "blockIdx.y * blockDim.y + threadIdx.y", global(y, y_extent)));
            if let [index] = &indices[..] {
                steps.push(("i", "row * width + col", format!("{y} * {width} + {x} = {index}")));
            }
        }
    }
    let outcome = match indices.len() {
        0 => "is past the end, so the bounds check leaves it idle".to_owned(),
        1 => format!("handles element {}", indices[0]),
        _ => format!("handles elements {}", indices.join(", ")),
    };
    (format!("Block {} {outcome}.", describe_thread(tracer, tracer.cursor)), steps)
}

fn reverse(tracer: &Tracer) -> (String, Vec<Step>) {
    let ([x, y], [x_extent, y_extent], [width, _]) =
        (tracer.cursor, tracer.shapes.block, tracer.shapes.size);
    let (index, stride) = (y * width + x, tracer.threads()[0]);
    let quotient = |a: u64, b: u64| format!("{a} / {b} = {}", a / b);
    let remainder = |a: u64, b: u64| format!("{a} % {b} = {}", a % b);
    let steps = match tracer.layout {
        Layout::Linear => vec![
            ("blockIdx.x", "i / blockDim.x", quotient(x, x_extent)),
            ("threadIdx.x", "i % blockDim.x", remainder(x, x_extent)),
        ],
        Layout::Stride => vec![
            ("pass", "i / stride", quotient(x, stride)),
            ("first", "i % stride", remainder(x, stride)),
            ("blockIdx.x", "first / blockDim.x", quotient(x % stride, x_extent)),
            ("threadIdx.x", "first % blockDim.x", remainder(x % stride, x_extent)),
        ],
        Layout::Plane => vec![
            ("row", "i / width", quotient(index, width)),
            ("col", "i % width", remainder(index, width)),
            ("blockIdx.x", "col / blockDim.x", quotient(x, x_extent)),
            ("threadIdx.x", "col % blockDim.x", remainder(x, x_extent)),
            ("blockIdx.y", "row / blockDim.y", quotient(y, y_extent)),
            ("threadIdx.y", "row % blockDim.y", remainder(y, y_extent)),
        ],
    };
    let sentence = match tracer.thread_of(tracer.cursor) {
        Some(thread) => {
            format!("Element {index} belongs to block {}.", describe_thread(tracer, thread))
        }
        None => format!("No thread reaches element {index}: its block is not in the grid."),
    };
    (sentence, steps)
}
