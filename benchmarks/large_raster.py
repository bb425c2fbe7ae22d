"""Prepare a 20,000 x 20,000 GeoTIFF and one of a tenth the pixels, then work on each in Chromium.

The raster is the demo's generated landscape, repeated with shifts, tints and noise.
"""

import re
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import rasterio
from playwright.sync_api import Page
from rasterio.windows import Window

from benchmarks.report import table
from benchmarks.site import Site, new_site, signed_in
from retrieval.demo.aerial import landscape
from retrieval.demo.paint import Canvas
from retrieval.partition.working_copy import TIFF, blocks

SIDES = (6325, 20_000)
_SHOWN = "old => document.querySelector('#viewer')?.dataset.shown?.endsWith(` ${old + 1}`)"


def write_raster(path: Path, side: int) -> None:
    scene, random = landscape(Canvas(2048, seed=1)), np.random.default_rng(0)
    scene += random.normal(0, 3, scene.shape).astype(np.float32)
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(0.3, 0, 5e5, 0, -0.3, 5e6)}
    shape = {"width": side, "height": side, "count": 3, "dtype": "uint8"}
    packing = {"compress": "deflate", "zlevel": 1, "predictor": 2, "num_threads": 2}
    with rasterio.open(path, "w", **shape, **place, **TIFF, **packing) as dataset:
        for box in blocks(side, side, 2048, 2048):
            moved = np.roll(scene, random.integers(0, 2048, 2), (0, 1))[: box.height, : box.width]
            tinted = (moved * random.uniform(0.9, 1.1, 3).astype(np.float32)).clip(0, 255)
            dataset.write(tinted.astype(np.uint8).transpose(2, 0, 1), window=Window(*box))


def processes(pid: int) -> list[int]:
    """A process and all below it, from Linux's process table."""
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    return [pid, *(one for child in children for one in processes(child))]


def peak_megabytes(pid: int) -> int:
    """The highest that any one process of a tree has held."""
    statuses = "".join(Path(f"/proc/{one}/status").read_text() for one in processes(pid))
    return max(map(int, re.findall(r"VmHWM:\s+(\d+)", statuses))) // 1024


def until_drawn(page: Page, act: Callable[[], object]) -> float:
    version = int(str(page.locator("#viewer").get_attribute("data-shown")).split()[1])
    start = time.perf_counter()
    act()
    page.wait_for_function(_SHOWN, arg=version)
    return 1000 * (time.perf_counter() - start)


def stroke(page: Page, number: int) -> float:
    """Timed from when the button is let go."""
    page.locator("[name=brush]").nth(number % 5).check()
    x, y = 200 + 130 * (number % 5), 200 + 170 * (number // 5)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 60, y + 30, steps=10)
    return until_drawn(page, page.mouse.up)


def measure(site: Site, side: int) -> Iterator[tuple[str, str]]:
    write_raster(site.folder / "large.tif", side)
    site.run("ingest", site.folder / "large.tif", "--collection", "large")
    with signed_in(site) as (page, url, pid):
        page.goto(f"{url}images/1/partitions/")
        start = time.perf_counter()
        page.get_by_role("button", name="Prepare").click()
        page.wait_for_function(_SHOWN, arg=-1, timeout=600_000, polling=200)
        yield "Prepared and on screen", f"{time.perf_counter() - start:.0f} s"

        places = [(300 + 70 * n, 200 + 90 * n) for n in range(5)]
        times = [until_drawn(page, partial(page.mouse.click, *place)) for place in places]
        yield "Click to redrawn overlay: median, slowest of 5", _spread(times)
        until_drawn(page, page.get_by_text("Cluster", exact=True).click)
        slider = page.get_by_role("slider", name="Classes")
        times = [until_drawn(page, partial(slider.fill, str(k))) for k in (2, 7, 12, 3, 20)]
        yield "Change of k to redrawn overlay", _spread(times)
        until_drawn(page, page.get_by_text("Paint", exact=True).click)
        for _ in range(3):
            until_drawn(page, page.get_by_role("button", name="Add class").click)
        times = [stroke(page, number) for number in range(15)][5:]
        yield "Stroke to redrawn overlay, with 5 classes: of 10", _spread(times)
        yield "Peak memory of any process", f"{peak_megabytes(pid)} MB"


def _spread(times: list[float]) -> str:
    return f"{median(times):.0f}, {max(times):.0f} ms"


if __name__ == "__main__":
    columns = []
    for size in SIDES:
        with new_site() as fresh:
            columns.append(dict(measure(fresh, size)))
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    table("Two cores", ["Pixels a side", *(f"{side:,}" for side in SIDES)], rows)
