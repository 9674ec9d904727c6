//! What `measure` observes through CUPTI and NVML, and the mistakes that it catches that way.

use super::{book, experiments, turn};

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_takes_the_same_time_however_it_is_queued_and_timed() {
    let (_turn, book) = (turn(), book("observed"));
    book.run(&["measure", "ways"]).exits(0).says("3 saved");
    let saved = experiments(&book, "ways");
    for steps in ["24000", "240000"] {
        let table = saved["table"]["cells"][steps]["time"]["median"].as_f64().unwrap();
        for way in ["program", "script"] {
            let time = &saved[way]["cells"][format!("plain_{steps}")]["time_us"]["median"];
            assert!((time.as_f64().unwrap() / table - 1.0).abs() < 0.01, "{way}: {time}, {table}");
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_work_of_pytorch_and_jax_is_timed_and_traced() {
    let (_turn, book) = (turn(), book("observed"));
    book.run(&["measure", "frameworks"]).exits(0).says("3 saved");
}

#[test]
#[ignore = "needs a GPU"]
fn traces_sensors_counters_and_the_hosts_clock_are_read() {
    let (_turn, book) = (turn(), book("observed"));
    book.run(&["measure", "trace"]).exits(0).says("7 saved");
    let saved = experiments(&book, "trace");
    assert_eq!(saved["unmodified"]["results"]["timelines"]["result"]["spans"][2]["name"], "copy");
    assert!(saved["counted"]["tools"]["ncu"].is_null(), "CUPTI should have read every row");
    assert!(saved["only_ncu"]["tools"]["ncu"].is_string(), "only ncu has this metric");
}

#[test]
#[ignore = "needs a GPU"]
fn no_mistake_is_saved_and_each_names_its_cause() {
    let (_turn, book) = (turn(), book("mistakes"));
    let run = book.run(&["measure"]);
    run.exits(1).says("13 experiments: 13 failed");
    let causes = [
        "`unchecked` faulted in the kernel `stray` with cudaErrorIllegalAddress",
        "`unwaited` faulted in the kernel `stray` with cudaErrorIllegalAddress",
        "`reset` faulted in the kernel `stray` with cudaErrorIllegalAddress",
        "`refused` had its launch of `fine` refused with cudaErrorInvalid",
        "`early` had its call of `cudaEventElapsedTime` refused with cudaErrorNotReady",
        "`oversized` had its call of `cudaMemcpy` refused with cudaErrorInvalidValue",
        "`partly` had its launch of `fine` refused",
        "`crashing` faulted in the kernel `stray`",
        "times the call `queue`, which queues no GPU work",
        "outside the timed interval",
        "times the call `product`, which queues no GPU work",
        "times the call `cached`, which queues no GPU work",
        "in the kernel `at::native::index_elementwise_kernel<",
    ];
    for cause in causes {
        run.says(cause);
    }
}
