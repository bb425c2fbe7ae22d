"""One collection at growing sizes, searched by a member who is no admin."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.report import race
from benchmarks.site import Site
from benchmarks.speed import filling, index, pictures
from benchmarks.speed.client import Client, resident_megabytes, seconds, served, wait_for

PEOPLE, CROWD_SECONDS, CROWD_SIZE = 20, 60, 100_000
Row = tuple[str, object]


def measure(site: Site, data: Path, size: int) -> Iterator[Row]:
    if not site.database.exists():
        filling.start(site, data)
    filling.grow(site, data, size)
    member, admin = Client(site, "member"), Client(site, "admin", admin=True)
    queries = cycle(pictures.jpegs(data, 3000, int(time.time())))
    call = member.caller()

    def by_api(caller: Callable[..., Any] = call, query: bytes = b"", **options: object) -> Any:
        files = {"files": query or next(queries)}
        return caller("api/v1/searches/", files=files, data={"collections": 1, **options}).json()

    def by_page() -> Any:
        return call("collections/1/search/", files={"query": next(queries)})

    first, started = next(queries), time.perf_counter()
    with served(site, member, admin) as pid:
        by_api(query=first)
        yield "Restart to first answer, s", time.perf_counter() - started
        time.sleep(5)  # The worker starts, and the index's checksums are checked.
        queries = cycle([next(queries) for _ in range(900)])
        yield "Search by API, ms: median, 95th percentile", _percentiles(by_api)
        yield "Search by page, with its results, ms", _percentiles(by_page)
        yield "Whole images only, by API, ms", _percentiles(partial(by_api, inside=False), 50)
        yield "In a tenth of the folders, ms", _percentiles(partial(by_api, folder="3"), 30)
        yield "By a part of the name, ms", _percentiles(partial(by_api, name="77"), 10)
        yield from _pages(call, admin.caller(), by_api()["id"], size)
        yield "Web process, MB", round(resident_megabytes(pid))
        for method, most in filling.MAX_SIZE.items():
            if method != "texture" and size <= most:
                yield (
                    f"Search with `{method}`, ms",
                    _percentiles(partial(by_api, method=method), 40),
                )
        if size == CROWD_SIZE:
            yield f"{PEOPLE} people: searches a second, errors", _crowd(member, by_api)

        upload = partial(_upload, call, by_api, queries)
        yield "A new upload is searchable, s", float(np.median([upload() for _ in range(5)]))
        bulk = pictures.folder_of(
            site.folder / "bulk", pictures.jpegs(data, 2500, int(time.time()))
        )
        with site.start("ingest", bulk, "--collection", "large") as process:
            wait_for(lambda: site.sql("SELECT 1 FROM retrieval_job LIMIT 1 OFFSET 500"))
            yield "During a bulk ingest: search by API, ms", _percentiles(by_api, 60)
            yield "During a bulk ingest: a new upload, s", upload()
            assert process.poll() is None
            process.communicate()
    [folder] = (site.folder / "data/indexes").glob("*/*/texture/features")
    yield from index.measure(folder)


def _percentiles(work: Callable[[], object], count: int = 150) -> str:
    work()
    times = 1000 * np.percentile([seconds(work) for _ in range(count)], [50, 95])
    return ", ".join(f"{time:.0f}" for time in times)


def _pages(
    call: Callable[..., Any], as_admin: Callable[..., Any], search: str, size: int
) -> Iterator[Row]:
    last, images = -(-size // 50), "admin/retrieval/image/"
    pages = {
        "home": "",
        "collection": "collections/1/",
        "its last": "collections/1/grid/?after=30",
        "most regular": "collections/1/?order=regular",
        "late among the finest": "collections/1/grid/?order=fine&after=1700",
        "a folder": "collections/1/?folder=3/33",
        "image": "images/5/",
        "results": f"searches/{search}/",
        "searches": "searches/",
        "compare methods": "collections/1/evaluations/",
        "API list": "api/v1/collections/1/images/?limit=60",
    }
    admins = {"admin": images, "admin's last": f"{images}?p={last}", "status": "status/"}
    admins["admin's last of the collection"] = f"{images}?collection__id__exact=1&p={last}"
    admins["admin's collections"] = "admin/retrieval/collection/"
    runners = {name: partial(call, path) for name, path in pages.items()}
    runners |= {name: partial(as_admin, path) for name, path in admins.items()}
    for name, taken in race(runners).items():
        yield f"Page, ms: {name}", round(taken)


def _upload(call: Callable[..., Any], search: Callable[..., Any], files: Iterator[bytes]) -> float:
    content, start = next(files) + bytes(1), time.perf_counter()
    [pk] = call("api/v1/collections/1/images/", files={"files": content}).json()["added"]
    wait_for(lambda: pk in [hit["image"]["id"] for hit in search(query=content)["results"]])
    return time.perf_counter() - start


def _crowd(client: Client, search: Callable[..., Any]) -> str:
    deadline = time.perf_counter() + CROWD_SECONDS

    def person(_: int) -> list[bool]:
        call, answers = client.caller(), []
        while time.perf_counter() < deadline:
            try:
                answers.append(bool(search(call)["results"]))
            except OSError:
                answers.append(False)
        return answers

    with ThreadPoolExecutor(PEOPLE) as pool:
        answers = [answer for some in pool.map(person, range(PEOPLE)) for answer in some]
    return f"{sum(answers) / CROWD_SECONDS:.0f}, {answers.count(False)}"
