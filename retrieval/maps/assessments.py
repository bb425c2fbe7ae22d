"""From checked points to what a report says of a map's accuracy."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec import Struct

from retrieval.maps import accuracy
from retrieval.maps.accuracy import MIN_POINTS, Accuracy, Check, Estimate
from retrieval.maps.legends import MapClass

MAX_UNCHECKED = 0.05
"""The share of a map that may lie in classes with too few points."""


class Coverage(Struct, frozen=True):
    """One image's areas by class id, in square metres or else pixels."""

    strata: dict[str, float]
    """What was not painted when the sample was drawn."""
    unpainted: dict[str, float]
    painted: dict[str, float]


@dataclass(frozen=True)
class Findings:
    classes: list[MapClass]
    accuracy: Accuracy | None
    """None until there are enough points."""
    mapped: list[float]
    adjusted: list[Estimate]
    """Each class's area as it is mapped, and as the checks estimate it."""
    lacking: list[MapClass]
    """The classes with too few points. Their areas are taken as they are mapped."""
    point_count: int = 0


def assess(
    checks: Sequence[Check], coverages: Sequence[Coverage], classes: Sequence[MapClass]
) -> Findings:
    """The checks speak for what was not painted. Painted ground is added to its own class."""
    strata = _summed(one.strata for one in coverages)
    unpainted = _summed(one.unpainted for one in coverages)
    painted = _summed(one.painted for one in coverages)
    present = {*unpainted, *painted, *(check.true for check in checks if check.mapped)}
    classes = [one for one in classes if one.id in present]
    mapped = [unpainted.get(one.id, 0) + painted.get(one.id, 0) for one in classes]
    counts = Counter(check.stratum for check in checks)
    unchecked = {id: area for id, area in strata.items() if counts[id] < MIN_POINTS}
    lacking = [one for one in classes if one.id in unchecked]
    checks = [check for check in checks if check.stratum not in unchecked]
    point_count = sum(bool(check.mapped) for check in checks)
    if not point_count or sum(unchecked.values()) > MAX_UNCHECKED * sum(strata.values()):
        return Findings(classes, None, mapped, [], lacking)
    sampled = {id: area for id, area in strata.items() if id not in unchecked}
    found = accuracy.estimate(checks, sampled, [one.id for one in classes])
    as_mapped = {id: min(area, unpainted.get(id, 0)) for id, area in unchecked.items()}
    ground, known = sum(unpainted.values()) - sum(as_mapped.values()), _summed([painted, as_mapped])
    adjusted = [
        Estimate(known.get(one.id, 0) + ground * share.value, ground * share.margin)
        for one, share in zip(classes, found.shares, strict=True)
    ]
    return Findings(classes, found, mapped, adjusted, lacking, point_count)


def _summed(parts: Iterable[dict[str, float]]) -> dict[str, float]:
    total: dict[str, float] = {}
    for part in parts:
        for id, area in part.items():
            total[id] = total.get(id, 0) + area
    return {id: area for id, area in total.items() if area}
