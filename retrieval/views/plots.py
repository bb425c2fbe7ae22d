"""Coordinates for the SVG plots that the templates draw."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from retrieval.maps.sizes import PERCENTILES, Sizes
from retrieval.texture.measures import Measures

_HEIGHT = 64


@dataclass(frozen=True)
class DirectionPlot:
    """One unit across is a degree; y runs down from 0, the highest peak, to 64."""

    orientation: int
    line: str
    mean: float


def direction_plot(measures: Measures) -> DirectionPlot | None:
    if measures.orientation is None:
        return None
    y = (_HEIGHT * (1 - measures.rose)).tolist()
    return DirectionPlot(
        orientation=round(measures.orientation) % 180,
        line=polyline(enumerate([*y, y[0]])),
        mean=round(sum(y) / len(y), 1),
    )


def rose(measures: Measures) -> str:
    """The strength of lines in each direction, as a shape around the origin with a radius of 50."""
    radii = 50 * np.sqrt(np.tile(measures.rose, 2))
    angles = np.radians(np.arange(360))
    return polyline(zip(radii * np.cos(angles), -radii * np.sin(angles), strict=True))


def precision_line(precisions: list[float]) -> str:
    """Percentages at even steps of recall, in a box 160 wide and 100 high."""
    step = 160 / (len(precisions) - 1)
    return polyline((place * step, 100 - value) for place, value in enumerate(precisions))


@dataclass(frozen=True)
class Histogram:
    """In a box 200 wide and 64 high, with diameters on a logarithmic axis."""

    bars: list[tuple[str, str]]
    """Each one's corners, and what it counts."""
    marks: list[tuple[str, str, int]]
    """The place of each percentile, and of its label."""
    ticks: list[tuple[str, str]]
    highest: int


def histogram(sizes: Sizes, metres_per_unit: float) -> Histogram | None:
    if not (bins := sizes.histogram()):
        return None
    first, last, highest = bins[0][0], bins[-1][1], max(count for _, _, count in bins)

    def x(diameter: float) -> float:
        return float(200 * np.log(diameter / first) / np.log(last / first))

    def text(diameter: float) -> str:
        return f"{float(f'{diameter / metres_per_unit:.3g}'):,g}"

    bars = []
    for start, end, count in bins:
        left, right, top = x(start) + 0.4, x(end) - 0.4, _HEIGHT * (1 - count / highest)
        corners = polyline([(left, _HEIGHT), (left, top), (right, top), (right, _HEIGHT)])
        bars.append((corners, f"{text(start)} to {text(end)}: {count:,}"))
    places = list(map(x, sizes.percentiles()))
    # Labels that would collide move outward from the middle one.
    labels = min(places[0], places[1] - 14), places[1], max(places[2], places[1] + 14)
    marks = [
        (f"{at:.1f}", f"{label:.1f}", n)
        for at, label, n in zip(places, labels, PERCENTILES, strict=True)
    ]
    ticks = [(f"{x(one):.1f}", text(one)) for one in np.geomspace(first, last, 6).tolist()]
    return Histogram(bars, marks, ticks, highest)


def polyline(points: Iterable[tuple[float, float]]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
