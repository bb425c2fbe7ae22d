import numpy as np
import pytest

from retrieval.texture.radon import radon
from tests.samples import noise


def plain_radon(image):
    size = len(image)
    centre = (size - 1) / 2
    disk = [
        (column - centre, centre - row, value)
        for (row, column), value in np.ndenumerate(image)
        if np.hypot(column - centre, centre - row) <= size / 2
    ]
    x, y, values = np.array(disk).T
    cuts = [round(run * len(disk) / size) for run in range(1, size)]
    rows = []
    for angle in np.radians(range(180)):
        across = np.round(x * np.cos(angle) + y * np.sin(angle), 9)
        along = y * np.cos(angle) - x * np.sin(angle)
        rows.append([run.mean() for run in np.split(values[np.lexsort((along, across))], cuts)])
    return np.array(rows)


@pytest.mark.parametrize("size", [2, 8, 30, 64, 86, 128])
def test_it_equals_the_plain_definition(size):
    image = noise(size, (size, size))
    np.testing.assert_allclose(radon(image), plain_radon(image), rtol=1e-5)


def test_the_corners_do_not_count():
    image = np.zeros((64, 64), np.float32)
    image[:8, :8] = image[-8:, -8:] = 255
    assert not radon(image).any()


@pytest.mark.parametrize("shape", [(9, 9), (8, 10)])
def test_other_shapes_are_refused(shape):
    with pytest.raises(ValueError, match="square image of even size"):
        radon(noise(0, shape))
