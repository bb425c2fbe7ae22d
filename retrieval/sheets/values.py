"""Reading a column as numbers, dates or text, by the conventions that the whole sheet shows."""

import calendar
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Literal

from retrieval.errors import InvalidRequestError
from retrieval.sheets.grids import Cell

Kind = Literal["text", "number", "date"]
Value = str | float
"""A date is text, as 2027-01-31."""

BLANKS = {"", "-", "\u2013", "\u2014", "n/a", "#n/a", "na", "nan", "null", "none", "?"}
_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_TIME = r"(?:[T ,]+\d{1,2}:\d\d.*)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.](\d\d?)[-/.](\d\d?){_TIME}", re.ASCII)
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}|\d\d){_TIME}", re.ASCII)
_WITH_MONTH = re.compile(
    r"(?:(\d\d?)\.?[- ])?([a-z]{3})[a-z]*\.?(?: (\d\d?),?)?[- ](\d{4}|\d\d)", re.ASCII
)
_MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_abbr)}


@dataclass(frozen=True)
class Conventions:
    decimal: str = ""
    """A point or a comma. Empty while unknown."""
    day_first: bool | None = None

    @classmethod
    def chosen(cls, decimal: str, dates: str) -> "Conventions":
        return cls(decimal, {"day-first": True, "month-first": False}.get(dates))

    def inferred_from(self, columns: Iterable[Iterable[Cell]]) -> "Conventions":
        """With what is unknown filled in, where some cell can be read in only one way."""
        marks, orders = set(), set()
        for column in columns:
            texts = {cell for cell in column if isinstance(cell, str) and not _is_blank(cell)}
            marks |= _only_way(texts, _number, (".", ","))
            orders |= _only_way(texts, _date, (True, False))
        day_first = orders.pop() if len(orders) == 1 else None
        return replace(
            self,
            decimal=self.decimal or (marks.pop() if len(marks) == 1 else ""),
            day_first=day_first if self.day_first is None else self.day_first,
        )


def read_column(
    name: str, cells: Mapping[int, Cell], conventions: Conventions, kind: Kind | None = None
) -> tuple[Kind, dict[int, Value]]:
    """A column's kind, unless that is given, and by row number its values that are not empty."""
    filled = {row: cell for row, cell in cells.items() if not _is_blank(cell)}
    marks = [conventions.decimal] if conventions.decimal else [".", ","]
    orders = [True, False] if conventions.day_first is None else [conventions.day_first]
    ways: dict[Kind, list[dict[int, Value | None]]] = {
        "number": [{row: _number(cell, mark) for row, cell in filled.items()} for mark in marks],
        "date": [{row: _date(cell, order) for row, cell in filled.items()} for order in orders],
    }
    for tried in ways if kind is None and filled else ways.keys() & {kind}:
        whole = [way for way in ways[tried] if None not in way.values()]
        if whole:
            _refuse_if_unclear(name, filled, whole[0], whole[-1], tried)
            return tried, {row: value for row, value in whole[0].items() if value is not None}
        if kind:
            row = next(row for row, value in ways[tried][0].items() if value is None)
            raise InvalidRequestError(
                f"Row {row}: “{name}” holds {kind}s, and “{filled[row]}” is none."
            )
    return "text", {row: as_text(cell) for row, cell in cells.items() if cell != ""}


def as_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return unicodedata.normalize("NFC", str(cell)).replace("\r\n", "\n")


def _refuse_if_unclear(
    name: str,
    cells: Mapping[int, Cell],
    one: Mapping[int, object],
    other: Mapping[int, object],
    kind: Kind,
) -> None:
    for row, cell in cells.items():
        if one[row] != other[row]:
            option = "the decimal mark" if kind == "number" else "the order of day and month"
            raise InvalidRequestError(
                f"Row {row}: “{cell}” under “{name}” could be {one[row]} or {other[row]}. "
                f"Choose {option}, and import the sheet again."
            )


def _only_way(
    texts: set[str], read: Callable[..., object], ways: tuple[object, object]
) -> set[Any]:
    fitting = {way for way in ways if all(read(text, way) is not None for text in texts)}
    return fitting if len(fitting) == 1 else set()


def _is_blank(cell: Cell) -> bool:
    return isinstance(cell, str) and (cell.lower() in BLANKS or bool(_ERROR.fullmatch(cell)))


def _number(cell: Cell, decimal: str) -> float | None:
    if not isinstance(cell, str):
        return None if isinstance(cell, date) else float(cell)
    group = "[. '\u2019]" if decimal == "," else "[, '\u2019]"
    # A leading zero, or more digits than a float holds, marks a code.
    whole = rf"(0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}({group}\d{{3}}){{1,4}})"
    text = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    text = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", text)  # as accountants write it
    if not re.fullmatch(
        rf"[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]\d{{1,3}})?", text, re.ASCII
    ):
        return None
    number = float(re.sub(group, "", text).replace(",", "."))
    return number if math.isfinite(number) else None


def _date(cell: Cell, day_first: bool) -> str | None:
    if not isinstance(cell, str):
        return cell.isoformat() if isinstance(cell, date) else None
    if found := _YEAR_FIRST.fullmatch(cell):
        year, month, day = map(int, found.groups())
    elif found := _YEAR_LAST.fullmatch(cell):
        day, month = (int(found[n]) for n in ((1, 3) if day_first or found[2] == "." else (3, 1)))
        year = int(found[4])
    elif (found := _WITH_MONTH.fullmatch(cell.lower())) and (found[1] or found[3]):
        day, month, year = int(found[1] or found[3]), _MONTHS.get(found[2], 0), int(found[4])
    else:
        return None
    if year < 100:  # POSIX's rule for two digits
        year += 2000 if year < 69 else 1900
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        return None
