"""Phone pictures against studio ones: precision at 1 on vistex-rotated, beside DINOv2.

Each query is a turned cut of a VisTex texture from 0.5 to 2 times the distance, in perspective,
under uneven and tinted light, blurred, and saved as JPEG.
"""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np

from benchmarks.report import data_folder, table
from retrieval.evaluation import Trial, labelled_folder
from retrieval.imaging import Picture, read_picture
from retrieval.methods import Searcher, get_method
from retrieval.methods.windows import describe_query
from retrieval.texture.arrays import Bytes

SIDE = 128
QUERIES = 5
_SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], np.float32)


def phone_picture(texture: Bytes, random: np.random.Generator) -> Picture:
    half, angle = SIDE / 2 * 2 ** random.uniform(-1, 1), random.uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    corners = (_SQUARE + random.uniform(-0.2, 0.2, (4, 2))) @ turn * half
    corners += random.uniform(-corners.min(axis=0), len(texture) - 1 - corners.max(axis=0))
    # Twice as large at first, so that a distant surface is averaged, as a sensor would.
    warp = cv2.getPerspectiveTransform(corners.astype(np.float32), (_SQUARE + 1) * SIDE)
    large = cv2.warpPerspective(texture, warp, (2 * SIDE, 2 * SIDE), flags=cv2.INTER_CUBIC)
    levels = cv2.resize(large, (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    ramps = np.indices((SIDE, SIDE)).T / (SIDE / 2) - 1
    light = 1 + ramps @ random.uniform(-0.25, 0.25, 2) - random.uniform(0, 0.15) * (ramps**2).sum(2)
    levels *= light[..., None] * random.uniform(0.85, 1.15, 3) * random.uniform(0.85, 1.15)
    pixels = cv2.GaussianBlur(levels, (0, 0), random.uniform(0.3, 1.2)).clip(0, 255)
    return read_picture(BytesIO(Picture(pixels.astype(np.uint8)).to_jpeg(80)))


def queries(data: Path, seed: int) -> Iterator[tuple[str, Picture]]:
    random = np.random.default_rng(seed)
    for path in sorted((data / "vistex").glob("*.png")):
        texture = read_picture(path, side=512).pixels
        yield from ((path.stem, phone_picture(texture, random)) for _ in range(QUERIES))


if __name__ == "__main__":
    from benchmarks.peer import Peer

    folder = data_folder(__doc__)
    images, asked = (
        labelled_folder(folder / "labelled/vistex-rotated", print),
        [*queries(folder, 2)],
    )
    rows = []
    for method in (Peer(), get_method("texture"), get_method("deep")):
        trial = Trial(method, images)
        searcher = Searcher.fitted(method.ranking(), trial.collection, trial.sample)
        found = [searcher.search(describe_query(method, picture), 1).ids[0] for _, picture in asked]
        right = trial.labels[found] == [label for label, _ in asked]
        rows.append([method.name, 100 * float(right.mean())])
    table(f"{len(asked)} queries", ["Method", "Precision at 1, %"], rows)
