"""Carrying out a plan."""

import numpy as np

from retrieval.errors import InvalidRequestError
from retrieval.partition import clustering, painting
from retrieval.partition.plans import PALETTE, Plan, Settings, Style, TrainingSet, default_style
from retrieval.partition.result import Result, after_merges, completed
from retrieval.partition.scene import Example, Scene
from retrieval.texture.arrays import Bytes, Integers

TIGHTNESS_RANGE = 0.7
"""How far the slider moves the margins, either way. At 1 nothing would stay selected."""


def solve(scene: Scene, plan: Plan, basis: TrainingSet | None = None) -> Result:
    """Follow a plan, starting from what was saved from other rasters if there is a `basis`."""
    if plan.mode != "paint":
        return _unpainted(scene, plan, basis)
    start = _start(scene, plan.start, basis) if plan.start else None
    return painting.paint(scene, plan, start, basis if basis and basis.mode == "paint" else None)


def _start(scene: Scene, settings: Settings, basis: TrainingSet | None) -> Result:
    start = _unpainted(scene, settings, basis)
    if start.saved is None:
        raise InvalidRequestError("Click an example first.")
    return start


def _unpainted(scene: Scene, plan: Settings, basis: TrainingSet | None) -> Result:
    if plan.mode == "paint":
        raise InvalidRequestError("A painting starts from a selection or a clustering.")
    basis = basis if basis and basis.mode == plan.mode else None
    solver = _select if plan.mode == "select" else _classify
    return solver(scene.in_space(basis.space) if basis else scene, plan, basis)


def _select(scene: Scene, plan: Settings, basis: TrainingSet | None) -> Result:
    pairs = zip(basis.examples, basis.values, strict=True) if basis else []
    examples = [Example(np.array(row, np.float32), bool(value)) for row, value in pairs]
    for click in plan.clicks:
        cell = scene.cell_at(click.x, click.y)
        examples.append(Example(scene.features[:, *cell].copy(), bool(click.value), cell))
    styles = {
        1: completed(plan.selected, basis.styles[1] if basis else Style("Selected", PALETTE[2]))
    }
    if not any(example.wanted for example in examples):
        return Result(scene, np.zeros(scene.grid, np.uint8), styles, None)
    margins, threshold = scene.select(examples, basis.threshold if basis else None)
    margins -= TIGHTNESS_RANGE * plan.tightness
    rows, values = [e.features.tolist() for e in examples], [int(e.wanted) for e in examples]
    saved = TrainingSet("select", rows, values, styles, threshold, plan.tightness, scene.space)
    return Result(scene, (margins > 0).view(np.uint8), styles, saved, margins)


def _classify(scene: Scene, plan: Settings, basis: TrainingSet | None) -> Result:
    leaves: Bytes | Integers
    if basis:
        centres, classes, defaults = np.array(basis.examples), np.array(basis.values), basis.styles
        leaves = clustering.nearest(scene, centres)
    else:
        leaves, centres, by_count, _ = clustering.load_tree(scene)
        classes = by_count[min(plan.count, len(by_count)) - 1]
        defaults = {n: default_style(n) for n in np.unique(classes).tolist()}
    styles = {n: completed(plan.styles.get(n, Style()), style) for n, style in defaults.items()}
    final = after_merges(styles)
    values, examples = final[classes].tolist(), centres.tolist()
    labels = final.take(scene.refined(classes.astype(np.uint8).take(leaves)))
    for click in plan.corrections:
        cell = scene.cell_at(click.x, click.y)
        if click.value in styles:
            labels[scene.corrected_cells(cell)] = final[click.value]
            examples += scene.points(scene.features[:, *cell][None]).tolist()
            values.append(int(final[click.value]))
    styles = {n: Style(s.name, s.colour) for n, s in styles.items() if final[n] == n}
    saved = TrainingSet("cluster", examples, values, styles, space=scene.space)
    return Result(scene, labels, styles, saved)
