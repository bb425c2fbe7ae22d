"""Gabor features from a bank that is turned to the texture's own direction.

The bank is that of Manjunath and Ma: 4 scales from 0.05 to 0.4 cycles a pixel, and 6
orientations, whose half-peak contours touch.
"""

from functools import lru_cache

import numpy as np

from retrieval.texture.arrays import Floats, Integers
from retrieval.texture.spectrum import inverse_fourier, periodic_spectrum

FREQUENCIES = (0.4, 0.2, 0.1, 0.05)
ORIENTATIONS = 6
_HALF_PEAK = np.sqrt(2 * np.log(2))
# A filter's deviations along and across its wave, as shares of its frequency.
RADIAL_SPREAD = 1 / (3 * _HALF_PEAK)
ANGULAR_SPREAD = np.tan(np.pi / (2 * ORIENTATIONS)) * np.sqrt(8 / 9) / _HALF_PEAK
_WINDOW_DEVIATIONS = 5.5
"""A band's window of the spectrum is this wide."""


def gabor_features(image: Floats, direction: int = 0) -> Floats:
    """The mean and deviation of each band's magnitude in an (M, M) image: (2, 4, 6).

    The axes are statistic, scale (fine to coarse) and orientation. Orientation k answers to lines
    that run at `direction` + 30 k degrees counter-clockwise from horizontal.
    """
    spectrum = periodic_spectrum(image)
    features = np.empty((2, len(FREQUENCIES), ORIENTATIONS), np.float32)
    steps, offset = divmod(direction, 180 // ORIENTATIONS)
    for scale, frequency in enumerate(FREQUENCIES):
        bins, gains = _filters(len(image), frequency, offset)
        magnitudes = np.abs(inverse_fourier(spectrum.take(bins) * gains)).reshape(ORIENTATIONS, -1)
        features[:, scale] = magnitudes.mean(axis=1), magnitudes.std(axis=1)
    return np.roll(features, -steps, axis=2)


@lru_cache(maxsize=256)
def _filters(size: int, frequency: float, direction: int) -> tuple[Integers, Floats]:
    """One scale's filters, each as a window of the spectrum's bins and the gains inside it.

    Moving a band to the origin leaves its magnitude as it was, so each needs only an inverse
    transform as small as its own window.
    """
    side = 8 * max(2, int(np.ceil(_WINDOW_DEVIATIONS * RADIAL_SPREAD * frequency * size / 8)))
    waves = np.radians(direction + 90 + np.arange(ORIENTATIONS) * 180 / ORIENTATIONS)
    right, down = np.cos(waves)[:, None, None], -np.sin(waves)[:, None, None]
    window = np.arange(side) - side // 2
    rows = np.rint(down * frequency * size).astype(np.int64) + window[:, None]
    columns = np.rint(right * frequency * size).astype(np.int64) + window
    along = (columns * right + rows * down) / (size * frequency) - 1
    across = (rows * right - columns * down) / (size * frequency)
    gains = np.exp(-((along / RADIAL_SPREAD) ** 2 + (across / ANGULAR_SPREAD) ** 2) / 2)
    gains *= (np.abs(rows) < size / 2) & (np.abs(columns) < size / 2)
    return rows % size * size + columns % size, gains.astype(np.float32)
