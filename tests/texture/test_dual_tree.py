import numpy as np
import pytest

from benchmarks.dual_tree import reference_transform
from retrieval.texture.dual_tree import dual_tree, lowpass_bands
from tests.samples import grating, noise

SHAPES = [(64, 96), (128, 192), (63, 95), (50, 37), (30, 30), (7, 12), (2, 2), (1, 1), (1, 9)]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_it_agrees_with_the_dtcwt_package(shape):
    image = noise(0, shape) / 255
    with reference_transform() as transform:
        expected = transform(image.astype(float))
    found = dual_tree(image)
    np.testing.assert_allclose(found.lowpass, expected.lowpass, atol=3e-6)
    for ours, theirs in zip(found.highpasses, expected.highpasses, strict=True):
        np.testing.assert_allclose(ours, np.moveaxis(theirs, 2, 0), atol=3e-6)


@pytest.mark.parametrize("band", range(6))
def test_each_band_answers_to_its_own_direction(band):
    bands = dual_tree(grating(15 + 30 * band, period=5)).highpasses[1]
    assert np.abs(bands).mean(axis=(1, 2)).argmax() == band


def test_the_lowpass_bands_keep_its_energy():
    lowpass = noise(0, (8, 12))
    assert np.sum(np.abs(lowpass_bands(lowpass)) ** 2) == pytest.approx(np.sum(lowpass**2), 1e-5)
