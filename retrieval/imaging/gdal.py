"""TIFF and JPEG 2000 through GDAL, which never gets to open another file."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags, Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from retrieval.errors import UnreadableFileError
from retrieval.imaging import bands, placing
from retrieval.imaging.bands import Bands, Samples, Size
from retrieval.imaging.damage import DAMAGED
from retrieval.imaging.picture import Box
from retrieval.imaging.raster import Georeference
from retrieval.texture.arrays import Mask

_DRIVERS = {"TIFF": "GTiff", "JPEG2000": "JP2OpenJPEG"}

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
def open_bands(source: Path | bytes, format: str = "TIFF") -> Iterator[GdalBands]:
    try:
        with environment(), ExitStack() as stack:
            if isinstance(source, bytes):
                source = stack.enter_context(rasterio.MemoryFile(source)).name
            # A VRT that calls itself a TIFF, or a TIFF's overviews, could name any local file.
            options = {"driver": _DRIVERS[format], "OVERVIEW_LEVEL": "NONE"}
            yield GdalBands(stack.enter_context(rasterio.open(source, **options)), format)
    except RasterioError as error:
        raise UnreadableFileError(DAMAGED) from error


class GdalBands(Bands):
    def __init__(self, dataset: Any, format: str) -> None:
        check_limits(dataset)
        self._dataset, self.format = dataset, format
        self.width, self.height, self.depth = dataset.width, dataset.height, dataset.dtypes[0]
        self.kinds = [kind.name for kind in dataset.colorinterp]
        self.no_data, self.georeference = dataset.nodata, _georeference(dataset)
        if dataset.colorinterp[0] == ColorInterp.palette:
            self.palette = np.array(list(dataset.colormap(1).values()), np.uint8).T[:3]

    def read(self, bands: Sequence[int], box: Box, size: Size, *, nearest: bool) -> Samples:
        return self._dataset.read(
            list(bands),
            window=Window(*box),
            out_shape=(len(bands), *size[::-1]),
            resampling=Resampling.nearest if nearest else Resampling.average,
        )

    def valid(self, box: Box, size: Size) -> Mask | None:
        if self._dataset.mask_flag_enums[0] != [MaskFlags.per_dataset]:
            return None
        return self._dataset.read_masks(1, window=Window(*box), out_shape=size[::-1]) > 0


def check_limits(dataset: Any) -> None:
    block = int(np.prod(dataset.block_shapes[0]))
    bands.check_limits(dataset.width, dataset.height, dataset.count, dataset.dtypes[0], block)


def _georeference(dataset: Any) -> Georeference | None:
    """Beside control points or a sensor model, the transform that rasterio gives means nothing."""
    points, crs = dataset.gcps
    if points:
        tied = [(point.col, point.row, point.x, point.y) for point in points]
        return placing.fitted(crs.to_wkt() if crs else "", tied)
    if dataset.transform.is_identity or (dataset.rpcs and not dataset.crs):
        return None
    return placing.checked(dataset.crs.to_wkt() if dataset.crs else "", dataset.transform[:6])
