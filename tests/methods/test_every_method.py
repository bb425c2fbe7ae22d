from io import BytesIO

import numpy as np
import pytest

from retrieval.imaging import read_picture
from retrieval.methods import METHODS, Searcher
from tests.samples import few_materials, installed, noise, picture

SHAPES = [(1, 1), (2, 3), (1, 500), (17, 5), (128, 128), (256, 3000)]


@pytest.fixture(params=METHODS)
def method(request):
    return installed(request.param)


def test_any_size_and_a_flat_image_give_finite_features(method):
    levels = [noise(0, (*shape, 3)) for shape in SHAPES]
    levels += [np.full((200, 300), level) for level in (0, 131, 255)]
    assert np.isfinite(method.describe([picture(image) for image in levels])).all()


def test_an_image_finds_itself_and_then_its_own_surface(method):
    pictures = [read_picture(BytesIO(data)) for data in few_materials().values()]
    [query] = method.describe([pictures[5]])
    for ranking in method.rankings:
        ids, scores, *_ = Searcher.of(method, pictures, ranking.name).search(query, 12)
        assert ids[0] == 5
        assert ids[1] in {4, 6, 7}
        assert (np.diff(scores) <= 0).all()


@pytest.mark.parametrize("count", [1, 2, 5])
@pytest.mark.parametrize("contrast", [0, 1], ids=["flat", "noise"])
def test_the_smallest_collections_can_be_searched(method, count, contrast):
    pictures = [picture(20 * n + contrast * noise(n) / 2) for n in range(count)]
    ids, scores, *_ = Searcher.of(method, pictures).search(method.describe(pictures)[-1], 10)
    assert len(ids) == count
    assert scores[list(ids).index(count - 1)] == scores[0]
    assert ((scores >= 0) & (scores <= 1.0001)).all()
