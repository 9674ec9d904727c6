//! Figures that show another entry's table or chart.

use crate::records::{ENTRY, measured};
use crate::scratch::{BYLINE, Book, assert_has, assert_lacks, signed};
use crate::site::{assert_in_order, assert_links_resolve, attributes, between};

/// The fixture's draft entry, and its record.
const DRAFT: &str = "entries/copy.md";
const DRAFT_RECORD: &str = "measurements/copy/nvidia-h200-cuda13.0.json";

const TABLE: &str = "type: table\ntable: copy#ours";
const CHART: &str = "type: bar\nalt: Bars.\ntable: copy#ours\ncolumns: speed\n\
                     lines: [{label: Roof, y: theirs.time}]";

/// Returns a book with one figure block, whose keys start on line 9.
fn book_showing(figure: &str) -> Book {
    measured().entry("term", signed("Term", "summary: S.\n", &format!("```figure\n{figure}\n```")))
}

#[test]
fn a_table_and_a_chart_are_shown_with_a_link_to_their_entry() {
    let book = book_showing("type: table\ntable: buffers#coverage\ncaption: Four *grids*");
    book.check().is_clean();
    let page = book.page("term");
    let results = |page: &str| between(page, "<table", "</table>").to_owned();
    assert_eq!(results(&page), results(&book.read("public/buffers/index.html")));
    let figure = between(&page, "<figure", "</figure>");
    assert_in_order(figure, &["Measured on H200", "Four <em>grids</em>"]);
    assert_eq!(attributes(figure, "href"), ["../buffers/#table-coverage"]);
    assert_has(between(&page, "class=\"platforms\"", "</ul>"), "NVIDIA H200");
    assert_links_resolve(&book);

    let chart = book_showing("type: bar\nalt: Bars.\ntable: buffers#coverage\ncolumns: threads")
        .page("term");
    assert_in_order(
        &chart,
        &["Truncated", "1,792", "Results from <a href=\"../buffers/#table-coverage\""],
    );
}

#[test]
fn borrowing_from_a_draft_shows_only_its_results() {
    for figure in [TABLE, CHART] {
        let book = book_showing(figure);
        book.replace(DRAFT, "id: ours", "caption: A quokka\nid: ours");
        let page = book.page("term");
        let article = between(&page, "<article", "</article>");
        assert_has(article, "4,268");
        assert_eq!(attributes(article, "href"), [""; 0]);
        for secret in ["quokka", "bandwidth(", "claim", "copy/"] {
            assert_lacks(&page, secret);
        }
        let evidence = book.files("public/_glossgen/evidence");
        assert_eq!(Vec::from_iter(evidence.keys()), ["buffers/buffers.tar", "buffers/index.html"]);
    }
}

#[test]
fn a_borrowed_figure_is_refused_for_the_same_reasons_as_a_quote() {
    let cases = [
        ("1 << 28", "1 << 27", "stale-measurement", "no fresh record to show for `copy#ours"),
        ("every.peak > 50", "every.peak > 95", "false-claim", "every.peak > 95"),
        ("id: ours", "id: ourz", "invalid-quote", "did you mean `ourz`?"),
    ];
    for (from, to, code, text) in cases {
        for (figure, line) in [(TABLE, 10), (CHART, 11)] {
            let book = book_showing(figure);
            book.replace(DRAFT, from, to);
            let report = book.check();
            report.has(&format!("error {code} entries/term.md:{line}"), text);
            assert_eq!(report.state("term"), "refused");
            book.run(&["sign", "term", "--reviewer", "Ben Sample"]).exits(1).says("no value yet");
            book.run(&["build", "--drafts"]).exits(0);
        }
    }
}

#[test]
fn errors_name_their_line_and_remedy() {
    let cases = [
        ("type: table\ntable: ours", "invalid-figure", 10, "as in `table: grid#coverage`"),
        ("type: table\ntable: nowhere#ours", "invalid-quote", 10, "no entry `nowhere`"),
        ("type: bar\nalt: A\ntable: copy#ours\ncolumns: sped", "invalid-figure", 12, "`speed`"),
        ("type: bar\nalt: A\ntable: [copy#ours, theirs]", "invalid-figure", 11, "of one entry"),
    ];
    for (figure, code, line, text) in cases {
        book_showing(figure).check().has(&format!("error {code} entries/term.md:{line}"), text);
    }
}

#[test]
fn a_seal_covers_the_values_and_labels_that_are_shown() {
    // Each edit, and whether it invalidates the review of the table and of the chart.
    let edits = [
        (DRAFT_RECORD, "4267.8", "4300.0", [false, false]),
        (DRAFT_RECORD, "4267.8", "3000.0", [true, true]),
        (DRAFT_RECORD, "503.18", "900.0", [true, false]),
        (
            DRAFT,
            "speed: bandwidth(8 * n)",
            "speed:\n    label: Other\n    value: bandwidth(8 * n)",
            [true, true],
        ),
        (DRAFT, "time: time_us", "time: {value: time_us, hidden: true}", [true, false]),
        (
            DRAFT,
            "{unit: µs, tolerance: 5%}",
            "{unit: µs, tolerance: 5%, format: 0.00}",
            [false, true],
        ),
        (DRAFT, "id: ours", "caption: Not shown here\nid: ours", [false, false]),
        (ENTRY, "id: coverage", "row_heading: Other\nid: coverage", [false, false]),
    ];
    for (file, from, to, lapses) in edits {
        for (figure, lapses) in [TABLE, CHART].into_iter().zip(lapses) {
            let book = book_showing(figure);
            book.run(&["sign", "term", "--reviewer", "Ben Sample"]).exits(0);
            book.replace(file, from, to);
            book.add_digests();
            let expected: &[&str] = if lapses { &["broken-seal"] } else { &[] };
            assert_eq!(book.check().codes(), expected, "{to} under {figure}");
        }
    }
}

#[test]
fn a_draft_cannot_add_words_to_a_sealed_page() {
    for figure in [TABLE, CHART, "type: table\ntable: copy#theirs"] {
        let book = book_showing(figure);
        book.run(&["sign", "term", "--reviewer", "Ben Sample"]).exits(0);
        let figure_on = |page: &str| between(page, "<figure", "</figure>").to_owned();
        let reviewed = figure_on(&book.page("term"));

        for id in ["id: ours", "id: theirs"] {
            book.replace(DRAFT, id, &format!("needs: {{gpu: [H200, Quokka]}}\n{id}"));
        }
        let other_card = (book.read(DRAFT_RECORD).replace("NVIDIA H200", "Quokka 9"))
            .replace("\"Kernel\"", "\"quokka\"")
            .replace("4267.8", "1234.5");
        book.write("measurements/copy/quokka-9-cuda13.0.json", other_card);
        book.write("measurements/copy/quokka-9-cuda13.0.txt", "");
        book.add_digests();
        let page = book.page("term");
        assert_has(&page, "unchanged since this review");
        assert_eq!(figure_on(&page), reviewed);
        for (path, bytes) in book.files("public") {
            assert!(!String::from_utf8_lossy(&bytes).to_lowercase().contains("quokka"), "{path}");
        }
        book.run(&["build", "--drafts"]).exits(0);
        assert_lacks(&figure_on(&book.read("preview/term/index.html")), "Quokka");

        // Once the source entry is reviewed, all its results are shown.
        book.replace(DRAFT, "---\ntitle:", &format!("---\n{BYLINE}title:"));
        assert_has(&figure_on(&book.page("term")), "Quokka");
    }
}
