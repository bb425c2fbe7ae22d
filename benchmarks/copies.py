"""Near-duplicate groups in the labelled sets, after a changed copy of every third image is added.

The sets are full of different crops of one surface, which must not be grouped.
"""

from collections.abc import Callable
from io import BytesIO
from itertools import combinations, cycle
from pathlib import Path

from PIL import Image, ImageOps

from benchmarks.report import SETS, data_folder, table
from retrieval.imaging import read_picture
from retrieval.imaging.copies import group_copies
from retrieval.texture.arrays import Bytes

CHANGES: list[tuple[Callable[[Image.Image], Image.Image], int]] = [
    (lambda image: ImageOps.scale(image, 0.5), 85),
    (lambda image: ImageOps.scale(image, 1.6), 85),
    (lambda image: image, 40),
    (lambda image: image.transpose(Image.Transpose.ROTATE_90), 85),
    (lambda image: image.rotate(23, Image.Resampling.BICUBIC), 85),
    (ImageOps.mirror, 85),
    (lambda image: ImageOps.flip(ImageOps.scale(image, 0.7)), 60),
]


def thumbnail(image: Image.Image, quality: int) -> Bytes:
    image.save(file := BytesIO(), "JPEG", quality=quality)
    return read_picture(BytesIO(read_picture(file).to_jpeg(82))).pixels


def measure(folder: Path) -> list[object]:
    images = [Image.open(path).convert("RGB") for path in sorted(folder.glob("*/*"))]
    pictures, true = [thumbnail(image, 98) for image in images], set()
    for source, (change, quality) in zip(range(0, len(images), 3), cycle(CHANGES)):
        true.add((source, len(pictures)))
        pictures.append(thumbnail(change(images[source]), quality))
    groups = group_copies(len(pictures), pictures.__getitem__)
    found = {pair for group in groups for pair in combinations(group, 2)}
    right = len(found & true)
    return [folder.name, len(true), len(found), 100 * right / len(found), 100 * right / len(true)]


if __name__ == "__main__":
    data = data_folder(__doc__) / "labelled"
    header = ["Set", "True pairs", "Found", "Precision, %", "Recall, %"]
    table("Near-duplicates", header, (measure(data / name) for name in SETS))
