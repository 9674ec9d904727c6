//! Tests of parsing `measure` blocks and settings, and of fingerprints.

use std::time::Duration;

use super::examples::{COLUMNS, experiment};
use super::{Experiment, Settings, fingerprint};
use crate::input::SpannedText;
use crate::support::diagnostic::Location;

#[test]
fn a_column_inherits_varies_from_its_inputs() {
    let columns = "with: {kernel: k, n: 1, grid: 1, block: 1}\ncolumns:\n  share: lost / 2\n  lost: n - race\n  race: {value: 'out[0]', varies: true}\n  size: n\n";
    let varies: Vec<bool> =
        experiment(columns).columns.values().map(|column| column.varies).collect();
    assert_eq!(varies, [true, true, true, false]);
}

#[test]
fn a_sweep_may_have_negative_values() {
    let rows = experiment("with: {kernel: k, grid: 1, block: 1}\nsweep: {n: [1, -1]}\n").rows;
    assert_eq!(rows.keys().collect::<Vec<_>>(), ["1", "minus_1"]);
}

#[test]
fn a_header_counts_in_the_fingerprint_and_its_name_and_comments_do_not() {
    let with_header = |file: &str, text: &str| {
        let headers = vec![SpannedText::new(text, Location::start_of(file))];
        fingerprint::of(&Experiment { headers, ..experiment(COLUMNS) })
    };
    assert_ne!(with_header("a.cuh", "#define A 1\n"), with_header("a.cuh", "#define A 2\n"));
    assert_eq!(
        with_header("a.cuh", "#define A 1\n"),
        with_header("moved/a.cuh", "#define A 1 // One.\n")
    );
}

#[test]
fn settings_accept_one_or_many_names_and_reject_invalid_timeouts() {
    let settings: Settings = toml::from_str("prefer = 'H100'\ntimeout = 5").unwrap();
    assert_eq!(
        (settings.prefer, settings.timeout),
        (vec!["H100".to_owned()], Some(Duration::from_secs(5)))
    );
    for bad in ["timeout = -1", "timeout = inf", "timeout = nan", "prefer = 3"] {
        assert!(toml::from_str::<Settings>(bad).is_err(), "{bad}");
    }
}
