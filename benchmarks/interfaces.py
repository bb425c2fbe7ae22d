"""Time the default method through the command line, the pages and the library, small and large.

The images are 256-pixel cuts of the demo's generated surfaces, with random tints.
"""

import time
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import Page

from benchmarks.report import race, table
from benchmarks.site import Site, new_site, signed_in
from retrieval.demo import material_files
from retrieval.demo.paint import to_jpeg
from retrieval.imaging import read_picture
from retrieval.methods import DEFAULT_METHOD, Searcher, get_method

SIZES = (100, 5000)


def write_images(folder: Path, count: int) -> list[Path]:
    cuts = [read_picture(BytesIO(data)).pixels for _, data in material_files()]
    random = np.random.default_rng(0)
    folder.mkdir()
    for number in range(count):
        moved = np.roll(cuts[number % len(cuts)], random.integers(0, 256, 2), axis=(0, 1))
        (folder / f"{number}.jpg").write_bytes(to_jpeg(moved * random.uniform(0.5, 1.2, 3)))
    return sorted(folder.iterdir())


def seconds(start: float) -> str:
    return f"{time.perf_counter() - start:.1f} s"


def measure(site: Site, count: int) -> Iterator[tuple[str, str]]:
    paths = write_images(site.folder / "images", count)
    start = time.perf_counter()
    site.run("ingest", site.folder / "images", "--collection", "command")
    yield "Command: ingest, until calibrated", seconds(start)
    search = partial(site.run, "search", paths[0], "--collection", "command")
    yield "Command: search, whole process", f"{race({'': search}, 3)[''] / 1000:.1f} s"
    with signed_in(site) as (page, url, _):
        yield from _requests(page, url, paths[0])

    method = get_method(DEFAULT_METHOD)
    searcher = Searcher.of(method, [read_picture(path) for path in paths])
    taken = race({"": lambda: searcher.search(method.describe([read_picture(paths[0])])[0], 60)})
    yield "Library: read, describe and search", f"{taken['']:.0f} ms"


def _requests(page: Page, url: str, query: Path) -> Iterator[tuple[str, str]]:
    token = page.locator("#post [name=csrfmiddlewaretoken]").input_value()
    file = {"name": query.name, "mimeType": "image/jpeg", "buffer": query.read_bytes()}
    form: dict[str, Any] = {"csrfmiddlewaretoken": token, "query": file}
    get = partial(page.request.get, fail_on_status_code=True)
    post = partial(page.request.post, fail_on_status_code=True, multipart=form)
    requests = {
        "Page: a collection": partial(get, f"{url}collections/1/"),
        "Page: an image": partial(get, f"{url}images/1/"),
        "Page: upload a query and get its results": partial(post, f"{url}collections/1/search/"),
    }
    for name, taken in race(requests, 15).items():
        yield name, f"{taken:.0f} ms"


if __name__ == "__main__":
    columns = []
    for size in SIZES:
        with new_site() as fresh:
            columns.append(dict(measure(fresh, size)))
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    table("Two cores", ["Images", *(f"{size:,}" for size in SIZES)], rows)
