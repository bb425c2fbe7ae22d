import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from retrieval.methods.texture import PARTS
from retrieval.texture import steerable
from retrieval.texture.maps import TextureMaps
from retrieval.texture.patterns import pattern_codes
from retrieval.texture.statistics import statistics
from tests.samples import grating, noise, picture

CLOTH = picture(0.6 * grating(20, 9, (96, 160))[..., None] + 0.3 * noise(0, (96, 160, 3))).pixels


def described(pixels, weights=None):
    return np.concatenate(statistics(TextureMaps.of(np.ascontiguousarray(pixels)).pool(weights)))


@pytest.mark.parametrize("octave", range(4))
def test_a_grating_lands_in_its_own_octave_and_orientation(octave):
    bands = list(steerable.pyramid(grating(60, period=3 * 2**octave)))
    means = np.array([np.abs(band).mean(axis=(1, 2)) for band in bands])
    assert np.unravel_index(means.argmax(), means.shape) == (octave, 1)


def test_the_responses_equal_their_definitions():
    bands = next(steerable.pyramid(noise(0, (32, 96))))
    roots = np.sqrt(np.abs(bands) + 0.05)
    one, two, _ = np.tensordot(steerable.HARMONICS, roots, 1)
    root, even = roots.mean(axis=0), bands.real.sum(axis=0) / 3
    expected = [root, one.real, one.imag, np.abs(two) / root, even * np.abs(even), even**2]
    np.testing.assert_allclose(steerable.responses(bands)[steerable.LOCAL], expected, atol=1e-3)


def test_pattern_codes_equal_their_definition():
    image, angles = noise(0, (12, 12)), np.arange(8) * np.pi / 4
    codes = pattern_codes(image, 2.5, 5)
    for y, x in np.ndindex(6, 6):
        ring = [y + 3 + 2.5 * np.sin(angles), x + 3 + 2.5 * np.cos(angles)]
        bits = map_coordinates(image, ring, order=1) - image[y + 3, x + 3] > 0.25
        one_arc = (bits != np.roll(bits, 1)).sum() <= 2
        assert codes[0, y + 3, x + 3] % 10 == (bits.sum() if one_arc else 9)


@pytest.mark.parametrize("move", [np.rot90, np.fliplr, np.flipud])
def test_quarter_turns_and_mirrors_change_nothing(move):
    np.testing.assert_allclose(described(move(CLOTH)), described(CLOTH), atol=0.01)


def test_one_set_of_maps_describes_each_of_its_windows():
    lines, grit = picture(grating(30, 7) + noise() / 20).pixels, picture(noise(1)).pixels
    left = np.zeros((32, 64), np.float32)
    left[:, 3:29] = 1
    window = described(np.hstack([lines, grit]), left)
    to_lines, to_grit = (np.abs(window - described(other)).mean() for other in (lines, grit))
    assert to_lines < to_grit / 3


def test_the_method_knows_the_length_of_each_part():
    parts = statistics(TextureMaps.of(CLOTH).pool())
    assert [len(part) for part in parts] == [length for length, _ in PARTS]
