"""Timing, and printing results as Markdown."""

import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from statistics import median

SURFACES = ("vistex-rotated", "brodatz-rotated", "kth-tips")
SETS = (*SURFACES, "ucmerced", "wang")


def data_folder(description: str | None) -> Path:
    return _parser(description).parse_args().data


def data_and_method(description: str | None) -> tuple[Path, str]:
    parser = _parser(description)
    parser.add_argument("--method", default="texture")
    arguments = parser.parse_args()
    return arguments.data, arguments.method


def _parser(description: str | None) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder laid out as docs/figures.md describes")
    return parser


def race(runners: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """Each runner's median time in milliseconds. They take turns, after a round to warm up."""
    times: dict[str, list[float]] = {name: [] for name in runners}
    for _ in range(rounds + 1):
        for name, run in runners.items():
            start = time.perf_counter()
            run()
            times[name].append(1000 * (time.perf_counter() - start))
    return {name: median(taken[1:]) for name, taken in times.items()}


def table(title: str, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Each row is printed as soon as it has been measured."""
    print(f"\n### {title}\n")
    for row in chain([header, ["---"] * len(header)], rows):
        cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
