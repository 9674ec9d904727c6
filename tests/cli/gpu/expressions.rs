//! An expression has the same value in a column, which the host computes, as in a fill or a
//! reference, which the GPU does.

use serde_json::Value;

use super::random_expressions::{Expression, Generator, LEN, REALS, VARIABLES, WHOLES, buffers};
use super::{experiments, table, turn};
use crate::scratch::Book;

const TABLES: u8 = 10;
const COLUMNS: usize = 30;

/// A table with a row for each element, `k`. `more(k)` gives the row's other variables.
fn entry(args: &str, columns: &[String], more: impl Fn(usize) -> String) -> String {
    let rows: String = (0..LEN).map(|k| format!("  r{k}: {{k: {k}{}}}\n", more(k))).collect();
    let columns = columns.iter().enumerate().map(|(index, text)| format!("  c{index}: '{text}'\n"));
    // Otherwise `a * b + c` is rounded once on the GPU, as it is in a kernel, and twice on the host.
    let head = format!("flags: --fmad=false\nwith: {{grid: 1, block: 1, {VARIABLES}}}");
    let keys =
        format!("{head}\nargs:\n{args}rows:\n{rows}columns:\n{}", String::from_iter(columns));
    table("__global__ void nothing() {}", &keys)
}

/// Measures the entries, and returns the cells of each by row and column.
fn measure(entries: impl Iterator<Item = String>) -> Vec<Value> {
    let add = |book: Book, (index, entry)| book.entry(&format!("e{index}"), entry);
    let book = entries.enumerate().fold(Book::new(), add);
    book.run(&["measure"]).exits(0);
    let rows = |index| experiments(&book, &format!("e{index}"))["t"]["cells"].take();
    (0..TABLES).map(rows).collect()
}

fn cell(rows: &Value, k: usize, column: usize) -> &Value {
    &rows[format!("r{k}")][format!("c{column}")]
}

/// A stored number as an expression.
fn literal(cell: &Value) -> String {
    match cell["real"].as_str().map(|real| real.parse::<f64>().unwrap()) {
        Some(real) if real.is_nan() => "NAN".to_owned(),
        Some(real) => if real < 0.0 { "-INFINITY" } else { "INFINITY" }.to_owned(),
        None => cell.to_string(),
    }
}

/// Each table's columns say whether the two agree on one of its expressions.
fn assert_all_agree(tables: &[Value], describe: impl Fn(usize, usize, usize) -> String) {
    let mut differing = Vec::new();
    for (table, rows) in tables.iter().enumerate() {
        for column in 0..COLUMNS {
            let k = (0..LEN).find(|&k| *cell(rows, k, column) != 1);
            differing.extend(k.map(|k| format!("at {k}: {}", describe(table, k, column))));
        }
    }
    differing.sort_by_key(String::len);
    assert!(differing.is_empty(), "{} differ:\n{}", differing.len(), differing.join("\n"));
}

#[test]
#[ignore = "needs a GPU"]
fn a_reference_has_the_value_of_a_column() {
    let draw = |seed| -> Vec<Expression> {
        let mut generator = Generator::new(seed);
        (0..COLUMNS).map(|column| generator.expression(1 + column as u32 % 3)).collect()
    };
    let drawn: Vec<_> = (0..TABLES).map(draw).collect();
    let _turn = turn();

    // A `float` would be stored in its shortest spelling, and a truth as a word.
    let exact = |it: &Expression| format!("{} * {}", it.text, if it.is_real { "1.0" } else { "1" });
    let on_host = measure(drawn.iter().map(|expressions| {
        let columns = expressions.iter().map(|it| exact(it).replace("INDEX", "k"));
        entry(&buffers(), &columns.collect::<Vec<_>>(), |_| String::new())
    }));
    let on_gpu = measure(drawn.iter().zip(&on_host).map(|(expressions, rows)| {
        let test = |(column, it): (usize, &Expression)| {
            let (value, host) = (it.text.replace("INDEX", "i"), format!("host{column}"));
            let same = format!("{host} == {host} ? {value} == {host} : {value} != {value}");
            format!("count_if(any_bool, i == k && ({same}))")
        };
        let host_values = |k| {
            let variable = |column| format!(", host{column}: {}", literal(cell(rows, k, column)));
            (0..COLUMNS).map(variable).collect()
        };
        entry(
            &buffers(),
            &expressions.iter().enumerate().map(test).collect::<Vec<_>>(),
            host_values,
        )
    }));
    assert_all_agree(&on_gpu, |table, k, column| {
        format!("{} is {} on the host", drawn[table][column].text, cell(&on_host[table], k, column))
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_fill_has_the_value_of_a_cast_in_a_column() {
    let types = [&WHOLES.map(|whole| whole.0)[..], &REALS[..3]].concat();
    let draw = |seed| -> Vec<(&str, String)> {
        let mut generator = Generator::new(12 + seed);
        generator.reads_buffers = false;
        let all = std::iter::repeat_with(|| (generator.pick(&types), generator.expression(2)));
        // A constant fill must fit its type.
        let suited = all.filter(|(_, it)| it.can_be_made_whole() && it.text.contains("INDEX"));
        suited.map(|(scalar, it)| (scalar, it.text)).take(COLUMNS).collect()
    };
    let drawn: Vec<_> = (0..TABLES).map(draw).collect();
    let _turn = turn();
    let tables = measure(drawn.iter().map(|fills| {
        let (mut args, mut columns) = (String::new(), Vec::new());
        for (index, (scalar, text)) in fills.iter().enumerate() {
            let (fill, value) = (text.replace("INDEX", "i"), text.replace("INDEX", "k"));
            args += &format!("  b{index}: {{type: {scalar}, len: {LEN}, fill: '{fill}'}}\n");
            columns.push(format!("(b{index}[k] == ({scalar}){value}) * 1"));
        }
        entry(&args, &columns, |_| String::new())
    }));
    assert_all_agree(&tables, |table, _, column| format!("{:?}", drawn[table][column]));
}
