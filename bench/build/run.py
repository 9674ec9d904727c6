#!/usr/bin/env python3
"""Time builds and previews beside Hugo, and judge the targets.

Needs a Unix system, git, cargo and `hugo` on PATH. docs/performance.md has the method and the figures.
"""

from __future__ import annotations

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import plain
import realistic
import scale
from timing import REPOSITORY, Targets, compile_release

PARTS = ["build", "preview", "realistic", "scale"]


def find_hugo() -> str:
    return shutil.which("hugo") or sys.exit("hugo is not on PATH; conda-forge has it")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument("--entries", type=int, nargs="+", default=[1_000, 10_000], metavar="N")
    parser.add_argument("--pairs", type=int, default=5)
    parser.add_argument("--glossgen", type=Path, help="a binary to time [default: build this checkout]")
    args = parser.parse_args()
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        # A copy, so that a build in another terminal cannot replace the binary.
        glossgen = str(shutil.copy(args.glossgen or compile_release(REPOSITORY), scratch / "glossgen"))
        if "build" in args.only:
            plain.builds(glossgen, find_hugo(), args.entries, args.pairs, scratch, targets)
        if "preview" in args.only:
            plain.previews(glossgen, find_hugo(), args.entries, scratch, targets)
        if "realistic" in args.only:
            realistic.run(glossgen, args.pairs, scratch, targets)
        if "scale" in args.only:
            scale.run(glossgen, scratch, targets)
    if targets.missed:
        sys.exit("\nMissed: " + "; ".join(targets.missed))


if __name__ == "__main__":
    main()
