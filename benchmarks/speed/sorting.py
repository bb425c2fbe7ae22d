"""Labelling beside the script that a user would write instead, and grouping a large collection."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.report import race
from benchmarks.site import new_site
from benchmarks.speed import filling
from benchmarks.speed.pictures import folder_of, jpegs

BATCH, CLASSES, LARGE = 1000, 10, 100_000

_PEER = """
import sys
from pathlib import Path
import numpy as np, torch
from PIL import Image
from sklearn.linear_model import LogisticRegression
from transformers import AutoModel

torch.set_num_threads(2)
model = AutoModel.from_pretrained("facebook/dinov2-small").eval()
library, batch = sorted(Path(sys.argv[1]).glob("*/*")), sorted(Path(sys.argv[2]).iterdir())
paths, vectors = library + batch, []
for first in range(0, len(paths), 32):
    images = [Image.open(path).convert("RGB").resize((224, 224)) for path in paths[first:][:32]]
    pixels = (np.float32(images) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.inference_mode():
        vectors += list(model(torch.tensor(pixels).float().permute(0, 3, 1, 2)).pooler_output)
vectors, classes = np.array(vectors), [path.parent.name for path in library]
print(LogisticRegression().fit(vectors[: len(library)], classes).predict(vectors[len(library) :]))
"""

_IN_SITE = """
import resource, time
from django.contrib.auth.models import User
from django.test import Client
from retrieval.models import Collection
from retrieval.services.sorting import groupings, labellers, schemes
from retrieval.tasks import run_all_pending

collection, client = Collection.objects.get(), Client(SERVER_NAME="localhost")
client.force_login(User.objects.create_superuser("admin"))

def timed(name, work):
    start = time.perf_counter()
    work()
    print(name, time.perf_counter() - start, sep="|")

def fetch(name):
    assert client.get(f"/collections/1/{name}").status_code == 200

def pages(*names):
    for name in names:
        timed(f"The page `{name}`, s", lambda: fetch(name))

groupings.start(collection)
timed("Groups and map, s", run_all_pending)
print("Their peak memory, MB", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, sep="|")
assert groupings.latest(collection).version
pages("groups/", "groups/points/", "sidebar/")
labellers.configure(schemes.Folders(collection, "1"))
timed("Labelling the nine tenths that are no examples, s", run_all_pending)
pages("labels/")
"""


def measure(data: Path) -> Iterator[list[object]]:
    with new_site() as site:
        library, batch = site.folder / "library", site.folder / "batch"
        for number in range(CLASSES):
            folder_of(library / str(number), jpegs(data, 3, 100 + number))
        paths = sorted(folder_of(batch, jpegs(data, BATCH, 5)).iterdir())
        site.run("ingest", library, "--collection", "library")
        peer = [sys.executable, "-c", _PEER, str(library), str(batch)]
        runners: dict[str, Callable[[], object]] = {
            "theirs": partial(subprocess.check_output, peer),
            "ours": partial(site.run, "classify", *paths, "--collection", "library"),
        }
        theirs, ours = (ms / 1000 for ms in race(runners, rounds=1).values())
        yield [f"`texsite classify` of {BATCH:,} images, s", theirs, ours, theirs / ours]
    with new_site() as site:
        filling.start(site, data, ["texture"])
        filling.grow(site, data, LARGE)
        for line in site.python(_IN_SITE).splitlines():
            name, figure = line.split("|")
            yield [f"{LARGE:,} images: {name}", "", float(figure), ""]
