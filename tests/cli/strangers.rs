//! Untrusted input from a pull request: active markup, paths outside the book, and oversized files.

use html5gum::{Token, Tokenizer};

use crate::scratch::{Book, assert_has, assert_lacks, draft, signed};

/// Finds the markup in `folder` through which a browser could run a payload. Every payload calls
/// `pwn`.
pub fn active_markup(book: &Book, folder: &str) -> Vec<String> {
    let mut found = Vec::new();
    for (path, bytes) in book
        .files(folder)
        .iter()
        .filter(|(path, _)| [".html", ".svg", ".xml"].iter().any(|end| path.ends_with(end)))
    {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).to_lowercase();
        let mut emitter = html5gum::DefaultEmitter::default();
        emitter.naively_switch_states(true);
        let mut in_code = false;
        for token in Tokenizer::new_with_emitter(bytes.as_slice(), emitter).flatten() {
            match token {
                Token::StartTag(tag) => {
                    let name = text(&tag.name);
                    let is_data = tag
                        .attributes
                        .iter()
                        .any(|(key, value)| text(key) == "type" && text(value).ends_with("json"));
                    in_code = matches!(&*name, "script" | "style") && !is_data;
                    found.extend(
                        matches!(&*name, "iframe" | "object" | "embed" | "pwn")
                            .then(|| format!("{path}: <{name}>")),
                    );
                    for (key, value) in &tag.attributes {
                        let (key, value) = (text(key), text(value).replace(|c: char| c <= ' ', ""));
                        let is_url = ["href", "src", "action"].iter().any(|end| key.ends_with(end));
                        let runs = key.starts_with("on")
                            || (is_url
                                && ["javascript:", "data:", "vbscript:"]
                                    .iter()
                                    .any(|scheme| value.starts_with(scheme)));
                        found.extend(
                            (runs && value.contains("pwn"))
                                .then(|| format!("{path}: {key}={value}")),
                        );
                    }
                }
                Token::String(code) if in_code && text(&code).contains("pwn") => {
                    found.push(format!("{path}: {}", text(&code)))
                }
                _ => in_code = false,
            }
        }
    }
    found
}

/// An entry with `text` in every field and Markdown construct that accepts text.
pub fn entry_full_of(text: &str) -> String {
    let value = serde_json::to_string(&format!("x {text}")).unwrap();
    let url = serde_json::to_string(text).unwrap();
    format!(
        "---\ntitle: {value}\nterm: {value}\nabbreviation: {value}\naliases: [{value}]\nsummary: {value}\nauthor: {value}\nreviewer: Ben Sample\n\
         seen_in: [{{url: {url}, title: {value}, note: {value}}}]\nsources: [{{title: {value}, url: {url}, note: {value}}}]\nextra: {{a: {value}}}\n---\n\
         {text}\n\nx {text}\n\n## {text}\n\n## H {{#{text}}}\n\n[x]({text}) [y](https://example.org '{text}') ![{text}]({text})\n\n| a |\n|---|\n| {text} |\n\n```{text}\n{text}\n```\n"
    )
}

#[test]
fn active_markup_finds_known_payloads() {
    let book = Book::new()
        .with("x/a.html", "<script>pwn()</script><img onerror=pwn()><a href=' JavaScript:pwn()'>");
    assert_eq!(active_markup(&book, "x").len(), 3);
}

#[test]
fn active_markup_is_escaped_or_dropped() {
    let payloads = [
        "<script>pwn()</script>",
        "</script><script>pwn()</script>",
        "</title><pwn>",
        "<img src=x onerror=pwn()>",
        "\" onmouseover=\"pwn()",
        "'onfocus='pwn()",
        "javascript:pwn()",
        "JaVa&#9;ScRiPt:pwn()",
        "data:text/html,pwn",
        "<a href=\"&#106;avascript:pwn()\">x</a>",
        "<javascript://%0Apwn()>",
        "x {onclick=pwn()}",
        "a onclick=pwn()",
        "<svg onload=pwn()>",
        "<details open ontoggle=pwn()>",
        "<iframe srcdoc=pwn>",
        "<style>pwn{}</style>",
        "<!--><script>pwn()</script>-->",
        "]]><pwn>",
        "<div title='\"><pwn>'>",
    ];
    let svg = "<svg xmlns=\"http://www.w3.org/2000/svg\" onload=\"pwn()\"><script>pwn()</script><a href=\"javascript:pwn()\"><rect width=\"7\"/></a></svg>";
    let book = Book::new()
        .with(
            "book.toml",
            "[book]\ntitle = \"<pwn>\"\ndescription = \"<pwn>\"\nbase_url = \"https://example.org\"\n",
        )
        .with("entries/f.svg", svg)
        .with("entries/f.html", payloads[0]);
    book.write(
        "entries/files.md",
        signed("Files", "", "![F](f.svg) [svg](f.svg) [html](f.html)\n\n```html file=f.html\n```"),
    );
    for (index, payload) in payloads.iter().enumerate() {
        book.write(&format!("entries/e{index}.md"), entry_full_of(payload));
    }
    book.run(&["build", "--drafts"]).exits(0).says("warning[unsafe-markup]");
    assert_eq!(active_markup(&book, "preview"), Vec::<String>::new());
    assert_has(&book.read("preview/e0/index.html"), "&lt;script&gt;pwn()&lt;/script&gt;");
}

#[test]
fn terminal_escape_sequences_are_not_printed() {
    let book = Book::new().entry("a", draft("A", "", "[[\u{1B}]0;title\u{7}x]]"));
    let run = crate::scratch::Run::from(
        book.command(&["check"]).env("CLICOLOR_FORCE", "1").output().unwrap(),
    );
    run.says("broken-link").never_says("\u{1B}]").never_says("\u{7}");
}

#[test]
fn a_path_out_of_the_book_is_refused_even_in_a_draft() {
    let bodies = [
        "```c file=../../secret\n```",
        "```c file=/etc/hostname\n```",
        "```c file=..\\..\\secret\n```",
        "```c file=../.git/config\n```",
        "```c file=../.env\n```",
        "```c file=a.md.bak\n```",
        "```c name=k\n#include \"../../secret\"\n```",
        "![A](../../secret.png)",
        "![A](..%2F..%2Fsecret.png)",
        "[a](../../secret)",
        "[a](/../secret)",
        "[a](../.GIT/config)",
    ];
    let fronts = [
        "redirect_from: ../../x\n",
        "redirect_from: .git/hooks\n",
        "redirect_from: https://example.org/x\n",
    ];
    let entries = bodies
        .map(|body| draft("A", "", body))
        .into_iter()
        .chain(fronts.map(|front| draft("A", front, "")));
    for entry in entries {
        let book = Book::new()
            .with("../secret", "hunter2")
            .with(".git/config", "hunter2")
            .with(".env", "hunter2")
            .entry("a", &entry);
        let run = book.run(&["build", "--drafts"]);
        assert!(
            run.status == Some(1) && run.all().contains("error[outside-book]"),
            "{entry}\n{}",
            run.all()
        );
        assert_lacks(&run.all(), "hunter2");
    }
}

#[cfg(unix)]
#[test]
fn a_symbolic_link_out_of_the_book_is_refused() {
    let links = [
        ("entries/b.md", "../../secret"),
        ("entries/k.cu", "../.git/config"),
        ("entries/up", "../.."),
        ("static/x.css", "../../secret"),
        ("templates/entry.html", "../../secret"),
        ("book.toml", "../secret"),
    ];
    for (link, target) in links {
        let book = Book::new()
            .with("../secret", "hunter2")
            .with(".git/config", "hunter2")
            .entry("a", draft("A", "", ""))
            .with(link, "");
        std::fs::remove_file(book.path(link)).unwrap();
        std::os::unix::fs::symlink(target, book.path(link)).unwrap();
        book.run(&["build", "--drafts"]).exits(1).says(link).never_says("hunter2");
    }
}

#[cfg(unix)]
#[test]
fn a_symbolic_link_cannot_include_a_forbidden_file() {
    for (link, target, body) in [
        ("entries/k.cu", "b.md", "```c file=k.cu\n```"),
        ("entries/k.txt", "../.env", "[k](k.txt)"),
        ("static/k.txt", "../entries/b.md", ""),
    ] {
        let book = Book::new()
            .with(".env", "hunter2")
            .entry("a", signed("A", "", body))
            .entry("b", draft("B", "", "hunter2"))
            .with("static/a.txt", "");
        std::os::unix::fs::symlink(target, book.path(link)).unwrap();
        book.run(&["build"]).exits(1).says("outside-book").never_says("hunter2");
    }
}

#[test]
fn oversized_input_is_rejected() {
    let aliases: String = (1..30)
        .map(|level| {
            format!("  a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 9].join(","))
        })
        .collect();
    let entries = [
        draft("A", "", &"word ".repeat(1 << 20)),
        draft("A", &format!("summary: {}\n", "x".repeat(65 << 10)), ""),
        draft("A", &format!("extra:\n  a0: &a0 x\n{aliases}"), ""),
        draft(
            "A",
            &format!(
                "extra:\n  a: &a {}\n  b: [{}]\n",
                "x".repeat(30_000),
                vec!["*a"; 9_000].join(",")
            ),
            "",
        ),
        draft("A", &format!("extra: {}\n", "[".repeat(60_000)), ""),
        draft("A", &format!("extra:\n {}x\n", "- ".repeat(200)), ""),
        draft("A", "", &">".repeat(101)),
        draft("A", "", &">".repeat(4_000_000)),
        draft("A", "", &format!("{}x", "- ".repeat(5_000))),
        draft("A", "", &format!("{0}x{0}", "*".repeat(5_000))),
        draft("A", "", &"<div>".repeat(5_000)),
        draft("A", "", "```cuda file=a.cuh\n```"),
        draft("A", "", &"```cuda file=large.cu\n```\n".repeat(100)),
        draft("A", "", &"```figure\n```\n".repeat(501)),
    ];
    for entry in entries {
        let book = Book::new()
            .entry("a", &entry)
            .with("entries/a.cuh", "#include \"b.cuh\"\n")
            .with("entries/b.cuh", "#include \"a.cuh\"\n");
        book.write("entries/large.cu", "x".repeat(1 << 20));
        let run = book.run(&["build", "--drafts"]);
        assert!(
            run.status == Some(1) && run.all().contains("error[limit-exceeded]"),
            "{:.80}\n{:.2000}",
            entry,
            run.all()
        );
    }
    Book::new()
        .entry("a", signed("A", "", &format!("{}x", ">".repeat(100))))
        .run(&["build"])
        .exits(0);
}
