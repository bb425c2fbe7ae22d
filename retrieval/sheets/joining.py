"""From a file to each image's values. The images' names show where in the file the table lies."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from retrieval.errors import InvalidRequestError
from retrieval.sheets import values
from retrieval.sheets.cells import Cell, Grid
from retrieval.sheets.layouts import Layout
from retrieval.sheets.names import Names, has_ending
from retrieval.sheets.values import Kind, Value, as_text

_PROBED_ROWS = 3000
_KEY_HEADING = re.compile(
    r"(image|file|photo|picture|datei|bild)?[ _]?(name|file|path|id)?", re.IGNORECASE
)


class Unmatched(NamedTuple):
    row: int
    name: str
    reason: str


class Known(NamedTuple):
    """A field that the collection has. A column of its name is read as it is."""

    kind: Kind
    symbol: str = ""


class Joined(NamedTuple):
    key: str
    """The column that names the images."""
    kinds: dict[str, Kind]
    rows: dict[str, list[Value | None]]
    """By image path, a value for each of `kinds`."""
    unmatched: list[Unmatched]
    symbols: dict[str, str]


class Table(NamedTuple):
    """Where in a file the table lies."""

    grid: Grid
    top: int
    key: int
    """The header's row and the names' column, from 0."""

    @property
    def headings(self) -> list[str]:
        return [_title(cell) for cell in self.grid.rows[self.top]]


def locate(grids: Sequence[Grid], names: Names, layout: Layout) -> Table:
    allowed = [grid for grid in grids if layout.worksheet in ("", grid.worksheet)]
    located = ((*_key_column(grid, names), grid) for grid in allowed)
    (matches, _), key, grid = max(located, key=lambda one: one[0], default=((0, 0), 0, Grid([])))
    if not matches:
        raise InvalidRequestError(
            "No column names an image of this collection. The sheet needs one of file names or "
            "paths, and at least one other."
        )
    if layout.header_row > len(grid.rows):
        raise InvalidRequestError(f"The sheet has only {len(grid.rows):,} rows.")
    top = layout.header_row - 1 if layout.header_row else _header_row(grid, key, names)
    table = Table(grid, top, key)
    if layout.key and layout.key not in table.headings:
        raise InvalidRequestError(f"Row {top + 1} has no heading “{layout.key}”.")
    return table._replace(key=table.headings.index(layout.key)) if layout.key else table


def read(located: Table, names: Names, layout: Layout, known: Mapping[str, Known]) -> Joined:
    grid, top, key = located
    header = grid.rows[top]
    table = {n: row for n, row in enumerate(grid.rows, 1) if n > top + 1 and row and row != header}
    columns = _columns(header, table, key, known)
    found, unmatched = _match({n: _name(row, key) for n, row in table.items()}, table, names, key)
    # A line of totals or a footnote names no image, and must not turn numbers into text.
    cells = {
        title: {n: _cell(table[n], at) for n in found.values()} for title, at in columns.items()
    }
    # Nothing but "n/a" says nothing of a new field's kind.
    cells = {t: c for t, c in cells.items() if t in known or values.has_values(c.values())}
    conventions = layout.conventions.inferred_from(column.values() for column in cells.values())
    if not conventions.decimal and grid.delimiter == "," and not _has_comma(cells.values()):
        conventions = replace(conventions, decimal=".")
    fields = {}
    for title, column in cells.items():
        kind, symbol = known.get(title) or (None, "")
        chosen = layout.kinds.get(title, kind)
        fields[title] = values.read_column(title, column, conventions, chosen, symbol)
    return Joined(
        key=_name(header, key),
        kinds={title: field.kind for title, field in fields.items()},
        rows={path: [one.values.get(n) for one in fields.values()] for path, n in found.items()},
        unmatched=unmatched,
        symbols={title: field.symbol for title, field in fields.items() if field.symbol},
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
    """Above the first image's row, the line most like a header. A title lies farther up."""
    first = next(
        n for n, row in enumerate(grid.rows) if _name(row, key) and names.find(_name(row, key))
    )
    width = sum(cell != "" for cell in grid.rows[first])

    def rank(n: int) -> tuple[int, ...]:
        row, heading = grid.rows[n], _name(grid.rows[n], key)
        words = [cell for cell in row if isinstance(cell, str) and any(map(str.isalpha, cell))]
        is_full = sum(cell != "" for cell in row) >= width
        has_digits = any(map(str.isdigit, heading))
        return (
            is_full,
            bool(heading and _KEY_HEADING.fullmatch(heading)),
            not has_digits,
            len(words),
            n,
        )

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
    for at in range(max(map(len, [header, *table.values()]))):
        title = _title(_cell(header, at))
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
    cells: Mapping[int, str], table: dict[int, list[Cell]], names: Names, key: int
) -> tuple[dict[str, int], list[Unmatched]]:
    """An image's later rows fill the gaps of its first, as under a name in merged cells."""
    found: dict[str, int] = {}
    unmatched, contested = [], {}
    for n, name in cells.items():
        paths = names.find(name) if name else []
        if len(paths) != 1:
            many = f"{len(paths)} images have this name. Give its folder and ending too."
            unmatched.append(Unmatched(n, name, many if paths else "No image has this name."))
            continue
        first = found.setdefault(paths[0], n)
        pairs = list(zip_longest(table[first], table[n], fillvalue=""))
        if all(at == key or a == b or "" in (a, b) for at, (a, b) in enumerate(pairs)):
            table[first] = [b if a == "" else a for a, b in pairs]
        else:
            contested[paths[0]] = first
            unmatched.append(
                Unmatched(
                    n, name, f"Row {first} gives this image other values, so neither is used."
                )
            )
    return {path: n for path, n in found.items() if path not in contested}, unmatched


def _has_comma(columns: Iterable[Mapping[int, Cell]]) -> bool:
    """Whether some cell is a number whose only marks are commas."""
    texts = (str(cell) for column in columns for cell in column.values())
    return any(re.fullmatch(r"\D{0,4}\d+(,\d+)+\D{0,4}", text) for text in texts)


def _title(cell: Cell) -> str:
    return " ".join(as_text(cell).split())[:100]


def _cell(row: list[Cell], at: int) -> Cell:
    return row[at] if at < len(row) else ""


def _name(row: list[Cell], at: int) -> str:
    return as_text(_cell(row, at))
