"""A map's accuracy and its classes' true areas, from a stratified random sample.

The estimators are those of Olofsson et al. (2014), in Stehman's (2014) form. That lets the strata
differ from the map's classes, so a sample stays valid when the map is changed after it was drawn.

Their intervals are far too narrow when a sample happens to hold hardly any errors. So none is given
as narrower than one error would have made it, at the point that stands for the most ground.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from retrieval.texture.arrays import Floats, Mask

Z_95 = 1.96
MIN_POINTS = 2
"""In a stratum, for it to have a variance."""


class Check(NamedTuple):
    """One place, by class ids."""

    stratum: str
    mapped: str
    true: str


class Estimate(NamedTuple):
    value: float
    margin: float
    """Half of the 95% confidence interval."""


class Accuracy(NamedTuple):
    """Each list is in the order of the classes."""

    counts: list[list[int]]
    """The confusion matrix: a row for each mapped class, and a column for each true one."""
    proportions: list[list[float]]
    """The same, as estimated shares of the area."""
    overall: Estimate
    users: list[Estimate | None]
    """How much of what is mapped as a class truly is. None if no point is mapped so."""
    producers: list[Estimate | None]
    """How much of what truly is a class is mapped so. None if no point truly is."""
    shares: list[Estimate]
    """Each class's true share of the area."""


def estimate(
    checks: Sequence[Check], strata: Mapping[str, float], classes: Sequence[str]
) -> Accuracy:
    """`strata` has the area of each stratum, which must hold at least `MIN_POINTS` checks."""
    stratum, mapped, true = np.array(checks).T
    members = [stratum == name for name in strata]
    weights = np.divide(list(strata.values()), sum(strata.values()))

    ground = (weights / np.sum(members, axis=1)) @ members  # The share that each point stands for.

    def mean(values: Floats | Mask, least: float = ground.max()) -> Estimate:
        parts = [values[member] for member in members]
        variance = weights**2 @ [part.var(ddof=1) / len(part) for part in parts]
        value = weights @ [part.mean() for part in parts]
        return Estimate(float(value), Z_95 * float(max(variance**0.5, least)))

    def ratio(part: Mask, whole: Mask, heaviest: float) -> Estimate | None:
        if not (total := mean(whole).value):
            return None
        value = mean(part).value / total
        margin = mean(part - value * whole, max(value, 1 - value) * heaviest).margin
        return Estimate(value, margin / total)

    rows, columns = ([labels == name for name in classes] for labels in (mapped, true))
    cells = [[row & column for column in columns] for row in rows]
    return Accuracy(
        counts=[[int(cell.sum()) for cell in row] for row in cells],
        proportions=[[mean(cell).value if cell.any() else 0 for cell in row] for row in cells],
        overall=mean(mapped == true),
        users=[ratio(cells[n][n], row, (ground * row).max()) for n, row in enumerate(rows)],
        producers=[ratio(cells[n][n], column, ground.max()) for n, column in enumerate(columns)],
        shares=list(map(mean, columns)),
    )
