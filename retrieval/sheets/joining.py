"""From a file to each image's values. The images' names show where in the file the table lies."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from retrieval.errors import InvalidRequestError
from retrieval.sheets import grids, values
from retrieval.sheets.grids import Cell, Grid
from retrieval.sheets.names import Names, has_ending
from retrieval.sheets.values import Conventions, Kind, Value, as_text

_PROBED_ROWS = 3000


class Unmatched(NamedTuple):
    row: int
    name: str
    reason: str


class Joined(NamedTuple):
    key: str
    """The column that names the images."""
    kinds: dict[str, Kind]
    rows: dict[str, list[Value | None]]
    """By image path, a value for each of `kinds`."""
    unmatched: list[Unmatched]


def join(
    data: bytes,
    paths: Iterable[str],
    conventions: Conventions,
    known: Mapping[str, Kind] | None = None,
) -> Joined:
    """Join a sheet to image paths. A column that is `known` keeps its name and its kind."""
    names = Names(paths)
    located = ((*_key_column(grid, names), grid) for grid in grids.readings(data))
    (matches, _), key, grid = max(located, key=lambda one: one[0], default=((0, 0), 0, Grid([])))
    if not matches:
        raise InvalidRequestError(
            "No column names an image of this collection. The sheet needs one of file names or "
            "paths, and at least one other."
        )
    top = _header_row(grid, key, names)
    header = grid.rows[top]
    table = {n: row for n, row in enumerate(grid.rows, 1) if n > top + 1 and row and row != header}
    columns = _columns(header, table, key, known or {})
    found, unmatched = _match({n: _name(row, key) for n, row in table.items()}, table, names, key)
    # A line of totals or a footnote names no image, and must not turn numbers into text.
    cells = {
        title: {n: _cell(table[n], at) for n in found.values()} for title, at in columns.items()
    }
    conventions = conventions.inferred_from(column.values() for column in cells.values())
    if not conventions.decimal and grid.delimiter == "," and not _has_comma(cells.values()):
        conventions = replace(conventions, decimal=".")
    read = {
        t: values.read_column(t, c, conventions, (known or {}).get(t)) for t, c in cells.items()
    }
    return Joined(
        key=_name(header, key),
        kinds={title: kind for title, (kind, _) in read.items()},
        rows={path: [column.get(n) for _, column in read.values()] for path, n in found.items()},
        unmatched=unmatched,
    )


def _key_column(grid: Grid, names: Names) -> tuple[tuple[int, int], int]:
    """How well the best column names images, and which that is. Whole file names count most."""
    hits = Counter[int]()
    probed = grid.rows[:50] + grid.rows[50 :: max(1, len(grid.rows) // _PROBED_ROWS)]
    for row in (row for row in probed if len(row) > 1):
        for at, cell in enumerate(row):
            if cell != "" and len(names.find(as_text(cell))) == 1:
                hits[at] += 3 if has_ending(as_text(cell)) else 2
            elif cell != "" and names.find(as_text(cell)):
                hits[at] += 1
    at, count = hits.most_common(1)[0] if hits else (0, 0)
    return (count, len(grid.rows)), at


def _header_row(grid: Grid, key: int, names: Names) -> int:
    """Above the first image's row, the fullest line that is no image's row itself."""
    first = next(
        n for n, row in enumerate(grid.rows) if _name(row, key) and names.find(_name(row, key))
    )
    with_endings = has_ending(_name(grid.rows[first], key))

    def rank(n: int) -> tuple[int, int]:
        words = [c for c in grid.rows[n] if isinstance(c, str) and any(map(str.isalpha, c))]
        return len(words), n if with_endings else -n

    above = [n for n in range(first) if len(grid.rows[n]) > 1]
    if candidates := [n for n in above if not has_ending(_name(grid.rows[n], key))]:
        return max(candidates, key=rank)
    raise InvalidRequestError(
        f"Row {first + 1} names an image, and no row above it names the columns."
    )


def _columns(
    header: list[Cell], table: Mapping[int, list[Cell]], key: int, known: Iterable[str]
) -> dict[str, int]:
    spelling, columns = {name.casefold(): name for name in known}, dict[str, int]()
    for at in range(max(len(header), *map(len, table.values()))):
        title = " ".join(_name(header, at).split())[:100]
        filled = next(
            (n for n, row in table.items() if _cell(row, at) != "" and _name(row, key)), 0
        )
        if at >= len(header) and filled:
            raise InvalidRequestError(
                f"Row {filled} has more cells than the header. Name every column, and put quotes "
                "around a value that holds the separator."
            )
        if at != key and title and filled:
            title = spelling.setdefault(title.casefold(), title)
            if columns.setdefault(title, at) != at:
                raise InvalidRequestError(f"Two columns are called “{title}”. Rename one.")
    return columns


def _match(
    cells: Mapping[int, str], table: Mapping[int, list[Cell]], names: Names, key: int
) -> tuple[dict[str, int], list[Unmatched]]:
    found: dict[str, int] = {}
    unmatched, contested = [], {}
    for n, name in cells.items():
        paths = names.find(name) if name else []
        if len(paths) != 1:
            many = f"{len(paths)} images have this name. Give its folder and ending too."
            unmatched.append(Unmatched(n, name, many if paths else "No image has this name."))
            continue
        first = found.setdefault(paths[0], n)
        if _without(table[n], key) != _without(table[first], key):
            contested[paths[0]] = first
            unmatched.append(
                Unmatched(
                    n, name, f"Row {first} gives this image other values, so neither is used."
                )
            )
    return {path: n for path, n in found.items() if path not in contested}, unmatched


def _without(row: list[Cell], at: int) -> list[Cell]:
    return row[:at] + row[at + 1 :]


def _has_comma(columns: Iterable[Mapping[int, Cell]]) -> bool:
    """Whether some cell is made of digits and commas."""
    texts = (str(cell) for column in columns for cell in column.values())
    return any("," in text and text.replace(",", "").isdecimal() for text in texts)


def _cell(row: list[Cell], at: int) -> Cell:
    return row[at] if at < len(row) else ""


def _name(row: list[Cell], at: int) -> str:
    return as_text(_cell(row, at))
