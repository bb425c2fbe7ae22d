"""TIFFs that neither Pillow nor GDAL reads right: slides, channels on pages, and rare colours."""

import re
from collections.abc import Sequence
from io import BytesIO
from itertools import product
from typing import Any

import cv2
import numpy as np
import tifffile
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from retrieval.imaging import tiff_pages
from retrieval.imaging.bands import RGB, Bands, Samples, Size, check_limits, resized
from retrieval.imaging.colour import with_profile
from retrieval.imaging.damage import damage_explained
from retrieval.imaging.picture import Box
from retrieval.imaging.raster import Georeference
from retrieval.imaging.tiff_pages import segment_size

GEOGRAPHIC_TAGS = {33550, 33922, 34264, 34735, 34736, 34737}
"""Scale, tie points, transform, and the keys with their values."""
NO_DATA_TAG = 42113
_JPEGS = (6, 7, 33007, 34892)
_PLAIN_CODESTREAM = re.compile(rb"\xffO\xffQ.{38}(.\x01\x01){3}.*?\xffR.{6}\0", re.DOTALL)
"""Its SIZ marker has three full components, and its COD marker no colour transform."""
_BAND_PIXELS = 16_000_000


class TiffBands(Bands):
    def __init__(self, tiff: Any) -> None:
        self._file, self._channels = tiff.filehandle, tiff_pages.channels(tiff)
        page = self._channels[0]
        self._colours = (
            PHOTOMETRIC.RGB if page.photometric == PHOTOMETRIC.YCBCR else page.photometric
        )
        if _is_left_as_ycbcr(page):
            self._colours = PHOTOMETRIC.YCBCR
        self.width, self.height, self.depth = page.imagewidth, page.imagelength, page.dtype.name
        count, block = len(self._channels) * page.samplesperpixel, segment_size(page)
        check_limits(self.width, self.height, count, self.depth, block[0] * block[1])
        self._levels = [self._channels, *tiff_pages.reduced_levels(tiff, self._channels)]
        sample = self._converted(np.zeros((1, 1, count), page.dtype))
        self.depth, self.kinds = sample.dtype.name, ["other"] * sample.shape[2]
        if len(self._channels) > 1:
            self.kinds = tiff_pages.channel_colours(tiff, count)
        elif page.photometric not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE):
            self.kinds[:3] = RGB[: len(self.kinds)]
        if {EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA} & set(page.extrasamples[-1:]):
            self.kinds[-1] = "alpha"
        if page.photometric == PHOTOMETRIC.PALETTE:
            self.palette = (page.colormap >> 8).astype(np.uint8)
        if NO_DATA_TAG in page.tags:
            self.no_data = page.nodata
        self.georeference = _georeference(page)

    def read(self, bands: Sequence[int], box: Box, size: Size, *, nearest: bool) -> Samples:
        """From the smallest level that is fine enough, a few rows of the answer at a time."""
        reduction = box.width / size[0]
        fine_enough = (one for one in self._levels if self.width / one[0].imagewidth <= reduction)
        level = min(fine_enough, key=lambda one: one[0].imagewidth, default=self._channels)
        scale = level[0].imagewidth / self.width, level[0].imagelength / self.height
        left, right = _span(box.x, box.x + box.width, scale[0])
        tall = max(_BAND_PIXELS // (right - left), 2 * segment_size(level[0])[1])
        rows, step = box.height / size[1], max(1, int(tall / scale[1] * size[1] / box.height))
        answer = np.empty((len(bands), *size[::-1]), self.depth)
        for first in range(0, size[1], step):
            end = min(first + step, size[1])
            top, bottom = _span(box.y + first * rows, box.y + end * rows, scale[1])
            part = Box(left, top, right - left, bottom - top)
            with damage_explained():
                samples = self._converted(np.dstack([self._region(page, part) for page in level]))
            for plane, band in zip(answer, bands, strict=True):
                plane[first:end] = resized(
                    samples[..., band - 1], (size[0], end - first), nearest=nearest
                )
        return answer

    def _region(self, page: Any, box: Box) -> Samples:
        """(H, W, C) of one page, from the tiles or strips that the box touches."""
        planes, *_, count = page.shaped
        width, height = segment_size(page)
        region = np.zeros((box.height, box.width, planes * count), page.dtype)
        across, down = -(-page.imagewidth // width), -(-page.imagelength // height)
        rows = range(box.y // height, min(-(-(box.y + box.height) // height), down))
        columns = range(box.x // width, min(-(-(box.x + box.width) // width), across))
        for plane, row, column in product(range(planes), rows, columns):
            index = (plane * down + row) * across + column
            self._file.seek(page.dataoffsets[index])
            data = self._file.read(page.databytecounts[index]) or None
            tables = {"jpegtables": page.jpegtables, "jpegheader": page.jpegheader}
            if (segment := page.decode(data, index, **tables)[0]) is None:
                continue
            held = Box(column * width, row * height, segment.shape[2], segment.shape[1])
            if common := held.overlap(box):
                source, target = (
                    Box(common.x - one.x, common.y - one.y, *common[2:]).slices
                    for one in (held, box)
                )
                region[(*target, np.s_[plane * count : (plane + 1) * count])] = segment[0][source]
        return region

    def _converted(self, samples: Samples) -> Samples:
        """With its colours as grey or RGB. Any further bands follow them."""
        page = self._channels[0]
        top = 1 if samples.dtype.kind == "f" else 2**page.bitspersample - 1
        if self._colours == PHOTOMETRIC.MINISWHITE:
            samples = np.dstack([(top - samples[..., 0]).astype(samples.dtype), samples[..., 1:]])
        if self._colours not in _TO_RGB:
            if page.bitspersample < 8 and self._colours != PHOTOMETRIC.PALETTE:
                return _as_bytes(samples / top)
            if page.extrasamples == (EXTRASAMPLE.ASSOCALPHA,):  # The colours were multiplied by it.
                alpha = np.maximum(samples[..., -1:] / np.float32(top), 1e-3)
                samples[..., :-1] = np.minimum(samples[..., :-1] / alpha, top)
            return samples
        count, convert = _TO_RGB[self._colours]
        shares = samples.astype(np.float32) / top
        return np.dstack([convert(shares[..., :count], page), _as_bytes(shares[..., count:])])


def _span(start: float, end: float, scale: float) -> tuple[int, int]:
    first = int(start * scale + 1e-6)
    return first, max(first + 1, round(end * scale))


def _is_left_as_ycbcr(page: Any) -> bool:
    """Decoders convert JPEG, and Aperio's JPEG 2000 that is subsampled or has a transform."""
    if page.compression != COMPRESSION.APERIO_JP2000_YCBC:
        return page.photometric == PHOTOMETRIC.YCBCR and page.compression not in _JPEGS
    page.parent.filehandle.seek(page.dataoffsets[0])
    return bool(_PLAIN_CODESTREAM.match(page.parent.filehandle.read(200)))


def _georeference(page: Any) -> Georeference | None:
    """GDAL may not open the file itself, so it is shown a one-pixel copy of its tags."""
    if not (tags := [page.tags[code].astuple() for code in GEOGRAPHIC_TAGS if code in page.tags]):
        return None
    from retrieval.imaging.gdal import open_bands

    options = {"extratags": tags, "byteorder": page.parent.byteorder}
    tifffile.imwrite(copy := BytesIO(), np.zeros((1, 1), np.uint8), **options)
    with open_bands(copy.getvalue()) as stand_in:
        return stand_in.georeference


def _as_bytes(shares: Samples) -> Samples:
    return (255 * np.nan_to_num(shares)).clip(0, 255).round().astype(np.uint8)


def _from_cmyk(shares: Samples, page: Any) -> Samples:
    inks = Image.frombytes("CMYK", shares.shape[1::-1], _as_bytes(shares).tobytes())
    return np.asarray(with_profile(inks, page.iccprofile))


def _from_lab(shares: Samples, page: Any) -> Samples:
    lightness, tints = shares[..., :1], shares[..., 1:]
    if page.photometric == PHOTOMETRIC.CIELAB:  # Its a and b are signed.
        tints = (tints + 128 / 255) % (256 / 255 if page.bitspersample == 8 else 1)
    lab = np.dstack([100 * lightness, 255 * tints - 128])
    return _as_bytes(cv2.cvtColor(lab, cv2.COLOR_Lab2RGB))


def _from_ycbcr(shares: Samples, page: Any) -> Samples:
    return _as_bytes(
        cv2.cvtColor(np.ascontiguousarray(shares[..., [0, 2, 1]]), cv2.COLOR_YCrCb2RGB)
    )


_TO_RGB = {
    PHOTOMETRIC.SEPARATED: (4, _from_cmyk),
    PHOTOMETRIC.CIELAB: (3, _from_lab),
    PHOTOMETRIC.ICCLAB: (3, _from_lab),
    PHOTOMETRIC.YCBCR: (3, _from_ycbcr),
}
