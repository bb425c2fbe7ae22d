import numpy as np

from retrieval.texture.diffusion import diffusion_similarity
from retrieval.texture.whitening import fit_whitening, unit


def test_whitening_discounts_what_varies_between_augmentations():
    random = np.random.default_rng(0)
    classes = np.repeat(np.arange(20), 5)
    surfaces = random.normal(size=(20, 10))[classes]

    def augmented():
        nuisance = 3 * random.normal(size=(100, 100))
        return np.hstack([surfaces + 0.1 * random.normal(size=(100, 10)), nuisance])

    def accuracy(vectors):
        return np.mean(classes[np.argsort(-vectors @ vectors.T)[:, 1]] == classes)

    features, augmentations = augmented(), np.stack([augmented() for _ in range(4)], axis=1)
    whitening = fit_whitening(features, augmentations, np.ones(110), shrinkage=0.05)
    assert accuracy(unit(features)) < 0.3
    assert accuracy(whitening(features)) > 0.9


def test_diffusion_follows_a_chain_past_a_nearer_cluster():
    chain, cluster = np.linspace(0, 0.9, 40), np.linspace(-0.5, -0.55, 40)
    angles = np.concatenate([chain, cluster])
    similarity = diffusion_similarity(
        np.stack([np.cos(angles), np.sin(angles)], 1).astype(np.float32)
    )
    assert similarity[:40].min() > similarity[40:].max()
