"""Dates as people and spreadsheets write them."""

import calendar
import re
from contextlib import suppress
from datetime import date, timedelta

ORDERS = ("day-first", "month-first", "year-first")
CENTURIES = ("1900", "2000")
_PLANNING_YEARS = 10
"""Two digits that are at most this far ahead are of this century."""
_PIVOT = 69
"""From here on they are of the last, as POSIX has it."""
_TIME = r"(?:[T ,]+\d{1,2}:\d\d.*)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.](\d\d?)[-/.](\d\d?){_TIME}", re.ASCII)
_IN_DIGITS = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}|\d\d){_TIME}", re.ASCII)
_DAY = r"(\d\d?)(?:st|nd|rd|th|\.)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_WITH_MONTH = re.compile(
    rf"{_WEEKDAY}(?:{_DAY}[- ](?:of )?)?([a-z]+)\.?(?: {_DAY})?,?[- ](\d{{4}}|\d\d){_TIME}",
    re.ASCII,
)
_MONTHS = {"sept": 9} | {
    name.lower(): number
    for names in (calendar.month_abbr, calendar.month_name)
    for number, name in enumerate(names)
}
_SERIAL_START = date(1899, 12, 30)
SERIALS = range(18_264, 73_051)
"""The days that a spreadsheet counts from 1950 to 2099."""


def parse(text: str, order: str, century: str, *, is_chosen: bool, is_dated: bool) -> str | None:
    """As 2027-01-31. Unless the order `is_chosen`, only dashes allow a short year to come first."""
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day = map(int, found.groups())
    elif found := _IN_DIGITS.fullmatch(text):
        first, mark, second, last = found.groups()
        if mark == "." and len(first + second + last) < 6 and not is_dated:  # a version
            return None
        may_start_with_year = len(first) == len(last) == 2 and (mark == "-" or is_chosen)
        if order == "year-first" and not may_start_with_year:
            return None
        parts = {"day-first": (last, second, first), "month-first": (last, first, second)}
        year, month, day = map(int, parts.get(order, (first, second, last)))
    elif (found := _WITH_MONTH.fullmatch(text.lower())) and (found[1] or found[3]):
        day, month, year = int(found[1] or found[3]), _MONTHS.get(found[2], 0), int(found[4])
    else:
        return None
    if year < 100:
        is_near = 2000 + year <= date.today().year + _PLANNING_YEARS
        year += 2000 if is_near else 1900 if year >= _PIVOT else int(century)
    with suppress(ValueError):
        return date(year, month, day).isoformat()
    return None


def of_serial(days: float) -> str | None:
    return (_SERIAL_START + timedelta(int(days))).isoformat() if int(days) in SERIALS else None
