import numpy as np
import pytest
from scipy.spatial.distance import braycurtis

from retrieval.methods import get_method

METHOD = get_method("radon-gabor")


def vector(seed, directionality, regularity):
    gabor = np.random.default_rng(seed).random(48)
    return np.append(gabor, [directionality, regularity]).astype(np.float32)


def test_the_weighted_score_is_equation_19():
    query, other = vector(0, 1, 0.5), vector(1, 0.25, 0.75)
    expected = 0.9 * (1 - braycurtis(query[:48], other[:48])) + 0.05 * 0.25 + 0.05 * 0.75
    assert METHOD.ranking("weighted").score(query, other[None]) == pytest.approx([expected])


def test_the_adaptive_score_is_zero_only_past_its_threshold():
    query = vector(0, 1, 1)
    others = np.array([vector(0, 0.5, 0.5), vector(0, 0.375, 1), vector(0, 1, 0.375)])
    assert METHOD.ranking("adaptive").score(query, others) == pytest.approx([0.95, 0, 0])
