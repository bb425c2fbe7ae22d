"""Labelling and grouping each labelled set, through `texsite classify` and `texsite group`.

DINOv2 gets the usual tools, and then the same help: our classifier and our groups on its vectors.
"""

import shutil
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, roc_auc_score

from benchmarks.report import table
from benchmarks.site import new_site
from retrieval.imaging import read_picture
from retrieval.sorting import classifier
from retrieval.sorting.groups import Groups
from retrieval.texture.arrays import Floats, Integers, Mask
from retrieval.texture.whitening import unit

HEADER = ["Set", "Method", "Accuracy", "AUROC", "Rand index", "Sure", "Right of the sure"]
HEADER += ["Unfamiliar: absent classes; others"]


class Answers(NamedTuple):
    labels: Integers
    novelty: Floats
    sure: Mask = np.empty(0, bool)
    unfamiliar: Mask = np.empty(0, bool)


class Protocol:
    def __init__(self, folder: Path) -> None:
        self.paths = sorted(folder.glob("*/*"), key=str)
        _, self.classes = np.unique([path.parent.name for path in self.paths], return_inverse=True)
        self.count = int(self.classes.max()) + 1
        members = (np.flatnonzero(self.classes == one) for one in range(self.count))
        self.library = np.concatenate([own[np.arange(3) * len(own) // 3] for own in members])
        self.batch = np.setdiff1d(np.arange(len(self.paths)), self.library)

    def figures(self, label: Callable[[Integers], Answers], groups: Integers) -> list[object]:
        """`label` answers for the batch, given the rows of a library."""
        truth, full = self.classes[self.batch], label(self.library)
        absent = [truth % 5 == fifth for fifth in range(5)]
        without = [label(self.library[self.classes[self.library] % 5 != n]) for n in range(5)]
        aurocs = map(roc_auc_score, absent, (one.novelty for one in without), strict=True)
        right, rand = full.labels == truth, adjusted_rand_score(self.classes, groups)
        row: list[object] = [100 * right.mean(), 100 * np.mean(list(aurocs)), f"{rand:.2f}"]
        if not len(full.sure):
            return [*row, "", "", ""]
        found = np.concatenate([a.unfamiliar[out] for a, out in zip(without, absent, strict=True)])
        flagged = f"{100 * found.mean():.0f}; {100 * full.unfamiliar.mean():.0f}"
        return [*row, 100 * full.sure.mean(), 100 * right[full.sure].mean(), flagged]


def ours(protocol: Protocol, method: str) -> list[object]:
    """The site sees files under bare numbers, and the classes of the library alone."""
    with new_site() as site:
        (pile := site.folder / "pile").mkdir()
        for number, path in enumerate(protocol.paths):
            shutil.copyfile(path, pile / str(number))

        def label(library: Integers) -> Answers:
            name = f"library-{library.sum()}-{len(library)}"
            for row in library:
                (folder := site.folder / name / str(protocol.classes[row])).mkdir(0o700, True, True)
                shutil.copyfile(pile / str(row), folder / str(row))
            site.run("ingest", site.folder / name, "--collection", name, "--method", method)
            batch = (pile / str(row) for row in protocol.batch)
            rows = site.run("classify", *batch, "--collection", name, "--by", "folder")
            column = {key: np.array([row[key] for row in rows]) for key in rows[0]}
            sure = column["confidence"] >= classifier.SURE
            return Answers(
                column["label"].astype(int), column["novelty"], sure, column["unfamiliar"]
            )

        site.run("ingest", pile, "--collection", "pile", "--method", method)
        rows = site.run("group", "--collection", "pile", "--groups", protocol.count)
        groups = [row["group"] for row in sorted(rows, key=lambda row: int(row["name"]))]
        return protocol.figures(label, np.array(groups))


def peer_vectors(protocol: Protocol) -> Floats:
    from benchmarks.peer import Peer

    peer = Peer()
    batches = (list(map(read_picture, some)) for some in batched(protocol.paths, 16))
    return unit(np.vstack([peer.describe(pictures) for pictures in batches]))


def plain(protocol: Protocol, vectors: Floats, library: Integers) -> Answers:
    model = LogisticRegression(alpha=0.01, max_iter=2000)
    labels = model.fit(vectors[library], protocol.classes[library]).predict(vectors[protocol.batch])
    return Answers(labels, -(vectors[protocol.batch] @ vectors[library].T).max(axis=1))


def helped(protocol: Protocol, vectors: Floats, library: Integers) -> Answers:
    found = classifier.classify(
        vectors[library], protocol.classes[library], vectors[protocol.batch]
    )
    return Answers(found.labels, found.novelty, found.sure, found.unfamiliar)


def rows_of(data: Path, name: str, method: str) -> list[list[object]]:
    protocol = Protocol(data / "labelled" / name)
    if method != "dinov2":
        return [[name, f"`{method}`", *ours(protocol, method)]]
    vectors = peer_vectors(protocol)
    usual = KMeans(protocol.count, n_init=10, random_state=0).fit_predict(vectors)
    better = Groups.of(vectors).cut(protocol.count)
    return [
        [name, "DINOv2", *protocol.figures(partial(plain, protocol, vectors), usual)],
        [name, "DINOv2, same help", *protocol.figures(partial(helped, protocol, vectors), better)],
    ]


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder laid out as docs/figures.md describes")
    parser.add_argument("runs", nargs="+", metavar="SET:METHOD", help="texture, deep or dinov2")
    given = parser.parse_args()
    rows = (row for run in given.runs for row in rows_of(given.data, *run.split(":")))
    table("Labelling, %", HEADER, rows)
