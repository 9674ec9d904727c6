//! `[[sections]]`, the order of terms, and the groups of the A to Z.

use crate::scratch::{Book, assert_has, draft, signed};
use crate::site::{assert_links_resolve, attributes, between, headings};

fn book(sections: &str, slugs: &[&str]) -> Book {
    let config = format!("[book]\ntitle = \"Scratch\"\n{sections}");
    let book = Book::empty().with("book.toml", config);
    slugs.iter().fold(book, |book, slug| book.entry(slug, signed(slug, "", "Text.")))
}

/// Returns the slugs visited by following the Next links from `first` in a built site.
fn follow_next(book: &Book, first: &str) -> Vec<String> {
    let mut slugs = vec![first.to_owned()];
    loop {
        let page = book.read(&format!("public/{}/index.html", slugs.last().unwrap()));
        let Some((_, link)) = page.split_once("rel=\"next\"") else { return slugs };
        slugs.push(attributes(link, "href")[0].trim_matches(['.', '/']).to_owned());
    }
}

#[test]
fn sections_order_the_book_and_the_rest_follows() {
    let sections = r#"
        [[sections]]
        title = "Course <1>"
        description = "In order."
        entries = ["z", "secret", "perf/b", "entries/Y.md"]
        [[sections]]
        title = "Unannounced"
        entries = ["secret-too"]
        [[sections]]
        title = "Course 1"
        entries = ["deep/only", "former"]"#;
    let book = book(sections, &["a", "y", "z", "perf/a", "perf/b", "deep/only"])
        .entry("renamed", signed("renamed", "redirect_from: [former]\n", "Text."))
        .entry("secret", draft("Secret", "", "Text."))
        .entry("secret-too", draft("Secret", "", "Text."));
    book.check().is_clean();
    let home = book.page(".");
    assert_eq!(headings(&home), ["Course &lt;1&gt;", "Course 1", "Terms", "Perf", "A to Z"]);
    assert_eq!(attributes(between(&home, "class=\"start\"", "</p>"), "href"), ["./z/"]);
    assert_has(&home, "<p>In order.</p>");
    let ids = attributes(&home, "id");
    assert_eq!(ids[1..3], ["section-course-1", "section-course-1-2"]);
    let order = ["z", "perf/b", "y", "deep/only", "renamed", "a", "perf/a"];
    assert_eq!(follow_next(&book, "z"), order);

    // A folder keeps its page, with all its entries.
    let folder = book.read("public/perf/index.html");
    let listed = attributes(between(&folder, "class=\"cards\"", "</ul>"), "href");
    assert_eq!(listed, ["../perf/b/", "../perf/a/"]);
    assert_links_resolve(&book);
}

#[test]
fn an_introduction_in_a_section_still_lists_its_folder() {
    let book =
        book("[[sections]]\ntitle = \"First\"\nentries = [\"perf\"]", &["a", "perf", "perf/b"]);
    assert_eq!(headings(&book.page("perf")), ["In this section"]);
    assert_eq!(follow_next(&book, "perf"), ["perf", "a", "perf/b"]);
}

#[test]
fn errors_in_sections_name_their_lines() {
    let sections =
        "[[sections]]\ntitle = \"A\"\nentries = [\n\"gird\",\n\"perf\",\n\"grid\",\n\"grid\"]";
    book(sections, &["grid", "perf/a"])
        .check()
        .has("warning broken-link book.toml:6", "did you mean `grid`?")
        .has("warning broken-link book.toml:7", "that is a folder")
        .has("warning invalid-value book.toml:9", "twice");
    book("[[sections]]\nentries = [\"a\"]", &["a"])
        .check()
        .has("error invalid-config book.toml:3", "no title");
    book("[sections]\ntitle = \"A\"", &["a"])
        .check()
        .has("error invalid-config book.toml:3", "[[sections]]");
}

#[test]
fn numbers_sort_by_their_value() {
    let slugs = ["day-2", "day-04", "day-10", "week9/a", "week10/a"];
    let book = book("", &slugs);
    book.run(&["build"]).exits(0);
    assert_eq!(follow_next(&book, "day-2"), slugs);
}

#[test]
fn other_scripts_are_grouped_by_their_initials() {
    let terms = [
        "커널",
        "그리드",
        "깊이",
        "グリッド",
        "かべ",
        "ワープ",
        "网格",
        "شبكة",
        "ग्रिड",
        "เธรด",
        "3D",
    ];
    let mut book = Book::new();
    for (number, term) in terms.iter().enumerate() {
        book = book.entry(&format!("e{number}"), signed(term, "", "Text."));
    }
    let home = book.page(".");
    let groups: Vec<String> = (home.split("<h3>").skip(1))
        .map(|group| {
            let (initial, list) = group.split_once("</h3>").unwrap();
            format!("{initial}{}", between(list, "<ul>", "</ul>").matches("<li>").count())
        })
        .collect();
    assert_eq!(groups, ["#1", "ش1", "ग1", "ธ1", "か2", "わ1", "ㄱ2", "ㅋ1", "网1"]);
}

#[test]
fn every_page_of_a_long_list_is_one_link_away() {
    let slugs: Vec<String> = (1..=450).map(|number| format!("t{number}")).collect();
    let listed = format!("[[sections]]\ntitle = \"All\"\nentries = {slugs:?}");
    let book = book(&listed, &slugs.iter().map(String::as_str).collect::<Vec<_>>());
    for list in ["_glossgen/a-z/t", "_glossgen/order/all"] {
        let page = book.page(&format!("{list}/page-1"));
        let links = between(&page, "class=\"pages\"", "</nav>");
        assert_eq!(attributes(links, "href")[2], format!("../../../../{list}/page-3/"));
        assert_has(links, "<b>3</b> t401<");
    }
}
