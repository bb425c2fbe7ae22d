"""A report's numbers, as people read them."""

from collections.abc import Mapping, Sequence
from typing import Any

from django import template

from retrieval.maps import units
from retrieval.maps.accuracy import Estimate
from retrieval.maps.reports import Mean

register = template.Library()
Figure = float | Estimate | Mean | None


@register.filter
def at(items: Mapping[Any, Any] | Sequence[Any], key: Any) -> Any:
    return items.get(key) if isinstance(items, Mapping) else items[key]


@register.filter
def area(value: units.Area, unit: str) -> str:
    return value.text(unit)


@register.filter
def percent(share: Figure) -> str:
    return _joined([f"{part:.1f}" for part in _parts(share, 0.01)], "%")


@register.filter
def chance(share: float) -> str:
    """Rounded down, so that what is not sure never shows as 100%."""
    return f"{min(int(100 * share), 99)}%"


@register.filter
def number(value: Figure) -> str:
    return _joined([f"{part:,.1f}" for part in _parts(value)])


@register.filter
def size(value: float | Estimate, unit: str) -> str:
    """Of square metres or pixels."""
    if unit == units.PIXELS:
        return _joined([f"{part:,.0f}" for part in _parts(value)], f" {unit}")
    return _joined(units.rounded(*_parts(value, units.SQUARE_METRES[unit])), f" {unit}")


@register.filter
def distance(value: Figure, unit: tuple[str, float]) -> str:
    name, metres = unit
    parts = _parts(value, metres)
    return _joined(units.rounded(*parts, decimals=0) if parts else [], f" {name}")


@register.filter
def distances(values: Sequence[float], unit: tuple[str, float]) -> str:
    name, metres = unit
    return " · ".join(units.rounded(one / metres, decimals=0)[0] for one in values) + f" {name}"


def _parts(figure: Figure, unit: float = 1) -> list[float]:
    """Its value and its margin, as far as it has them."""
    parts = figure if isinstance(figure, tuple) else [figure]
    return [part / unit for part in parts if part is not None]


def _joined(parts: list[str], ending: str = "") -> str:
    return " ± ".join(parts) + ending if parts else "\N{EN DASH}"
