"""Grains of a known size, as a microscope would save them."""

from io import BytesIO

import cv2
import numpy as np
import tifffile

BAR = 40


def grains(period, seed=0, side=256):
    """Grey blobs about `period` pixels across, from 0 to 255."""
    field = np.random.default_rng(seed).standard_normal((side, side))
    bands = [cv2.GaussianBlur(field, (0, 0), period / n) for n in (5, 3)]
    return 128 + 100 * np.tanh(2 * (bands[0] - bands[1]) / (bands[0] - bands[1]).std())


def with_bar(levels, text, white=255):
    bar = np.zeros((BAR, levels.shape[1]), np.uint8)
    cv2.putText(bar, text, (4, 28), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255, 2)
    return np.vstack([levels, bar / 255 * white])


def tiff(levels, dtype=np.uint8, **options):
    tifffile.imwrite(file := BytesIO(), levels.round().astype(dtype), **options)
    return file.getvalue()


def fei(levels, metres):
    text = f"[Scan]\r\nPixelWidth={metres}\r\nPixelHeight={metres}\r\n"
    return tiff(levels, extratags=[(34682, "s", 0, text, True)])
