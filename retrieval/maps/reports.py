"""The figures of one map or of many: totals, means by specimen, and particle sizes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from retrieval.maps import sizes, units
from retrieval.maps.legends import LegendEntry, MapClass
from retrieval.maps.summaries import Summary
from retrieval.maps.units import Area

UNFAMILIAR_SHARE = 0.3
"""An image is flagged once so much of it is unlike anything that was painted."""


@dataclass(frozen=True)
class Row:
    """One image."""

    name: str
    legend: dict[str, LegendEntry] = field(default_factory=dict)
    """By class id. Empty until the image has been classified."""
    summary: Summary | None = None
    problem: str = ""
    specimen: str = ""

    @property
    def overlap(self) -> Area:
        return sum(self.summary.overlap.values(), Area()) if self.summary else Area()

    @property
    def unfamiliar(self) -> float:
        return (self.summary and self.summary.unfamiliar) or 0

    @property
    def is_unfamiliar(self) -> bool:
        return self.unfamiliar > UNFAMILIAR_SHARE

    def counted(self, id: str) -> Area:
        """A class's area, less the ground that an earlier image has too."""
        if id not in self.legend:
            return Area()
        return self.legend[id].area - (self.summary.overlap if self.summary else {}).get(id, Area())


class Total(NamedTuple):
    kind: MapClass
    area: Area
    share: float
    overlap: Area


class Mean(NamedTuple):
    value: float
    margin: float | None
    """Half of Student's 95% interval. None for a single image."""


class Specimen(NamedTuple):
    name: str
    image_count: int
    shares: dict[str, Mean]
    counts: dict[str, Mean]
    medians: dict[str, Mean]
    """By class id: the share of an image, its number of whole particles, and their D50."""


@dataclass(frozen=True)
class Report:
    rows: Sequence[Row]
    known_classes: Mapping[int, MapClass]
    """Those whose number, name and colour hold for every image."""
    wanted_unit: str = ""

    @cached_property
    def classes(self) -> dict[int, MapClass]:
        """The known ones, and then those that were added in single images."""
        found = dict(self.known_classes)
        ids = {one.id for one in found.values()}
        for id, entry in (item for row in self.rows for item in row.legend.items()):
            if id not in ids:
                ids.add(id)
                number = next(n for n in count(entry.number) if n not in found)
                found[number] = MapClass(id, entry.name, entry.colour)
        return found

    @cached_property
    def has_scale(self) -> bool:
        return any(one.hectares is not None for row in self.rows for one in row.legend.values())

    def why_left_out(self, row: Row) -> str:
        """Of the totals. Empty if it is in them."""
        if row.problem or not (row.legend and row.summary):
            return row.problem or "Not measured yet."
        if self.has_scale and not row.summary.grid.has_scale:
            return "It has no pixel size, unlike the others."
        return ""

    @cached_property
    def included(self) -> list[Row]:
        return [row for row in self.rows if not self.why_left_out(row)]

    @cached_property
    def left_out(self) -> dict[str, str]:
        return {row.name: reason for row in self.rows if (reason := self.why_left_out(row))}

    @cached_property
    def off_the_map(self) -> dict[str, str]:
        """What a layer lacks. Pixel coordinates have no place in one that is on the Earth."""
        placed = [bool(row.summary and row.summary.bounds) for row in self.included]
        unplaced = (row.name for row, on in zip(self.included, placed, strict=True) if not on)
        return self.left_out | dict.fromkeys(
            unplaced if any(placed) else (), "It has no georeference on the Earth."
        )

    @cached_property
    def unfamiliar(self) -> list[Row]:
        """The images that are unlike anything that was painted, the least alike first."""
        flagged = [row for row in self.rows if row.is_unfamiliar and not row.problem]
        return sorted(flagged, key=lambda row: -row.unfamiliar)

    @cached_property
    def overlap(self) -> Area:
        return sum((row.overlap for row in self.included), Area())

    @cached_property
    def whole(self) -> Area:
        return sum((one.whole for one in self._summaries), Area()) - self.overlap

    @cached_property
    def totals(self) -> list[Total]:
        found = []
        for kind in self.classes.values():
            area = sum((row.counted(kind.id) for row in self.included), Area())
            overlap = sum((one.overlap.get(kind.id, Area()) for one in self._summaries), Area())
            found.append(Total(kind, area, self._share(area), overlap))
        return found

    @cached_property
    def unit(self) -> str:
        if self.included:
            return units.area_unit(self.whole, self.wanted_unit)
        known = [one.area for row in self.rows for one in row.legend.values()]
        return units.area_unit(sum(known, Area()), self.wanted_unit)

    @cached_property
    def length_unit(self) -> tuple[str, float]:
        """For particles, with its metres. It fits one that is ten pixels wide."""
        sides = [one.metres_per_pixel for one in self._summaries if one.metres_per_pixel]
        return units.length_unit(10 * float(np.median(sides))) if sides else (units.PIXELS, 1.0)

    @cached_property
    def particles(self) -> list[tuple[MapClass, sizes.Sizes]]:
        """Each measured class's, from all images together."""
        return [
            (kind, sizes.pooled(parts))
            for kind in self.classes.values()
            if (
                parts := [
                    one.particles[kind.id] for one in self._summaries if kind.id in one.particles
                ]
            )
        ]

    @cached_property
    def particle_problems(self) -> dict[str, str]:
        """The images whose particles could not be measured, with the reasons."""
        measured = ((row.name, row.summary) for row in self.included)
        return {
            name: one.particle_problem for name, one in measured if one and one.particle_problem
        }

    @cached_property
    def specimens(self) -> list[Specimen]:
        """Each image is one field of view."""
        groups = defaultdict(list)
        for row in self.included:
            groups[row.specimen].append(row)
        return [self._specimen(name, rows) for name, rows in sorted(groups.items())]

    def _specimen(self, name: str, rows: list[Row]) -> Specimen:
        shares, counts, medians = {}, {}, {}
        measured = [row.summary for row in rows if row.summary]
        for id in (kind.id for kind in self.classes.values()):
            shares[id] = mean([row.legend[id].share if id in row.legend else 0 for row in rows])
            parts = [one.particles[id] for one in measured if id in one.particles]
            if parts:
                counts[id] = mean([part.count for part in parts])
            if middles := [part.percentiles()[1] for part in parts if part.count]:
                medians[id] = mean(middles)
        return Specimen(name, len(rows), shares, counts, medians)

    def _share(self, area: Area) -> float:
        """One image's is that of its pixels, as in its legend. Several may differ in pixel size."""
        if len(self.included) == 1:
            return area.pixels / max(self.whole.pixels, 1)
        return area.size / (self.whole.size or 1)

    @cached_property
    def _summaries(self) -> list[Summary]:
        return [row.summary for row in self.included if row.summary]


def mean(values: Sequence[float]) -> Mean:
    if len(values) == 1:
        return Mean(values[0], None)
    error = np.std(values, ddof=1) / len(values) ** 0.5
    return Mean(float(np.mean(values)), float(stdtrit(len(values) - 1, 0.975) * error))


def by_id(legend: Sequence[LegendEntry], classes: Mapping[int, MapClass]) -> dict[str, LegendEntry]:
    """Entries that are one class are added up."""
    found: dict[str, LegendEntry] = {}
    for entry in legend:
        id = classes[entry.number].id
        if first := found.get(id):
            area, share = first.area + entry.area, first.share + entry.share
            entry = replace(first, pixels=area.pixels, share=share, hectares=area.in_unit("ha"))
        found[id] = entry
    return found
