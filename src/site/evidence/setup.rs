//! The template value for an experiment's set-up.

use tera::Value;

use crate::site::view::{list, object, safe_html};
use crate::spec::setup::{Group, Subject};
use crate::support::html::label;
use crate::view::table::Body;

/// Builds one value per group. Rows and columns take their labels from `body`, or else show their
/// ids.
pub fn view(groups: &[Group], body: Option<&Body>) -> Vec<Value> {
    let row_label = |id: &str| Some(&body?.rows.iter().find(|row| row.id == id)?.label);
    let column_label = |id: &str| Some(&body?.columns.iter().find(|each| each.id == id)?.label);
    let label_html = |subject: &Subject| {
        let (id, text) = match subject {
            Subject::Table => return None,
            Subject::Row(id) => (id, row_label(id)),
            Subject::Column(id) => (id, column_label(id)),
        };
        Some(safe_html(&text.map_or_else(|| label(&format!("`{id}`")), |text| label(text))))
    };
    let group_view = |group: &Group| {
        object! {
            title: group.title,
            items: list(&group.items, |item| object! {
                label_html: label_html(&item.subject),
                settings: list(&item.settings, |text| Value::from(&**text)),
            }),
            more: group.more,
        }
    };
    groups.iter().map(group_view).collect()
}
