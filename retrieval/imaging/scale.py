"""Lengths in the world, and their units."""

import math
import re
import unicodedata
from typing import NamedTuple

UNITS = {"pm": 1e-12, "nm": 1e-9, "µm": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0, "km": 1e3}
_OTHER_SPELLINGS = {
    1e-10: "å angstrom ångström \\u00c5 \\u212b",
    1e-9: "nanometer nanometre",
    1e-6: "um \u03bcm \\u00b5m micron micrometer micrometre",
    1e-3: "millimeter millimetre",
    1.0: "meter metre",
    0.3048: "ft feet foot",
}
_METRES = UNITS | {word: size for size, words in _OTHER_SPELLINGS.items() for word in words.split()}


class ScaleBar(NamedTuple):
    pixels: float
    label: str


def metres_in(unit: str) -> float | None:
    unit = unicodedata.normalize("NFC", unit).strip().lower()
    return _METRES.get(unit) or (_METRES.get(unit.removesuffix("s")) if len(unit) > 4 else None)


def parse_length(text: str) -> float | None:
    """The metres of a length with its unit, such as "12.5 nm". None if it is no such thing."""
    found = re.fullmatch(r"(\d*[.,]?\d+(?:[eE][-+]?\d+)?)\s*(\D+?)(/px|/pixel)?", text.strip())
    if not found or re.fullmatch(r"[1-9]\d{0,2},\d{3}", found[1]):  # 1,000 nm is ambiguous.
        return None
    return plausible(float(found[1].replace(",", ".")) * (metres_in(found[2]) or 0))


def plausible(metres: float | None) -> float | None:
    return metres if metres and 1e-13 < metres < 1e6 else None


def in_units(metres: float) -> str:
    unit = next((u for u in reversed(UNITS) if u != "cm" and metres >= UNITS[u] * 0.9995), "pm")
    return f"{metres / UNITS[unit]:.3g} {unit}"


def scale_bar(pixel_size: float, width: int) -> ScaleBar:
    """A round length of up to a quarter of an image's width."""
    longest = pixel_size * width / 4
    decade = 10 ** math.floor(math.log10(longest))
    metres = max(step * decade for step in (1, 2, 5) if step == 1 or step * decade <= longest)
    return ScaleBar(metres / pixel_size, in_units(metres))
