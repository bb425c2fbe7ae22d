"""Areas, and the units that people read them in."""

import math
from typing import Literal

from msgspec import Struct

Unit = Literal["", "nm²", "µm²", "mm²", "cm²", "m²", "ha", "acres", "km²"]
"""Empty for one that fits."""
SQUARE_METRES = {
    "nm²": 1e-18,
    "µm²": 1e-12,
    "mm²": 1e-6,
    "cm²": 1e-4,
    "m²": 1.0,
    "ha": 1e4,
    "acres": 4046.8564224,
    "km²": 1e6,
}
PIXELS = "px"
_FITTING = {"km²": 1e8, "ha": 1e4, "m²": 1.0, "mm²": 1e-6, "µm²": 1e-12, "nm²": 0.0}
"""The square metres from which a whole map is shown in each."""
_LENGTHS = {"m": 1.0, "mm": 1e-3, "µm": 1e-6, "nm": 1e-9}


class Area(Struct, frozen=True):
    pixels: int = 0
    square_metres: float | None = 0.0
    """None where the size of a pixel is not known."""

    def __add__(self, other: Area) -> Area:
        if self.square_metres is None or other.square_metres is None:
            return Area(self.pixels + other.pixels, None)
        return Area(self.pixels + other.pixels, self.square_metres + other.square_metres)

    def __sub__(self, other: Area) -> Area:
        left = self + Area(-other.pixels, other.square_metres and -other.square_metres)
        return left if left.pixels else Area(0, left.square_metres and 0.0)

    @property
    def size(self) -> float:
        """Square metres, or else pixels."""
        return self.pixels if self.square_metres is None else self.square_metres

    def in_unit(self, unit: str) -> float | None:
        if unit == PIXELS:
            return self.pixels
        return self.square_metres and self.square_metres / SQUARE_METRES[unit]

    def text(self, unit: str) -> str:
        value = self.in_unit(unit)
        if value is None or unit == PIXELS:
            return f"{self.pixels:,} {PIXELS}"
        return f"{rounded(value)[0]} {unit}"


def area_unit(whole: Area, wanted: str = "") -> str:
    """One unit for all of a map's classes, so that they compare at a glance."""
    if whole.square_metres is None:
        return PIXELS
    return wanted or next(unit for unit, least in _FITTING.items() if whole.size >= least)


def length_unit(metres: float) -> tuple[str, float]:
    """The unit in which a length is from 1 to 1,000, and its metres."""
    return next(((unit, size) for unit, size in _LENGTHS.items() if metres >= size), ("nm", 1e-9))


def rounded(value: float, *others: float, decimals: int = 2) -> list[str]:
    """With so many decimals, or more to show three digits of the first. Large ones have none."""
    first = value or max(others, default=0)
    decimals = (
        max(decimals if abs(first) < 10_000 else 0, 2 - math.floor(math.log10(abs(first))))
        if first
        else 0
    )
    return [f"{one:,.{decimals}f}" if decimals < 9 else f"{one:.2e}" for one in (value, *others)]
