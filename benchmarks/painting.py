"""Strokes, clusters and clicks on the painted sets, beside ilastik's recipe."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial, reduce
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from benchmarks import ilastik
from benchmarks.clicks import deepest, pixels
from benchmarks.report import data_and_method, table
from retrieval.imaging import Box, open_raster
from retrieval.partition import training_sets
from retrieval.partition.labels import Frame, with_labels
from retrieval.partition.plans import Click, Plan, Stroke, TrainingSet
from retrieval.partition.preparing import prepare
from retrieval.partition.results import solve
from retrieval.partition.scene import Scene
from retrieval.texture.arrays import Bytes

SETS = ("aerial", "mosaics", "superalloy")
CORRECTIONS = 10
Scores = tuple[float, ...]


class Case:
    """One image, with its strokes and its truth."""

    def __init__(self, strokes: Path, folder: Path, method: str) -> None:
        self.name = strokes.name.removesuffix(".strokes.png")
        [self.path] = [p for p in strokes.parent.glob(f"{self.name}.*") if p.stem == self.name]
        self.truth = np.array(Image.open(strokes.with_name(f"{self.name}.truth.png")))
        self.labels = np.array(Image.open(strokes))
        self.box = Box(0, 0, *self.truth.shape[::-1])
        (folder / self.name).mkdir()
        with open_raster(self.path) as raster:
            self.scene: Scene = prepare(raster, folder / self.name, method)
        self.strokes = with_labels(Plan(), strokes, Frame(*self.box[2:], None), {}).strokes

    def scores(self, found: Bytes) -> Scores:
        """The per cent of labelled pixels that are wrong, and the classes' mean IoU."""
        found, truth = found[self.truth > 0], self.truth[self.truth > 0]
        pairs = [(found == number, truth == number) for number in np.unique(truth)]
        return 100 * np.mean(found != truth), np.mean(
            [(a & b).sum() / (a | b).sum() for a, b in pairs]
        )

    def painted(self, strokes: tuple[Stroke, ...], basis: TrainingSet | None = None) -> Bytes:
        return pixels(solve(self.scene, Plan("paint", strokes=strokes), basis))

    def corrected(self, paint: Callable[[tuple[Stroke, ...]], Bytes]) -> Bytes:
        """Each further stroke is a dab in the deepest patch that is wrong."""
        strokes = self.strokes
        for _ in range(CORRECTIONS):
            wrong = paint(strokes) != self.truth
            classes = np.unique(self.truth[self.truth > 0])
            depth, x, y = max(deepest(wrong & (self.truth == number)) for number in classes)
            reach = min(max(depth - 2.5, 0), 30)
            points = (x + 0.5 - reach, y + 0.5), (x + 0.5 + reach, y + 0.5)
            strokes = (*strokes, Stroke(int(self.truth[y, x]), points, min(5, 2 * depth - 1)))
        return paint(strokes)

    def clustered(self) -> Bytes:
        classes = np.unique(self.truth[self.truth > 0])
        found, counts = (
            pixels(solve(self.scene, Plan("cluster", count=len(classes)))),
            np.zeros((256, 256)),
        )
        np.add.at(counts, (found, self.truth), self.truth > 0)
        return counts.argmax(axis=1).astype(np.uint8)[found]

    def clicked(self) -> Iterator[float]:
        for number in np.unique(self.truth[self.truth > 0]):
            wanted = self.truth == number
            chosen = pixels(solve(self.scene, Plan(clicks=(Click(*deepest(wanted)[1:]),)))) == 1
            yield (chosen & wanted).sum() / ((chosen | wanted) & (self.truth > 0)).sum()


def set_of(cases: list[Case]) -> TrainingSet:
    saved = []
    for case in cases:
        plan = Plan("paint", strokes=case.strokes)
        saved.append(training_sets.contribution(solve(case.scene, plan), plan, case.name))
    return reduce(partial(training_sets.merged, same={}), saved)


def measure(cases: list[Case], name: str, *, with_peer: bool) -> Iterator[tuple[str, Scores]]:
    for case in cases:
        yield "Strokes", case.scores(case.painted(case.strokes))
        yield f"After {CORRECTIONS} corrections", case.scores(case.corrected(case.painted))
        yield "Clustering", case.scores(case.clustered())
        if name == "mosaics":
            yield from (("One click, IoU", (overlap,)) for overlap in case.clicked())
        if with_peer:
            features = ilastik.features(case.path)
            yield (
                "Peer: strokes",
                case.scores(ilastik.classify([(features, case.labels)], features)),
            )
    # A mosaic's classes are its own. An aerial image's neighbours share its name's first part.
    for case in cases if name != "mosaics" else ():
        kin = [
            c for c in cases if c is not case and (name != "aerial" or c.name[0] == case.name[0])
        ][:3]
        yield "Strokes on three other images", case.scores(case.painted((), set_of(kin)))
        if with_peer:
            taught = ((ilastik.features(other.path), other.labels) for other in kin)
            found = ilastik.classify(taught, ilastik.features(case.path))
            yield "Peer: strokes on three other images", case.scores(found)


if __name__ == "__main__":
    data, method = data_and_method(__doc__)
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    for name in SETS:
        measured = defaultdict(list)
        with TemporaryDirectory() as scratch:
            files = sorted((data / "painted" / name).glob("*.strokes.png"))
            cases = [Case(file, Path(scratch), method) for file in files]
            for row, scores in measure(cases, name, with_peer=method == "texture"):
                measured[row].append(scores)
        for row, all_scores in measured.items():
            *wrong, overlap = np.mean(all_scores, axis=0)
            cells[row][name] = ", ".join([*(f"{share:.1f}" for share in wrong), f"{overlap:.3f}"])
    rows = [[row, *(found.get(name, "") for name in SETS)] for row, found in cells.items()]
    table(f"{method}: per cent of pixels wrong, and mean IoU", ["", *SETS], rows)
