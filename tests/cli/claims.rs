//! Claims and quoted values, checked against the records without a GPU.

use serde_json::json;

use crate::records::{ENTRY, add_card, measured};
use crate::scratch::{Book, assert_has, signed};

fn claiming(claim: &str) -> Book {
    let book = measured();
    book.replace(
        ENTRY,
        "expect:\n  - truncated.unwritten",
        &format!("expect:\n  - {claim}\n  - truncated.unwritten"),
    );
    book
}

/// The location of the claim that `claiming` inserts.
const CLAIM: &str = "entries/buffers.md:43";

#[test]
fn true_claims_pass() {
    let claims = [
        "{claim: truncated.unwritten == 200, within: 4%}",
        "{claim: truncated.unwritten == 210, within: 2}",
        "truncated.threads + truncated.unwritten == rounded.threads - rounded.idle",
        "every.threads <= 2048",
        "number(truncated.verdict) == truncated.threads",
        "device.sm_count == 132 && contains(device.name, \"H200\")",
        "{claim: rounded.idle == 48, gpu: [A100, sm_90], cuda: 12.6+}",
    ];
    for claim in claims {
        claiming(claim).check().is_clean();
    }
}

#[test]
fn a_false_claim_shows_expected_and_found_and_refuses_the_entry() {
    let claims = [
        ("truncated.unwritten == 200", "on NVIDIA H200 with CUDA 13.0: expected 200, found 208"),
        ("{claim: truncated.unwritten == 200, within: 3%}", "within 3%` is false"),
        (
            "{claim: rounded.idle == 0, gpu: 'H100, H200', cuda: 12 or 13}",
            "on H100 or H200 with CUDA 12 or 13",
        ),
        ("rounded.idle < truncated.idle", "expected < 0, found 48"),
        (
            "every.status == \"ok\"",
            "in the row `empty`: expected \"ok\", found \"CUDA_ERROR_INVALID_VALUE\"",
        ),
        ("rounded.idle > 0 && empty.idle > 0", "found rounded.idle = 48, empty.idle = 0"),
        ("empty.first_late == wide.first_late", "found none"),
        ("{claim: rounded.idle == 0, gpu: h200, cuda: 13}", "expected 0, found 48"),
    ];
    for (claim, message) in claims {
        let report = claiming(claim).check();
        assert_eq!(
            report.has(&format!("error false-claim {CLAIM}"), message).state("buffers"),
            "refused"
        );
    }
}

#[test]
fn a_claim_is_judged_only_within_its_scope() {
    let book = claiming("{claim: wide.idle == 9, cuda: 12}");
    book.check().is_clean();
    book.run(&["status"]).says("wide.idle == 9 with CUDA 12");
    add_card(&book, "Example One", "12.6", |run| run["results"]["rows"]["wide"]["idle"] = json!(9));
    book.check().is_clean();
    let status = book.run(&["status"]);
    let needs: Vec<&str> = status.stdout.lines().skip(1).take(3).map(|line| &line[20..]).collect();
    let starts = ["a seal", "a fresh review", "an author"];
    assert!(needs.iter().zip(starts).all(|(need, start)| need.starts_with(start)), "{needs:?}");
    add_card(&book, "Example Two", "12.4", |_| {});
    book.check().has(&format!("error false-claim {CLAIM}"), "Example Two with CUDA 12.4");
}

#[test]
fn an_invalid_claim_is_reported_even_outside_its_scope() {
    let claims = [
        ("{claim: roundde.idle == 1, cuda: 11}", "did you mean `rounded`?"),
        ("1 || rounded.idel", "did you mean `idle`?"),
        ("rounded.status == ok", "put text in double quotes"),
        ("1 < truncated.unwritten < 5", "write `a < b && b < c`"),
        ("208 == 208", "reads no result"),
        ("rounded.idle = 48", "compare with `==`"),
        ("rounded.idle", "claims nothing"),
        ("{claim: rounded.idle < 1, within: 1}", "`within` needs"),
        ("{claim: rounded.idle == 1, cuda: new}", "not a CUDA version"),
    ];
    for (claim, message) in claims {
        claiming(claim).check().has(&format!("error invalid-experiment {CLAIM}"), message);
    }
}

fn quoting(quote: &str) -> Book {
    measured().entry("reader", signed("Reader", "", &format!("It is `{{measured}} {quote}`.")))
}

#[test]
fn quotes_give_cells_and_arithmetic_in_a_format() {
    let quotes = [
        ("buffers#coverage.truncated.threads", "1,792"),
        ("buffers#coverage.truncated.threads as plain", "1792"),
        ("1 - buffers#coverage.truncated.unwritten / 2000.0 as 0.0%", "89.6%"),
        ("buffers#large.first", "268,435,454"),
        ("copy#ours.copy.time / copy#theirs.copy.time as 0.00", "0.99"),
        ("buffers#coverage.rounded.launch", "&lt;&lt;&lt;8, 256&gt;&gt;&gt;"),
    ];
    for (quote, text) in quotes {
        let page = quoting(quote).page("reader");
        assert_has(&page, &format!(">{text}<"));
        assert_has(&page, "NVIDIA H200 with CUDA 13.0");
    }
}

#[test]
fn a_quote_reads_the_preferred_card_unless_it_names_one() {
    let book = quoting(
        "buffers#coverage.wide.idle + 1000 * buffers#coverage.wide.idle@one@cuda12 as plain",
    );
    for (gpu, cuda, idle) in
        [("Example One", "12.9", 1), ("Example One", "12.10", 2), ("Example Two", "13.0", 3)]
    {
        add_card(&book, gpu, cuda, |run| run["results"]["rows"]["wide"]["idle"] = json!(idle));
    }
    for (prefer, text) in
        [("", ">2002<"), ("'H200'", ">2000<"), ("'T4', 'cuda13', 'two'", ">2003<")]
    {
        book.write("book.toml", format!("[book]\ntitle = 'x'\n[measure]\nprefer = [{prefer}]\n"));
        assert_has(&book.page("reader"), text);
    }
}

#[test]
fn a_bad_quote_refuses_its_entry() {
    let quotes = [
        ("buffers#coverage.rounded.idel", "invalid-quote", "did you mean `idle`?"),
        ("buffers#covrage.rounded.idle", "invalid-quote", "did you mean `coverage`?"),
        ("nowhere#a.b.c", "invalid-quote", "no entry `nowhere`"),
        ("buffers#coverage.rounded.idle as %d", "invalid-quote", "not a format"),
        ("buffers#coverage.empty.first_late", "invalid-quote", "has no value"),
        ("1 / buffers#coverage.empty.idle", "invalid-quote", "divides by zero"),
        ("3000 * 2", "invalid-quote", "reads no measured cell"),
        ("0 ? buffers#coverage.rounded.idle : 3000", "invalid-quote", "reads no measured cell"),
        (
            "buffers#coverage.rounded.idle@T4",
            "missing-measurement",
            "there are records of NVIDIA H200",
        ),
    ];
    for (quote, code, message) in quotes {
        let report = quoting(quote).check();
        assert_eq!(
            report.has(&format!("error {code} entries/reader.md:7"), message).state("reader"),
            "refused"
        );
    }
}

#[test]
fn a_stale_value_is_never_quoted() {
    let book = quoting("copy#ours.copy.speed");
    book.replace("entries/copy.md", "out[i] = in[i];", "out[i] = in[0];");
    book.check().has("error stale-measurement entries/reader.md:7", "glossgen measure copy");
}

#[test]
fn architecture_scopes_and_infinity_do_not_hide_a_false_claim() {
    for claim in [
        "{claim: rounded.idle == 1, gpu: Hopper}",
        "{claim: rounded.idle == 1, gpu: sm_90a}",
        "{claim: rounded.idle == INFINITY, within: 5%}",
    ] {
        claiming(claim).check().has(&format!("error false-claim {CLAIM}"), "found 48");
    }
    claiming("{claim: rounded.idle == 1, gpu: Ampere}").check().is_clean();
}

#[test]
fn a_claim_that_holds_names_the_cards_of_its_scope_that_have_not_run() {
    let page = claiming("{claim: rounded.idle == 48, gpu: [H100, H200]}").page("buffers");
    assert_has(&page, " = 48 on H100 or H200 (not run on H100)</span>");
}
