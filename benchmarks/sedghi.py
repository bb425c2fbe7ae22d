"""The experiments of Sedghi, Amirani and Fakheri on the 1,000 Corel photographs."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
import pywt

from benchmarks.report import table
from retrieval.evaluation import Trial, labelled_folder
from retrieval.imaging import Picture
from retrieval.methods import Method, Ranking, get_method
from retrieval.methods.dtcwt_shape import Lightness, Summed, band_statistics
from retrieval.texture import tiles
from retrieval.texture.arrays import Floats
from retrieval.texture.gabor import gabor_features

PUBLISHED = {
    "africa": 55,
    "beach": 40,
    "building": 40,
    "bus": 68,
    "dinosaur": 99,
    "elephant": 62,
    "flower": 79,
    "horse": 77,
    "mountain": 45,
    "food": 55,
}


class Canberra(Ranking):
    def score(self, query: Floats, vectors: Floats) -> Floats:
        return 1 / (1 + tiles.canberra_to_rows(query, vectors, 0, len(query)))


class TextureAlone(Method):
    """Eq. 5 over the lightness plane, with any transform's statistics."""

    rankings = (Canberra("canberra", "Canberra"),)

    def __init__(self, name: str, statistics: Callable[[Floats], Floats]) -> None:
        self.name, self._statistics = name, statistics

    def describe(self, pictures: Sequence[Picture]) -> Floats:
        planes = (cv2.cvtColor(p.pixels, cv2.COLOR_RGB2Lab)[..., 0].astype("f4") for p in pictures)
        by_tile = [[self._statistics(tile) for tile in tiles.tiles(plane)] for plane in planes]
        return tiles.WEIGHTS @ np.array(by_tile, np.float32)


def gabor(tile: Floats) -> Floats:
    return gabor_features(cv2.resize(tile, (min(tile.shape),) * 2)).ravel()


def plain_wavelets(tile: Floats) -> Floats:
    bands = []
    for _ in range(3):
        tile, details = pywt.dwt2(tile, "db4")
        bands += [np.abs(band) for band in (tile, *details)]
    return np.ravel([(band.std(), band.mean()) for band in bands])


def run(folder: Path) -> None:
    images, method = labelled_folder(folder, print), get_method("dtcwt-shape")
    trial = Trial(method, images, "all")
    unweighted = Summed("paper-summed, shape at full weight", "", Lightness(), shape_weight=1)
    reports = [trial.report(ranking) for ranking in (*method.rankings, unweighted)]
    rows: list[list[object]] = []
    for name in reports[0].classes:
        published = next((v for key, v in PUBLISHED.items() if key in name.lower()), "")
        rows.append([name, published, *(r.classes[name]["precision_at_100"] for r in reports)])
    rows.append(["Mean", 61.7, *(report.precision_at["100"] for report in reports)])
    header = ["Class", "Paper", *(report.ranking for report in reports)]
    table("Table 3: precision at 100, %", header, rows)

    rows = []
    for alone, claim in (
        (TextureAlone("Gabor", gabor), 42.2),
        (TextureAlone("Plain wavelets", plain_wavelets), 40.1),
        (TextureAlone("Dual-tree wavelets", band_statistics), 52.3),
    ):
        report = Trial(alone, images, "all").report(alone.ranking())
        rows.append([alone.name, claim, report.precision_at["100"]])
    table("Table 1: texture alone, precision at 100, %", ["Transform", "Paper", "Texsite"], rows)
