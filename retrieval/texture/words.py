"""Measures in plain words."""

from bisect import bisect
from typing import NamedTuple

from retrieval.texture.grain import MIN_DIRECTIONALITY
from retrieval.texture.measures import Measures

_AXIS_TOLERANCE = 10
"""Degrees."""
_REGULARITY_BOUNDS = (0.25, 0.5, 0.75)
"""From Table III of Hejazi and Ho, with its overlapping ranges split in the middle."""
# Where one word gives way to the next. They affect only the wording.
_DIRECTIONALITY_BOUNDS = (MIN_DIRECTIONALITY, 0.5, 0.8)
_COARSENESS_BOUNDS = (0.055, 0.11)
_COLOUR_BOUNDS = (4, 10, 25)


class Reading(NamedTuple):
    label: str
    words: str
    figure: str


def in_words(measures: Measures) -> list[Reading]:
    if measures.is_flat:
        return [Reading("Texture", "None: the image is flat", "no direction")]
    angle = measures.orientation
    slope = ("None", "") if angle is None else (_slope(angle), f"{round(angle) % 180}°")
    directions = ("No clear direction", "Slight", "Clear", "Strong")
    regularities = ("Irregular", "Slightly regular", "Near regular", "Regular")
    return [
        Reading("Grain direction", *slope),
        Reading(
            "Directionality",
            directions[bisect(_DIRECTIONALITY_BOUNDS, measures.directionality)],
            f"{measures.directionality:.2f}",
        ),
        Reading(
            "Regularity",
            regularities[bisect(_REGULARITY_BOUNDS, measures.regularity)],
            f"{measures.regularity:.2f}",
        ),
        Reading(
            "Coarseness",
            ("Fine", "Medium", "Coarse")[bisect(_COARSENESS_BOUNDS, measures.coarseness)],
            f"about {1 / measures.coarseness:.0f} across",
        ),
    ]


def colour_difference(distance: float) -> str:
    """Words for a CIE76 difference."""
    words = ("Nearly the same", "Close", "Different", "Very different")
    return words[bisect(_COLOUR_BOUNDS, distance)]


def _slope(angle: float) -> str:
    if min(angle, 180 - angle) <= _AXIS_TOLERANCE:
        return "Horizontal"
    if abs(angle - 90) <= _AXIS_TOLERANCE:
        return "Vertical"
    return "Rising to the right" if angle < 90 else "Falling to the right"
