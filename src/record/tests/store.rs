//! Tests of saving runs: when a file is rewritten, concurrent saves, renames and failures.

use std::collections::BTreeMap;

use crate::expr::value::{CellValue, Value};
use crate::input::Files;
use crate::record::store::{NewRun, Store};
use crate::record::{self, Run};
use crate::results::Results;
use crate::spec::Experiment;
use crate::spec::examples::{COLUMNS, book, device, experiment};
use crate::support::diagnostic::{Code, Diagnostic};

const RECORD: &str = "measurements/a/example-gpu-cuda13.0.t.json";

fn finished(experiment: &Experiment, date: &str, [exact, time, loose, race]: [f64; 4]) -> NewRun {
    let cell =
        |id: &str, real, spread| (id.to_owned(), CellValue { value: Value::Real(real), spread });
    let cells = [
        cell("exact", exact, None),
        cell("time", time, Some(0.002)),
        cell("loose", loose, None),
        cell("race", race, None),
    ];
    let run = Run {
        driver: "1.2".into(),
        compiler: "made up".into(),
        flags: String::new(),
        date: date.into(),
        fingerprint: experiment.fingerprint.clone(),
        results: Results {
            rows: FromIterator::from_iter([("result".to_owned(), FromIterator::from_iter(cells))]),
            ..Results::default()
        },
        ..Run::default()
    };
    NewRun {
        platform: device().platform("13.0"),
        run,
        transcript: vec![format!("ran on {date}\n## forged")],
    }
}

fn save(
    files: &Files,
    experiment: &Experiment,
    run: &NewRun,
    siblings: &[&Experiment],
) -> Result<bool, Diagnostic> {
    Store::open(files)?.save("a", experiment, run, siblings)
}

/// The date of each stored run, by its id.
fn dates(files: &Files) -> BTreeMap<String, String> {
    let stored = record::load(files, "a", &mut Vec::new());
    stored.into_iter().map(|stored| (stored.id, stored.run.date)).collect()
}

#[test]
fn a_record_is_rewritten_only_for_a_difference_that_matters() {
    let experiment = experiment(&format!("{COLUMNS}expect: time < 103\n"));
    let cases = [
        ([1.0, 100.0, 100.0, 1.0], false),
        ([1.0, 97.0, 109.0, 7.0], false),
        ([1.0 + 1e-12, 100.0, 100.0, 1.0], true),
        ([1.0, 90.0, 100.0, 1.0], true),
        ([1.0, 100.0, 111.0, 1.0], true),
        // Within the noise, but the claim is now false.
        ([1.0, 104.0, 100.0, 1.0], true),
    ];
    for (cells, is_written) in cases {
        let (_folder, files) = book();
        save(&files, &experiment, &finished(&experiment, "first", [1.0, 100.0, 100.0, 1.0]), &[])
            .unwrap();
        assert_eq!(
            save(&files, &experiment, &finished(&experiment, "second", cells), &[]),
            Ok(is_written),
            "{cells:?}"
        );
        assert_eq!(dates(&files)["t"] == "second", is_written);
    }
}

#[test]
fn concurrent_saves_lose_nothing() {
    let (_folder, files) = book();
    std::thread::scope(|scope| {
        for number in 0..16 {
            let (files, id) = (&files, format!("t{number}"));
            scope.spawn(move || {
                let experiment = Experiment { id, ..experiment(COLUMNS) };
                save(files, &experiment, &finished(&experiment, "today", [1.0; 4]), &[]).unwrap()
            });
        }
    });
    assert_eq!(dates(&files).len(), 16);
    assert_eq!(std::fs::read_dir(files.root().join("measurements/a")).unwrap().count(), 16);
}

#[test]
fn renamed_experiments_keep_their_runs_when_others_take_their_ids() {
    let (_folder, files) = book();
    let named = |id: &str, fingerprint: &str| Experiment {
        id: id.into(),
        fingerprint: fingerprint.into(),
        ..experiment(COLUMNS)
    };
    for old in [named("t", "first"), named("u", "second")] {
        save(&files, &old, &finished(&old, &old.fingerprint, [1.0; 4]), &[]).unwrap();
    }
    let (newcomer, renamed) = (named("t", "third"), [named("u", "first"), named("v", "second")]);
    let run = finished(&newcomer, "third", [2.0; 4]);
    save(&files, &newcomer, &run, &[&newcomer, &renamed[0], &renamed[1]]).unwrap();
    let expected = [("t", "third"), ("u", "first"), ("v", "second")];
    assert_eq!(dates(&files), expected.map(|(id, date)| (id.to_owned(), date.to_owned())).into());
}

#[test]
fn ids_that_differ_only_in_case_or_at_their_end_get_distinct_files() {
    let ids = ["copy".to_owned(), "Copy".into(), "größe".into(), "x".repeat(300), "x".repeat(301)];
    let platform = device().platform("13.0");
    let paths = ids.map(|id| record::path_of("a", &platform, &id).to_lowercase());
    assert_eq!(std::collections::BTreeSet::from_iter(&paths).len(), paths.len());
    assert!(paths.iter().all(|path| path.is_ascii() && path.len() < 150));
}

#[test]
fn a_record_that_cannot_be_read_or_replaced_is_left_as_it_is() {
    let (experiment, (_folder, files)) = (experiment(COLUMNS), book());
    let try_save =
        |exact| save(&files, &experiment, &finished(&experiment, "today", [exact; 4]), &[]);
    let (location, state) = (files.root().join(RECORD), || -> BTreeMap<_, _> {
        let listed = files.list("measurements", &mut Vec::new());
        listed.iter().map(|file| (file.path.clone(), files.read_listed_text(file).ok())).collect()
    });
    try_save(1.0).unwrap();
    let writable = std::fs::metadata(&location).unwrap().permissions();
    let mut read_only = writable.clone();
    read_only.set_readonly(true);
    std::fs::set_permissions(&location, read_only).unwrap();
    let before = state();
    assert_eq!(try_save(2.0).unwrap_err().code, Code::UnwritableFile);
    assert_eq!(state(), before);
    assert_eq!(std::fs::read_dir(location.parent().unwrap()).unwrap().count(), 1);
    std::fs::set_permissions(&location, writable).unwrap();
    for text in ["{\"format\": 4}", "{\"format\": 1", "<<<<<<< ours\n"] {
        std::fs::write(&location, text).unwrap();
        assert!(try_save(2.0).is_err());
        assert_eq!(std::fs::read_to_string(&location).unwrap(), text);
    }
}

#[cfg(unix)]
#[test]
fn a_symlink_cannot_redirect_a_record_outside_the_book() {
    let (experiment, (_folder, files), outside) =
        (experiment(COLUMNS), book(), tempfile::tempdir().unwrap());
    std::os::unix::fs::symlink(outside.path(), files.root().join("measurements")).unwrap();
    let saved = save(&files, &experiment, &finished(&experiment, "today", [1.0; 4]), &[]);
    assert_eq!(saved.unwrap_err().code, Code::OutsideBook);
    assert_eq!(outside.path().read_dir().unwrap().count(), 0);
}
