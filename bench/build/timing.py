"""Runs a process for its time and memory, and collects the targets that were missed."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import TypeVar

T = TypeVar("T")
REPOSITORY = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Run:
    seconds: float
    mib: float
    status: int


@dataclass
class Targets:
    missed: list[str] = field(default_factory=list)

    def require(self, is_met: bool, target: str) -> None:
        if not is_met:
            self.missed.append(target)


def timed(command: list[str], quiet: bool = False) -> Run:
    # Otherwise one run would pay for writing back another's files.
    os.sync()
    start = time.perf_counter()
    errors = subprocess.DEVNULL if quiet else None
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
    _, status, usage = os.wait4(process.pid, 0)
    elapsed = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    unit = 1 << 20 if sys.platform == "darwin" else 1 << 10
    return Run(elapsed, usage.ru_maxrss / unit, process.returncode)


def succeed(command: list[str]) -> Run:
    run = timed(command)
    if run.status != 0:
        sys.exit(f"`{' '.join(command)}` ended with status {run.status}")
    return run


def read_into_cache(book: Path) -> None:
    """A virtual machine may drop idle files from memory, and then one run would wait for the disk."""
    for path in book.rglob("*"):
        if path.is_file():
            path.read_bytes()


def build(command: list[str], book: Path, out: Path, entries: int) -> Run:
    """Runs `command out`, and makes sure that it wrote every entry's page."""
    read_into_cache(book)
    run = succeed([*command, str(out)])
    pages = sum(1 for _ in out.rglob("index.html"))
    if pages <= entries:
        sys.exit(f"{command[0]} wrote only {pages} pages")
    return run


def seconds(runs: list[Run]) -> float:
    return median(run.seconds for run in runs)


def peak(runs: list[Run]) -> float:
    return max(run.mib for run in runs)


def ratios(numerators: list[float], denominators: list[float]) -> list[float]:
    return [above / below for above, below in zip(numerators, denominators)]


def with_range(values: list[float], decimals: int = 1) -> str:
    return f"{median(values):.{decimals}f} ({min(values):.{decimals}f} to {max(values):.{decimals}f})"


def in_turns(rivals: list[T], pair: int) -> list[T]:
    """They swap places in each pair."""
    return rivals if pair % 2 == 0 else rivals[::-1]


def compile_release(source: Path) -> str:
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=source, check=True)
    return str(source / os.environ.get("CARGO_TARGET_DIR", "target") / "release/glossgen")
