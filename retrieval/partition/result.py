"""A class for every pixel of a scene, and its legend."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retrieval.imaging import Box
from retrieval.partition.plans import Mode, Style, TrainingSet
from retrieval.partition.scene import CellIndices, Scene
from retrieval.partition.strokes import Strokes
from retrieval.texture.arrays import Bytes, Floats

NO_DATA = 255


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
    """Of a selection."""
    doubt: Bytes | None = None
    strokes: Strokes | None = None
    """Of a painting. A pixel under one has its class, whatever its cell's."""
    is_sparse: bool = False
    """Whether 0 is the usual class, as in a label image."""

    @cached_property
    def legend(self) -> list[LegendEntry]:
        labels = np.where(self.painted, self.painted, self.labels) if self.strokes else self.labels
        labels, areas = labels.ravel(), self.scene.areas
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
    def painted(self) -> Bytes:
        """The class of the stroke at each cell's centre, or 0."""
        whole = Box(0, 0, *self.scene.grid[::-1])
        return (self.strokes or Strokes(())).labels(whole, self.scene.cell)

    @property
    def mode(self) -> Mode:
        if self.strokes:
            return "paint"
        return self.saved.mode if self.saved else "select"

    @property
    def no_data(self) -> int:
        return 0 if self.is_sparse or NO_DATA in self.styles else NO_DATA

    def pixels(self, cell_indices: CellIndices, box: Box, level: int = 0) -> Bytes:
        """Each pixel's class, from what `Scene.cell_indices` gives for that box and level."""
        labels = self._lookup.take(cell_indices)
        if self.strokes:
            painted = self.strokes.labels(box, 2**level)
            np.copyto(labels, painted, where=(painted > 0) & (cell_indices >= 0))
        return labels

    @cached_property
    def _lookup(self) -> Bytes:
        return np.append(self.labels, np.uint8(self.no_data))


def completed(style: Style, default: Style) -> Style:
    return Style(style.name.strip() or default.name, style.colour or default.colour, style.into)


def after_merges(styles: dict[int, Style]) -> Bytes:
    final = np.arange(256, dtype=np.uint8)
    for number, style in styles.items():
        if style.into in styles:
            final[final == final[number]] = final[style.into]
    return final
