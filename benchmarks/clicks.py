"""Mean intersection over union after 1 to 5 clicks, on the aerial images and their masks."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image, ImageColor

from benchmarks.report import data_and_method, table
from retrieval.imaging import Box, open_raster
from retrieval.partition.plans import Click, Plan
from retrieval.partition.preparing import prepare
from retrieval.partition.result import Result
from retrieval.partition.results import solve
from retrieval.partition.scene import Scene
from retrieval.partition.working_copy import Level
from retrieval.texture.arrays import Bytes, Mask

CLASSES = ("#3C1098", "#8429F6", "#FEDD3A", "#E2A929")
ROAD = "#6EC1E4"
CLICKS = 5


def deepest(region: Mask) -> tuple[float, int, int]:
    padded = np.pad(region, 1).view(np.uint8)
    depths = cv2.distanceTransform(padded, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
    y, x = np.unravel_index(depths.argmax(), depths.shape)
    return float(depths[y, x]), int(x), int(y)


def targets(mask_path: Path) -> Iterator[tuple[Mask, Mask]]:
    """Each class that gets a click, with the pixels that are scored."""
    with Image.open(mask_path) as image:
        colours = np.asarray(image.convert("RGB"))
    *classes, road = ((colours == ImageColor.getrgb(c)).all(axis=2) for c in (*CLASSES, ROAD))
    for truth in classes:
        if 0.05 <= truth.mean() <= 0.8 and deepest(truth)[0] >= 32:
            yield truth, np.any([*classes, road], axis=0)


def pixels(result: Result) -> Bytes:
    scene = result.scene
    whole = Box(0, 0, scene.width, scene.height)
    with Level(scene.folder, 0) as source:
        return result.pixels(scene.cell_indices(source, whole), whole)


def overlaps(scene: Scene, truth: Mask, scored: Mask) -> Iterator[float]:
    clicks = [Click(*deepest(truth)[1:])]
    for _ in range(CLICKS):
        chosen = (pixels(solve(scene, Plan(clicks=tuple(clicks)))) == 1) & scored
        yield float((chosen & truth).sum() / (chosen | truth).sum())
        _, x, y = deepest(chosen != truth)
        clicks.append(Click(x, y, int(truth[y, x])))


if __name__ == "__main__":
    data, method = data_and_method(__doc__)
    rows = []
    for path in sorted((data / "aerial" / "images").glob("*/*")):
        mask = data / "aerial" / "masks" / path.parent.name / f"{path.stem}.png"
        with TemporaryDirectory() as folder, open_raster(path) as raster:
            prepared = prepare(raster, Path(folder), method)
            rows += [list(overlaps(prepared, *target)) for target in targets(mask)]
    means = [f"{mean:.3f}" for mean in np.mean(rows, axis=0)]
    table(
        f"Mean IoU over {len(rows)} targets", ["Clicks", *range(1, CLICKS + 1)], [[method, *means]]
    )
