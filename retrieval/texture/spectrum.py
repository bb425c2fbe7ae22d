"""Fourier transforms of images that do not wrap around."""

from functools import lru_cache

import cv2
import numpy as np

from retrieval.texture.arrays import Complexes, Floats


def periodic_spectrum(image: Floats) -> Complexes:
    """The spectrum of an (H, W) image's periodic part, with zero mean, divided by H x W.

    A plain transform sees the jump between opposite borders as horizontal and vertical lines.
    Moisan's decomposition takes out the smooth image that carries those jumps.
    """
    jumps = np.zeros_like(image)
    down, across = image[-1] - image[0], image[:, -1] - image[:, 0]
    jumps[0], jumps[-1] = down, -down
    jumps[:, 0] += across
    jumps[:, -1] -= across
    spectrum = fourier(image - image[0, 0]) - fourier(jumps) * _inverse_laplacian(*image.shape)
    spectrum[0, 0] = 0
    return spectrum


def fourier(image: Floats) -> Complexes:
    """The (H, W) transform of a real image, divided by H x W."""
    pairs = cv2.dft(image, flags=cv2.DFT_COMPLEX_OUTPUT | cv2.DFT_SCALE)
    return pairs.view(np.complex64)[..., 0]


def inverse_fourier(spectra: Complexes) -> Complexes:
    """Invert each of (N, H, W) contiguous spectra, in place."""
    for pairs in spectra[..., None].view(np.float32):
        cv2.idft(pairs, pairs)
    return spectra


@lru_cache(maxsize=64)
def _inverse_laplacian(height: int, width: int) -> Floats:
    down, across = (2 * np.cos(2 * np.pi * np.fft.fftfreq(side)) for side in (height, width))
    laplacian = down[:, None] + across - 4
    laplacian[0, 0] = np.inf
    return (1 / laplacian).astype(np.float32)
