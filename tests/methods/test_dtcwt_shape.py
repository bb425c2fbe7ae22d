import numpy as np

from retrieval.methods import Searcher, get_method
from retrieval.methods.dtcwt_shape import TileMatching
from tests.samples import grating, noise, picture

METHOD = get_method("dtcwt-shape")


def test_a_texture_that_moved_to_another_corner_is_matched_there():
    first, second = noise(1, (256, 256)), noise(2, (256, 256))
    first[:64, :64] = second[192:, 192:] = grating(30, 6, (64, 64))
    pictures = [picture(first), picture(second)]
    searcher = Searcher.of(METHOD, pictures)
    assert [0, 8] in searcher.ranking.tile_pairs(
        *map(searcher.embed, METHOD.describe(pictures))
    ).tolist()


def test_past_the_shortlist_results_follow_the_summed_order(monkeypatch):
    monkeypatch.setattr(TileMatching, "shortlist", 4)
    pictures = [picture(grating(15 * n, 4 + n) + noise(n) / 10) for n in range(10)]
    [query] = METHOD.describe(pictures[:1])
    matched, scores, *_ = Searcher.of(METHOD, pictures, "tiles").search(query, 10)
    summed, *_ = Searcher.of(METHOD, pictures, "summed").search(query, 10)
    assert matched[4:].tolist() == summed[4:].tolist()
    assert (np.diff(scores) <= 0).all()
