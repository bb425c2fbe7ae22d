"""Searching two collections at once, against one that holds the same images."""

import shutil
from pathlib import Path

import numpy as np

from benchmarks.report import SETS, data_folder, table
from benchmarks.site import new_site
from retrieval.evaluation.metrics import average_precision


def measure(folder: Path) -> list[object]:
    paths = sorted(folder.glob("*/*"), key=str)
    _, labels = np.unique([path.parent.name for path in paths], return_inverse=True)
    with new_site() as site:
        for number, path in enumerate(paths):
            part = "queries" if number % 5 == 0 else "large" if labels[number] % 5 else "small"
            (site.folder / part).mkdir(exist_ok=True)
            shutil.copyfile(path, site.folder / part / str(number))
        for part in ("large", "small"):
            site.run("ingest", site.folder / part, "--collection", part)
        queries = sorted((site.folder / "queries").iterdir())
        both = ("--collection", "large", "--collection", "small", "--top", 2 * len(paths))
        answers = site.run("search", *queries, *both)
    precisions = [
        average_precision(labels[[int(r["name"]) for r in a["results"]]] == labels[int(query.name)])
        for query, a in zip(queries, answers, strict=True)
    ]
    return [folder.name, 100 * float(np.mean(precisions))]


if __name__ == "__main__":
    data = data_folder(__doc__) / "labelled"
    rows = (measure(data / name) for name in SETS)
    table("Every fifth class in a collection of its own", ["Set", "mAP, %"], rows)
