"""Inputs that grow tenfold, and inputs far beyond what editors bring."""

from __future__ import annotations

import random
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from corpus import write
from timing import Run, Targets, peak, seconds, timed

MAX_GROWTH = 13
MAX_SECONDS = 2
MAX_MIB = 256
SMALL = 1000
MIB = 1 << 20
CONFIG = '[book]\ntitle = "Scale"\n'
KERNEL = "```cuda name=k\n__global__ void k() {}\n```\n\n"
LAUNCH = "```measure\nid: t\ncode: k\nwith: {grid: 1, block: 1}\ncolumns: {s: status}\n```\n"


def entry(book: Path, slug: str, body: str, author: str = "Ada Example") -> None:
    head = f"title: {slug}\nauthor: {author}\nreviewer: Ben Sample\n"
    write(book / "entries" / f"{slug}.md", f"---\n{head}---\n\n{body}\n")


def people(book: Path, count: int) -> None:
    chance = random.Random(1)
    names = ["Mock " + "".join(chance.choices("abcdefghijklmnop", k=10)) for _ in range(count // 10)]
    members = "".join(f'p{n} = {{ name = "{name}" }}\n' for n, name in enumerate([*names, "Ben Sample"]))
    write(book / "book.toml", f"{CONFIG}[people]\n{members}")
    for n in range(count):
        entry(book, f"e{n}", "Words.", author=names[n % len(names)])


def unknown_people(book: Path, count: int) -> None:
    people(book, count)
    for n in range(count):
        entry(book, f"e{n}", "Words.", author=f"Stranger Number{n}")


def images(book: Path, count: int) -> None:
    missing_images(book, count)
    for n in range(count):
        (book / f"entries/i{n}.png").write_bytes(bytes(30_000))


def missing_images(book: Path, count: int) -> None:
    for n in range(count):
        entry(book, f"e{n}", f"![A plot](i{n}.png)")


def broken_links(book: Path, count: int) -> None:
    for n in range(count):
        entry(book, f"e{n}", f"[[missing-{n}]] and [[e0#missing-{n}]]")


def unmeasured(book: Path, count: int) -> None:
    for n in range(count):
        entry(book, f"e{n}", KERNEL + LAUNCH)
        write(book / f"measurements/former-{n}/gpu-cuda13.0.txt", "")


def large_images(book: Path) -> None:
    for n in range(15):
        entry(book, f"e{n}", f"![A plot](i{n}.png)")
        (book / f"entries/i{n}.png").write_bytes(bytes(20_000_000))


def large_static_files(book: Path) -> None:
    (book / "static").mkdir()
    for n in range(15):
        (book / f"static/i{n}.png").write_bytes(bytes(20_000_000))


def record_of_zeros(book: Path) -> None:
    entry(book, "a", KERNEL + LAUNCH)
    record = '{"format":1,"experiments":{"t":{"results":{"rows":{"r":{"c":[' + "0," * (15 * MIB) + "0]}}}}}}"
    write(book / "measurements/a/gpu-cuda13.0.json", record)


def large_svg(book: Path) -> None:
    entry(book, "a", "![A plot](a.svg)")
    write(
        book / "entries/a.svg",
        '<svg xmlns="http://www.w3.org/2000/svg">' + "<g/>" * (8 * MIB - 20) + "</svg>",
    )


def large_headers(book: Path) -> None:
    entry(book, "a", "```cuda name=k\n" + "".join(f'#include "h{n}.h"\n' for n in range(80)) + "```")
    for n in range(80):
        write(book / f"entries/h{n}.h", "int a;\n" * (4 * MIB // 7))


def python_blocks(book: Path) -> None:
    entry(book, "a", ("```python\n" + "x = f(a, 'b') + g(1, 2)\n" * 4000 + "```\n\n") * 40)


def many_quotes(book: Path) -> None:
    columns = ", ".join(f"c{n}: n" for n in range(10))
    table = f"```measure\nid: t\ncode: k\nsweep: {{n: {list(range(9999))}}}\ncolumns: {{{columns}}}\n```\n\n"
    entry(book, "a", KERNEL + table + "".join(f"`{{measured}} t.{n}.c1`\n" for n in range(5000)))


def yaml_aliases(book: Path) -> None:
    levels = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(9))
    entry(book, "a", f"```measure\na0: &a0 [x]\n{levels}```\n\n" * 500)


def folder_links(book: Path) -> None:
    entry(book, "d24/a", "Words.")
    for n in range(24):
        (book / f"entries/d{n}").mkdir()
        for name in ("left", "right"):
            (book / f"entries/d{n}/{name}").symlink_to(f"../d{n + 1}")


def long_define(book: Path) -> None:
    entry(
        book,
        "a",
        "```cuda name=k\n#define A " + "(a) " * 225_000 + "\n__global__ void k() {}\n```\n\n" + LAUNCH,
    )


def broken_anchors(book: Path) -> None:
    headings = "".join(f"## A heading that is number {n}\n\n" for n in range(200))
    entry(book, "a", headings + "".join(f"[x](#a-heading-that-was-number-{n})\n" for n in range(20_000)))


GROWING: dict[str, Callable[[Path, int], None]] = {
    "Entries, with a tenth as many people": people,
    "Entries by people who are not on that roster": unknown_people,
    "Images": images,
    "Missing images": missing_images,
    "Broken links": broken_links,
    "Entries renamed without their records": unmeasured,
}
# Only their memory is bounded.
LARGE: dict[str, Callable[[Path], None]] = {
    "300 MB of images": large_images,
    "300 MB in `static/`": large_static_files,
}
EXTREME = LARGE | {
    "A 30 MiB record of zeros": record_of_zeros,
    "A 32 MiB SVG of `<g/>`": large_svg,
    "80 headers of 4 MiB": large_headers,
    "40 Python blocks of 97 KB": python_blocks,
    "5,000 quotes of a 100,000-cell table": many_quotes,
    "500 blocks with YAML aliases": yaml_aliases,
    "A 24-level diamond of folder links": folder_links,
    "A 900 KB `#define`": long_define,
    "20,000 broken anchors": broken_anchors,
}


def check(glossgen: str, book: Path, name: str, count: int = 0) -> list[Run]:
    # In a process of its own, since a child's peak memory starts from its parent's.
    subprocess.run([sys.executable, __file__, str(book), name, str(count)], check=True)
    runs = [timed([glossgen, "check", "--root", str(book)], quiet=True) for _ in range(5)]
    shutil.rmtree(book)
    if any(run.status not in (0, 1) for run in runs):
        sys.exit(f"{name}: glossgen ended with status {[run.status for run in runs]}")
    return runs


def run(glossgen: str, scratch: Path, targets: Targets) -> None:
    book = scratch / "scale"
    print(f"\n| `check` of | {SMALL:,} | {10 * SMALL:,} | Growth |\n|---|--:|--:|--:|")
    for name in GROWING:
        small, large = (seconds(check(glossgen, book, name, count)) for count in (SMALL, 10 * SMALL))
        print(f"| {name} | {small:.2f} s | {large:.2f} s | {large / small:.1f} |")
        targets.require(large <= MAX_GROWTH * small, f"growth in proportion for: {name}")
    print("\n| `check` of | Time | Memory | Exit status |\n|---|--:|--:|--:|")
    for name in EXTREME:
        runs = check(glossgen, book, name)
        print(f"| {name} | {seconds(runs):.2f} s | {peak(runs):.0f} MiB | {runs[0].status} |")
        is_quick = (name in LARGE or seconds(runs) <= MAX_SECONDS) and peak(runs) <= MAX_MIB
        targets.require(is_quick, f"{MAX_SECONDS} s and {MAX_MIB} MiB for: {name}")


def write_book(book: Path, name: str, count: int) -> None:
    write(book / "book.toml", CONFIG)
    if name in GROWING:
        GROWING[name](book, count)
    else:
        EXTREME[name](book)


if __name__ == "__main__":
    write_book(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
