"""A raster that has been prepared for partitioning: a folder of derived files."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrieval.errors import InvalidRequestError
from retrieval.imaging import Box
from retrieval.imaging.ground import Ground
from retrieval.imaging.raster import Georeference, Raster, check_inside
from retrieval.partition.plans import Clicks, Exposure, Space
from retrieval.partition.working_copy import Level
from retrieval.texture.arrays import Bytes, Floats, Integers, Mask

Cell = tuple[int, int]
"""Row and column."""
CellIndices = NDArray[np.int32]
Progress = Callable[[float], object]
OTHER_BANDS = "It has other bands than the image that the examples came from."


class Example(NamedTuple):
    features: Floats
    wanted: bool
    cell: Cell | None = None
    """None for an example from another raster."""


class Selection(NamedTuple):
    margins: Floats
    """For each cell, about -1 to 1. Above 0 is selected."""
    threshold: float


class Classification(NamedTuple):
    labels: Bytes
    doubt: Bytes
    """From 0, where one class is certain, to 255, where two are as likely."""


@dataclass(frozen=True, eq=False)
class Scene(ABC):
    """Each partitioning method is a subclass, which describes cells and compares them."""

    method: ClassVar[str]
    title: ClassVar[str]
    has_tiles: ClassVar[bool] = False
    """Whether its cells are visible squares, of a size that the user chooses."""
    takes_strokes: ClassVar[bool] = False
    """Whether it has `features_at` and `classify`, which painting needs."""
    copying_share: ClassVar[float]
    """The working copy's share of the time to prepare, for the progress bar."""

    folder: Path
    width: int
    height: int
    cell: int
    """A cell's side in pixels."""
    georeference: Georeference | None

    @classmethod
    def unavailable_reason(cls) -> str | None:
        """What must be installed before the method can run, as a sentence."""
        return None

    @classmethod
    @abstractmethod
    def cell_size(cls, width: int, height: int, tile: int | None) -> int:
        """The cell for a raster. It raises if the raster or the wanted tile size will not do."""

    @abstractmethod
    def describe(self, raster: Raster, progress: Progress) -> dict[str, Any]:
        """The arrays to save: `counts`, and any of its own. The working copy is made."""

    @abstractmethod
    def cell_indices(self, source: Level, box: Box, level: int = 0) -> CellIndices:
        """For a box of a level, each pixel's cell as a flat index, or -1 without data."""

    @abstractmethod
    def points(self, features: Floats) -> Floats:
        """(N, D) features as points between which Euclidean distance is meaningful."""

    @abstractmethod
    def select(self, examples: Sequence[Example], threshold: float | None) -> Selection:
        """What looks like the wanted examples, of which there is at least one."""

    @abstractmethod
    def corrected_cells(self, cell: Cell) -> Mask:
        """The cells that a click on this one moves to another class."""

    @property
    def space(self) -> Space | None:
        """What `features` were learnt with, unless they mean the same in every raster."""
        return None

    def in_space(self, space: Space | None) -> Scene:
        """The scene with features that compare with another raster's."""
        return self

    def refined(self, clusters: Bytes) -> Bytes:
        """Each cell's cluster, with better borders if the method can find them."""
        return clusters

    def features_at(self, rows: Integers, columns: Integers) -> Floats:
        """(N, D): what `classify` learns from. They mean the same in every raster."""
        raise NotImplementedError

    @property
    def exposure(self) -> Exposure | None:
        """Of an image whose brightness is arbitrary."""
        return None

    def matched(self, features: Floats, exposure: Exposure | None) -> Floats:
        """Another image's `features_at`, as they would be at this one's exposure."""
        return features

    def classify(self, features: Floats, values: Bytes, painted: Bytes | None) -> Classification:
        """Every cell's class, from examples and from the cells under strokes."""
        raise NotImplementedError

    def warm_up(self) -> None:  # noqa: B027
        """Load what the first answer would otherwise wait for."""

    def save(self, **arrays: Any) -> None:
        for name, array in arrays.items():
            with NamedTemporaryFile(dir=self.folder, prefix="draft", delete=False) as draft:
                np.save(draft.file, array)
            Path(draft.name).replace(self.folder / f"{name}.npy")

    def has(self, name: str) -> bool:
        return (self.folder / f"{name}.npy").exists()

    def array(self, name: str) -> Any:
        return np.asarray(np.load(self.folder / f"{name}.npy", mmap_mode="r"))

    @property
    def grid(self) -> tuple[int, int]:
        return math.ceil(self.height / self.cell), math.ceil(self.width / self.cell)

    @cached_property
    def features(self) -> Floats:
        """(D, rows, columns)."""
        return self.array("features")

    @cached_property
    def pixel_counts(self) -> Floats:
        """How many valid pixels belong to each cell."""
        return self.array("counts")

    @cached_property
    def valid(self) -> Mask:
        return self.pixel_counts > 0

    @cached_property
    def ground(self) -> Ground | None:
        return Ground(self.georeference, self.width, self.height) if self.georeference else None

    @cached_property
    def pixel_areas(self) -> Floats | None:
        """The square metres of one pixel in each cell."""
        if not (self.ground and self.ground.has_unit):
            return None
        rows, columns = (
            (
                np.arange(0, length, self.cell)
                + np.minimum(np.arange(1, count + 1) * self.cell, length)
            )
            / 2
            for count, length in zip(self.grid, (self.height, self.width), strict=True)
        )
        return self.ground.pixel_areas(columns, rows)

    def cell_at(self, x: int, y: int) -> Cell:
        check_inside(x, y, self.width, self.height)
        if (x, y) not in self._clicked:
            with Level(self.folder, 0) as source:
                self._clicked[x, y] = int(self.cell_indices(source, Box(x, y, 1, 1))[0, 0])
        if self._clicked[x, y] < 0:
            raise InvalidRequestError(f"The image has no data at {x},{y}.")
        return divmod(self._clicked[x, y], self.grid[1])

    def on_data(self, clicks: Clicks) -> Clicks:
        """Without those whose pixels a later mask or reading has taken away."""
        kept = []
        for click in clicks:
            with suppress(InvalidRequestError):
                self.cell_at(click.x, click.y)
                kept.append(click)
        return tuple(kept)

    @cached_property
    def _clicked(self) -> dict[tuple[int, int], int]:
        return {}


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """The progress of a step that takes the whole from `start` to `end`."""
    return lambda share: progress(start + share * (end - start))
