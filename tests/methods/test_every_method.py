from io import BytesIO

import numpy as np
import pytest

from retrieval.imaging import read_picture
from retrieval.index import Block, Index
from retrieval.methods import METHODS
from tests.samples import few_materials, noise, picture

SHAPES = [(1, 1), (2, 3), (1, 500), (17, 5), (128, 128), (256, 3000)]


@pytest.fixture(params=METHODS)
def method(request):
    return METHODS[request.param]


def test_any_size_and_a_flat_image_give_finite_features(method):
    levels = [noise(0, (*shape, 3)) for shape in SHAPES]
    levels += [np.full((200, 300), level) for level in (0, 131, 255)]
    assert np.isfinite(method.describe([picture(image) for image in levels])).all()


def test_an_image_finds_itself_and_then_its_own_surface(method):
    features = method.describe([read_picture(BytesIO(data)) for data in few_materials().values()])
    for ranking in method.rankings:
        ids, scores = ranking.rank(features[5], Index(Block.of(features)), 12)
        assert ids[0] == 5
        assert set(ids[:4]) == {4, 5, 6, 7}
        assert (np.diff(scores) <= 0).all()
