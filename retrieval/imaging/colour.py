"""Any of Pillow's modes to 8-bit sRGB."""

from contextlib import suppress
from functools import lru_cache
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from retrieval.imaging.masks import Areas, counted
from retrieval.texture.arrays import Bytes

_NOMINAL_RANGES = (1, 255, 1023, 4095, 16383, 65535)


def to_srgb(image: Image.Image, ignore: Areas = ()) -> Image.Image:
    """The image in mode L, RGB or, where it has transparency, RGBA."""
    if image.mode.startswith(("I", "F")):
        return _from_deep_grey(np.asarray(image), ignore)
    profile = image.info.get("icc_profile")
    if image.has_transparency_data:
        image = image.convert("RGBA")
    elif image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("RGB")
    if profile and image.mode != "L":
        with suppress(ImageCms.PyCMSError, OSError):  # Viewers ignore a broken profile too.
            return _profile_transform(profile, image.mode).apply(image)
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
    sparse = lows == highs
    lows, highs = np.where(sparse, (values.min(axis=1), values.max(axis=1)), (lows, highs))
    return tuple(zip(lows.tolist(), highs.tolist(), strict=True))


def to_bytes(samples: NDArray[np.generic], low: float, high: float) -> Bytes:
    """Samples mapped so that `low` is 0 and `high` is 255."""
    with np.errstate(over="ignore", invalid="ignore"):  # No-data values may be huge.
        scaled = (samples.astype(np.float32) - low) * (255 / (high - low) if high > low else 0)
    return np.nan_to_num(scaled, copy=False).clip(0, 255, out=scaled).round().astype(np.uint8)


def _from_deep_grey(samples: NDArray[np.generic], ignore: Areas) -> Image.Image:
    valid = np.isfinite(samples)
    [ends] = display_range(samples[valid & counted(ignore, samples.shape)][None])
    grey = Image.fromarray(to_bytes(samples, *ends))
    if valid.all():
        return grey
    grey.putalpha(Image.fromarray(valid))
    return grey.convert("RGBA")


@lru_cache(maxsize=8)
def _profile_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform:
    source = ImageCms.ImageCmsProfile(BytesIO(profile))
    target = ImageCms.createProfile("sRGB")
    return ImageCms.buildTransform(source, target, mode, "RGBA" if mode == "RGBA" else "RGB")
