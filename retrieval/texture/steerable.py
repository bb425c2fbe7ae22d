"""A complex steerable pyramid (Portilla and Simoncelli, 2000) of log-Gabor filters."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numba import njit

from retrieval.texture.arrays import Complexes, Floats, Integers
from retrieval.texture.spectrum import inverse_fourier, periodic_spectrum

OCTAVES = 5
ORIENTATIONS = 6
HARMONICS = np.exp(2j * np.pi * np.outer([1, 2, 3], range(ORIENTATIONS)) / ORIENTATIONS) / 6
"""Takes six orientations to the strength and angle of one, two and three crossing directions."""

# The channels of `responses`. "Root" is the square root of a band's magnitude.
MAGNITUDES = slice(0, 6)
ROOT, GRAIN_X, GRAIN_Y, CROSSING, SIGNED_POWER, POWER = range(6, 12)
"""The mean root; its first harmonic; the second's size over the root; the even band times its
own size, and squared."""
LOCAL = slice(ROOT, POWER + 1)
SHAPES = slice(12, 20)
"""Ratios that do not change with contrast."""
BY_ROOT = slice(20, 24)
BY_MAGNITUDE = slice(24, 31)
BY_POWER = slice(31, 34)
"""Moments that grow as the root, the magnitude, and the magnitude squared."""
CHANNELS = 34

_NOISE_FLOOR = np.float32(0.05)  # grey levels: the response that rounding to 8 bits leaves


def pyramid(image: Floats) -> Iterator[Complexes]:
    """(6, H / 2^k, W / 2^k) bands for each octave k, the first at a third of a cycle a pixel.

    H and W are multiples of 32. Samples lie at the centres of their pixels in every octave, so a
    mirrored image gives mirrored bands.
    """
    spectrum = periodic_spectrum(image)
    for _ in range(OCTAVES):
        yield inverse_fourier(spectrum * _filters(*spectrum.shape))
        bins, shift = _halving(*spectrum.shape)
        spectrum = spectrum.take(bins) * shift


def responses(bands: Complexes) -> Floats:
    """One octave's bands as (34, H, W) maps, whose means over any area describe that area."""
    maps = np.empty((CHANNELS, *bands.shape[1:]), np.float32)
    np.abs(bands, out=maps[MAGNITUDES])
    _fill(bands.view(np.float32).reshape(ORIENTATIONS, -1), maps.reshape(CHANNELS, -1))
    return maps


@lru_cache(maxsize=64)
def _filters(height: int, width: int) -> Floats:
    down, across = np.fft.fftfreq(height)[:, None], np.fft.fftfreq(width)
    radius, angle = np.hypot(across, down) + 1e-9, np.arctan2(down, across)
    radial = np.exp(-2 * np.log2(3 * radius) ** 2) * np.clip((0.5 - radius) / 0.06, 0, 1)
    turns = np.arange(ORIENTATIONS)[:, None, None] * np.pi / ORIENTATIONS
    return (radial * np.maximum(np.cos(angle - turns), 0) ** 5).astype(np.float32)


@lru_cache(maxsize=64)
def _halving(height: int, width: int) -> tuple[Integers, Complexes]:
    rows, columns = (np.fft.fftfreq(n // 2, 2 / n).round().astype(int) for n in (height, width))
    shift = np.exp(1j * np.pi * (rows[:, None] / height + columns / width))
    return rows[:, None] % height * width + columns % width, shift.astype(np.complex64)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _fill(bands: Floats, maps: Floats) -> None:
    # Results go through a small local block, which the compiler can see overlaps no input.
    half, third, sixth = np.float32(1 / 2), np.float32(1 / 3), np.float32(1 / 6)
    sine, tiny = np.float32(np.sqrt(3) / 12), np.float32(1e-3)
    block = np.empty((CHANNELS + 2, 64), np.float32)
    for start in range(0, maps.shape[1], 64):
        count = min(64, maps.shape[1] - start)
        block[CHANNELS:] = 0
        for k in range(ORIENTATIONS):
            magnitudes, parts = maps[k, start:], bands[k, 2 * start :]
            for i in range(count):
                block[k, i] = magnitudes[i] + _NOISE_FLOOR
                block[CHANNELS, i] += third * parts[2 * i]
                block[CHANNELS + 1, i] += sixth * parts[2 * i] * parts[2 * i]
        for i in range(64):
            a, b, c = np.sqrt(block[0, i]), np.sqrt(block[1, i]), np.sqrt(block[2, i])
            d, e, f = np.sqrt(block[3, i]), np.sqrt(block[4, i]), np.sqrt(block[5, i])
            root = sixth * (a + b + c + d + e + f)
            x1, y1 = sixth * (a - d + half * (b - c - e + f)), sine * (b + c - e - f)
            x2, y2 = sixth * (a + d - half * (b + c + e + f)), sine * (b - c + e - f)
            one, two = np.sqrt(x1 * x1 + y1 * y1), np.sqrt(x2 * x2 + y2 * y2)
            three = sixth * abs(a - b + c - d + e - f)
            lock = ((x1 * x1 - y1 * y1) * x2 + (x1 + x1) * y1 * y2) / (one * one + tiny * tiny)
            even, magnitude = block[CHANNELS, i], root * root
            size = abs(even)
            phase = even / (size + magnitude)
            block[6, i], block[7, i], block[8, i], block[9, i] = root, x1, y1, two / root
            block[10, i], block[11, i] = even * size, even * even
            block[12, i], block[13, i], block[14, i] = one / root, three / root, lock / root
            block[15, i], block[16, i] = one * one / magnitude, two * two / magnitude
            block[17, i], block[18, i], block[19, i] = phase, abs(phase), phase * one / root
            block[20, i], block[21, i], block[22, i] = one, two, lock
            block[23, i] = even / root
            block[24, i], block[25, i], block[26, i] = magnitude, one * one, two * two
            block[27, i], block[28, i], block[29, i] = three * three, one * root, size
            block[30, i] = even * one / root
            block[31, i], block[32, i] = magnitude * magnitude, even * magnitude
            block[33, i] = block[CHANNELS + 1, i]
        for channel in range(ORIENTATIONS, CHANNELS):
            target = maps[channel, start:]
            for i in range(count):
                target[i] = block[channel, i]
