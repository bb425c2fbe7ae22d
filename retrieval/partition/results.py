"""Carrying out a plan: a class for every cell, and a legend."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec import structs

from retrieval.errors import InvalidRequestError
from retrieval.partition import clustering
from retrieval.partition.plans import PALETTE, Plan, Style, TrainingSet
from retrieval.partition.scene import Example, Scene
from retrieval.texture.arrays import Bytes, Floats, Integers

NO_DATA = 255
MAX_EXAMPLES = 2000
TIGHTNESS_RANGE = 0.7
"""How far the slider moves the margins, either way. At 1 nothing would stay selected."""


@dataclass(frozen=True)
class LegendEntry:
    number: int
    name: str
    colour: str
    pixels: int
    share: float
    """Of the valid pixels."""
    hectares: float | None


@dataclass(frozen=True, eq=False)
class Result:
    scene: Scene
    labels: Bytes
    """Each cell's class, or 0 where nothing is selected."""
    styles: dict[int, Style]
    saved: TrainingSet | None
    """What would classify another raster in the same way."""
    margins: Floats | None = None

    @cached_property
    def legend(self) -> list[LegendEntry]:
        labels, areas = self.labels.ravel(), self.scene.areas
        pixels = np.bincount(labels, self.scene.pixel_counts.ravel(), 256)
        metres = None if areas is None else np.bincount(labels, areas.ravel(), 256)
        return [
            LegendEntry(
                number,
                style.name,
                style.colour,
                pixels=int(pixels[number]),
                share=float(pixels[number] / pixels.sum()),
                hectares=None if metres is None else float(metres[number] / 10_000),
            )
            for number, style in self.styles.items()
        ]

    @cached_property
    def lookup(self) -> Bytes:
        """Indexed by `Scene.cell_indices`, gives each pixel's class."""
        return np.append(self.labels, np.uint8(NO_DATA))


def solve(scene: Scene, plan: Plan, basis: TrainingSet | None = None) -> Result:
    """Follow a plan, starting from what was saved from other rasters if there is a `basis`."""
    own_basis = basis if basis and basis.mode == plan.mode else None
    return (_select if plan.mode == "select" else _classify)(scene, plan, own_basis)


def merged(first: TrainingSet, second: TrainingSet) -> TrainingSet:
    """The examples of both, with the first's threshold. Classes of one name are one class."""
    styles, numbers = dict(first.styles), {0: 0, 1: 1}
    if first.mode == "cluster":
        for number, style in second.styles.items():
            same = (
                n for n, known in styles.items() if known.name.casefold() == style.name.casefold()
            )
            numbers[number] = next(same, max(styles) + 1)
            styles.setdefault(numbers[number], style)
    examples = dict(zip(map(tuple, first.examples), first.values, strict=True))
    examples |= {tuple(e): numbers[v] for e, v in zip(second.examples, second.values, strict=True)}
    if len(examples) > MAX_EXAMPLES or max(styles) >= NO_DATA:
        raise InvalidRequestError("That set is full. Save under another name.")
    return structs.replace(
        first, examples=list(map(list, examples)), values=list(examples.values()), styles=styles
    )


def _select(scene: Scene, plan: Plan, basis: TrainingSet | None) -> Result:
    pairs = zip(basis.examples, basis.values, strict=True) if basis else []
    examples = [Example(np.array(row, np.float32), bool(value)) for row, value in pairs]
    for click in plan.clicks:
        cell = scene.cell_at(click.x, click.y)
        examples.append(Example(scene.features[:, *cell].copy(), bool(click.value), cell))
    styles = {
        1: _completed(plan.selected, basis.styles[1] if basis else Style("Selected", PALETTE[2]))
    }
    if not any(example.wanted for example in examples):
        return Result(scene, np.zeros(scene.grid, np.uint8), styles, None)
    margins, threshold = scene.select(examples, basis.threshold if basis else None)
    margins -= TIGHTNESS_RANGE * plan.tightness
    rows, values = [e.features.tolist() for e in examples], [int(e.wanted) for e in examples]
    saved = TrainingSet("select", rows, values, styles, threshold, plan.tightness)
    return Result(scene, (margins > 0).view(np.uint8), styles, saved, margins)


def _classify(scene: Scene, plan: Plan, basis: TrainingSet | None) -> Result:
    leaves: Bytes | Integers
    if basis:
        centres, classes, defaults = np.array(basis.examples), np.array(basis.values), basis.styles
        leaves = clustering.nearest(scene, centres)
    else:
        leaves, centres, by_count, _ = clustering.load_tree(scene)
        classes = by_count[min(plan.count, len(by_count)) - 1]
        defaults = {n: Style(f"Class {n}", PALETTE[n - 1]) for n in np.unique(classes).tolist()}
    styles = {n: _completed(plan.styles.get(n, Style()), style) for n, style in defaults.items()}
    final = _after_merges(styles)
    values, examples = final[classes].tolist(), centres.tolist()
    labels = final[classes].take(leaves)
    for click in plan.corrections:
        cell = scene.cell_at(click.x, click.y)
        if click.value in styles:
            labels[scene.corrected_cells(cell)] = final[click.value]
            examples += scene.points(scene.features[:, *cell][None]).tolist()
            values.append(int(final[click.value]))
    styles = {n: Style(s.name, s.colour) for n, s in styles.items() if final[n] == n}
    return Result(scene, labels, styles, TrainingSet("cluster", examples, values, styles))


def _completed(style: Style, default: Style) -> Style:
    return Style(style.name.strip() or default.name, style.colour or default.colour, style.into)


def _after_merges(styles: dict[int, Style]) -> Bytes:
    final = np.arange(256, dtype=np.uint8)
    for number, style in styles.items():
        if style.into in styles:
            final[final == final[number]] = final[style.into]
    return final
