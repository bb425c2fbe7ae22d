"""TIFFs that need GDAL: georeferenced, deep, many-band or very large ones."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rasterio
import tifffile
from numpy.typing import NDArray
from PIL import Image
from rasterio.enums import ColorInterp, MaskFlags, Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from retrieval.errors import InvalidRequestError, UnreadableFileError
from retrieval.imaging.colour import display_range, to_bytes, with_profile
from retrieval.imaging.masks import counted
from retrieval.imaging.orientation import Orientation
from retrieval.imaging.picture import Box
from retrieval.imaging.raster import Georeference, Raster, Rendering
from retrieval.texture.arrays import Bytes, Floats, Mask

MAX_PIXELS = 4_000_000_000
MAX_SIDE = 500_000
MAX_BANDS = 512
MAX_BLOCK_BYTES = 1024**3
_RGB = (ColorInterp.red, ColorInterp.green, ColorInterp.blue)

warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)
warnings.filterwarnings("ignore", category=rasterio.errors.NodataShadowWarning)


def environment() -> Any:
    """No sidecar files, and a bounded cache."""
    return rasterio.Env(
        GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR",
        GDAL_PAM_ENABLED="NO",
        GDAL_TIFF_INTERNAL_MASK="YES",
        GDAL_PNG_WHOLE_IMAGE_OPTIM="NO",  # That decoder takes a PNG that is cut short for whole.
        GDAL_CACHEMAX=256 * 1024**2,
    )


@contextmanager
def open_geotiff(source: Path | bytes, rendering: Rendering | None = None) -> Iterator["GeoTiff"]:
    try:
        with environment(), ExitStack() as stack:
            orientation, profile = _photographic_tags(source)
            if isinstance(source, bytes):
                source = stack.enter_context(rasterio.MemoryFile(source)).name
            # A VRT that calls itself a TIFF, or a TIFF's overviews, could name any local file.
            dataset = stack.enter_context(
                rasterio.open(source, driver="GTiff", OVERVIEW_LEVEL="NONE")
            )
            if dataset.crs:  # A map's place on the Earth refers to its pixels as they are stored.
                orientation = Orientation()
            yield GeoTiff(dataset, rendering or Rendering(), orientation, profile)
    except RasterioError as error:
        raise UnreadableFileError("The TIFF is damaged or cut short.") from error


class GeoTiff(Raster):
    def __init__(
        self, dataset: Any, wanted: Rendering, orientation: Orientation, profile: bytes | None
    ) -> None:
        check_limits(dataset)
        self._dataset = dataset
        self._orientation, self._profile = orientation, profile
        self.width, self.height = orientation.size(dataset.width, dataset.height)
        self.band_count, self.depth = dataset.count, dataset.dtypes[0]
        if dataset.crs and not dataset.transform.is_identity:
            self.georeference = Georeference(dataset.crs.to_wkt(), tuple(dataset.transform)[:6])
        self._wanted = replace(wanted, bands=wanted.bands or _natural_bands(dataset))
        bands = self._wanted.bands
        if len(bands) not in (1, 3) or not all(1 <= band <= dataset.count for band in bands):
            raise InvalidRequestError(f"Choose one or three bands, from 1 to {dataset.count}.")

    @cached_property
    def rendering(self) -> Rendering:  # type: ignore[override]
        if self._wanted.ranges or self.depth == "uint8" or self._palette is not None:
            return self._wanted
        size = min(self.width, 1000), min(self.height, 1000)
        samples, valid = self._samples(self.box, size, Resampling.nearest)
        valid &= counted(self.ignore, valid.shape)
        # A sensor's counts have no natural white, unlike a photograph saved in 16 bits.
        ranges = display_range(samples[:, valid], stretch=bool(self.georeference))
        return replace(self._wanted, ranges=ranges)

    def read(self, box: Box, size: tuple[int, int] | None = None) -> Bytes:
        averaged = size and self._palette is None
        samples, valid = self._samples(
            box, size or box[2:], Resampling.average if averaged else Resampling.nearest
        )
        planes = list(samples)
        if self._palette is not None:
            planes = [channel.take(samples[0], mode="clip") for channel in self._palette]
        elif ranges := self.rendering.ranges:
            planes = [to_bytes(plane, *ends) for plane, ends in zip(planes, ranges, strict=True)]
        colours = planes * 3 if len(planes) == 1 else planes
        layers = cv2.merge([*colours, valid.view(np.uint8) * np.uint8(255)])
        if self._profile and self._wanted.bands == (1, 2, 3):
            return np.array(with_profile(Image.fromarray(layers), self._profile))
        return layers

    @property
    def hidden_bands(self) -> list[int]:
        kinds = enumerate(self._dataset.colorinterp, 1)
        return [n for n, kind in kinds if n not in self._wanted.bands and kind != ColorInterp.alpha]

    def read_band(self, band: int, box: Box) -> Floats:
        stored = self._orientation.stored(box, self.width, self.height)
        samples = self._dataset.read(band, window=Window(*stored))
        if self._dataset.nodata is not None:
            samples[samples == samples.dtype.type(self._dataset.nodata)] = 0
        upright = self._orientation.upright_array(samples).astype(np.float32)
        return np.nan_to_num(upright, posinf=0, neginf=0)

    @cached_property
    def _palette(self) -> Bytes | None:
        if self._dataset.colorinterp[0] != ColorInterp.palette:
            return None
        return np.array(list(self._dataset.colormap(1).values()), np.uint8).T[:3]

    def _samples(
        self, box: Box, size: tuple[int, int], resampling: Resampling
    ) -> tuple[NDArray[Any], Mask]:
        dataset, bands, turn = self._dataset, list(self._wanted.bands), self._orientation
        box, size = turn.stored(box, self.width, self.height), turn.size(*size)
        where = {"window": Window(*box), "out_shape": (len(bands), *size[::-1])}
        samples = dataset.read(bands, resampling=resampling, **where)
        valid = np.ones(samples.shape[1:], np.bool_)
        flags = dataset.mask_flag_enums[bands[0] - 1]
        if MaskFlags.nodata in flags and self.depth == "uint8":
            # With a no-data value of 0, pure red has two bands at 0, and is still data.
            valid = (samples != dataset.nodata).any(axis=0)
        elif MaskFlags.nodata in flags:
            valid = (samples != samples.dtype.type(dataset.nodata)).all(axis=0)
        elif MaskFlags.all_valid not in flags:
            valid = dataset.read_masks(bands[0], window=Window(*box), out_shape=size[::-1]) > 0
        if samples.dtype.kind == "f":
            valid &= np.isfinite(samples).all(axis=0)
        samples, valid = turn.upright_array(samples), turn.upright_array(valid)
        return np.ascontiguousarray(samples), np.ascontiguousarray(valid)


def _photographic_tags(source: Path | bytes) -> tuple[Orientation, bytes | None]:
    """The orientation and the colour profile, which GDAL leaves to its callers."""
    with (
        suppress(Exception),  # GDAL will name the damage, if there is any.
        tifffile.TiffFile(BytesIO(source) if isinstance(source, bytes) else source) as tiff,
    ):
        page = tiff.pages.first
        return Orientation(page.tags.valueof("Orientation")), page.iccprofile
    return Orientation(), None


def _natural_bands(dataset: Any) -> tuple[int, ...]:
    if set(_RGB) <= set(dataset.colorinterp):
        return tuple(dataset.colorinterp.index(colour) + 1 for colour in _RGB)
    return (1, 2, 3) if dataset.count >= 3 else (1,)


def check_limits(dataset: Any) -> None:
    if dataset.width * dataset.height > MAX_PIXELS or max(dataset.shape) > MAX_SIDE:
        limit = f"{MAX_PIXELS // 10**9} gigapixels, or {MAX_SIDE:,} pixels a side"
        raise UnreadableFileError(f"The image is larger than the limit of {limit}.")
    if dataset.count > MAX_BANDS:
        raise UnreadableFileError(f"The image has more than the limit of {MAX_BANDS} bands.")
    if dataset.dtypes[0].startswith("complex"):
        raise UnreadableFileError("The image holds complex numbers. Export their magnitude.")
    block = np.prod(dataset.block_shapes[0]) * dataset.count * np.dtype(dataset.dtypes[0]).itemsize
    if block > MAX_BLOCK_BYTES:
        raise UnreadableFileError("The TIFF is one block of over 1 GB. Save it with tiles.")
