"""What MSHP loses by matching only the summed vector's candidates, up to 100,000 images.

The collection is random crops of photographs and aerial scenes. Other photographs are the queries.
"""

from functools import partial
from multiprocessing import Pool
from pathlib import Path

import numpy as np

from benchmarks.report import data_folder, table
from retrieval.imaging import Picture, read_picture
from retrieval.index import Block
from retrieval.methods import Searcher, get_method
from retrieval.methods.base import Sample
from retrieval.texture.arrays import Floats

SIZES = (4000, 10_000, 30_000, 100_000)
METHOD = get_method("dtcwt-shape")


def crops(count: int, seed: int, path: Path) -> Floats:
    pixels, random = read_picture(path).pixels, np.random.default_rng(seed)
    pictures = []
    for _ in range(count):
        height, width = (np.array(pixels.shape[:2]) * random.uniform(0.35, 1)).astype(int)
        top, left = random.integers(0, np.array(pixels.shape[:2]) - (height, width) + 1)
        piece = pixels[top : top + height, left : left + width][:, :: random.choice([1, -1])]
        pictures.append(Picture((piece * random.uniform(0.75, 1, 3)).astype(np.uint8)))
    return METHOD.describe(pictures)


def measure(features: Floats, queries: Floats) -> list[object]:
    searcher = Searcher.fitted(
        METHOD.ranking(), Block.of(features), Sample(features[:300], features[:0])
    )
    recalls = []
    for query in queries:
        scores = searcher.ranking.rescore(searcher.embed(query), searcher.index.base.vectors)
        exact, found = np.argsort(-scores), searcher.search(query, 100).ids
        recalls.append([np.isin(exact[:depth], found[:depth]).mean() for depth in (10, 100)])
    return [f"{len(features):,}", *(100 * np.mean(recalls, axis=0)).tolist()]


if __name__ == "__main__":
    data = data_folder(__doc__) / "labelled"
    photographs = sorted((data / "wang").glob("*/*"))
    held_out = photographs[::20]
    sources = sorted({*photographs, *(data / "ucmerced").glob("*/*")} - set(held_out))
    with Pool() as pool:
        parts = pool.starmap(partial(crops, SIZES[-1] // len(sources) + 1), enumerate(sources))
    collection = np.random.default_rng(0).permutation(np.vstack(parts))
    examples = METHOD.describe([read_picture(path) for path in held_out])
    header = ["Images", "Of the exact first 10, %", "Of the exact first 100, %"]
    table("Recall of the shortlist", header, (measure(collection[:n], examples) for n in SIZES))
