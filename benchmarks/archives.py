"""Info bars, magnifications and a large share, through the `texsite` command."""

import time
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import Image, ImageDraw, ImageOps

from benchmarks.report import SURFACES, data_folder, table
from benchmarks.site import Site, new_site
from retrieval.evaluation.metrics import average_precision

BAR = 0.2
SHARE = 30_000
_MASK = """
from retrieval.imaging import Box
from retrieval.models import Image
from retrieval.services.catalogue import masks
image = Image.objects.first()
masks.save(image, "", [Box(0, {0}, {0}, image.original.height - {0})])
"""


def with_bar(image: Image.Image, text: str) -> Image.Image:
    barred = ImageOps.expand(image, (0, 0, 0, round(BAR * image.height)), "black")
    ImageDraw.Draw(barred).text((4, image.height + 6), text, "white")
    return barred


def mean_precision(site: Site, labels: list[str], *options: str) -> tuple[float, float]:
    """mAP and precision at 1 of the files in `queries`, all named by their place in `labels`."""
    queries, classes = sorted((site.folder / "queries").iterdir()), np.array(labels)
    answers = site.run("search", *queries, "--collection", "set", "--top", len(labels), *options)
    hits = [
        classes[[int(result["name"]) for result in answer["results"]]] == labels[int(query.name)]
        for query, answer in zip(queries, answers, strict=True)
    ]
    scores = [(average_precision(one), one[0]) for one in hits]
    return tuple((100 * np.mean(scores, axis=0)).tolist())


def place(site: Site, number: int, is_query: bool) -> Path:
    (folder := site.folder / ("queries" if is_query else "collection")).mkdir(exist_ok=True)
    return folder / str(number)


def info_bars(folder: Path) -> list[object]:
    paths = sorted(folder.glob("*/*"), key=str)
    labels, figures = [path.parent.name for path in paths], []
    side = Image.open(paths[0]).width
    for barred in (False, True):
        with new_site() as site:
            for number, path in enumerate(paths):
                image = ImageOps.fit(Image.open(path).convert("RGB"), (side, side))
                image = with_bar(image, f"{number * 7919 % 5000}x  20 kV") if barred else image
                image.save(place(site, number, number % 5 == 0), "PNG")
            site.run("ingest", site.folder / "collection", "--collection", "set")
            figures.append(mean_precision(site, labels)[0])
            if barred:
                site.python(_MASK.format(side))
                site.run("ingest", site.folder / "collection", "--collection", "set")
                figures.append(mean_precision(site, labels)[0])
    return [folder.name, *figures]


def magnifications(textures: list[Path], closer: str) -> list[list[object]]:
    """Two magnifications, the `closer` one for the "query" or for the "collection".

    The collection also has a decoy of each texture: it looks just like the query, but its pixels
    are of another size. Queries come from the left half of a texture, and all else from the right.
    """
    labels: list[str] = []

    def save(image: Image.Image, label: str, microns: float, is_query: bool) -> None:
        resolution: dict[str, Any] = {"resolution": (1 / microns,) * 2, "metadata": {"unit": "um"}}
        path = place(site, len(labels), is_query)
        tifffile.imwrite(path, np.asarray(image), imagej=True, **resolution)
        labels.append(label)

    def seen(texture: Image.Image, left: int, microns: int) -> Image.Image:
        return texture.crop((left, 128, left + 128 * microns, 128 + 128 * microns)).reduce(microns)

    asked, stored = (1, 2) if closer == "query" else (2, 1)
    with new_site() as site:
        for path in textures:
            texture = Image.open(path).convert("RGB")
            save(seen(texture, 0, asked), path.stem, asked, True)
            save(seen(texture, 256, stored), path.stem, stored, False)
            save(seen(texture, 256, asked), "decoy", stored, False)
        site.run("ingest", site.folder / "collection", "--collection", "set")
        ways = {"the same": (), "any": ("--any-scale",)}
        return [
            [closer, name, *mean_precision(site, labels, *flags)] for name, flags in ways.items()
        ]


def rescan() -> list[object]:
    random = np.random.default_rng(0)
    with new_site() as site:
        for number in range(SHARE):
            (folder := site.folder / "share" / str(number // 100)).mkdir(
                parents=True, exist_ok=True
            )
            Image.fromarray(random.integers(0, 255, (32, 32), np.uint8)).save(
                file := BytesIO(), "PNG"
            )
            (folder / f"{number}.png").write_bytes(file.getvalue())
        times = []
        for _ in range(2):
            start = time.perf_counter()
            site.run("ingest", site.folder / "share", "--collection", "set", "--link")
            times.append(time.perf_counter() - start)
    return [f"{SHARE:,}", *times]


if __name__ == "__main__":
    data = data_folder(__doc__)
    rows = (info_bars(data / "labelled" / name) for name in SURFACES)
    table("mAP, %", ["Set", "Clean", "With a bar", "With the bar masked"], rows)
    header = ["Twice as close", "Physical size", "mAP, %", "Precision at 1, %"]
    vistex = sorted((data / "vistex").glob("*.png"))
    both = (row for closer in ("query", "collection") for row in magnifications(vistex, closer))
    table("Magnifications", header, both)
    table("`ingest --link`, s", ["Files", "First", "Again, unchanged"], [rescan()])
