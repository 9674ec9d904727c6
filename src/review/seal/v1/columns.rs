//! Selects the quoted values that seal version 1 covers. Stored seals depend on this rule, so it
//! must not change.

use std::collections::BTreeSet;

use crate::spec::ColumnDeclaration;
use crate::view::table::{CellName, CellOrigin, Quoted, Variation};

/// Whether the quote reads only cells that every run reproduces exactly.
pub fn is_exact(quoted: &Quoted) -> bool {
    let is_exact = |(cell, origin): (&CellName, &CellOrigin)| {
        let is_printed_text = cell.row.is_empty();
        !origin.is_timing
            && if is_printed_text {
                origin.variation != Variation::Any
            } else {
                is_exact_column(&cell.column, &origin.columns)
            }
    };
    quoted.cells.iter().zip(&quoted.origins).all(is_exact)
}

/// A column is exact unless it declares a tolerance or `varies`, or its formula names a column that
/// varies, directly or through other columns. Inherited tolerances and variables do not count.
fn is_exact_column(id: &str, columns: &[ColumnDeclaration]) -> bool {
    let find = |id: &str| columns.iter().find(|column| *column.id == *id);
    if find(id).is_some_and(|column| column.has_tolerance) {
        return false;
    }
    let (mut unvisited, mut visited) = (vec![id], BTreeSet::from([id]));
    while let Some(id) = unvisited.pop() {
        let Some(column) = find(id) else { continue };
        if column.varies {
            return false;
        }
        unvisited
            .extend(column.names.iter().map(|name| &**name).filter(|name| visited.insert(name)));
    }
    true
}
