"""Each feature on a small collection, through each interface that has it."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from benchmarks.report import race
from benchmarks.site import Site, new_site
from benchmarks.speed.client import Client, served, wait_for
from benchmarks.speed.pictures import folder_of, jpegs
from retrieval.imaging import open_raster, read_picture
from retrieval.imaging.copies import group_copies
from retrieval.methods import Searcher, get_method
from retrieval.partition.plans import Click, Plan
from retrieval.partition.preparing import prepare
from retrieval.partition.results import solve

Work = Callable[[], object] | None


def measure(data: Path) -> Iterator[list[object]]:
    with new_site() as site:
        folder = folder_of(site.folder / "in/small", jpegs(data, 195, 5)).parent
        folder_of(folder / "large", jpegs(data, 5, 6, (1600, 1200)))
        site.run("ingest", folder, "--collection", "set")
        with served(site, client := Client(site, "member")):
            for name, ways in _features(site, client.caller(), folder).items():
                times = race({str(n): work for n, work in enumerate(ways) if work})
                yield [name, *(round(times[str(n)]) if work else "" for n, work in enumerate(ways))]


def _features(site: Site, call: Callable[..., Any], folder: Path) -> dict[str, list[Work]]:
    """By name, the work for the page, the API, the command line and the library."""
    small, large, step = folder / "small/0.jpg", folder / "large/0.jpg", count(1)
    method, query = get_method("texture"), small.read_bytes()
    pictures = [read_picture(path) for path in folder.glob("*/*")]
    searcher = Searcher.of(method, pictures)
    with open_raster(large) as raster:
        scene = prepare(raster, Path(mkdtemp(dir=site.folder)))

    def api(path: str, method: str = "", **options: Any) -> Any:
        return call(f"api/v1/{path}/", method, **options)

    def clicks() -> dict[str, object]:
        return {"clicks": [{"x": 20 * next(step), "y": 600}]}

    def find_duplicates() -> None:
        api("collections/1/duplicates", "POST")
        wait_for(lambda: api("collections/1/duplicates").json()["state"] == "ready", 0.02)

    crop = {"collections": [1], "images": [1], "crop": "100,100,200,200"}
    found = api("searches", json=crop).json()
    search, ids = f"searches/{found['id']}", [hit["image"]["id"] for hit in found["results"]]
    partition = f"partitions/{api('partitions', json={'image': 1}).json()['id']}"
    wait_for(lambda: api(partition).json()["classes"])
    share = api("shares", json={"search": found["id"], "title": "Page"}).json()
    sheet = {"file": "name,n\n" + "".join(f"small/{n}.jpg,{n}\n" for n in range(195))}
    marks = {"changed": 1, "collections": 1, "like": ids[:5], "dislike": ids[5:]}
    command = partial(site.run, "search", "--collection", "set")
    return {
        "Search": [
            partial(call, "collections/1/search/", files={"query": query}),
            partial(api, "searches", files={"files": query}, data={"collections": 1}),
            partial(command, small),
            lambda: searcher.search(method.describe([read_picture(small)])[0], 60),
        ],
        "Search for a crop": [
            lambda: call("images/1/search/", data={"crop": f"{next(step)},100,200,200"}),
            lambda: api("searches", json=crop | {"crop": f"{next(step)},100,200,200"}),
            partial(command, large, "--crop", "100,100,200,200"),
            None,
        ],
        "Refine with 20 marks": [
            partial(call, f"{search}/again/", data=marks),
            partial(api, f"{search}/refine", json={"like": ids[:5], "dislike": ids[5:]}),
            None,
            None,
        ],
        "See why": [
            partial(call, f"{search}/results/1/"),
            partial(api, f"{search}/results/1"),
            None,
            None,
        ],
        "Measures": [
            partial(call, "images/9/"),
            partial(api, "images/9"),
            partial(site.run, "describe", small),
            lambda: read_picture(small).measures,
        ],
        "Results as CSV": [
            partial(call, f"{search}/results.csv"),
            partial(api, f"{search}/csv"),
            None,
            None,
        ],
        "Originals as ZIP": [
            partial(call, f"{search}/originals.zip"),
            partial(api, f"{search}/zip"),
            None,
            None,
        ],
        "A shared page": [
            partial(call, share["url"]),
            partial(api, f"shares/{share['id']}/results"),
            None,
            None,
        ],
        "Preview a sheet": [
            partial(call, "collections/1/fields/", files=sheet),
            partial(api, "collections/1/sheets", files=sheet),
            None,
            None,
        ],
        "Find duplicates": [
            None,
            find_duplicates,
            None,
            partial(group_copies, len(pictures), lambda n: pictures[n].pixels),
        ],
        "A click on 2 megapixels; the command also prepares": [
            lambda: call(f"{partition}/plan/", json=clicks()),
            lambda: api(f"{partition}/plan", "PUT", json=clicks()),
            partial(
                site.run, "partition", large, "--at", "800,600", "--out", site.folder / "a.png"
            ),
            lambda: solve(scene, Plan(clicks=(Click(800, 600),))),
        ],
        "Audit": [None, None, partial(site.run, "audit"), None],
    }
