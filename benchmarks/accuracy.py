"""A method's mAP on each labelled set, through `texsite ingest` and `texsite search`."""

import shutil
from pathlib import Path

import numpy as np

from benchmarks.report import SETS, data_and_method, table
from benchmarks.site import new_site
from retrieval.evaluation.metrics import average_precision


def mean_average_precision(folder: Path, method: str) -> float:
    paths = sorted(folder.glob("*/*"), key=str)
    labels = np.array([path.parent.name for path in paths])
    with new_site() as site:
        # Under bare numbers, so that the site never sees a class.
        for number, path in enumerate(paths):
            part = site.folder / ("collection" if number % 5 else "queries")
            part.mkdir(exist_ok=True)
            shutil.copyfile(path, part / str(number))
        site.run("ingest", site.folder / "collection", "--collection", "set", "--method", method)
        queries = sorted((site.folder / "queries").iterdir())
        answers = site.run("search", *queries, "--collection", "set", "--top", len(paths))
    precisions = []
    for query, answer in zip(queries, answers, strict=True):
        found = labels[[int(result["name"]) for result in answer["results"]]]
        precisions.append(average_precision(found == labels[int(query.name)]))
    return 100 * float(np.mean(precisions))


if __name__ == "__main__":
    data, method = data_and_method(__doc__)
    figures = [mean_average_precision(data / "labelled" / name, method) for name in SETS]
    table("mAP, %", ["Method", *SETS], [[method, *figures]])
