"""The plain book beside Hugo: a cold build, and the time from a saved edit to the new page."""

from __future__ import annotations

import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from statistics import median
from tempfile import mkdtemp

from preview import Server
from timing import Run, Targets, build, in_turns, peak, ratios, seconds, with_range

TOOLS = ["glossgen", "hugo"]
MIN_BUILD_RATIO = 25
MIN_PREVIEW_RATIO = 4
MAX_MIB = 400
MAX_GROWTH = 13
EDITS = 11


def write_books(entries: int, scratch: Path) -> dict[str, Path]:
    books = {name: scratch / f"{name}-{entries}" for name in TOOLS}
    for name, book in books.items():
        if not book.exists():
            # In a process of its own, since a child's peak memory starts from its parent's.
            corpus = [sys.executable, str(Path(__file__).with_name("corpus.py"))]
            subprocess.run([*corpus, str(entries), str(book), "--format", name], check=True)
    return books


def time_build(name: str, binary: str, entries: int, scratch: Path) -> Run:
    book = write_books(entries, scratch)[name]
    commands = {
        "glossgen": [binary, "build", "--strict", "--root", str(book), "--out"],
        "hugo": [binary, "--quiet", "--source", str(book), "--destination"],
    }
    return build(commands[name], book, Path(mkdtemp(dir=scratch), "site"), entries)


def time_builds(glossgen: str, hugo: str, entries: int, pairs: int, scratch: Path) -> dict[str, list[Run]]:
    binaries = {"glossgen": glossgen, "hugo": hugo}
    runs: dict[str, list[Run]] = {name: [] for name in TOOLS}
    for pair in range(pairs):
        for name in in_turns(TOOLS, pair):
            runs[name].append(time_build(name, binaries[name], entries, scratch))
        times = ", ".join(f"{name} {done[-1].seconds:.3f} s" for name, done in runs.items())
        print(f"{entries:,} entries, pair {pair + 1}: {times}", file=sys.stderr)
    return runs


def time_growth(glossgen: str, small: int, large: int, pairs: int, scratch: Path) -> list[float]:
    """The sizes take turns with no Hugo in between, since a machine's speed drifts within minutes."""
    times: dict[int, list[float]] = {small: [], large: []}
    for pair in range(pairs):
        for entries in in_turns([small, large], pair):
            times[entries].append(time_build("glossgen", glossgen, entries, scratch).seconds)
    return ratios(times[large], times[small])


def builds(glossgen: str, hugo: str, sizes: list[int], pairs: int, scratch: Path, targets: Targets) -> None:
    results = {entries: time_builds(glossgen, hugo, entries, pairs, scratch) for entries in sizes}
    print("\n| Entries | glossgen | Hugo | Median ratio (range) | glossgen memory | Hugo memory |")
    print("|--:|--:|--:|--:|--:|--:|")
    for entries, runs in results.items():
        ours, theirs = runs["glossgen"], runs["hugo"]
        paired = ratios([run.seconds for run in theirs], [run.seconds for run in ours])
        print(
            f"| {entries:,} | {seconds(ours):.3f} s | {seconds(theirs):.1f} s | {with_range(paired)} "
            f"| {peak(ours):,.0f} MiB | {peak(theirs):,.0f} MiB |"
        )
        at_size = f"at {entries:,} entries"
        targets.require(median(paired) >= MIN_BUILD_RATIO, f"{MIN_BUILD_RATIO} times Hugo {at_size}")
        targets.require(entries > 10_000 or peak(ours) <= MAX_MIB, f"{MAX_MIB} MiB {at_size}")
    for small, large in pairwise(sizes):
        if large == 10 * small:
            growth = time_growth(glossgen, small, large, pairs, scratch)
            print(f"\nTen times the entries take {with_range(growth)} times as long.")
            target = f"{MAX_GROWTH} times as long for ten times the entries"
            targets.require(median(growth) <= MAX_GROWTH, target)


def time_edits(glossgen: str, hugo: str, entries: int, scratch: Path) -> dict[str, list[float]]:
    books = write_books(entries, scratch)
    slug = sorted(path.stem for path in books["glossgen"].glob("entries/*.md"))[entries // 2]
    times: dict[str, list[float]] = {name: [] for name in TOOLS}
    with Server.glossgen(glossgen, books["glossgen"]) as ours, Server.hugo(hugo, books["hugo"]) as theirs:
        pages = {
            "glossgen": ours.open(f"entries/{slug}.md", f"/{slug}/"),
            "hugo": theirs.open(f"content/entries/{slug}.md", f"/entries/{slug}/"),
        }
        for pair in range(EDITS):
            for name in in_turns(TOOLS, pair):
                times[name].append(pages[name].add_paragraph())
    return times


def previews(glossgen: str, hugo: str, sizes: list[int], scratch: Path, targets: Targets) -> None:
    print("\n| Entries | `glossgen serve` | `hugo server` | Median ratio (range) |\n|--:|--:|--:|--:|")
    for entries in sizes:
        times = time_edits(glossgen, hugo, entries, scratch)
        ours, theirs = times["glossgen"], times["hugo"]
        paired = ratios(theirs, ours)
        print(f"| {entries:,} | {median(ours):.3f} s | {median(theirs):.3f} s | {with_range(paired)} |")
        target = f"a preview {MIN_PREVIEW_RATIO} times as fast as Hugo's at {entries:,} entries"
        targets.require(median(paired) >= MIN_PREVIEW_RATIO, target)
