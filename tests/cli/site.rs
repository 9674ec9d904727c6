//! Site pages and theme overrides. Tests that need a browser are in tests/browser.

use crate::scratch::{Book, assert_has, draft, signed};

/// The text from `start` up to the next `end`.
#[track_caller]
pub fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let (_, rest) =
        text.split_once(start).unwrap_or_else(|| panic!("{start:?} is not in:\n{text}"));
    rest.split(end).next().unwrap()
}

#[track_caller]
pub fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| {
        rest.split_once(part)
            .unwrap_or_else(|| panic!("{part:?} is missing or out of order in:\n{text}"))
            .1
    });
}

/// The text of each `<h2>`.
pub fn headings(page: &str) -> Vec<String> {
    let without_tags = |html: &str| {
        html.split('<').map(|piece| piece.split_once('>').unwrap().1).collect::<String>()
    };
    page.split("<h2")
        .skip(1)
        .map(|rest| without_tags(rest.split("</h2>").next().unwrap()))
        .collect()
}

/// The value of the attribute `name` in every tag that has it.
pub fn attributes<'a>(page: &'a str, name: &str) -> Vec<&'a str> {
    let start = format!(" {name}=\"");
    page.split(&start).skip(1).map(|rest| rest.split('"').next().unwrap()).collect()
}

/// Asserts that every relative link on every page points to an existing file.
pub fn assert_links_resolve(book: &Book) {
    let files = book.files("public");
    for (path, bytes) in files.iter().filter(|(path, _)| path.ends_with("index.html")) {
        let page = String::from_utf8_lossy(bytes);
        for link in page
            .split(" href=\"")
            .chain(page.split(" src=\""))
            .filter(|rest| !rest.starts_with("<!"))
        {
            let link = link.split(['"', '#']).next().unwrap();
            let link = percent_encoding::percent_decode_str(link).decode_utf8().unwrap();
            let mut parts: Vec<&str> = path.split('/').collect();
            parts.pop();
            for part in link.split('/').filter(|part| !matches!(*part, "" | ".")) {
                match part {
                    ".." => assert!(parts.pop().is_some(), "{path} leaves the site by {link}"),
                    _ => parts.push(part),
                }
            }
            parts.extend((link.is_empty() || link.ends_with('/')).then_some("index.html"));
            assert!(files.contains_key(&parts.join("/")), "{path} links to {link}");
        }
    }
}

#[test]
fn the_a_to_z_is_sorted_by_term() {
    let terms = ["zebra", "__shared__", "Éclair", "3D grid", "Apple", "stream"];
    let book = terms.iter().enumerate().fold(Book::new(), |book, (number, term)| {
        book.entry(
            &format!("e{number}"),
            signed("What is it?", &format!("term: {term}\n"), "Text."),
        )
    });
    let home = book.page(".");
    let order = [
        "<h3>#<",
        "3D grid",
        "<h3>A<",
        "Apple",
        "<h3>E<",
        "Éclair",
        "<h3>S<",
        "__shared__",
        "stream",
        "zebra",
    ];
    assert_in_order(between(&home, "id=\"a-z\"", "</main>"), &order);
}

#[test]
fn kinds_and_folders_are_sections() {
    let book = Book::new()
        .entry("oops", signed("Oops", "kind: error\n", "Text."))
        .entry("first", signed("First", "kind: lesson\n", "Text."))
        .entry("perf", signed("Performance", "term: Performance\n", "How fast it goes."))
        .entry("perf/roofline", signed("Roofline", "term: Roofline\n", "Text."))
        .entry("perf/deep-dive/stall", signed("Stall", "term: Stall\n", "Text."));
    let home = book.page(".");
    assert_in_order(
        &home,
        &[
            "Lessons",
            "Errors",
            "Performance",
            "How fast it goes.",
            "Roofline",
            "Deep dive",
            "Stall",
        ],
    );
    assert_eq!(headings(&home), ["Lessons", "Errors", "Performance", "Deep dive", "A to Z"]);
    assert_in_order(&book.page("perf"), &["In this section", "Deep dive", "Roofline"]);
    assert_has(&book.page("perf/deep-dive"), "href=\"../../perf/deep-dive/stall/\"");
    let stall = book.page("perf/deep-dive/stall");
    assert_in_order(between(&stall, "Breadcrumb", "</nav>"), &["Home", "Performance", "Deep dive"]);
    assert_has(between(&stall, "rel=\"prev\"", "</a>"), "Roofline");
    assert_links_resolve(&book);
}

#[test]
fn a_redirect_takes_precedence_over_a_folder_list() {
    let book = Book::new()
        .entry("speed", signed("Speed", "redirect_from: [perf]\n", "Text."))
        .entry("perf/roofline", signed("Roofline", "", "Text."));
    assert_has(&book.page("perf"), "url=../speed/");
    assert_links_resolve(&book);
}

#[test]
fn empty_sections_are_omitted_and_unset_dates_are_labelled() {
    let page = Book::new().entry("a", signed("A", "written: 2026-01-02\n", "Text.")).page("a");
    let parts = ["heading", "trail", "prose", "byline", "unsealed"];
    assert_eq!(attributes(between(&page, "<main", "</main>"), "class"), parts);
    assert_eq!(attributes(&page, "name"), ["viewport", "description"]);
    assert_in_order(
        &page,
        &["Ada Example", "Ben Sample", "Written", "2026-01-02", "Last checked", "not set"],
    );
}

#[test]
fn where_you_meet_this_joins_the_list_with_backlinks() {
    let book = Book::new()
        .entry(
            "grid",
            signed(
                "Grid",
                "seen_in: [{page: lesson, note: Sizes one., owner: true}]\n",
                "All blocks.",
            ),
        )
        .entry(
            "lesson",
            signed("Lesson", "kind: lesson\n", "A [grid](grid.md).\n\n```definitions\n```"),
        )
        .entry("warp", signed("Warp", "term: Warp\n", "In a [grid](grid.md)."));
    let section =
        between(&book.page("grid"), "id=\"where-you-meet-this\"", "</section>").to_owned();
    assert_in_order(
        &section,
        &["../lesson/", "Introduced here", "Sizes one.", "Also linked", "Warp"],
    );
    assert_eq!(section.matches("../lesson/").count(), 1);
    assert_in_order(
        &book.page("lesson"),
        &["id=\"terms-used\"", "Terms used", "../grid/", "All blocks."],
    );
}

#[test]
fn no_page_grows_with_the_book() {
    let largest_pages = |count: usize| {
        let book = (0..count).fold(
            Book::new().entry("hub", signed("Hub", "", "Text.")),
            |book, number| {
                book.entry(
                    &format!("term-{number:04}"),
                    signed(&format!("Term {number:04}"), "", "See [it](hub.md)."),
                )
            },
        );
        book.run(&["build"]).exits(0);
        assert_links_resolve(&book);
        let files = book.files("public");
        let in_a_to_z = |slug: &str| {
            files.iter().any(|(path, page)| {
                path.contains("/a-z/") && String::from_utf8_lossy(page).contains(slug)
            })
        };
        assert!(in_a_to_z("hub/") && in_a_to_z(&format!("term-{:04}/", count - 1)));
        let largest = files
            .iter()
            .filter(|(path, _)| path.ends_with(".html"))
            .map(|(_, page)| page.len())
            .max();
        [files["index.html"].len(), files["hub/index.html"].len(), largest.unwrap()]
    };
    // A list gains one pagination link per extra page, up to a limit.
    for (small, large) in largest_pages(250).into_iter().zip(largest_pages(700)) {
        assert!(large < small + 400, "{small} bytes grew to {large}");
    }
}

#[test]
fn a_preview_is_not_indexed_and_marks_its_drafts() {
    let book = Book::new()
        .entry("a/b", signed("B", "redirect_from: [c]\n", "Text."))
        .entry("d", draft("D", "", "Text."));
    book.run(&["build", "--drafts"]).exits(0);
    for (path, page) in
        book.files("preview").into_iter().filter(|(path, _)| path.ends_with(".html"))
    {
        let page = String::from_utf8(page).unwrap();
        assert_has(&page, "content=\"noindex\"");
        assert_eq!(page.contains("class=\"banner draft\""), path == "d/index.html", "{path}");
    }
}

#[test]
fn a_banner_shows_the_code_in_its_reasons() {
    let book = Book::new().entry("a", signed("A", "draft: true\n", "Text."));
    book.run(&["build", "--drafts"]).exits(0);
    assert_has(&book.read("preview/a/index.html"), "marked <code>draft: true</code>.");
}

#[test]
fn a_book_replaces_one_template_and_one_asset() {
    let book = Book::new()
        .entry("a", signed("A", "extra: {level: <easy>}\n", "Text."))
        .with(
            "templates/byline.html",
            "<p>{{ site.title }}: {{ article.authors[0].name }}, {{ article.extra.level }}</p>",
        )
        .with("static/theme/tokens.css", ":root { --ink: red }")
        .with("static/llms.txt", "Mine.")
        .with("static/.well-known/security.txt", "Contact: nobody");
    let page = book.page("a");
    assert_has(&page, "<p>Scratch: Ada Example, &lt;easy&gt;</p>");
    assert_has(&page, "class=\"masthead\"");
    assert_eq!(book.read("public/theme/tokens.css"), ":root { --ink: red }");
    assert_eq!(book.read("public/llms.txt"), "Mine.");
    assert!(
        book.exists("public/theme/layout.css") && book.exists("public/.well-known/security.txt")
    );
}

#[test]
fn template_errors_name_their_lines() {
    let book =
        || Book::new().entry("a", signed("A", "", "Text.")).entry("b", signed("B", "", "Text."));
    let broken = book()
        .with("templates/head.html", "\n{{ 1 + }}")
        .with("templates/footer.html", "\n\n{% fi %}");
    broken
        .check()
        .has("error invalid-template templates/head.html:2", "")
        .has("error invalid-template templates/footer.html:3", "");

    let cases = [
        ("head.html", "\n{{ page.title | shoutt }}", "shoutt"),
        ("head.html", "\n{% include \"nowhere.html\" %}", "nowhere.html"),
        ("404.html", "\n{% extends \"nowhere.html\" %}", "nowhere.html"),
        ("byline.html", "\n{{ entry.tilte }}", "tilte"),
    ];
    for (name, template, cause) in cases {
        let book = book().with(&format!("templates/{name}"), template);
        let report = book.check();
        report.has(&format!("error invalid-template templates/{name}:2"), cause);
        assert_eq!(report.diagnostics().len(), 1);
        book.run(&["build"]).exits(1);
        assert!(!book.exists("public/index.html"));
    }
}

/// Template variables are a public interface, so the manual must document every one.
#[test]
fn every_template_variable_is_documented() {
    let book =
        Book::empty().copy("src/site", "src").copy("docs", "docs").copy("templates", "templates");
    let manual = book.read("docs/theme.md");
    let mut checked = 0;
    for source in book.files("src").into_values().map(|bytes| String::from_utf8(bytes).unwrap()) {
        let source = source.split_once("macro_rules!").map_or(&*source, |(_, rest)| rest);
        for object in source.split("object! {").skip(1) {
            let mut depth = 0;
            let body = object.split(|c| {
                depth += i32::from(c == '{') - i32::from(c == '}');
                depth < 0
            });
            for key in body
                .take(1)
                .flat_map(str::split_whitespace)
                .filter_map(|word| word.strip_suffix(':'))
            {
                assert!(manual.contains(&format!("`{key}`")), "docs/theme.md lacks `{key}`");
                checked += 1;
            }
        }
    }
    assert!(checked > 100);
    for name in book.files("templates").keys() {
        assert_has(&manual, &format!("`{name}`"));
    }
}
