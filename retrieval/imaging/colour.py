"""Any of Pillow's modes to 8-bit sRGB."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from retrieval.texture.arrays import Bytes, Mask

_NOMINAL_RANGES = (1, 255, 1023, 4095, 16383, 65535)


class Converter:
    """Takes any part of an image to mode L, RGB or, where it has transparency, RGBA."""

    def __init__(self, image: Image.Image, sample: Callable[[], NDArray[np.generic]]) -> None:
        """`sample` gives the values that set the contrast, if the image has more than 8 bits."""
        self._profile, self._clear = image.info.get("icc_profile"), image.info.get("transparency")
        self._ends = None
        if image.mode.startswith(("I", "F")):
            values = sample()
            [self._ends] = display_range(values[self._is_valid(values)][None])

    def __call__(self, part: Image.Image) -> Image.Image:
        if self._ends:
            samples = np.asarray(part)
            may_have_holes = part.mode == "F" or self._clear is not None
            part = Image.fromarray(to_bytes(samples, *self._ends))
            if may_have_holes:
                part.putalpha(Image.fromarray(self._is_valid(samples)))
        if part.has_transparency_data:
            part = part.convert("RGBA")
        elif part.mode not in ("L", "RGB", "CMYK"):
            part = part.convert("L" if part.mode == "1" else "RGB")
        return with_profile(part, self._profile)

    def _is_valid(self, samples: NDArray[np.generic]) -> Mask:
        valid = np.isfinite(samples)
        return valid if self._clear is None else valid & (samples != self._clear)


def with_profile(image: Image.Image, profile: bytes | None) -> Image.Image:
    """From an image's own colours to sRGB. Viewers ignore a broken or unfitting profile too."""
    if transform := profile and _profile_transform(profile, image.mode):
        return transform.apply(image)
    return image.convert("RGB") if image.mode == "CMYK" else image


def display_range(
    samples: NDArray[np.generic], *, stretch: bool = False
) -> tuple[tuple[float, float], ...]:
    """For (bands, N) valid samples of any depth, the values in each to show as black and white.

    Data that fills a fair part of a usual range (0-1, or 8 to 16 bits) keeps its contrast, and so
    matches its 8-bit export. Anything narrower is stretched, without its rarest extremes, and with
    `stretch` so is everything.
    """
    if not samples.size:
        return ((0.0, 1.0),) * len(samples)
    values = samples[:, :: max(1, samples.shape[1] // 1_000_000)].astype(np.float64)
    lows, highs = np.percentile(values, (1, 99) if stretch else (0.1, 99.9), axis=1)
    nominal = next((top for top in _NOMINAL_RANGES if values.max() <= top), None)
    span = highs.max() - lows.min()
    if (
        not stretch
        and nominal
        and values.min() >= 0
        and (span >= nominal / 3 or not np.ptp(values))
    ):
        return ((0.0, float(nominal)),) * len(samples)
    if not stretch and (highs - lows).min() > span / 4:  # One range for all keeps the colours.
        lows, highs = np.full_like(lows, lows.min()), np.full_like(highs, highs.max())
    sparse = lows == highs
    lows, highs = np.where(sparse, (values.min(axis=1), values.max(axis=1)), (lows, highs))
    return tuple(zip(lows.tolist(), highs.tolist(), strict=True))


def to_bytes(samples: NDArray[np.generic], low: float, high: float) -> Bytes:
    """Samples mapped so that `low` is 0 and `high` is 255."""
    with np.errstate(over="ignore", invalid="ignore"):  # No-data values may be huge.
        scaled = (samples.astype(np.float32) - low) * (255 / (high - low) if high > low else 0)
    return np.nan_to_num(scaled, copy=False).clip(0, 255, out=scaled).round().astype(np.uint8)


@lru_cache(maxsize=8)
def _profile_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    with suppress(ImageCms.PyCMSError, OSError):
        source, target = ImageCms.ImageCmsProfile(BytesIO(profile)), ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(source, target, mode, "RGBA" if mode == "RGBA" else "RGB")
    return None
