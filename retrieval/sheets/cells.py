"""What a sheet's cell holds, and the bounds on a sheet."""

from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from retrieval.errors import UnreadableFileError

MAX_BYTES = 200 * 1024**2
MAX_CELLS = 20_000_000
MAX_COLUMNS = 200


class Amount(NamedTuple):
    """A number that is shown with a symbol: 12% is (12, "%")."""

    number: float
    symbol: str


Cell = str | float | date | Amount
Merge = tuple[int, int, int, int]
"""The first row and column of merged cells, and those past their end, from 0."""


class Grid(NamedTuple):
    rows: list[list[Cell]]
    delimiter: str = ""
    worksheet: str = ""


def bounded(rows: Iterable[Iterable[Cell]]) -> list[list[Cell]]:
    kept, cells = [], 0
    for row in rows:
        line = [cell.strip() if isinstance(cell, str) else cell for cell in row]
        while line and line[-1] == "":
            line.pop()
        kept.append(line)
        cells += len(line) + 1
        check_size(cells, len(line))
    return kept


def check_size(cells: int, columns: int) -> None:
    if cells > MAX_CELLS or columns > MAX_COLUMNS:
        raise UnreadableFileError(
            f"The sheet has over {MAX_COLUMNS} columns or {MAX_CELLS:,} cells."
        )


def filled_down(rows: list[list[Cell]], merges: Iterable[Merge]) -> list[list[Cell]]:
    """A merged cell holds for each of its rows. Across, it stays in its first column."""
    filled = 0
    for top, left, bottom, _ in merges:
        if top < len(rows) and left < len(rows[top]):
            below = rows[top + 1 : bottom]
            check_size(filled := filled + len(below), 0)
            for row in filter(None, below):
                row.extend([""] * (left + 1 - len(row)))
                row[left] = rows[top][left]
    return rows
