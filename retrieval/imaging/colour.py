"""Any of Pillow's modes to 8-bit sRGB."""

from contextlib import suppress
from functools import lru_cache
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from retrieval.texture.arrays import Bytes

_NOMINAL_RANGES = (1, 255, 1023, 4095, 16383, 65535)


def to_srgb(image: Image.Image) -> Image.Image:
    """The image in mode L, RGB or, where it has transparency, RGBA."""
    if image.mode.startswith(("I", "F")):
        return _from_deep_grey(np.asarray(image))
    profile = image.info.get("icc_profile")
    if image.has_transparency_data:
        image = image.convert("RGBA")
    elif image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("RGB")
    if profile and image.mode != "L":
        with suppress(ImageCms.PyCMSError, OSError):  # Viewers ignore a broken profile too.
            return _profile_transform(profile, image.mode).apply(image)
    return image.convert("RGB") if image.mode == "CMYK" else image


def to_bytes(samples: NDArray[np.generic], low: float, high: float) -> Bytes:
    """Map samples of any depth, known to lie between `low` and `high`, to 0-255.

    Data that fills a fair part of a usual range (0-1, or 8 to 16 bits) keeps its contrast, and so
    matches its 8-bit export. Anything narrower is stretched.
    """
    nominal = next((top for top in _NOMINAL_RANGES if high <= top), None)
    if nominal and low >= 0 and (high - low >= nominal / 4 or high == low):
        low, high = 0, nominal
    scaled = (samples.astype(np.float32) - low) * (255 / (high - low) if high > low else 0)
    return np.nan_to_num(scaled, copy=False).clip(0, 255, out=scaled).round().astype(np.uint8)


def _from_deep_grey(samples: NDArray[np.generic]) -> Image.Image:
    valid = np.isfinite(samples)
    finite = samples if valid.all() else samples[valid]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    grey = Image.fromarray(to_bytes(samples, low, high))
    if finite is samples:
        return grey
    grey.putalpha(Image.fromarray(valid))
    return grey.convert("RGBA")


@lru_cache(maxsize=8)
def _profile_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform:
    source = ImageCms.ImageCmsProfile(BytesIO(profile))
    target = ImageCms.createProfile("sRGB")
    return ImageCms.buildTransform(source, target, mode, "RGBA" if mode == "RGBA" else "RGB")
