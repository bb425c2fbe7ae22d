"""Running a method on labelled images. The labels reach the scoring, and never the method."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from retrieval.errors import InvalidRequestError, UnreadableFileError
from retrieval.evaluation import metrics
from retrieval.evaluation.labelled import Labelled
from retrieval.index import Block
from retrieval.methods import Method, Query, Ranking, Searcher
from retrieval.methods.searcher import calibration_sample
from retrieval.methods.windows import query_of
from retrieval.texture.arrays import Floats, Integers

PROTOCOLS = {
    "held-out": "every fifth image is a query, and stays out of the collection",
    "all": "every image is a query, and stays in the collection",
}
DEPTHS = (1, 5, 10, 20, 100)
WORST_QUERIES, WORST_RESULTS = 5, 6
_BATCH = 16


class Miss(NamedTuple):
    """A query and its first results, as positions in the list of images."""

    average_precision: float
    query: int
    results: list[int]


@dataclass(frozen=True)
class Report:
    """Accuracy is in per cent."""

    method: str
    ranking: str
    images: int
    queries: int
    map: float
    precision_at: dict[str, float]
    classes: dict[str, dict[str, float]]
    curve: list[float]
    """Precision at a recall of 0, 5, 10 ... 100%."""
    describe_ms: float
    search_ms: float
    worst: list[Miss]
    unreadable: dict[str, str]


class Trial:
    """Labelled images, described once, on which any of a method's rankings can be measured."""

    def __init__(
        self,
        method: Method,
        images: Sequence[Labelled],
        protocol: str = "held-out",
        progress: Callable[[int, int], object] = lambda done, total: None,
    ) -> None:
        self.method, self.images = method, images
        self.labels = np.array([image.label for image in images])
        self.unreadable: dict[str, str] = {}
        self._hashes: dict[int, str] = {}
        self._describe_times: list[float] = []
        described = dict(self._describe(progress))
        self.queries, members = self._split(list(described), protocol)
        self.features = described

        hashes = [images[member].sha256 for member in members]
        groups = np.unique(hashes, return_inverse=True)[1]
        self.collection = Block.of(np.array([described[m] for m in members]), members, groups)
        self.sample = calibration_sample(
            method,
            self.collection.vectors,
            [self._hashes[m] for m in members],
            lambda row: images[members[row]].load(),
        )

    def report(self, ranking: Ranking) -> Report:
        searcher = Searcher.fitted(ranking, self.collection, self.sample)
        rows, curves, misses, times = [], [], [], []
        depths = [depth for depth in DEPTHS if depth <= len(self.collection)]
        for query in self.queries.tolist():
            start = time.perf_counter()
            ids = searcher.search(self.query(query), len(self.collection)).ids
            times.append(time.perf_counter() - start)
            hits = self.labels[ids] == self.labels[query]
            precision = metrics.average_precision(hits)
            rows.append([precision, *(metrics.precision_at(hits, depth) for depth in depths)])
            curves.append(metrics.precision_curve(hits))
            misses.append(Miss(round(100 * precision, 2), query, ids[:WORST_RESULTS].tolist()))
        table, classes = np.array(rows), self.labels[self.queries]
        names = ["map", *(f"precision_at_{depth}" for depth in depths)]
        overall, *precisions = _percent(table)
        return Report(
            method=self.method.name,
            ranking=ranking.name,
            images=len(self.collection),
            queries=len(self.queries),
            map=overall,
            precision_at=dict(zip(map(str, depths), precisions, strict=True)),
            classes={
                name: dict(zip(names, _percent(table[classes == name]), strict=True))
                for name in np.unique(classes).tolist()
            },
            curve=_percent(np.array(curves)),
            describe_ms=round(1000 * float(np.median(self._describe_times)), 2),
            search_ms=round(1000 * float(np.median(times)), 2),
            worst=[miss for miss in sorted(misses)[:WORST_QUERIES] if miss.average_precision < 100],
            unreadable=self.unreadable,
        )

    def query(self, place: int) -> Query:
        """An image as a search would ask for it."""
        return query_of(self.method, self.features[place], self.images[place].load)

    def _describe(self, progress: Callable[[int, int], object]) -> Iterator[tuple[int, Floats]]:
        for first in range(0, len(self.images), _BATCH):
            pictures = {}
            for place, image in enumerate(self.images[first : first + _BATCH], first):
                try:
                    pictures[place] = image.load()
                    self._hashes[place] = pictures[place].sha256
                except UnreadableFileError as error:
                    self.unreadable[image.name] = str(error)
            if pictures:
                if not self._describe_times:  # Loading code and models is not an image's cost.
                    self.method.describe([self.images[min(pictures)].load()])
                start = time.perf_counter()
                features = self.method.describe(list(pictures.values()))
                self._describe_times.append((time.perf_counter() - start) / len(pictures))
                yield from zip(pictures, features, strict=True)
            progress(min(first + _BATCH, len(self.images)), len(self.images))

    def _split(self, places: list[int], protocol: str) -> tuple[Integers, Integers]:
        ordered = np.array(sorted(places, key=lambda place: self.images[place].name), np.int64)
        queries = members = ordered
        if protocol == "held-out":
            queries, members = ordered[::5], np.delete(ordered, np.s_[::5])
        # A search shows a file once, under its first path, so only that path's class can be found.
        shown = {self.images[m].sha256: m for m in sorted(members.tolist(), reverse=True)}
        queries = queries[np.isin(self.labels[queries], self.labels[list(shown.values())])]
        if not len(queries):
            raise InvalidRequestError("There are too few images: each class needs several.")
        return queries, members


def _percent(rows: Floats) -> list[float]:
    return np.round(100 * rows.mean(axis=0), 2).tolist()
