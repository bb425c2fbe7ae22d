"""Reading a column as numbers, dates or text, by the conventions that the whole sheet shows."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import product
from typing import Any, Literal, NamedTuple

from retrieval.errors import InvalidRequestError
from retrieval.imaging import scale
from retrieval.sheets import dates
from retrieval.sheets.cells import Amount, Cell

Kind = Literal["text", "number", "date"]
Value = str | float
"""A date is text, as 2027-01-31."""

BLANKS = {"", "-", "\u2013", "\u2014", "n/a", "#n/a", "na", "nan", "null", "none", "?"}
_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_CURRENCIES = ("$", "€", "£", "¥", "₹", "zł", "kr", "USD", "EUR", "GBP", "CHF")
_UNITS = "% ‰ ° °C °F Å um µm μm pm nm mm cm m km ft m² cm² mm² ha mg g kg kV MPa GPa HV ppm px"
_SYMBOL = "|".join(map(re.escape, (*_CURRENCIES, *_UNITS.split())))
_WITH_SYMBOL = re.compile(rf"(-?)({_SYMBOL})\s?(.+)|(.+?)\s?({_SYMBOL})")
_DATE_HEADING = re.compile(
    r"\b(date[ds]?|datum|fecha)\b|^(day|received|added|created|taken|acquired|expiry)( on| at)?$"
)
_VERSION_HEADING = re.compile(r"\b(version|revision|rev|firmware)$")


class UnclearCellError(InvalidRequestError):
    def __init__(self, row: int, reason: str) -> None:
        super().__init__(f"Row {row}: {reason}")
        self.row, self.reason = row, reason


@dataclass(frozen=True)
class Conventions:
    """Each is empty while it is unknown."""

    decimal: str = ""
    """A point or a comma."""
    dates: str = ""
    """One of `dates.ORDERS`, as a person chose it."""
    century: str = ""
    """Of two-digit years that could be either."""
    shown_order: str = ""
    """The order that some column has to be in."""

    def inferred_from(self, columns: Iterable[Iterable[Cell]]) -> Conventions:
        """With what is unknown filled in, where some cell can be read in only one way."""
        marks, orders = set(), set()
        for column in columns:
            texts = {cell for cell in column if isinstance(cell, str) and not _is_blank(cell)}
            marks |= _only_way(texts, _amount, ".,")
            orders |= _only_way(texts, lambda text, order: _date(text, order, "2000"), dates.ORDERS)
        return replace(
            self,
            decimal=self.decimal or (marks.pop() if len(marks) == 1 else ""),
            shown_order=orders.pop() if len(orders) == 1 else "",
        )


class Read(NamedTuple):
    kind: Kind
    values: dict[int, Value]
    """By row number, those that are not empty."""
    symbol: str = ""


def read_column(
    name: str,
    cells: Mapping[int, Cell],
    conventions: Conventions,
    kind: Kind | None = None,
    symbol: str = "",
) -> Read:
    """Its kind is found unless it is given. Lengths are converted to the unit `symbol`."""
    filled = {row: cell for row, cell in cells.items() if not _is_blank(cell)}
    if kind != "text":
        heading = name.lower().replace("_", " ")
        is_dated = kind == "date" or bool(_DATE_HEADING.search(heading))
        readers = {
            "date": lambda: Read("date", _dates(name, filled, conventions, is_dated)),
            "number": lambda: _numbers(name, filled, conventions, symbol),
        }
        for tried in (
            [kind] if kind else ["number"] if _VERSION_HEADING.search(heading) else readers
        ):
            try:
                return readers[tried]()
            except _OtherKindError as error:
                if kind:
                    cell = as_text(filled[error.row])
                    reason = f"“{cell}” cannot be read as a {kind} of the field “{name}”."
                    raise UnclearCellError(error.row, reason) from None
    return Read("text", {row: as_text(cell) for row, cell in cells.items() if cell != ""})


def has_values(cells: Iterable[Cell]) -> bool:
    return not all(map(_is_blank, cells))


def as_text(cell: Cell) -> str:
    if isinstance(cell, Amount):
        return with_symbol(*cell)
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return unicodedata.normalize("NFC", str(cell)).replace("\r\n", "\n")


def with_symbol(value: Value, symbol: str) -> str:
    if len(symbol) == 1 and symbol in _CURRENCIES:
        return f"{symbol}{as_text(value)}"
    return f"{as_text(value)}{'' if symbol in ('', '%', '‰', '°') else ' '}{symbol}"


class _OtherKindError(Exception):
    def __init__(self, row: int) -> None:
        self.row = row


def _numbers(name: str, cells: Mapping[int, Cell], conventions: Conventions, symbol: str) -> Read:
    marks = conventions.decimal or ".,"
    ways = _whole(cells, [partial(_amount, decimal=mark) for mark in marks])
    amounts = ways[0]
    symbol = symbol or next((one.symbol for one in amounts.values() if one.symbol), "")
    is_mixed = len({one.symbol for one in amounts.values()} - {""}) > 1
    values: dict[int, Value] = {}
    for row, (number, own) in amounts.items():
        if own == symbol or not (own or is_mixed):
            values[row] = number
        elif (metres := scale.metres_in(own)) and (unit := scale.metres_in(symbol)):
            values[row] = float(f"{number * metres / unit:.13g}")
        else:
            raise _OtherKindError(row)
    _refuse_if_unclear(name, cells, ways, "the decimal mark")
    return Read("number", values, symbol)


def _dates(
    name: str, cells: Mapping[int, Cell], conventions: Conventions, is_dated: bool
) -> dict[int, Value]:
    def ways(orders: Sequence[str], centuries: Sequence[str]) -> list[dict[int, Value]]:
        options = {"is_chosen": bool(conventions.dates), "is_dated": is_dated}
        pairs = product(orders, centuries)
        return _whole(cells, [partial(_date, order=o, century=c, **options) for o, c in pairs])

    orders = [conventions.dates] if conventions.dates else dates.ORDERS
    centuries = [conventions.century] if conventions.century else dates.CENTURIES
    # With points, and nothing to say otherwise, the day comes first.
    has_points = all("." in str(cell) for cell in cells.values())
    likely = conventions.shown_order or ("day-first" if has_points else "")
    if likely and not conventions.dates:
        with suppress(_OtherKindError):
            ways([likely], centuries)
            orders = [likely]
    _refuse_if_unclear(name, cells, ways(orders, centuries[-1:]), "the order of day and month")
    _refuse_if_unclear(name, cells, found := ways(orders, centuries), "the century")
    return found[0]


def _whole(cells: Mapping[int, Cell], readers: Sequence[Callable[[Cell], Any]]) -> list[Any]:
    """The values under each reader that can read all the cells. It raises if none can."""
    ways, failed_rows = [], []
    for read in readers:
        values = {}
        for row, cell in cells.items():
            if (value := read(cell)) is None:
                failed_rows.append(row)
                break
            values[row] = value
        else:
            ways.append(values)
    if not ways:
        raise _OtherKindError(max(failed_rows))
    return ways


def _refuse_if_unclear(
    name: str, cells: Mapping[int, Cell], ways: Sequence[Mapping[int, Cell]], option: str
) -> None:
    for row, cell in cells.items() if len(ways) > 1 else ():
        if len(readings := dict.fromkeys(as_text(way[row]) for way in ways)) > 1:
            reason = f"“{cell}” under “{name}” could be {' or '.join(readings)}. Choose {option}."
            raise UnclearCellError(row, reason)


def _only_way(texts: set[str], read: Callable[..., object], ways: Iterable[str]) -> set[str]:
    fitting = {way for way in ways if all(read(text, way) is not None for text in texts)}
    return fitting if len(fitting) == 1 else set()


def _amount(cell: Cell, decimal: str) -> Amount | None:
    if isinstance(cell, Amount):
        return cell
    symbol = ""
    if isinstance(cell, str) and (found := _WITH_SYMBOL.fullmatch(cell)):
        sign, before, rest, start, after = found.groups()
        if before and before not in _CURRENCIES:
            return None
        cell, symbol = (sign + rest, before) if before else (start, after)
    number = _number(cell, decimal)
    return None if number is None else Amount(number, re.sub("^[u\u03bc]m$", "µm", symbol))


def _date(
    cell: Cell, order: str, century: str, is_chosen: bool = False, is_dated: bool = False
) -> str | None:
    if isinstance(cell, date | Amount):
        return cell.isoformat() if isinstance(cell, date) else None
    if is_dated and (days := _number(cell, ".") or _number(cell, ",")):
        return dates.of_serial(days)
    return dates.parse(str(cell), order, century, is_chosen=is_chosen, is_dated=is_dated)


def _is_blank(cell: Cell) -> bool:
    return isinstance(cell, str) and (cell.lower() in BLANKS or bool(_ERROR.fullmatch(cell)))


def _number(cell: str | float | date, decimal: str) -> float | None:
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
