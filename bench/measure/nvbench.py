#!/usr/bin/env python3
"""Times the same kernels with `glossgen measure` and NVIDIA's nvbench, with refilled buffers and a cold cache.

Exits 1 if the medians differ by over 2% for kernels of 4 µs or more, or by over 0.5% for 50 µs or more.
A copy's time is the mean of both directions. Needs a GPU, CuPy and `pip install cuda-bench`.
"""

from __future__ import annotations

import argparse
import functools
import importlib
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

CODE = """extern "C" __global__ void copy(const float4 *a, float4 *b, int steps) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    b[i] = a[i];
}

extern "C" __global__ void copy_back(float4 *a, const float4 *b, int steps) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    a[i] = b[i];
}

extern "C" __global__ void chain(const float *a, float *b, int steps) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    float x = threadIdx.x;
    for (int step = 0; step < steps; step++) x = x * 0.999f + 0.5f;
    b[i] = x;
}
"""
BLOCK = 256
# glossgen allocates 16 KiB after each buffer, as a guard.
GUARD_FLOATS = 4096
# For kernels of at least this many microseconds, the largest allowed difference in percent.
TOLERANCES = {4: 2.0, 50: 0.5}


class Case(NamedTuple):
    kernel: str
    blocks: int
    steps: int = 0

    @property
    def name(self) -> str:
        return f"{self.kernel}_{self.blocks}_{self.steps}"

    @property
    def floats(self) -> int:
        return 4 * BLOCK * self.blocks

    @property
    def is_back(self) -> bool:
        return self.kernel == "copy_back"

    @property
    def directions(self) -> list[Case]:
        """Both directions of a copy: buffer placement speeds up one, and slows the other, by up to 1.3%."""
        return [self, self._replace(kernel="copy_back")] if self.kernel == "copy" else [self]

    def __str__(self) -> str:
        if self.kernel == "copy":
            return f"Copy of {4 * self.floats / 2**20:g} MiB"
        return f"Chain of {self.steps:,} FMAs"


CASES = [
    *(Case("copy", blocks) for blocks in (256, 2048, 8192, 32768, 262144)),
    *(Case("chain", 128, steps) for steps in (100, 2000, 8000, 30000, 400000)),
]
TIMED = [direction for case in CASES for direction in case.directions]

# The median time in microseconds, by case name.
Medians = dict[str, float]


def measure_block(name: str, source: str, target: str, cases: list[Case]) -> str:
    rows = "".join(
        f"  {case.name}: {{kernel: {case.kernel}, grid: {case.blocks}, steps: {case.steps}, n: {case.floats}}}\n"
        for case in cases
    )
    return f"""```measure
id: {name}
code: kernels
with: {{block: {BLOCK}}}
args:
  {source}: {{type: float, len: n, fill: 1}}
  {target}: {{type: float, len: n}}
rows:
{rows}columns:
  time: time_us
```
"""


def entry() -> str:
    forth = measure_block("forth", "a", "b", [case for case in TIMED if not case.is_back])
    back = measure_block("back", "b", "a", [case for case in TIMED if case.is_back])
    return f"---\ntitle: Timings\n---\n\n```cuda name=kernels\n{CODE}```\n\n{forth}\n{back}"


def run(command: list[str], folder: Path) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")


def with_glossgen(binary: Path) -> tuple[str, Medians]:
    """Returns a description of the GPU and the toolkit, and the medians."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "entries").mkdir()
        (folder / "book.toml").write_text('[book]\ntitle = "Benchmark"\n')
        (folder / "entries/timings.md").write_text(entry())
        run([str(binary), "measure"], folder)
        records = [json.loads(path.read_text()) for path in folder.glob("measurements/*/*.json")]
    rows = [row for record in records for row in record["results"]["rows"]]
    medians = {row["id"]: row["cells"]["time"]["median"] for row in rows}
    # A record stores a float with no fractional part as {"real": ...}.
    times = {
        name: float(median["real"] if isinstance(median, dict) else median)
        for name, median in medians.items()
    }
    return f"{records[0]['gpu']}, CUDA {records[0]['cuda']}", times


def be_nvbench(report: str) -> None:
    # Import dynamically, so that the script can be linted without these packages.
    bench, cupy = (importlib.import_module(name) for name in ("cuda.bench", "cupy"))
    module = cupy.RawModule(code=CODE, options=("-std=c++17",))
    # Disable the memory pool, as in glossgen, so that only the timing method differs.
    cupy.cuda.set_allocator(None)

    # Both directions of a copy get the same buffers.
    @functools.lru_cache(maxsize=1)
    def buffers(floats: int) -> list[Any]:
        return [cupy.zeros(floats + GUARD_FLOATS, "float32")[:floats] for _ in "ab"]

    def time_case(state: Any) -> None:
        case = TIMED[state.get_int64("case")]
        kernel = module.get_function(case.kernel)
        a, b = buffers(case.floats)
        source, target = (b, a) if case.is_back else (a, b)
        source.fill(1)
        values = (a, b, cupy.int32(case.steps))

        def sample(_launch: Any, timer: Any) -> None:
            # Match glossgen, which refills changed buffers. Part of the refill survives the cache flush.
            target.data.memset_async(0, target.nbytes)
            timer.start()
            kernel((case.blocks,), (BLOCK,), values)
            timer.stop()

        cupy.cuda.Device().synchronize()
        with cupy.cuda.ExternalStream(state.get_stream().addressof()):
            state.exec(sample, timer=True)

    bench.register(time_case).add_int64_axis("case", list(range(len(TIMED))))
    # By default nvbench collects 0.5 s of GPU time, which takes 15 s for each of the shortest kernels.
    limits = ["--cold-warmup-runs", "30", "--min-samples", "100", "--min-time", "0.1", "--timeout", "0.4"]
    bench.run_all_benchmarks(["nvbench", "--devices", "0", *limits, "--json", report])


def with_nvbench() -> Medians:
    """Runs nvbench in a child process, which frees the GPU when the process exits."""
    with tempfile.TemporaryDirectory() as scratch:
        run([sys.executable, str(Path(__file__).resolve()), "--be-nvbench", "report.json"], Path(scratch))
        report = json.loads(Path(scratch, "report.json").read_text())
    medians = {}
    for state in report["benchmarks"][0]["states"]:
        case = TIMED[int(state["axis_values"][0]["value"])]
        summaries = {summary["tag"]: summary for summary in state.get("summaries") or []}
        if "nv/cold/time/gpu/median" not in summaries:
            sys.exit(f"nvbench has no median for {case.name}: {state.get('skip_reason', list(summaries))}")
        data = {item["name"]: item["value"] for item in summaries["nv/cold/time/gpu/median"]["data"]}
        medians[case.name] = float(data["value"]) * 1e6
    return medians


def times_of(case: Case, runs: list[Medians]) -> list[float]:
    """For each direction, the median of the runs."""
    return [statistics.median(medians[direction.name] for medians in runs) for direction in case.directions]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--glossgen", type=Path, default=Path("target/release/glossgen"))
    parser.add_argument("--rounds", type=int, default=7, help="paired runs to take the median of")
    parser.add_argument("--be-nvbench", metavar="REPORT", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.be_nvbench:
        return be_nvbench(arguments.be_nvbench)

    ours, theirs = [], []
    for _ in range(arguments.rounds):
        machine, medians = with_glossgen(arguments.glossgen.resolve())
        ours.append(medians)
        theirs.append(with_nvbench())

    print(f"{machine}, median of {arguments.rounds} runs\n")
    print("| Kernel | glossgen, µs | nvbench, µs | Difference |\n|---|--:|--:|--:|")
    differences = []
    for case in CASES:
        times = [times_of(case, runs) for runs in (ours, theirs)]
        our, their = map(statistics.mean, times)
        differences.append((their, 100 * (our / their - 1)))
        cells = " | ".join(" and ".join(f"{time:,.2f}" for time in tool) for tool in times)
        print(f"| {case} | {cells} | {differences[-1][1]:+.2f}% |")
    print()
    worst = {
        start: max(abs(percent) for time, percent in differences if time >= start) for start in TOLERANCES
    }
    for start, tolerance in TOLERANCES.items():
        print(f"Worst difference from {start} µs: {worst[start]:.2f}% (at most {tolerance}%)")
    sys.exit(any(worst[start] > tolerance for start, tolerance in TOLERANCES.items()))


if __name__ == "__main__":
    main()
