//! Kernels that are compiled for an architecture other than the GPU's.

use super::{table, turn};
use crate::scratch::Book;

#[test]
#[ignore = "needs a GPU"]
fn an_older_target_runs_and_an_incompatible_target_is_a_machine_error() {
    let code = "__global__ void k(float *o) { o[0] = __CUDA_ARCH__; o[1] = -INFINITY; }";
    let entry = |target: &str| {
        let keys = "with: {grid: 1, block: 1}\nargs: {o: {type: float, len: 2}}\n\
            columns:\n  arch: o[0]\n  lowest: o[1]\nexpect: arch == 750 && lowest == -INFINITY";
        table(code, &format!("flags: -arch={target}\n{keys}"))
    };
    let book = Book::new()
        .entry("ptx", entry("compute_75"))
        .entry("cubin", entry("sm_75"))
        .entry("embedded", entry("sm_87").replace("-arch=", "-gencode=arch=compute_87,code="));
    let _turn = turn();
    book.run(&["measure"]).exits(3).says("2 saved").says("code for sm_87 cannot run on this GPU");
}
