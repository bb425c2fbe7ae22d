"""How often an accuracy check's 95% intervals cover a class's true area, on the painted sets.

Each image is mapped from its strokes. Many samples are drawn from that map as the site draws them,
and answered from the truth. Pixels that the truth leaves unlabelled have no data.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.painting import SETS, Case
from benchmarks.report import data_folder, table
from retrieval.maps import accuracy, sampling
from retrieval.partition.plans import Plan
from retrieval.partition.results import solve

SIZES, TRIALS = (100, 300, 1000), 200


def trials(case: Case, size: int) -> Iterator[tuple[bool, float]]:
    """For each sample and true class: whether it was covered, and the margin."""
    unchecked = (case.truth == 0) | (case.labels > 0)
    whole = solve(case.scene, Plan("paint", strokes=case.strokes)).class_map()
    class_map = whole.without(lambda strip: unchecked[strip.slices])
    strata = {str(n): area.size for n, area in class_map.areas.items() if area.pixels > 1}
    numbers, counts = np.unique(case.truth[~unchecked], return_counts=True)
    random = np.random.default_rng(0)
    for _ in range(TRIALS):
        (reservoir := sampling.Reservoir(size, random)).add(0, class_map)
        checks = [
            accuracy.Check(place.stratum, place.stratum, str(case.truth[place.y, place.x]))
            for place in reservoir.draw(sampling.allocate(size, strata))
        ]
        shares = accuracy.estimate(checks, strata, list(map(str, numbers))).shares
        for share, true in zip(shares, counts / counts.sum(), strict=True):
            yield abs(share.value - true) <= share.margin, share.margin


def measure(data: Path, name: str) -> list[str]:
    with TemporaryDirectory() as scratch:
        files = sorted((data / "painted" / name).glob("*.strokes.png"))
        cases, cells = [Case(file, Path(scratch), "texture") for file in files], [name]
        for size in SIZES:
            found = [np.reshape(list(trials(case, size)), (TRIALS, -1, 2)) for case in cases]
            covered, margins = 100 * np.vstack([one.mean(axis=0) for one in found]).T
            cells.append(f"{covered.mean():.1f}, {covered.min():.0f}; ±{margins.mean():.1f}")
    return cells


if __name__ == "__main__":
    folder = data_folder(__doc__)
    title = "Per cent covered: mean, worst class; the mean margin, in per cent of the image"
    table(title, ["Points", *SIZES], (measure(folder, name) for name in SETS))
