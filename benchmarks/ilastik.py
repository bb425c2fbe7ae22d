"""ilastik's recipe, and the time from a stroke to a new map beside it, at 1.5 megapixels."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier

from benchmarks.clicks import pixels
from benchmarks.report import data_folder, race, table
from retrieval.imaging import open_raster
from retrieval.partition.labels import Frame, with_labels
from retrieval.partition.plans import Plan
from retrieval.partition.preparing import prepare
from retrieval.partition.results import solve
from retrieval.texture.arrays import Bytes, Floats

SIZE = 1400, 1072


def features(path: Path) -> Floats:
    image = np.array(Image.open(path))
    axis = 2 if image.ndim == 3 else None
    return multiscale_basic_features(image, sigma_min=1, sigma_max=16, channel_axis=axis)


def classify(taught: Iterable[tuple[Floats, Bytes]], wanted: Floats) -> Bytes:
    """A random forest of 50 trees, on every painted pixel of some images' features and labels."""
    pairs = [(planes[labels > 0], labels[labels > 0]) for planes, labels in taught]
    forest = RandomForestClassifier(50, n_jobs=-1, random_state=0)
    forest.fit(*map(np.concatenate, zip(*pairs, strict=True)))
    return forest.predict(wanted.reshape(-1, wanted.shape[2])).reshape(wanted.shape[:2])


if __name__ == "__main__":
    strokes = max((data_folder(__doc__) / "painted" / "aerial").glob("*.strokes.png"))
    with TemporaryDirectory() as scratch:
        image, labels = Path(scratch, "image.png"), Path(scratch, "labels.png")
        Image.open(str(strokes).replace("strokes.png", "jpg")).resize(SIZE).save(image)
        Image.open(strokes).resize(SIZE, Image.Resampling.NEAREST).save(labels)
        with open_raster(image) as raster:
            scene = prepare(raster, Path(scratch))
        plan, planes = with_labels(Plan(), labels, Frame(*SIZE, None), {}), features(image)
        times = race(
            {
                "The peer's fit and predict": lambda: classify(
                    [(planes, np.array(Image.open(labels)))], planes
                ),
                "Texsite, to every pixel's class": lambda: pixels(solve(scene, plan)),
            }
        )
    slowest = max(times.values())
    table("A stroke", ["", "ms", "Times as fast"], [[n, t, slowest / t] for n, t in times.items()])
