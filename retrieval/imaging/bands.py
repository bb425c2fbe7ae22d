"""A file's samples as they are stored, before they become colours. Each reader gives `Bands`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retrieval.errors import UnreadableFileError
from retrieval.imaging.orientation import Orientation
from retrieval.imaging.picture import Box
from retrieval.imaging.raster import Georeference
from retrieval.texture.arrays import Bytes, Mask

MAX_PIXELS = 4_000_000_000
MAX_SIDE = 500_000
MAX_BANDS = 512
MAX_BLOCK_BYTES = 1024**3
RGB = ("red", "green", "blue")

Samples = NDArray[Any]
Size = tuple[int, int]
"""Width and height."""


class Bands(ABC):
    format = "TIFF"
    width: int
    height: int
    kinds: Sequence[str]
    """For each band: one of `RGB`, "alpha", or any other word."""
    depth = "uint8"
    no_data: float | None = None
    palette: Bytes | None = None
    """(3, colours)."""
    profile: bytes | None = None
    orientation = Orientation()
    georeference: Georeference | None = None
    """Of the pixels as they are stored. Its system is empty if the file names none."""

    @abstractmethod
    def read(self, bands: Sequence[int], box: Box, size: Size, *, nearest: bool) -> Samples:
        """(bands, H, W) samples of a box, reduced to a size. Bands are numbered from 1."""

    def valid(self, box: Box, size: Size) -> Mask | None:
        """From a mask that is stored apart from the bands, if there is one."""
        return None

    def omissions(self) -> dict[str, float]:
        """The shares that the file lacks, by their cause."""
        return {}


class DecodedBands(Bands):
    """Of a format that can only be decoded whole. That waits until samples are asked for."""

    def __init__(self, format: str, size: Size, decode: Callable[[], Samples]) -> None:
        """`decode` gives (H, W, C) samples: grey or RGB, with or without alpha."""
        self.format, (self.width, self.height), self._decode = format, size, decode

    @cached_property
    def _samples(self) -> Samples:
        return np.atleast_3d(self._decode())

    @cached_property
    def kinds(self) -> Sequence[str]:  # type: ignore[override]
        count = self._samples.shape[2]
        return [*(RGB if count > 2 else ["grey"]), "alpha"][:count]

    @cached_property
    def depth(self) -> str:  # type: ignore[override]
        return self._samples.dtype.name

    def read(self, bands: Sequence[int], box: Box, size: Size, *, nearest: bool) -> Samples:
        part = self._samples[box.slices]
        return np.array([resized(part[..., band - 1], size, nearest=nearest) for band in bands])


def resized(plane: Samples, size: Size, *, nearest: bool) -> Samples:
    if plane.shape[::-1] == tuple(size):
        return plane
    if nearest:
        rows, columns = (
            ((np.arange(new) + 0.5) * old / new).astype(np.int64)
            for new, old in zip(size[::-1], plane.shape, strict=True)
        )
        return plane[rows[:, None], columns]
    is_known_to_opencv = plane.dtype.name in ("uint8", "uint16", "int16", "float32", "float64")
    given = plane if is_known_to_opencv else plane.astype(np.float64)
    return cv2.resize(given, size, interpolation=cv2.INTER_AREA).astype(plane.dtype, copy=False)


def check_limits(width: int, height: int, count: int, depth: str, block_pixels: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        limit = f"{MAX_PIXELS // 10**9} gigapixels, or {MAX_SIDE:,} pixels a side"
        raise UnreadableFileError(f"The image is larger than the limit of {limit}.")
    if count > MAX_BANDS:
        raise UnreadableFileError(f"The image has more than the limit of {MAX_BANDS} bands.")
    if depth.startswith("complex"):
        raise UnreadableFileError("The image holds complex numbers. Export their magnitude.")
    if block_pixels * count * np.dtype(depth).itemsize > MAX_BLOCK_BYTES:
        raise UnreadableFileError("The image is one block of over 1 GB. Save it with tiles.")
