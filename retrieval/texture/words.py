"""Measures in plain words."""

from bisect import bisect
from typing import NamedTuple

from retrieval.texture.measures import Measures

_AXIS_TOLERANCE = 10
"""Degrees."""


class Reading(NamedTuple):
    label: str
    words: str
    figure: str


def in_words(measures: Measures) -> list[Reading]:
    if measures.orientation is None:
        return [Reading("Texture", "None: the image is flat", "no direction")]
    angle = measures.orientation
    slope = _slope(angle) if measures.directionality else "Hardly any"
    directions = ("No clear direction", "Several directions", "A few directions", "One direction")
    # The words of the paper's Table III, whose overlapping ranges are split in the middle.
    regularities = ("Irregular", "Slightly regular", "Near regular", "Regular")
    return [
        Reading("Grain direction", slope, f"{angle:.0f}°"),
        Reading(
            "Directionality",
            directions[bisect((0.3, 0.7, 0.95), measures.directionality)],
            f"{measures.directionality:.2f}",
        ),
        Reading(
            "Regularity",
            regularities[bisect((0.25, 0.5, 0.75), measures.regularity)],
            f"{measures.regularity:.2f}",
        ),
        Reading(
            "Coarseness",
            ("Fine", "Medium", "Coarse")[bisect((0.055, 0.11), measures.coarseness)],
            f"about {1 / measures.coarseness:.0f} across",
        ),
    ]


def colour_difference(distance: float) -> str:
    """Words for a CIE76 difference."""
    words = ("Nearly the same", "Close", "Different", "Very different")
    return words[bisect((4, 10, 25), distance)]


def _slope(angle: float) -> str:
    if min(angle, 180 - angle) <= _AXIS_TOLERANCE:
        return "Horizontal"
    if abs(angle - 90) <= _AXIS_TOLERANCE:
        return "Vertical"
    return "Rising to the right" if angle < 90 else "Falling to the right"
