"""JPEG XL. The decoder gives no size without decoding, so that is read here (ISO/IEC 18181)."""

import re
from typing import IO

from retrieval.errors import UnreadableFileError
from retrieval.imaging.bands import DecodedBands, Samples, Size
from retrieval.imaging.damage import MAX_PIXELS, TOO_LARGE, damage_explained

SIGNATURE = re.compile(rb"\xff\x0a|\0\0\0\x0cJXL ")
_SIDE_BITS = (9, 13, 18, 30)
_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))


def open_jpeg_xl(file: IO[bytes]) -> DecodedBands:
    def decode() -> Samples:
        import imagecodecs

        file.seek(0)
        with damage_explained():
            return imagecodecs.jpegxl_decode(file.read(), index=0)

    width, height = _upright_size(_codestream_start(file))
    if width * height > MAX_PIXELS:
        raise UnreadableFileError(TOO_LARGE)
    return DecodedBands("JPEGXL", (width, height), decode)


def _codestream_start(file: IO[bytes]) -> bytes:
    """It is bare, or in a box of a container."""
    file.seek(place := 0)
    while not (head := file.read(48)).startswith(b"\xff\x0a"):
        length, kind, start = int.from_bytes(head[:4]), head[4:8], 8
        if length == 1:
            length, start = int.from_bytes(head[8:16]), 16
        if kind in (b"jxlc", b"jxlp"):
            return head[start + 4 * (kind == b"jxlp") :]
        if length < start:
            raise UnreadableFileError("The image is damaged or cut short.")
        file.seek(place := place + length)
    return head


def _upright_size(codestream: bytes) -> Size:
    left = int.from_bytes(codestream[2:], "little")

    def bits(count: int) -> int:
        nonlocal left
        left, value = divmod(left, 2**count)
        return value

    def side() -> int:
        return 8 * (bits(5) + 1) if is_small else bits(_SIDE_BITS[bits(2)]) + 1

    is_small = bits(1)
    height, ratio = side(), bits(3)
    width = height * _RATIOS[ratio - 1][0] // _RATIOS[ratio - 1][1] if ratio else side()
    has_orientation = not bits(1) and bits(1)
    return (height, width) if has_orientation and bits(3) >= 4 else (width, height)
