"""A large book like ours: the first release's 18 pages and their records, sealed, and then copied.

The copies stand in folders of their own. Their links and quotes still name the 18 originals.
"""

from __future__ import annotations

import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median

from preview import Server
from timing import REPOSITORY, Run, Targets, build, in_turns, peak, ratios, seconds, succeed, with_range

RELEASE = "c9b75dc"
COPIES = 500
EDITS = 5
MOST_BUILD_MIB = 600
MOST_COMPARISON_MIB = 1000
MOST_SHARE_OF_RELEASED = 0.6
MOST_SHARE_FOR_SIGN = 1 / 3
MOST_SHARE_FOR_EDIT = 0.1
SIGNERS = {"--author": "Ada Example", "--reviewer": "Ben Sample"}


def check_out(folder: Path, *paths: str) -> None:
    """Unpacks the release's files, or only `paths`."""
    folder.mkdir(parents=True)
    archive = subprocess.check_output(["git", "archive", RELEASE, *paths], cwd=REPOSITORY)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)


def write(book: Path, released: str) -> int:
    """Returns the number of entries. `released` makes the seals, so that both binaries read them."""
    check_out(book, "book.toml", "entries", "measurements")
    slugs = sorted(path.stem for path in book.glob("entries/*.md"))
    for role, name in SIGNERS.items():
        for slug in slugs:
            subprocess.run([released, "sign", slug, role, name], cwd=book, check=True, capture_output=True)
    for folder in (book / "entries", book / "measurements"):
        for copy in range(1, COPIES):
            shutil.copytree(folder, folder / f"copy-{copy}", ignore=shutil.ignore_patterns("copy-*"))
    return len(slugs) * COPIES


def commit(book: Path) -> None:
    identity = ["-c", "user.name=Ada Example", "-c", "user.email=ada@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "--message", "Add the book"]):
        subprocess.run(
            ["git", *identity, "-c", "gc.auto=0", *command], cwd=book, check=True, capture_output=True
        )


def time_commands(binaries: dict[str, str], book: Path, entries: int, pairs: int) -> dict[str, list[Run]]:
    """The runs of each command by each binary, under keys such as `released build`."""
    runs: dict[str, list[Run]] = {}
    signed = book / "entries/copy-1/grid.md"
    as_committed = signed.read_bytes()
    for pair in range(pairs):
        for name in in_turns(list(binaries), pair):
            glossgen = [binaries[name], "--root", str(book)]
            out = book.with_name(f"realistic-{name}-{pair}")
            done = {"build": build([*glossgen, "build", "--strict", "--out"], book, out, entries)}
            done["sign"] = succeed([*glossgen, "sign", "copy-1/grid", "--reviewer", "Cy Mock"])
            done["check --base"] = succeed([*glossgen, "check", "--base", "HEAD"])
            signed.write_bytes(as_committed)
            for command, run in done.items():
                runs.setdefault(f"{name} {command}", []).append(run)
                print(f"Pair {pair + 1}: {name} {command} {run.seconds:.2f} s", file=sys.stderr)
    return runs


def time_edits(glossgen: str, book: Path) -> dict[str, float]:
    """Each edit lapses a review, so the preview also marks the change."""
    with Server.glossgen(glossgen, book) as server:
        copy = server.open("entries/copy-250/grid.md", "/copy-250/grid/")
        original = server.open("entries/built-in-variables.md", "/built-in-variables/")
        edits = {
            "A new paragraph": copy.add_paragraph,
            "A new title": copy.change_title,
            "A new paragraph in a page that thousands quote": original.add_paragraph,
        }
        return {name: median(edit() for _ in range(EDITS)) for name, edit in edits.items()}


def run(glossgen: str, released: str, pairs: int, scratch: Path, targets: Targets) -> None:
    book = scratch / "realistic"
    entries = write(book, released)
    commit(book)
    runs = time_commands({"today": glossgen, "released": released}, book, entries, pairs)

    print(f"\n| {entries:,} entries | Time | Memory | {RELEASE} | Its memory | Share of its time (range) |")
    print("|---|--:|--:|--:|--:|--:|")
    shares = {}
    for command in ("build", "sign", "check --base"):
        ours, theirs = runs[f"today {command}"], runs[f"released {command}"]
        shares[command] = ratios([run.seconds for run in ours], [run.seconds for run in theirs])
        print(
            f"| `{command}` | {seconds(ours):.2f} s | {peak(ours):,.0f} MiB | {seconds(theirs):.2f} s "
            f"| {peak(theirs):,.0f} MiB | {with_range(shares[command], 2)} |"
        )
    cold = seconds(runs["today build"])
    targets.require(median(shares["build"]) <= MOST_SHARE_OF_RELEASED, "60% of the release's build time")
    targets.require(peak(runs["today build"]) <= MOST_BUILD_MIB, f"a build in {MOST_BUILD_MIB} MiB")
    targets.require(seconds(runs["today sign"]) <= MOST_SHARE_FOR_SIGN * cold, "`sign` in a third of a build")
    comparison_mib = peak(runs["today check --base"])
    targets.require(comparison_mib <= MOST_COMPARISON_MIB, f"`check --base` in {MOST_COMPARISON_MIB} MiB")

    print("\n| Edit | Time to the preview | Share of a build |\n|---|--:|--:|")
    for name, time in time_edits(glossgen, book).items():
        print(f"| {name} | {time:.3f} s | {time / cold:.1%} |")
        targets.require(time <= MOST_SHARE_FOR_EDIT * cold, f"{name.lower()} in a tenth of a build")
