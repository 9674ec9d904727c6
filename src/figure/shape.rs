//! The dimensions of a grid, a block or an array.

use crate::input::fields::{Field, Reader};
use crate::input::yaml::Node;

/// Dimensions or coordinates, as `[x, y]`.
pub type Shape = [u64; 2];

/// Parses one number, or `[x, y]` if `max` allows a second dimension.
pub fn read(reader: &mut Reader, field: Field, max: Shape) -> Option<Shape> {
    let [max_x, max_y] = max;
    match field.items().collect::<Vec<_>>()[..] {
        [x] => Some([reader.whole_number(x, 1..=max_x)?, 1]),
        [x, y] if max_y > 1 => {
            Some([reader.whole_number(x, 1..=max_x)?, reader.whole_number(y, 1..=max_y)?])
        }
        _ => {
            let message = format!("`{}` has the wrong number of values", field.key);
            reader.fail(field.at(), message, format!("write {}", expected_syntax(max)))
        }
    }
}

/// Parses the shape under `key`, and reports an error if the key is missing.
pub fn required(reader: &mut Reader, map: &Node, key: &str, max: Shape) -> Option<Shape> {
    let field =
        reader.required(map, key, &format!("add `{key}:` with {}", expected_syntax(max)))?;
    read(reader, field, max)
}

/// Parses a required one-dimensional shape.
pub fn required_count(reader: &mut Reader, map: &Node, key: &str, max: u64) -> Option<u64> {
    let [count, _] = required(reader, map, key, [max, 1])?;
    Some(count)
}

fn expected_syntax([_, max_y]: Shape) -> &'static str {
    if max_y == 1 { "one whole number" } else { "a whole number, or `[x, y]`" }
}

/// Formats a shape as it is written in a CUDA launch.
fn cuda_syntax(shape: Shape) -> String {
    match shape {
        [x, 1] => x.to_string(),
        [x, y] => format!("dim3({x}, {y})"),
    }
}

/// Renders `<<<grid, block>>>` as HTML.
pub fn launch_config_html(grid: Shape, block: Shape) -> String {
    format!("<code>&lt;&lt;&lt;{}, {}&gt;&gt;&gt;</code>", cuda_syntax(grid), cuda_syntax(block))
}
