"""A raster that has been prepared for partitioning: a folder of derived files."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from retrieval.errors import InvalidRequestError
from retrieval.imaging import Box
from retrieval.imaging.ground import Ground
from retrieval.imaging.raster import Georeference, check_inside
from retrieval.partition import cells
from retrieval.partition.working_copy import Level
from retrieval.texture.arrays import Floats, Mask

PAPER = "radon-gabor"


@dataclass(frozen=True, eq=False)
class Scene:
    folder: Path
    method: str
    width: int
    height: int
    cell: int
    """The side of a cell, or of the paper's tiles, in pixels."""
    georeference: Georeference | None

    @classmethod
    def open(cls, folder: Path) -> Self:
        facts = json.loads((folder / "scene.json").read_text())
        place = facts.pop("georeference")
        return cls(folder, **facts, georeference=place and Georeference(*place))

    def save(self, **arrays: Any) -> None:
        for name, array in arrays.items():
            np.save(self.folder / f"{name}.npy", array)
        names = ("method", "width", "height", "cell", "georeference")
        (self.folder / "scene.json").write_text(json.dumps({n: getattr(self, n) for n in names}))

    def array(self, name: str) -> Any:
        return np.asarray(np.load(self.folder / f"{name}.npy", mmap_mode="r"))

    @property
    def grid(self) -> tuple[int, int]:
        return -(-self.height // self.cell), -(-self.width // self.cell)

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
        return self.pixel_counts > 0 if self.method == PAPER else self._summary[0] > 0

    @cached_property
    def ground(self) -> Ground | None:
        return Ground(self.georeference, self.width, self.height) if self.georeference else None

    @cached_property
    def areas(self) -> Floats | None:
        """Each cell's square metres."""
        if self.ground is None:
            return None
        rows, columns = ((np.arange(count) + 0.5) * self.cell for count in self.grid)
        return self.pixel_counts * self.ground.pixel_areas(columns, rows)

    @cached_property
    def smooth(self) -> cells.Smoother:
        return cells.Smoother(self.features[0] / 3, self._summary[0], 2, 0.01)

    @cached_property
    def _summary(self) -> Floats:
        return self.array("summary")

    def owners(self, source: Level, box: Box, level: int = 0) -> cells.Owners:
        """For a box of a level, each pixel's cell as a flat index, or -1 without data."""
        step = 2**level
        if self.method != PAPER:
            layers = source.read(box, cells.BLUR_MARGIN)
            return cells.owners(layers, box.x, box.y, step, self.cell, self._summary)
        rows, columns = (
            np.minimum(
                (np.arange(part.start, part.stop) * step + step // 2) // self.cell, count - 1
            )
            for part, count in zip(box.slices, self.grid, strict=True)
        )
        flat = (rows[:, None] * self.grid[1] + columns).astype(np.int32)
        return np.where(source.read(box)[..., 3] > 0, flat, -1)

    def cell_at(self, x: int, y: int) -> tuple[int, int]:
        check_inside(x, y, self.width, self.height)
        if (x, y) not in self._clicked:
            with Level(self.folder, 0) as source:
                self._clicked[x, y] = int(self.owners(source, Box(x, y, 1, 1))[0, 0])
        if self._clicked[x, y] < 0:
            raise InvalidRequestError(f"The image has no data at {x},{y}.")
        return divmod(self._clicked[x, y], self.grid[1])

    @cached_property
    def _clicked(self) -> dict[tuple[int, int], int]:
        return {}
