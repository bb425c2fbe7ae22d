import numpy as np
import pytest

from retrieval.texture.gabor import ANGULAR_SPREAD, FREQUENCIES, RADIAL_SPREAD, gabor_features
from retrieval.texture.spectrum import periodic_spectrum
from tests.samples import grating, noise


def plain_periodic_part(image):
    """The zero-mean image whose wrapped Laplacian is the given image's unwrapped one."""
    padded = np.pad(image.astype(float), 1, mode="edge")
    neighbours = padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]
    kernel = np.zeros(image.shape)
    kernel[0, 0], kernel[[0, 0, 1, -1], [1, -1, 0, 0]] = -4, 1
    response = np.fft.fft2(kernel)
    response[0, 0] = np.inf
    return np.fft.ifft2(np.fft.fft2(neighbours - 4 * image) / response).real


def plain_gabor_features(image, direction):
    spectrum = np.fft.fft2(plain_periodic_part(image))
    u = np.fft.fftfreq(len(image))
    v = -u[:, None]
    features = np.empty((2, 4, 6))
    for scale, orientation in np.ndindex(4, 6):
        frequency, wave = FREQUENCIES[scale], np.radians(direction + 90 + 30 * orientation)
        along = (u * np.cos(wave) + v * np.sin(wave) - frequency) / (RADIAL_SPREAD * frequency)
        across = (v * np.cos(wave) - u * np.sin(wave)) / (ANGULAR_SPREAD * frequency)
        band = np.abs(np.fft.ifft2(spectrum * np.exp(-(along**2 + across**2) / 2)))
        features[:, scale, orientation] = band.mean(), band.std()
    return features


def test_the_periodic_spectrum_equals_its_definition():
    image = noise(0, (40, 56)) + 3 * np.arange(56, dtype=np.float32)
    found = np.fft.ifft2(periodic_spectrum(image), norm="forward")
    np.testing.assert_allclose(found, plain_periodic_part(image), atol=0.01)


@pytest.mark.parametrize("direction", [0, 17, 45, 101, 179])
def test_it_equals_full_size_filtering(direction):
    image = noise(direction) + 0.2 * grating(70, 9)
    expected = plain_gabor_features(image, direction)
    np.testing.assert_allclose(gabor_features(image, direction), expected, rtol=0.02)


def test_a_constant_gives_no_response():
    assert not gabor_features(np.full((128, 128), 200, np.float32)).any()


@pytest.mark.parametrize("angle", [0, 25, 90, 143])
def test_the_turned_bank_finds_a_grating_in_its_first_orientation(angle):
    means = gabor_features(grating(angle, period=10), angle)[0]
    assert np.unravel_index(means.argmax(), means.shape) == (2, 0)
    assert means.max() == pytest.approx(50, rel=0.15)
