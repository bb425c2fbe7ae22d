"""A map's accuracy and its classes' true areas, from a stratified random sample.

The estimators are those of Olofsson et al. (2014), in Stehman's (2014) form. That lets the strata
differ from the map's classes, so a sample stays valid when the map is changed after it was drawn.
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

    def mean(values: Floats | Mask) -> Estimate:
        parts = [values[member] for member in members]
        variance = weights**2 @ [part.var(ddof=1) / len(part) for part in parts]
        return Estimate(
            float(weights @ [part.mean() for part in parts]), Z_95 * float(variance) ** 0.5
        )

    def ratio(part: Mask, whole: Mask) -> Estimate | None:
        if not (total := mean(whole).value):
            return None
        value = mean(part).value / total
        return Estimate(value, mean(part - value * whole).margin / total)

    rows, columns = ([labels == name for name in classes] for labels in (mapped, true))
    cells = [[row & column for column in columns] for row in rows]
    return Accuracy(
        counts=[[int(cell.sum()) for cell in row] for row in cells],
        proportions=[[mean(cell).value if cell.any() else 0 for cell in row] for row in cells],
        overall=mean(mapped == true),
        users=[ratio(cells[n][n], row) for n, row in enumerate(rows)],
        producers=[ratio(cells[n][n], column) for n, column in enumerate(columns)],
        shares=list(map(mean, columns)),
    )
