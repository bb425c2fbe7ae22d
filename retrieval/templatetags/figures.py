"""A report's numbers, as people read them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from django import template

from retrieval.maps import units
from retrieval.maps.accuracy import Estimate
from retrieval.maps.reports import Mean

register = template.Library()
_NONE = "\N{EN DASH}"


@register.filter
def at(items: Mapping[Any, Any] | Sequence[Any], key: Any) -> Any:
    return items.get(key) if isinstance(items, Mapping) else items[key]


@register.filter
def area(value: units.Area, unit: str) -> str:
    return value.text(unit)


@register.filter
def percent(share: float | Estimate | Mean | None) -> str:
    return _with_margin(share, lambda value: f"{100 * value:.1f}", "%")


@register.filter
def size(value: float | Estimate | None, unit: str) -> str:
    """Of square metres or pixels."""
    if unit == units.PIXELS:
        return _with_margin(value, "{:,.0f}".format, f" {unit}")
    return _with_margin(
        value, lambda one: units.rounded(one / units.SQUARE_METRES[unit]), f" {unit}"
    )


@register.filter
def distance(value: float | Mean | None, unit: tuple[str, float]) -> str:
    name, metres = unit
    return _with_margin(value, lambda one: units.rounded(one / metres), f" {name}")


@register.filter
def distances(values: Sequence[float], unit: tuple[str, float]) -> str:
    name, metres = unit
    return " · ".join(units.rounded(value / metres) for value in values) + f" {name}"


@register.filter
def number(value: float | Mean | None) -> str:
    return _with_margin(value, "{:,.1f}".format, "")


def _with_margin(
    figure: float | Estimate | Mean | None, text: Callable[[float], str], ending: str
) -> str:
    if figure is None:
        return _NONE
    parts = figure if isinstance(figure, tuple) else [figure]
    return " ± ".join(text(part) for part in parts if part is not None) + ending
