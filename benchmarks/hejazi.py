"""The experiments of Hejazi and Ho, section IV."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.report import table
from retrieval.imaging import Picture
from retrieval.index import Block, Index
from retrieval.methods import Ranking, Searcher, get_method
from retrieval.methods.radon_gabor import WeightedScore
from retrieval.texture.arrays import Floats, Integers

ANGLES = range(0, 170, 10)
DEPTHS = (20, 40, 60, 80)
PUBLISHED = {
    (1.0, 0.0, 0.0): (88.3, 67.1, 55.5, 46.6),
    (0.9, 0.05, 0.05): (89.8, 68.2, 56.6, 47.7),
    (0.8, 0.1, 0.1): (86.0, 65.5, 54.1, 45.5),
    (0.6, 0.2, 0.2): (71.1, 55.4, 45.1, 39.6),
}
PUBLISHED_ADAPTIVE = (89.9, 69.9, 58.5, 49.2)


def cut(folder: Path) -> Iterator[Picture]:
    """Section IV.A: the centre of each quarter of each 512-pixel texture, at 17 angles."""
    for path in sorted(folder.glob("*.png")):
        with Image.open(path) as texture:
            for top, left in ((0, 0), (0, 256), (256, 0), (256, 256)):
                block = texture.convert("RGB").crop((left, top, left + 256, top + 256))
                for angle in ANGLES:
                    turned = block.rotate(angle, Image.Resampling.BICUBIC)
                    yield Picture(np.asarray(turned.crop((64, 64, 192, 192))))


def run(folder: Path) -> None:
    method = get_method("radon-gabor")
    described = [(method.describe([p])[0], p.radon_measures.direction) for p in cut(folder)]
    features, orientations = map(np.array, zip(*described, strict=True))

    found = orientations.reshape(-1, len(ANGLES))
    errors = (found - found[:, :1] - np.array(ANGLES) + 90) % 180 - 90
    right = 100 * float((np.abs(errors[:, 1:]) <= 3).mean())
    table("Table II", ["", "Paper", "Texsite"], [["Orientation within 3°, %", 90.8, right]])

    rankings: list[tuple[Ranking, tuple[float, ...]]] = [
        (WeightedScore("", f"Weights {weights}", weights=weights), published)
        for weights, published in PUBLISHED.items()
    ]
    rows = []
    for ranking, published in [*rankings, (method.ranking("adaptive"), PUBLISHED_ADAPTIVE)]:
        hits = _hits(ranking, features, 4 * len(ANGLES))
        cells = [
            f"{100 * hits[:, :k].mean():.1f} ({p})" for k, p in zip(DEPTHS, published, strict=True)
        ]
        rows.append([ranking.title, *cells])
    table("Table V: precision in %, the paper's in brackets", ["Results", *DEPTHS], rows)

    hits, depths = _hits(rankings[0][0], features, len(ANGLES)), (1, 5, 9, 13, 17)
    row = ["Precision, %", *(100 * float(hits[:, :k].mean()) for k in depths)]
    table("Figure 8: the query's own block", ["Results", *depths], [row])


def _hits(ranking: Ranking, features: Floats, class_size: int) -> Integers:
    """For each upright image, whether each of its first results is of its class."""
    searcher = Searcher(ranking, {}, Index(Block.of(features)))
    queries = np.arange(0, len(features), len(ANGLES))
    ranked = np.array([searcher.search(features[query], max(DEPTHS)).ids for query in queries])
    return ranked // class_size == queries[:, None] // class_size
