#!/usr/bin/env python3
"""Time `glossgen check` of a book with typed reviewers: outside git, and after one or many commits."""

from __future__ import annotations

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import REPOSITORY, succeed


def git(book: Path, *args: str) -> None:
    settings = ["user.name=Ada Example", "user.email=ada@example.org", "gc.auto=0"]
    options = [word for setting in settings for word in ("-c", setting)]
    subprocess.run(["git", *options, *args], cwd=book, check=True, stdout=subprocess.DEVNULL)


def commit_in_steps(book: Path, commits: int) -> None:
    """The first commit has drafts only. Each later one names the reviewer of its share of them."""
    shutil.rmtree(book / ".git", ignore_errors=True)
    git(book, "init", "--quiet")
    reviewed = {path: path.read_text() for path in sorted(book.glob("entries/**/*.md"))}
    if commits > 1:
        for path, text in reviewed.items():
            path.write_text(text.replace("\nreviewer:", "\n# reviewer:", 1))
    git(book, "add", "--all")
    git(book, "commit", "--message=Start")
    for step in range(commits - 1):
        paths = list(reviewed)[step :: commits - 1]
        for path in paths:
            path.write_text(reviewed[path])
        git(book, "update-index", *map(str, paths))
        git(book, "commit", "--quiet", "--allow-empty", "--message=Review")
    git(book, "repack", "-adq")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=10_000)
    parser.add_argument("--commits", type=int, nargs="+", default=[1, 300])
    parser.add_argument("--binary", type=Path, default=REPOSITORY / "target/release/glossgen")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        book = Path(folder) / "book"
        corpus = Path(__file__).with_name("corpus.py")
        succeed([sys.executable, str(corpus), str(args.entries), str(book)])
        for commits in [0, *args.commits]:
            if commits:
                commit_in_steps(book, commits)
            run = succeed([str(args.binary), "check", "--root", str(book)])
            label = f"commits: {commits}" if commits else "outside git"
            print(f"{label:>14}  {run.seconds:6.2f} s  {run.mib:5.0f} MiB", flush=True)


if __name__ == "__main__":
    main()
