//! Reads an image's dimensions, so that a page can reserve space before the image loads.

use std::io::Cursor;

/// CSS pixels in each of SVG's absolute units.
const PIXELS_PER_UNIT: [(&str, f64); 7] = [
    ("px", 1.0),
    ("pt", 96.0 / 72.0),
    ("pc", 16.0),
    ("in", 96.0),
    ("cm", 96.0 / 2.54),
    ("mm", 96.0 / 25.4),
    ("", 1.0),
];
/// The Exif orientations that swap width and height.
const ROTATED_ORIENTATIONS: std::ops::RangeInclusive<u32> = 5..=8;

/// An image's dimensions in CSS pixels.
#[derive(Clone, Copy)]
pub struct ImageSize {
    pub width: u32,
    pub height: u32,
    /// True for an SVG that has only a `viewBox`. Such an image has an aspect ratio, and fills the
    /// available width.
    pub is_fluid: bool,
}

/// The displayed size of a bitmap, after any Exif rotation.
pub fn of_bitmap(bytes: &[u8]) -> Option<ImageSize> {
    let size = imagesize::blob_size(bytes).ok()?;
    let (width, height) = (size.width as f64, size.height as f64);
    if is_rotated(bytes) { rounded(height, width, false) } else { rounded(width, height, false) }
}

fn is_rotated(bytes: &[u8]) -> bool {
    let Ok(exif) = exif::Reader::new().read_from_container(&mut Cursor::new(bytes)) else {
        return false;
    };
    let orientation = exif.get_field(exif::Tag::Orientation, exif::In::PRIMARY);
    orientation
        .and_then(|field| field.value.get_uint(0))
        .is_some_and(|n| ROTATED_ORIENTATIONS.contains(&n))
}

/// The size of an SVG. `svg` must be sanitised, so that it starts with its root element.
pub fn of_svg(svg: &str) -> Option<ImageSize> {
    let start_tag = svg[svg.find("<svg")?..].split_once('>')?.0.trim_end_matches('/');
    let root_alone = format!("{start_tag}/>");
    let document = roxmltree::Document::parse(&root_alone).ok()?;
    let attribute = |name: &str| document.root_element().attribute(name);
    let width = attribute("width").and_then(pixels);
    let height = attribute("height").and_then(pixels);
    match (width, height, attribute("viewBox").and_then(view_box_size)) {
        (Some(width), Some(height), _) => rounded(width, height, false),
        (Some(width), None, Some((box_width, box_height))) => {
            rounded(width, width * box_height / box_width, false)
        }
        (None, Some(height), Some((box_width, box_height))) => {
            rounded(height * box_width / box_height, height, false)
        }
        (None, None, Some((box_width, box_height))) => {
            // Only the aspect ratio matters, and rounding a small `viewBox` would distort it.
            const NOMINAL_WIDTH: f64 = 1000.0;
            rounded(NOMINAL_WIDTH, NOMINAL_WIDTH * box_height / box_width, true)
        }
        _ => None,
    }
}

fn pixels(length: &str) -> Option<f64> {
    PIXELS_PER_UNIT.iter().find_map(|(unit, factor)| {
        Some(length.trim().strip_suffix(unit)?.parse::<f64>().ok()? * factor)
    })
}

fn view_box_size(view_box: &str) -> Option<(f64, f64)> {
    let view_box = view_box.replace(',', " ");
    let [_, _, width, height] = view_box.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    Some((width.parse().ok()?, height.parse().ok()?))
}

fn rounded(width: f64, height: f64, is_fluid: bool) -> Option<ImageSize> {
    let is_usable = |length: f64| length.is_finite() && length >= 1.0;
    let size = ImageSize { width: width.round() as u32, height: height.round() as u32, is_fluid };
    (is_usable(width) && is_usable(height)).then_some(size)
}

#[cfg(test)]
mod tests {
    #[test]
    fn exif_rotation_swaps_width_and_height() {
        let exif = b"\xFF\xE1\0\x22Exif\0\0MM\0\x2A\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
        let frame = b"\xFF\xC0\0\x0B\x08\0\x1E\0\x28\x01\x01\x11\0\xFF\xD9";
        let size = |pieces: &[&[u8]]| {
            super::of_bitmap(&pieces.concat()).map(|size| (size.width, size.height))
        };
        assert_eq!(size(&[b"\xFF\xD8", frame]), Some((40, 30)));
        assert_eq!(size(&[b"\xFF\xD8", exif, frame]), Some((30, 40)));
    }
}
