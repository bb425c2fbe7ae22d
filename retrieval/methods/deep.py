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


@dataclass(frozen=True)
class Joined(Calibrated):
    """Both parts calibrated apart. Texture counts as far as its neighbours are the model's too."""

    def fit(self, sample: Sample) -> Calibration:
        texture = super().fit(sample)
        features, looks = (part[_MODEL] for part in sample)
        model = fit_whitening(features, looks, np.ones(features.shape[1], np.float32), 0.7)
        weight = 1.2 * _agreement(super().embed(sample.features, texture), model(features))
        parts = {f"model_{name}": array for name, array in model._asdict().items()}
        return {**texture, **parts, "weight": weight}

    def embed(self, features: Floats, calibration: Calibration) -> Floats:
        model = Whitening(*(calibration[f"model_{name}"] for name in Whitening._fields))
        texture = calibration["weight"] * super().embed(features, calibration)
        return unit(np.hstack([texture, model(features[_MODEL])]))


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


def _agreement(first: Floats, second: Floats) -> Floats:
    """The share of nearest neighbours that two sets of vectors have in common, beyond chance."""
    if len(first) < 5 * _COMPARED:
        return np.array(0.6, np.float32)
    shared = (neighbours(first, _COMPARED) & neighbours(second, _COMPARED)).sum(axis=1).mean()
    chance = _COMPARED / len(first)
    return np.array(max((shared / _COMPARED - chance) / (1 - chance), 0.2), np.float32)
