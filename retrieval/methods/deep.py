"""`texture` joined with DINOv2. Features are the texture statistics, then the model's 768."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retrieval.imaging import Picture, views
from retrieval.methods import dinov2
from retrieval.methods.base import Calibration, Sample
from retrieval.methods.graph import Graph
from retrieval.methods.texture import IGNORE_COLOUR, Calibrated, Texture
from retrieval.texture.arrays import Floats
from retrieval.texture.whitening import Whitening, fit_whitening, neighbours, unit

_MODEL = np.s_[..., -2 * dinov2.WIDTH :]
_COMPARED = 10
_TOKEN_AXES = 32


@dataclass(frozen=True)
class Joined(Calibrated):
    """Texture and the model, calibrated apart, and the main axes of the plain class token.

    Where the first two agree on an image's neighbours, the images are surfaces and texture counts.
    Where they do not, the images are about their subjects, which the plain token tells best.
    """

    def fit(self, sample: Sample) -> Calibration:
        texture = super().fit(sample)
        features, looks = (part[_MODEL] for part in sample)
        model = fit_whitening(features, looks, np.ones(features.shape[1], np.float32), 0.7)
        agreement = _agreement(super().embed(sample.features, texture), model(features))
        tokens = (features - model.mean)[:, : dinov2.WIDTH]
        return {
            **texture,
            **{f"model_{name}": array for name, array in model._asdict().items()},
            "token_axes": np.linalg.svd(tokens, full_matrices=False)[2][:_TOKEN_AXES].T,
            "weights": np.array([1.2 * agreement, 2 * (1 - agreement) ** 2], np.float32),
        }

    def embed(self, features: Floats, calibration: Calibration) -> Floats:
        model = Whitening(*(calibration[f"model_{name}"] for name in Whitening._fields))
        tokens = (features[_MODEL] - model.mean)[:, : dinov2.WIDTH] @ calibration["token_axes"]
        of_texture, of_token = calibration["weights"]
        texture = of_texture * super().embed(features, calibration)
        return unit(np.hstack([texture, model(features[_MODEL]), of_token * unit(tokens)]))


class Deep(Texture):
    name = "deep"
    title = "Deep"
    summary = "Texture joined with a vision model. Best on photographs and aerial scenes."
    recipe = f"{Texture.recipe} dinov2-small side={dinov2.SIDE} layer={dinov2.POOLED_LAYER}"
    rankings = (Graph("colour", "Content, pattern and colour", Joined("joined")), IGNORE_COLOUR)
    views = (views.closer, views.elsewhere, views.relit)

    def obstacle(self) -> str | None:
        return dinov2.missing_extra()

    def describe(self, pictures: Sequence[Picture]) -> Floats:
        batches = [dinov2.describe(pictures[i : i + 16]) for i in range(0, len(pictures), 16)]
        return np.hstack([super().describe(pictures), np.vstack(batches)])


def _agreement(first: Floats, second: Floats) -> float:
    """The share of nearest neighbours that two sets of vectors have in common, beyond chance."""
    if len(first) < 5 * _COMPARED:
        return 0.6
    shared = (neighbours(first, _COMPARED) & neighbours(second, _COMPARED)).sum(axis=1).mean()
    chance = _COMPARED / len(first)
    return max((shared / _COMPARED - chance) / (1 - chance), 0.2)
