//! An expression must have the same value on the host, which evaluates columns, as on the GPU,
//! which evaluates fills and references.

use serde_json::Value;

use super::random_expressions::{
    Expression, FLOAT_TYPES, Generator, INTEGER_TYPES, LEN, VARIABLES, buffers,
};
use super::{experiments, table, turn};
use crate::scratch::Book;

const TABLES: u8 = 10;
const COLUMNS: usize = 30;

/// An entry with one table row for each element index `k`. `more(k)` gives the row's other
/// variables.
fn entry(args: &str, columns: &[String], more: impl Fn(usize) -> String) -> String {
    let rows: String = (0..LEN).map(|k| format!("  r{k}: {{k: {k}{}}}\n", more(k))).collect();
    let columns = columns.iter().enumerate().map(|(index, text)| format!("  c{index}: '{text}'\n"));
    // Without this flag, the GPU would fuse `a * b + c` and round once, while the host rounds
    // twice.
    let head = format!("flags: --fmad=false\nwith: {{grid: 1, block: 1, {VARIABLES}}}");
    let keys =
        format!("{head}\nargs:\n{args}rows:\n{rows}columns:\n{}", String::from_iter(columns));
    table("__global__ void nothing() {}", &keys)
}

/// Measures the entries, and returns each entry's cells by row and column.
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

/// Formats a stored number as an expression literal.
fn literal(cell: &Value) -> String {
    match cell["real"].as_str().map(|real| real.parse::<f64>().unwrap()) {
        Some(real) if real.is_nan() => "NAN".to_owned(),
        Some(real) => if real < 0.0 { "-INFINITY" } else { "INFINITY" }.to_owned(),
        None => cell.to_string(),
    }
}

/// Asserts that every cell is 1, which means that the host and the GPU agree on that expression.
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
    let generate = |seed| -> Vec<Expression> {
        let mut generator = Generator::new(seed);
        (0..COLUMNS).map(|column| generator.expression(1 + column as u32 % 3)).collect()
    };
    let generated: Vec<_> = (0..TABLES).map(generate).collect();
    let _turn = turn();

    // Multiplying stops a `float` from being stored in its shortest form, and a `bool` as a word.
    let exact = |expression: &Expression| {
        format!("{} * {}", expression.text, if expression.is_float { "1.0" } else { "1" })
    };
    let on_host = measure(generated.iter().map(|expressions| {
        let columns = expressions.iter().map(|expression| exact(expression).replace("INDEX", "k"));
        entry(&buffers(), &columns.collect::<Vec<_>>(), |_| String::new())
    }));
    let on_gpu = measure(generated.iter().zip(&on_host).map(|(expressions, rows)| {
        let test = |(column, expression): (usize, &Expression)| {
            let (value, host) = (expression.text.replace("INDEX", "i"), format!("host{column}"));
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
        format!(
            "{} is {} on the host",
            generated[table][column].text,
            cell(&on_host[table], k, column)
        )
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_fill_has_the_value_of_a_cast_in_a_column() {
    let types = [&INTEGER_TYPES.map(|integer| integer.0)[..], &FLOAT_TYPES[..3]].concat();
    let generate = |seed| -> Vec<(&str, String)> {
        let mut generator = Generator::new(12 + seed);
        generator.reads_buffers = false;
        let all = std::iter::repeat_with(|| (generator.pick(&types), generator.expression(2)));
        // A constant fill must fit its type.
        let usable = all.filter(|(_, expression)| {
            expression.fits_in_integer() && expression.text.contains("INDEX")
        });
        usable.map(|(scalar, expression)| (scalar, expression.text)).take(COLUMNS).collect()
    };
    let generated: Vec<_> = (0..TABLES).map(generate).collect();
    let _turn = turn();
    let tables = measure(generated.iter().map(|fills| {
        let (mut args, mut columns) = (String::new(), Vec::new());
        for (index, (scalar, text)) in fills.iter().enumerate() {
            let (fill, value) = (text.replace("INDEX", "i"), text.replace("INDEX", "k"));
            args += &format!("  b{index}: {{type: {scalar}, len: {LEN}, fill: '{fill}'}}\n");
            columns.push(format!("(b{index}[k] == ({scalar}){value}) * 1"));
        }
        entry(&args, &columns, |_| String::new())
    }));
    assert_all_agree(&tables, |table, _, column| format!("{:?}", generated[table][column]));
}
