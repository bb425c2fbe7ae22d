"""Carrying out a plan."""

import numpy as np

from retrieval.errors import InvalidRequestError
from retrieval.partition import clustering, painting, sources
from retrieval.partition.plans import (
    PALETTE,
    Clicks,
    Plan,
    Settings,
    Style,
    TrainingSet,
    default_style,
)
from retrieval.partition.result import Result, after_merges, completed, merges_in
from retrieval.partition.scene import OTHER_BANDS, Example, Scene
from retrieval.texture.arrays import Floats

TIGHTNESS_RANGE = 0.7
"""How far the slider moves the margins, either way. At 1 nothing would stay selected."""
SELECTED = Style("Selected", PALETTE[2])


def solve(scene: Scene, plan: Plan, basis: TrainingSet | None = None) -> Result:
    """Follow a plan, starting from what was saved from other rasters if there is a `basis`."""
    if plan.mode != "paint":
        result = _unpainted(scene, plan, basis)
    else:
        start = _start(scene, plan.start, basis) if plan.start else None
        result = painting.paint(
            scene, plan, start, basis if basis and basis.mode == "paint" else None
        )
    return result.without_patches_below(plan.min_patch)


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
    own = _clicked(scene, plan.clicks)
    examples = [*(_saved_examples(scene, basis) if basis else ()), *own]
    styles = {1: completed(plan.selected, basis.styles[1] if basis else SELECTED)}
    if not any(example.wanted for example in examples):
        return Result(scene, np.zeros(scene.grid, np.uint8), styles, None)
    margins, threshold = scene.select(examples, basis.threshold if basis else None)
    margins -= TIGHTNESS_RANGE * plan.tightness
    is_untouched = basis and not own and plan.tightness == basis.tightness
    if (labels := sources.saved_labels(scene, basis) if is_untouched else None) is None:
        labels = (margins > 0).view(np.uint8)
    rows, values = [e.features.tolist() for e in own], [int(e.wanted) for e in own]
    saved = TrainingSet("select", rows, values, styles, threshold, plan.tightness, scene.space)
    return Result(scene, labels, styles, saved, margins)


def _clicked(scene: Scene, clicks: Clicks) -> list[Example]:
    cells = [(scene.cell_at(click.x, click.y), bool(click.value)) for click in clicks]
    return [Example(scene.features[:, *cell].copy(), wanted, cell) for cell, wanted in cells]


def _saved_examples(scene: Scene, basis: TrainingSet) -> list[Example]:
    """Those that were clicked in this image have their places back."""
    source = sources.own(scene, basis)
    clicked = _clicked(scene, scene.on_data(source.clicks) if source else ())
    cells = {one.features.tobytes(): one.cell for one in clicked}
    pairs = zip(_fitting(basis.examples, len(scene.features)), basis.values, strict=True)
    return [Example(row, bool(value), cells.get(row.tobytes())) for row, value in pairs]


def _fitting(examples: list[list[float]], width: int) -> Floats:
    if any(len(example) != width for example in examples):
        raise InvalidRequestError(OTHER_BANDS)
    return np.array(examples, np.float32)


def _classify(scene: Scene, plan: Settings, basis: TrainingSet | None) -> Result:
    examples: list[list[float]] = []
    if basis:
        defaults, values = basis.styles, []
        if (labels := sources.saved_labels(scene, basis)) is None:
            width = scene.points(scene.features[:, :1, 0].T).shape[1]
            leaves = clustering.nearest(scene, _fitting(basis.examples, width))
            labels = scene.refined(np.array(basis.values, np.uint8).take(leaves))
    else:
        tree = clustering.load_tree(scene)
        classes = tree.classes[min(plan.count, len(tree.classes)) - 1]
        defaults = {n: default_style(n) for n in np.unique(classes).tolist()}
        examples, values = tree.centres.tolist(), classes.tolist()
        labels = scene.refined(classes.take(tree.leaves))
    styles = {n: completed(plan.styles.get(n, Style()), style) for n, style in defaults.items()}
    final = after_merges(styles)
    labels = final.take(labels)
    for click in plan.corrections:
        cell = scene.cell_at(click.x, click.y)
        if click.value in styles:
            labels[scene.corrected_cells(cell)] = final[click.value]
            examples += scene.points(scene.features[:, *cell][None]).tolist()
            values.append(click.value)
    styles = {n: Style(s.name, s.colour) for n, s in styles.items() if final[n] == n}
    saved = TrainingSet(
        "cluster",
        examples,
        [int(final[value]) for value in values],
        styles,
        space=scene.space,
        merges=merges_in(final),
    )
    return Result(scene, labels, styles, saved)
