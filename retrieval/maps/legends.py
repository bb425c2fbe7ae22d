"""A map's classes with their areas."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from retrieval.maps.units import SQUARE_METRES, Area


class MapClass(NamedTuple):
    id: str
    """What it is. Its name is only a label, and its number holds for one map."""
    name: str
    colour: str


OTHER = MapClass("other", "Other", "#9aa0a6")
"""Whatever has no class, such as the rest of a selection. Its number is 0."""


@dataclass(frozen=True)
class LegendEntry:
    number: int
    name: str
    colour: str
    pixels: int
    share: float
    """Of the valid pixels."""
    hectares: float | None
    """None where the size of a pixel is not known."""

    @property
    def area_m2(self) -> float | None:
        return self.hectares and self.hectares * SQUARE_METRES["ha"]

    @property
    def area(self) -> Area:
        return Area(self.pixels, self.area_m2)


def entry(number: int, name: str, colour: str, area: Area, whole: Area) -> LegendEntry:
    share = area.pixels / max(whole.pixels, 1)
    return LegendEntry(number, name, colour, area.pixels, share, area.in_unit("ha"))


def in_words(legend: Sequence[LegendEntry], unit: str) -> list[dict[str, Any]]:
    """Each entry with its share and area as people read them."""
    return [
        asdict(one) | {"share_text": f"{one.share:.1%}", "area_text": one.area.text(unit)}
        for one in legend
    ]
