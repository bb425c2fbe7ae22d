"""A map from painted strokes, and from what was painted on other rasters."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np

from retrieval.errors import InvalidRequestError
from retrieval.imaging import Box
from retrieval.partition import sources
from retrieval.partition.plans import (
    MAX_CLASSES,
    OWN,
    Painting,
    Plan,
    Samples,
    Style,
    TrainingSet,
    default_style,
    renumbered,
)
from retrieval.partition.result import Result, after_merges, completed, merges_in
from retrieval.partition.scene import OTHER_BANDS, Classification, Scene
from retrieval.partition.strokes import Strokes
from retrieval.partition.texture.refitting import typical_cells
from retrieval.texture.arrays import Bytes, Floats, Integers

MAX_EXAMPLES, MAX_SAVED, MAX_FOREIGN = 320, 80, 320
"""Cells of each class: learnt from strokes, kept in a set, and learnt from all of a set."""
_HALF = np.dtype("<f2")
_GOLDEN_RATIO = (1 + 5**0.5) / 2
Examples = tuple[Floats, Bytes]


def paint(scene: Scene, plan: Plan, start: Result | None, basis: TrainingSet | None) -> Result:
    if not scene.takes_strokes:
        raise InvalidRequestError(f"The method {scene.method} cannot be painted on. Use texture.")
    styles = _styles(plan, start, basis)
    final = after_merges(styles)
    strokes = Strokes(renumbered(plan.strokes, final.tolist()))
    painted = strokes.teaching(Box(0, 0, *scene.grid[::-1]), scene.cell) * scene.valid
    cells = _chosen_cells(painted)
    own = scene.features_at(*cells), painted[cells]
    seeds = _seeds(start, final, own, cells) if start else (own[0][:0], own[1][:0])
    foreign = examples_in(scene, basis)
    features = np.concatenate([own[0], seeds[0], foreign[0]])
    values = np.concatenate([own[1], seeds[1], foreign[1]])
    if start and not len(own[1]):
        found = Classification(final.take(_start_labels(start)), np.zeros(scene.grid, np.uint8))
    elif len(values):
        with ThreadPoolExecutor(1) as helper:
            helper.submit(strokes.coverage, scene)  # The legend will then find it counted.
            found = scene.classify(features, final[values], painted)
    else:
        found = Classification(*np.zeros((2, *scene.grid), np.uint8))
    if (labels := _saved_labels(scene, plan, basis)) is not None:
        found = Classification(final.take(labels), found.doubt)
    styles = {n: Style(s.name, s.colour) for n, s in styles.items() if final[n] == n}
    kept = [_samples(scene, rows, final[numbers]) for rows, numbers in (own, seeds)]
    painting = Painting(tuple(strokes.strokes), *kept)
    earlier = start.saved.merges if start and start.saved else {}
    merges = {n: int(final[into]) for n, into in earlier.items() if n not in styles} | merges_in(
        final
    )
    saved = TrainingSet("paint", [], [], styles, paintings={OWN: painting}, merges=merges)
    return Result(
        scene,
        found.labels,
        styles,
        saved if len(values) else None,
        doubt=found.doubt,
        strokes=strokes,
    )


def strokes_alone(result: Result) -> Result:
    """The same classes, with every pixel that was not painted left out."""
    return replace(result, labels=np.zeros_like(result.labels), is_sparse=True, sieved=None)


def _saved_labels(scene: Scene, plan: Plan, basis: TrainingSet | None) -> Bytes | None:
    """The map that the set has for this image, while its strokes are still those of the set."""
    painting = basis.paintings.get(OWN) if basis else None
    is_untouched = painting and painting.strokes == plan.strokes and not plan.start
    return sources.saved_labels(scene, basis) if is_untouched else None


def _styles(plan: Plan, start: Result | None, basis: TrainingSet | None) -> dict[int, Style]:
    numbers = {*plan.classes, *(stroke.value for stroke in plan.strokes)} - {0}
    defaults = {number: default_style(number) for number in numbers}
    if start and start.mode == "select":
        defaults[2] = Style("Other", default_style(2).colour)
    defaults |= (start.styles if start else {}) | (basis.styles if basis else {})
    if len(defaults) > MAX_CLASSES:
        raise InvalidRequestError(f"A map can have at most {MAX_CLASSES} classes.")
    return {n: completed(plan.classes.get(n, Style()), defaults[n]) for n in sorted(defaults)}


def _chosen_cells(painted: Bytes) -> tuple[Integers, Integers]:
    """In random order. A patch has a say by the root of its area, so that a small one is heard."""
    places = np.flatnonzero(painted)
    values, patches = painted.take(places), cv2.connectedComponents(painted)[1].take(places)
    _, patches, areas = np.unique(256 * patches + values, return_inverse=True, return_counts=True)
    # A cell's luck depends on its place alone, so a new stroke leaves the other choices be.
    keys = (places * _GOLDEN_RATIO % 1) * np.sqrt(areas)[patches]
    chosen = [places[:0]]
    for value in np.flatnonzero(np.bincount(values)):
        members = np.flatnonzero(values == value)
        if len(members) > MAX_EXAMPLES:
            members = members[keys[members].argpartition(MAX_EXAMPLES)[:MAX_EXAMPLES]]
        chosen.append(places[members[keys[members].argsort()]])
    return np.divmod(np.concatenate(chosen), painted.shape[1])


def _start_labels(start: Result) -> Bytes:
    """What a selection leaves out is its second class."""
    return 2 - start.labels if start.mode == "select" else start.labels


def _seeds(
    start: Result, final: Bytes, own: Examples, cells: tuple[Integers, Integers]
) -> Examples:
    """Examples from the starting map, less those that look like a place that was corrected."""
    scene, labels = start.scene, final.take(_start_labels(start))
    places = typical_cells(labels, scene.valid)
    values, kept = labels[places], np.ones(len(places[0]), np.bool_)
    points, painted = (scene.points(scene.features[:, *where].T) for where in (places, cells))
    for value in np.unique(labels[cells][labels[cells] != own[1]]):
        seeds, here = values == value, labels[cells] == value
        if not seeds.any():
            continue
        # The class's centre speaks for it, unless a stroke has confirmed some place in it.
        confirmed = painted[own[1] == value]
        friends = confirmed if len(confirmed) else points[seeds].mean(axis=0, keepdims=True)
        corrections = painted[here & (own[1] != value)]
        kept[seeds] = _nearest(points[seeds], friends) < _nearest(points[seeds], corrections)
    return scene.features_at(*places)[kept], values[kept]


def _nearest(points: Floats, others: Floats) -> Floats:
    return np.square(points[:, None] - others).sum(axis=2).min(axis=1)


def examples_in(scene: Scene, basis: TrainingSet | None) -> Examples:
    """A set's samples, as they would look in this scene."""
    none = scene.features_at(*np.empty((2, 0), np.int64))
    features, values, width = [none], [np.empty(0, np.uint8)], none.shape[1]
    for painting in basis.paintings.values() if basis else ():
        for part in (painting.from_strokes, painting.from_start):
            if len(part.features) != _HALF.itemsize * width * len(part.values):
                raise InvalidRequestError(OTHER_BANDS)
            rows = np.frombuffer(part.features, _HALF).astype(np.float32)
            features.append(scene.matched(rows.reshape(-1, width), part.exposure))
            values.append(np.array(part.values, np.uint8))
    all_values = np.concatenate(values)
    order = np.random.default_rng(0).permutation(len(all_values))
    chosen = order[_first_of_each(all_values[order], MAX_FOREIGN)]
    return np.concatenate(features)[chosen], all_values[chosen]


def _samples(scene: Scene, features: Floats, values: Bytes) -> Samples:
    chosen = _first_of_each(values, MAX_SAVED)
    rows = features[chosen].astype(_HALF).tobytes()
    return Samples(rows, values[chosen].tolist(), scene.exposure)


def _first_of_each(values: Bytes, count: int) -> Integers:
    firsts = [np.flatnonzero(values == value)[:count] for value in np.unique(values)]
    return np.concatenate([np.empty(0, np.int64), *firsts])
