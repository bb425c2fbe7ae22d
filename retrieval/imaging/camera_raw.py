"""Camera RAW files, developed by LibRaw with the camera's own white balance."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, BinaryIO, cast

import cv2

from retrieval.errors import UnreadableFileError
from retrieval.imaging.bands import DecodedBands, Samples

SIGNATURE = re.compile(
    rb"II\*\0.{4}CR|IIR[OS]|MMOR|IIU\0|FUJIFILM|.{4}ftypcrx |II.{4}HEAPCCDR|FOVb|\0MRM", re.DOTALL
)
"""Of those that are no ordinary TIFF: Canon, Olympus, Panasonic, Fujifilm, Sigma and Minolta."""
_TRANSPOSED = 4
_MAX_BYTES = 1024**3


def open_raw(file: IO[bytes]) -> DecodedBands:
    def develop() -> Samples:
        with _opened(file) as raw:
            pixels = raw.postprocess(use_camera_wb=True)
        # A sensor whose pixels are not square is developed at another size.
        return cv2.resize(pixels, size) if pixels.shape[1::-1] != size else pixels

    with _opened(file) as raw:
        sizes = raw.sizes
    size = round(sizes.width * sizes.pixel_aspect), sizes.height
    size = size[::-1] if sizes.flip & _TRANSPOSED else size
    return DecodedBands("RAW", size, develop)


@contextmanager
def _opened(file: IO[bytes]) -> Iterator[Any]:
    import rawpy  # It is slow to load.

    if file.seek(0, 2) > _MAX_BYTES:
        raise UnreadableFileError("The camera RAW file is larger than the limit of 1 GB.")
    file.seek(0)
    try:
        with rawpy.imread(cast(BinaryIO, file)) as raw:
            yield raw
    except rawpy.LibRawError as error:
        raise UnreadableFileError(
            "This camera RAW file cannot be developed. Export it as TIFF or JPEG."
        ) from error
