"""From stored bands to a raster: which bands to show, their contrast, and what is data."""

from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np
from PIL import Image

from retrieval.errors import InvalidRequestError, UnreadableFileError
from retrieval.imaging import collars, placing
from retrieval.imaging.bands import RGB, Bands, Samples, Size
from retrieval.imaging.colour import display_range, to_bytes, with_profile
from retrieval.imaging.masks import counted
from retrieval.imaging.picture import Box
from retrieval.imaging.raster import Georeference, Raster, Rendering
from retrieval.imaging.sidecars import Extras
from retrieval.texture.arrays import Bytes, Floats, Mask

_SAMPLED_SIDE = 1000
_ALPHA_PROBE = 256


class BandRaster(Raster):
    def __init__(self, bands: Bands, wanted: Rendering, extras: Extras, mask: Bands | None) -> None:
        """`mask` is that of the `extras`, opened."""
        if mask and (mask.width, mask.height) != (bands.width, bands.height):
            raise UnreadableFileError("Its .msk file is of another size than the image.")
        self._bands, self._mask, self._asked, self._extras = bands, mask, wanted, extras
        self._no_data = float(extras.no_data) if extras.no_data else bands.no_data
        self.format = bands.format
        self.width, self.height = bands.orientation.size(bands.width, bands.height)
        if place := _placed(bands.georeference, extras):
            self.georeference = placing.upright(place, bands.orientation, self.width, self.height)
        if wanted.bands and not (
            len(wanted.bands) in (1, 3) and all(1 <= n <= self.band_count for n in wanted.bands)
        ):
            raise InvalidRequestError(f"Choose one or three bands, from 1 to {self.band_count}.")

    @property
    def band_count(self) -> int:  # type: ignore[override]
        return len(self._bands.kinds)

    @property
    def depth(self) -> str:  # type: ignore[override]
        return self._bands.depth

    @cached_property
    def rendering(self) -> Rendering:  # type: ignore[override]
        chosen = replace(self._asked, bands=self._shown)
        if chosen.ranges or self.depth == "uint8" or self._bands.palette is not None:
            return chosen
        size = min(self.width, _SAMPLED_SIDE), min(self.height, _SAMPLED_SIDE)
        samples, valid = self._data(self.box, size, nearest=True)
        valid &= counted(self.ignore, valid.shape)
        # A sensor's counts have no natural white, unlike a photograph saved in 16 bits.
        ranges = display_range(samples[:, valid], stretch=bool(self.georeference))
        return replace(chosen, ranges=ranges)

    @property
    def omissions(self) -> dict[str, float]:
        share = sum(collar.share for collar in self._collars)
        return self._bands.omissions() | ({"collar": share} if share else {})

    def read(self, box: Box, size: Size | None = None) -> Bytes:
        palette = self._bands.palette
        samples, valid = self._data(box, size or box[2:], nearest=not size or palette is not None)
        planes = list(samples)
        if palette is not None:
            planes = [channel.take(samples[0], mode="clip") for channel in palette]
        elif ranges := self.rendering.ranges:
            planes = [to_bytes(plane, *ends) for plane, ends in zip(planes, ranges, strict=True)]
        colours = planes * 3 if len(planes) == 1 else planes
        layers = cv2.merge([*colours, valid.view(np.uint8) * np.uint8(255)])
        if self._bands.profile and self._shown == (1, 2, 3):
            return np.array(with_profile(Image.fromarray(layers), self._bands.profile))
        return layers

    @property
    def hidden_bands(self) -> list[int]:
        used = {*self._shown, self._alpha and self._alpha[0]}
        return [number for number in range(1, self.band_count + 1) if number not in used]

    def read_band(self, band: int, box: Box) -> Floats:
        turn = self._bands.orientation
        stored = turn.stored(box, self.width, self.height)
        [samples] = self._bands.read([band], stored, stored[2:], nearest=True)
        if self._no_data is not None:
            samples = np.where(_equal(samples, self._no_data), 0, samples)
        return np.nan_to_num(turn.upright_array(samples).astype(np.float32), posinf=0, neginf=0)

    @cached_property
    def _shown(self) -> tuple[int, ...]:
        kinds = list(self._bands.kinds)
        if self._asked.bands:
            return self._asked.bands
        if set(RGB) <= set(kinds):
            return tuple(kinds.index(colour) + 1 for colour in RGB)
        if kinds == ["red", "green"]:  # Two channels are shown in magenta and green.
            return 1, 2, 1
        return (1, 2, 3) if len(kinds) - kinds.count("alpha") >= 3 else (1,)

    @cached_property
    def _alpha(self) -> tuple[int, float] | None:
        """The band that is transparency, and its value for opaque.

        Writers call a fourth band alpha even when it is near infrared. True alpha is mostly either
        opaque or clear, and a measurement is not.
        """
        if "alpha" not in self._bands.kinds:
            return None
        bands, number = self._bands, list(self._bands.kinds).index("alpha") + 1
        width, height = min(bands.width, _ALPHA_PROBE), min(bands.height, _ALPHA_PROBE)
        spare_width, spare_height = bands.width - width, bands.height - height
        places = {
            (spare_width * x // 4, spare_height * y // 4) for x in (1, 2, 3) for y in (1, 2, 3)
        }
        boxes = (Box(x, y, width, height) for x, y in places)
        values = np.array([bands.read([number], box, box[2:], nearest=True) for box in boxes])
        shown = values[values > 0]
        if not shown.size:
            return number, 1
        is_alpha = bands.format not in ("TIFF", "JPEG2000") or (shown == shown.max()).mean() >= 0.5
        return (number, float(shown.max())) if is_alpha else None

    @cached_property
    def _collars(self) -> list[collars.Collar]:
        if not self.georeference or self._extras.keeps_collar or self._bands.palette is not None:
            return []
        return collars.find(self.box, lambda box, size: self._declared(box, size, nearest=True))

    def _data(self, box: Box, size: Size, *, nearest: bool) -> tuple[Samples, Mask]:
        samples, valid = self._declared(box, size, nearest=nearest)
        for collar in self._collars:
            valid &= ~collar.covers(samples, box)
        return samples, valid

    def _declared(self, box: Box, size: Size, *, nearest: bool) -> tuple[Samples, Mask]:
        """The upright samples of the bands that are shown, and which the file calls data."""
        bands, turn = self._bands, self._bands.orientation
        box, size = turn.stored(box, self.width, self.height), turn.size(*size)
        numbers = [*self._shown, self._alpha[0]] if self._alpha else self._shown
        samples = bands.read(numbers, box, size, nearest=nearest)
        valid = np.ones(size[::-1], np.bool_)
        if self._alpha:
            samples, valid = samples[:-1], samples[-1] >= self._alpha[1] / 2
        if (masked := bands.valid(box, size)) is not None:
            valid &= masked
        elif self._no_data is not None:
            is_missing = _equal(samples, self._no_data)
            # With a no-data value of 0, pure red has two bands at 0, and is still data.
            valid &= ~(is_missing.all(axis=0) if self.depth == "uint8" else is_missing.any(axis=0))
        if self._mask:
            valid &= self._mask.read([1], box, size, nearest=True)[0] > 0
        if samples.dtype.kind == "f":
            valid &= np.isfinite(samples).all(axis=0)
        samples, valid = turn.upright_array(samples), turn.upright_array(valid)
        return np.ascontiguousarray(samples), np.ascontiguousarray(valid)


def _equal(samples: Samples, value: float) -> Mask:
    return samples == (samples.dtype.type(value) if samples.dtype.kind == "f" else value)


def _placed(own: Georeference | None, extras: Extras) -> Georeference | None:
    """In GDAL's order: an .aux.xml, the file itself, then a world file and its .prj."""
    given = [(extras.crs, extras.transform), own or ("", ())]
    first, second = given if extras.overrides else given[::-1]
    if transform := first[1] or second[1]:
        return Georeference(first[0] or second[0] or placing.UNNAMED_SYSTEM, transform)
    return None
