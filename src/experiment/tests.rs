//! Tables and records, with a made-up GPU that only notes what it is asked.

use std::collections::BTreeMap;
use std::time::Duration;

use super::device::Device;
use super::record::Run;
use super::record::results::Results;
use super::record::store::{NewRun, Store};
use super::spec::fingerprint;
use super::table::evidence::{Instruments, KernelCounters, Workload};
use super::table::gpu::{
    BufferQuery, Gpu, Launch, LaunchResult, LaunchStatus, Resources, RunError, Setup, Timing,
    TimingMethod,
};
use super::table::{Equipment, RunOutput, printed};
use super::*;
use crate::expr::value::{CellValue, Value};
use crate::input::Files;
use crate::support::diagnostic::Location;

const CODE: &str = "__global__ void k(int *out, int n) {}\n__global__ void other(int *out) {}\n";
const HEAD: &str = "id: t\ncode: k\nargs:\n  out: {type: int, len: n}\n";

fn experiment(block: &str) -> Experiment {
    let at = Location::new("entries/a.md", 10, 1);
    let snippet = Snippet::written("k", SpannedText::new(CODE, at.clone()));
    let mut problems = Vec::new();
    let experiment = read::experiment(
        &SpannedText::new(format!("{HEAD}{block}"), at),
        &[snippet],
        &book().1,
        &mut problems,
    );
    experiment.unwrap_or_else(|| panic!("{problems:#?}"))
}

fn device() -> Device {
    let limits = [("warp_size", 32), ("max_threads_per_sm", 2048), ("peak_bandwidth", 1000)];
    Device {
        name: "Example GPU".into(),
        compute_capability: "9.0".into(),
        sm_count: 10,
        driver: "1.2".into(),
        limits: limits
            .into_iter()
            .map(|(name, value)| (name.to_owned(), Value::Integer(value)))
            .collect(),
    }
}

/// Refuses an empty grid, faults on a grid of 13, and answers a read with the grid's size.
#[derive(Default)]
struct MadeUp {
    asked: Vec<String>,
    grid: u32,
}

impl Instruments for MadeUp {
    fn gpu(&mut self, _: usize) -> Result<&mut dyn Gpu, RunError> {
        Ok(self)
    }

    /// Every metric is 80 for the second and the sixth workload, and otherwise counts them from 1.
    fn profile(
        &mut self,
        workloads: &[Workload],
        metrics: &[String],
    ) -> Result<Vec<Vec<KernelCounters>>, RunError> {
        self.asked.push(format!("profile {}", workloads.len()));
        let profile = |number| {
            let value = Value::Integer(if matches!(number, 2 | 6) { 80 } else { number });
            let metrics = metrics.iter().map(|metric| (metric.clone(), value.clone())).collect();
            vec![KernelCounters { kernel: "k".into(), metrics }]
        };
        Ok((1..).map(profile).take(workloads.len()).collect())
    }
}

impl Gpu for MadeUp {
    fn run(&mut self, setup: &Setup) -> Result<LaunchResult, RunError> {
        self.asked
            .extend(setup.launches.iter().map(|launch| format!("{}{launch}", launch.call.kernel)));
        self.grid = setup.launches[0].grid[0];
        let status = match self.grid {
            0 => LaunchStatus::Refused("REFUSAL".into()),
            13 => LaunchStatus::Fault("FAULT".into()),
            _ => LaunchStatus::Ok,
        };
        Ok(LaunchResult { status, printed: String::new() })
    }

    fn read(&mut self, _: usize, _: &BufferQuery) -> Result<Value, RunError> {
        self.asked.push("read".into());
        Ok(u64::from(self.grid).into())
    }

    fn time(&mut self, _: TimingMethod) -> Result<Timing, RunError> {
        self.asked.push("time".into());
        Ok(Timing {
            median_us: f64::from(self.grid),
            spread: f64::from(self.grid) / 1000.0,
            samples: 25,
            ..Timing::default()
        })
    }

    fn resources(&mut self, _: &Launch) -> Result<Resources, RunError> {
        Ok(Resources { registers: 16, static_shared: 0, local_bytes: 0, blocks_per_sm: 4 })
    }
}

fn fill(block: &str) -> (Result<RunOutput, Diagnostic>, Vec<String>) {
    let (experiment, device, mut gpu) = (experiment(block), device(), MadeUp::default());
    let plan = table::dry_run(&experiment, Some(&device)).unwrap();
    (
        table::fill(
            &experiment,
            &plan,
            Equipment { device: Some(&device), compiled: &[], instruments: &mut gpu },
        ),
        gpu.asked,
    )
}

fn texts(filled: &RunOutput) -> Vec<String> {
    let row = |cells: &crate::support::maps::IndexMap<String, CellValue>| {
        cells
            .values()
            .map(|cell| crate::expr::format::literal(&cell.value))
            .collect::<Vec<_>>()
            .join(" ")
    };
    filled.results.rows.values().map(row).collect()
}

#[test]
fn columns_share_a_launch_and_read_it_before_timing_it() {
    let (filled, asked) = fill(
        "with: {n: 4000, block: 32, grid: 2, kernel: k}\nrows:\n  a: {grid: 8}\ncolumns:\n  speed: bandwidth(n)\n  \
         apart: {value: sum(out), with: {kernel: other, grid: 3}}\n  sum: sum(out)\n  peak: percent_of_peak(n)\n",
    );
    assert_eq!(asked, ["k<<<8, 32>>>", "read", "time", "other<<<3, 32>>>", "read"]);
    assert_eq!(texts(&filled.unwrap()), ["0.5 3 8 0.05"]);
}

#[test]
fn a_grid_can_be_sized_by_occupancy_and_is_really_launched() {
    let (filled, asked) = fill(
        "with: {n: 1, kernel: k, grid: blocks_per_sm * device.sm_count}\nsweep: {block: [33, 256]}\n\
         columns: {warps: warps, occupancy: occupancy}\n",
    );
    assert_eq!(asked, ["k<<<40, 33>>>", "k<<<40, 256>>>"]);
    assert_eq!(texts(&filled.unwrap()), ["80 12.5", "320 50"]);
}

#[test]
fn a_cell_that_reads_a_timing_keeps_its_spread_and_a_noisy_one_warns() {
    let (filled, _) = fill(
        "with: {n: 1, kernel: k, block: 1}\nrows:\n  fast: {grid: 10}\n  slow: {grid: 100}\n\
         columns:\n  gain: slow.time / time\n  time: time_us\n",
    );
    let filled = filled.unwrap();
    assert_eq!(
        filled.results.cell("fast", "gain"),
        Some(&CellValue { value: Value::Real(10.0), spread: Some(0.1) })
    );
    assert_eq!(filled.warnings.len(), 1);
    assert!(filled.warnings[0].message.starts_with("the row `slow` of `t` has a noisy timing"));
}

#[test]
fn a_stall_is_the_median_of_five_profiles_and_other_counters_take_one() {
    let read = |counter: &str| {
        let (filled, asked) = fill(&format!(
            "with: {{n: 1, kernel: k, block: 1}}\nsweep: {{grid: [1, 2]}}\ncolumns: {{c: {counter}}}\n"
        ));
        format!("{}: {}", asked.last().unwrap(), texts(&filled.unwrap()).join(" "))
    };
    assert_eq!(read("counter.stall_wait"), "profile 10: 4 9");
    assert_eq!(read("counter.instructions"), "profile 2: 1 80");
}

#[test]
fn a_refusal_or_a_fault_is_a_result_only_where_the_table_expects_it() {
    let table = |with: &str, columns: &str| {
        fill(&format!("with: {{n: 1, kernel: k, block: 1, {with}}}\ncolumns: {{{columns}}}\n")).0
    };
    let all = "status: status, sum: sum(out), time: time_us";
    assert_eq!(texts(&table("grid: 0", all).unwrap()), ["\"REFUSAL\" 0 none"]);
    assert_eq!(texts(&table("grid: 13, may_fault: true", all).unwrap()), ["\"FAULT\" none none"]);
    assert_eq!(
        table("grid: 0", "sum: sum(out)").err().unwrap().message,
        "`t` had its launch refused with REFUSAL"
    );
    assert_eq!(table("grid: 13", all).err().unwrap().code, Code::Fault);
}

#[test]
fn one_helper_kernel_serves_every_row() {
    let block = "with: {kernel: k, grid: 1, block: 1}\nsweep: {n: 1..500}\ncolumns:\n  a: wrong(out, i * n)\n  \
                 b: verdict(out, i * n)\n";
    assert_eq!(table::dry_run(&experiment(block), None).unwrap().builds[0].helpers.len(), 1);
}

const COLUMNS: &str = "with: {n: 1, kernel: k, grid: 1, block: 1}\ncolumns:\n  exact: sum(out)\n  time: time_us\n  \
    loose: {value: sum(out), tolerance: 10%}\n  race: {value: sum(out), varies: true}\n";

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

const RECORD: &str = "measurements/a/example-gpu-cuda13.0.t.json";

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

fn book() -> (tempfile::TempDir, Files) {
    let folder = tempfile::tempdir().unwrap();
    let files = Files::new(folder.path()).unwrap();
    (folder, files)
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
fn runs_at_once_lose_nothing() {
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
fn a_column_varies_with_what_it_is_computed_from() {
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
fn an_assertion_that_moves_down_the_page_is_no_change() {
    let printed = |line: u32, test: &str| Results {
        output: vec![format!(
            "entries/a.md:{line}: void k(): block: [0,0,0], thread: [0,0,0] Assertion `{test}` failed."
        )],
        ..Results::default()
    };
    let changes = |new: Results| new.changes_from(&printed(9, "x"), &experiment(COLUMNS)).len();
    assert_eq!((changes(printed(12, "x")), changes(printed(9, "y"))), (0, 1));
}

#[test]
fn a_record_that_cannot_be_read_or_replaced_is_left_as_it_is() {
    let (experiment, (_folder, files)) = (experiment(COLUMNS), book());
    let try_save =
        |exact| save(&files, &experiment, &finished(&experiment, "today", [exact; 4]), &[]);
    let (place, state) = (files.root().join(RECORD), || -> BTreeMap<_, _> {
        let listed = files.list("measurements", &mut Vec::new());
        listed.iter().map(|file| (file.path.clone(), files.read_listed_text(file).ok())).collect()
    });
    try_save(1.0).unwrap();
    let writable = std::fs::metadata(&place).unwrap().permissions();
    let mut read_only = writable.clone();
    read_only.set_readonly(true);
    std::fs::set_permissions(&place, read_only).unwrap();
    let before = state();
    assert_eq!(try_save(2.0).unwrap_err().code, Code::Output);
    assert_eq!(state(), before);
    assert_eq!(std::fs::read_dir(place.parent().unwrap()).unwrap().count(), 1);
    std::fs::set_permissions(&place, writable).unwrap();
    for text in ["{\"format\": 4}", "{\"format\": 1", "<<<<<<< ours\n"] {
        std::fs::write(&place, text).unwrap();
        assert!(try_save(2.0).is_err());
        assert_eq!(std::fs::read_to_string(&place).unwrap(), text);
    }
}

#[cfg(unix)]
#[test]
fn no_link_leads_a_record_out_of_the_book() {
    let (experiment, (_folder, files), outside) =
        (experiment(COLUMNS), book(), tempfile::tempdir().unwrap());
    std::os::unix::fs::symlink(outside.path(), files.root().join("measurements")).unwrap();
    let saved = save(&files, &experiment, &finished(&experiment, "today", [1.0; 4]), &[]);
    assert_eq!(saved.unwrap_err().code, Code::OutsideBook);
    assert_eq!(outside.path().read_dir().unwrap().count(), 0);
}

#[test]
fn printed_lines_are_compared_in_order_unless_told_otherwise() {
    let printed = |text| Results { output: printed::lines(text), ..Results::default() };
    let changes =
        |keys: &str, text| printed(text).changes_from(&printed("a\nb\n"), &experiment(keys));
    assert_eq!(changes("", "b\na\n"), ["the output had \"a\" where it now has \"b\""]);
    assert!(changes("order: any\n", "b \r\na").is_empty());
    assert_eq!(
        changes("order: any\n", "b\na\nb\n"),
        ["the output had nothing where it now has \"b\""]
    );
    assert!(changes("varies: true\n", "c\n").is_empty());
}

#[test]
fn a_race_agrees_whichever_of_its_accesses_is_reported_first() {
    let reported = |headline| {
        let texts = [("racecheck".to_owned(), printed::lines(headline))];
        let rows = [("a".to_owned(), texts.into_iter().collect())];
        Results { shown: rows.into_iter().collect(), ..Results::default() }
    };
    let recorded = reported("Error: Race reported between Read access at k+0x130");
    let changes = |headline| reported(headline).changes_from(&recorded, &experiment(COLUMNS));
    assert!(changes("Error: Race reported between Write access at k+0xf0").is_empty());
    assert_eq!(changes("Warning: Race reported between Read access at k+0x130").len(), 1);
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
fn settings_take_one_name_or_many_and_a_sane_time_out() {
    let settings: Settings = toml::from_str("prefer = 'H100'\ntimeout = 5").unwrap();
    assert_eq!(
        (settings.prefer, settings.timeout),
        (vec!["H100".to_owned()], Some(Duration::from_secs(5)))
    );
    for bad in ["timeout = -1", "timeout = inf", "timeout = nan", "prefer = 3"] {
        assert!(toml::from_str::<Settings>(bad).is_err(), "{bad}");
    }
}
