"""Time a survey, particles, and every export of a very large map, through a served site's API."""

import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rasterio
from PIL import Image

from benchmarks.large_raster import peak_megabytes, processes, write_raster
from benchmarks.report import table
from benchmarks.site import Site, new_site
from benchmarks.speed.client import Client, seconds, served, wait_for

Row = tuple[str, str, int]
SHEET, STEP = 2000, 1600
"""A survey's images are squares that overlap by a fifth."""


class Timer:
    def __init__(self, client: Client, pid: int) -> None:
        self._call, self._pid = client.caller(), pid

    def api(self, path: str, method: str = "", **json: Any) -> Any:
        return self._call(f"api/v1/{path}/", method, **({"json": json} if json else {})).json()

    def row(self, name: str, work: Callable[[], object]) -> Row:
        for pid in processes(self._pid):
            Path(f"/proc/{pid}/clear_refs").write_text("5")  # It resets the peak.
        return name, f"{seconds(work):.1f}", peak_megabytes(self._pid)

    def mapped(self, **plan: Any) -> str:
        """A new partition of the first image."""
        id = self.api("partitions", image=1)["id"]
        wait_for(lambda: self.api(f"partitions/{id}")["preparation"]["state"] == "ready", 0.5)
        self.api(f"partitions/{id}/plan", "PUT", **plan)
        return id

    def report(self, id: str, **options: Any) -> Any:
        if options:
            self.api(f"reports/{id}", "PATCH", **options)
        wait_for(lambda: not self.api(f"reports/{id}")["is_waiting"], 0.25)
        return self.api(f"reports/{id}")["tables"]

    def export(self, subject: str, format: str, name: str = "", **options: Any) -> Row:
        def work() -> None:
            id = self.api(f"{subject}/exports", format=format, **options)["id"]
            wait_for(lambda: self.api(f"exports/{id}")["state"] != "waiting", 0.1)
            assert (done := self.api(f"exports/{id}"))["state"] == "ready", done["error"]

        return self.row(name or f"Export as `{format}`", work)


@contextmanager
def serving(site: Site, images: Path) -> Iterator[Timer]:
    site.run("ingest", images, "--collection", "Maps")
    client = Client(site, "analyst")
    with served(site, client) as pid:
        yield Timer(client, pid)


def painting(side: int) -> dict[str, Any]:
    """Five classes at arbitrary places, which makes a patchy map."""
    starts = np.random.default_rng(0).uniform(0.05, 0.9, (15, 2)) * side
    strokes = [
        {"value": 1 + n % 5, "width": side / 200, "points": [[x, y], [x + side / 30, y]]}
        for n, (x, y) in enumerate(starts.tolist())
    ]
    return {"mode": "paint", "strokes": strokes}


def write_sheets(data: Path, folder: Path) -> None:
    """100 of 4 megapixels, each cut from a real aerial image that is mirrored to fill it."""
    paths, random = sorted((data / "aerial/images").glob("*/*")), np.random.default_rng(0)
    folder.mkdir()
    for n in range(100):
        pixels = np.array(Image.open(paths[n % len(paths)]).convert("RGB"))
        mirrored = np.pad(pixels, [(0, SHEET), (0, SHEET), (0, 0)], "reflect")
        x, y = random.integers(0, 500, 2)
        place = rasterio.Affine(0.5, 0, 5e5 + n % 10 * STEP / 2, 0, -0.5, 5e6 - n // 10 * STEP / 2)
        profile = {"width": SHEET, "height": SHEET, "count": 3, "dtype": "uint8"}
        with rasterio.open(
            folder / f"{n:03}.tif", "w", **profile, crs="EPSG:32633", transform=place
        ) as out:
            out.write(mirrored[y : y + SHEET, x : x + SHEET].transpose(2, 0, 1))


def survey(site: Site, data: Path) -> Iterator[Row]:
    write_sheets(data, site.folder / "sheets")
    with serving(site, site.folder / "sheets") as timer:
        saved = timer.api(f"partitions/{timer.mapped(**painting(SHEET))}/class-sets", name="Cover")
        id = timer.api(f"class-sets/{saved['id']}/surveys", "POST")["id"]

        def wait() -> None:
            wait_for(lambda: not timer.api(f"surveys/{id}")["waiting"], 1)

        yield timer.row("100 overlapping images of 4 megapixels", wait)
        yield timer.export(f"surveys/{id}", "gpkg", "Their layer")
        disk = sum(path.stat().st_size for path in site.folder.glob("data/scenes/*/*"))
        print(f"Prepared images take {disk / 1e9:.1f} GB", file=sys.stderr)
    start = time.perf_counter()
    site.run("apply", "Cover", site.folder / "sheets", "--table", site.folder / "areas.csv")
    yield "The same images by `texsite apply`", f"{time.perf_counter() - start:.1f}", 0


def particles(site: Site, data: Path) -> Iterator[Row]:
    """Ellipses on a jittered grid, of which some touch."""
    random, picture = np.random.default_rng(0), np.full((5000, 5000), 60, np.uint8)
    for centre in np.mgrid[20:4980:21, 20:4980:21].reshape(2, -1).T:
        place, axes = (
            (centre + random.integers(-2, 3, 2)).tolist(),
            random.integers(4, 10, 2).tolist(),
        )
        cv2.ellipse(picture, place, axes, random.uniform(0, 180), 0, 360, 190, -1)
    Image.fromarray(picture).save(path := site.folder / "particles.png")
    with serving(site, path) as timer:
        id = timer.mapped(mode="cluster", count=2)
        for split in (True, False, True):  # The first also compiles the kernels, if need be.
            options = {"classes": ["cluster-2-of-2"], "split": split}
            _, taken, peak = timer.row("", partial(timer.report, id, particles=options))
            count = timer.report(id)["sizes"][0]["particles"]
            yield f"{count:,} particles{', split' * split}", taken, peak
        yield timer.export(f"partitions/{id}", "csv", "Each of them as CSV", table="particles")
        yield timer.export(f"partitions/{id}", "xlsx", "As XLSX")


def large(site: Site, data: Path) -> Iterator[Row]:
    write_raster(path := site.folder / "large.tif", 20_000)
    with serving(site, path) as timer:
        id = timer.mapped(**painting(20_000))
        for format in ("gpkg", "zip", "geojson", "tif", "png.zip"):
            yield timer.export(f"partitions/{id}", format)
        yield timer.row("The report", partial(timer.report, id))
        options = {"classes": ["paint-1"]}
        yield timer.row("With particles", partial(timer.report, id, particles=options))
        yield timer.export(f"partitions/{id}", "csv", "Each particle as CSV", table="particles")
        yield timer.export(f"partitions/{id}", "xlsx")
        yield timer.row(
            "Setting a smallest patch", partial(timer.api, f"reports/{id}", "PATCH", min_patch=1000)
        )


PARTS = {"survey": survey, "particles": particles, "large": large}

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder laid out as docs/figures.md describes")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    arguments = parser.parse_args()
    for part in arguments.only:
        with new_site() as fresh:
            table(
                part, ["Work", "s", "Peak of any process, MB"], PARTS[part](fresh, arguments.data)
            )
