//! Writes images. An image that is alone in its paragraph becomes a `<figure>`.

use pulldown_cmark::{Event, Tag};

use super::{Writer, append};
use crate::input::SpannedText;
use crate::markdown::events::{Spanned, split_element};
use crate::markdown::{Fragment, Image, Slot};
use crate::support::html::escape;

/// Whether `paragraph` contains one image and nothing else.
pub fn is_lone_image(paragraph: &[Spanned]) -> bool {
    matches!(paragraph, [(Event::Start(Tag::Image { .. }), _), rest @ ..] if split_element(rest).1.is_empty())
}

/// Whether the alt text contains a link, and so should also be shown as a caption. Other generators
/// show alt text as a caption, and their authors put links in it.
fn is_caption(alt: &[Spanned]) -> bool {
    let has = |wanted: fn(&Tag) -> bool| {
        alt.iter().any(|(event, _)| matches!(event, Event::Start(tag) if wanted(tag)))
    };
    // A caption renders the alt text twice, so nested images would take exponential time.
    has(|tag| matches!(tag, Tag::Link { .. })) && !has(|tag| matches!(tag, Tag::Image { .. }))
}

impl<'e, 'a> Writer<'e, 'a> {
    /// Writes a lone image as a `<figure>`, with its title as the caption.
    pub(super) fn figure(&mut self, paragraph: &'e [Spanned<'a>]) {
        let [(Event::Start(Tag::Image { dest_url, title, .. }), range), alt @ .., _] = paragraph
        else {
            return;
        };
        self.push("<figure class=\"image\">");
        self.image(dest_url, String::new(), range.start, alt);
        if !title.is_empty() {
            let title = SpannedText::new(&**title, self.locator.at(range.start));
            let caption = crate::markdown::parse_inline(&title, self.references, self.diagnostics);
            self.push("<figcaption>");
            let body = &mut self.document.body;
            body.slots.extend(
                caption.slots.iter().map(|&(offset, slot)| (offset + body.html.len(), slot)),
            );
            self.push(&caption.html);
            self.push("</figcaption>");
        } else if is_caption(alt) {
            self.wrap("<figcaption>", alt, "</figcaption>");
        }
        self.push("</figure>\n");
    }

    pub(super) fn inline_image(
        &mut self,
        target: &str,
        title: &str,
        offset: usize,
        alt: &'e [Spanned<'a>],
    ) {
        let attributes =
            if title.is_empty() { String::new() } else { format!(" title=\"{}\"", escape(title)) };
        self.image(target, attributes, offset, alt);
        if is_caption(alt) {
            self.wrap(" <small>", alt, "</small>");
        }
    }

    fn image(&mut self, target: &str, attributes: String, offset: usize, alt: &'e [Spanned<'a>]) {
        let body = std::mem::take(&mut self.document.body);
        self.write_inside_link(alt);
        let alt = std::mem::replace(&mut self.document.body, body);
        self.push_image(target, alt, attributes, offset);
    }

    /// Records the image in the references, and leaves a slot for it.
    pub(super) fn push_image(
        &mut self,
        target: &str,
        alt: Fragment,
        attributes: String,
        offset: usize,
    ) {
        let target = SpannedText::new(target, self.locator.at(offset));
        let index = append(&mut self.references.images, Image { target, alt, attributes });
        self.slot(Slot::Image(index));
    }
}
