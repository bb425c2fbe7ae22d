"""Adding images, beside the script that a user would write instead."""

import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.site import Site, new_site, signed_in
from benchmarks.speed.client import seconds, wait_for
from benchmarks.speed.pictures import folder_of, jpegs
from retrieval.imaging import read_picture, windows
from retrieval.methods import get_method
from retrieval.methods.windows import describe_windows

SMALL, LARGE, PHOTO = 5000, 200, (4000, 3000)
PEER_SMALL, PEER_LARGE = 320, 32
"""The peer is timed on this many, without its start, and its time is scaled up."""

_PEER = """
import sys, time
import faiss, numpy as np, torch
from PIL import Image
from transformers import AutoModel

torch.set_num_threads(2)
model, index = AutoModel.from_pretrained("facebook/dinov2-small").eval(), faiss.IndexFlatIP(384)
start, paths = time.perf_counter(), sys.argv[1:]
for first in range(0, len(paths), 32):
    images = [Image.open(path).convert("RGB").resize((224, 224)) for path in paths[first:][:32]]
    pixels = (np.float32(images) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.inference_mode():
        vectors = model(torch.tensor(pixels).float().permute(0, 3, 1, 2)).pooler_output.numpy()
    faiss.normalize_L2(vectors := vectors.copy())
    index.add(vectors)
print(time.perf_counter() - start)
"""


def peer(folder: Path, timed: int) -> float:
    paths = sorted(folder.iterdir())
    command = [sys.executable, "-c", _PEER, *map(str, paths[:timed])]
    return float(subprocess.check_output(command)) * len(paths) / timed


def ingest(folder: Path, *options: str, **settings: str) -> float:
    with new_site(**settings) as site:
        site.run("audit")  # creates the database
        return seconds(partial(site.run, "ingest", folder, "--collection", "set", *options))


def by_browser(folder: Path) -> float:
    with new_site() as site, signed_in(site) as (page, url, _):
        page.goto(f"{url}collections/new/")
        page.get_by_label("Name", exact=True).fill("set")
        page.keyboard.press("Enter")
        page.wait_for_url("**/collections/1/")
        start = time.perf_counter()
        page.get_by_label("Choose folder").set_input_files(folder)
        wait_for(partial(_has_indexed, site, SMALL, calibrated=True), 0.2)
        return time.perf_counter() - start


def until_whole(folder: Path) -> float:
    with new_site() as site:
        site.run("audit")
        with site.start("ingest", folder, "--collection", "set") as process:
            taken = seconds(partial(wait_for, partial(_has_indexed, site, LARGE, calibrated=False)))
            process.terminate()
        return taken


def _describe_windows(photo: Path) -> None:
    describe_windows(get_method("texture"), read_picture(photo, side=windows.finest_side(*PHOTO)))


def _has_indexed(site: Site, count: int, *, calibrated: bool) -> bool:
    query = "SELECT s.size, u.size, u.state FROM retrieval_featureset s, retrieval_indexupdate u"
    for size, indexed, state in site.sql(query):
        return bool(size == count and (state == "ready" if calibrated else indexed))
    return False


def measure(data: Path) -> Iterator[list[object]]:
    with new_site() as scratch:
        small = folder_of(scratch.folder / "small", jpegs(data, SMALL, 1))
        theirs, ours = peer(small, PEER_SMALL), ingest(small)
        yield [f"`texsite ingest` of {SMALL:,} small images, s", theirs, ours, theirs / ours]
        uploaded = by_browser(small)
        yield ["The same by browser, s", "", uploaded, f"{ours / uploaded:.0%} of the rate"]
        alone = ingest(small, TEXSITE_WORKERS="1")
        yield ["The same with one worker, s", "", alone, alone / ours]

        large = folder_of(scratch.folder / "large", jpegs(data, LARGE, 2, PHOTO))
        theirs, ours = peer(large, PEER_LARGE), until_whole(large)
        yield [f"{LARGE} JPEGs of 12 megapixels, until searchable, s", theirs, ours, theirs / ours]
        times = [seconds(partial(_describe_windows, large / f"{n}.jpg")) for n in range(7)]
        yield ["The windows of one, on one core, s", "", f"{sorted(times)[3]:.2f}", ""]
