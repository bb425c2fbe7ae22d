"""A map's accuracy and its classes' true areas, from a stratified random sample.

The estimators are those of Olofsson et al. (2014), in Stehman's (2014) form. That lets the strata
differ from the map's classes, so a sample stays valid when the map is changed after it was drawn.

Their intervals are far too narrow when a sample happens to hold hardly any errors. So none is given
as narrower than one error would have made it, at the point that stands for the most ground.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from retrieval.texture.arrays import Mask

Z_95 = 1.96
MIN_POINTS = 2
"""In a stratum, for it to have a variance."""


class Check(NamedTuple):
    """One place, by class ids."""

    stratum: str
    mapped: str
    """Empty if the place is no longer part of what is checked. It then tells how much is not."""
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
    point_weights = (weights / np.sum(members, axis=1)) @ members
    heaviest, remains = point_weights.max(), mapped != ""

    def ratio(part: Mask, whole: Mask, one_error: float) -> Estimate:
        """`one_error` is the least standard error of `part`."""
        total = point_weights @ whole
        value = point_weights @ part / total
        residuals = [(part - value * whole)[member] for member in members]
        variance = weights**2 @ [one.var(ddof=1) / len(one) for one in residuals]
        return Estimate(float(value), Z_95 * float(max(variance**0.5, one_error) / total))

    def rate(right: Mask, whole: Mask, weight: float) -> Estimate | None:
        if not whole.any():
            return None
        value = ratio(right, whole, 0).value
        return ratio(right, whole, max(value, 1 - value) * weight)

    rows = [mapped == name for name in classes]
    columns = [(true == name) & remains for name in classes]
    cells = [[row & column for column in columns] for row in rows]
    shares = point_weights / (point_weights @ remains)
    return Accuracy(
        counts=[[int(cell.sum()) for cell in row] for row in cells],
        proportions=[[float(shares @ cell) for cell in row] for row in cells],
        overall=ratio((mapped == true) & remains, remains, heaviest),
        users=[rate(cells[n][n], row, (point_weights * row).max()) for n, row in enumerate(rows)],
        producers=[rate(cells[n][n], column, heaviest) for n, column in enumerate(columns)],
        shares=[ratio(column, remains, heaviest) for column in columns],
    )
