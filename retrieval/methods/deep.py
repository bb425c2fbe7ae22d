"""`texture` joined with DINOv2. Features are the texture statistics, then the model's 768."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retrieval.imaging import Picture
from retrieval.imaging.augmentations import closer, elsewhere, relit
from retrieval.methods import dinov2
from retrieval.methods.base import Calibration, Sample
from retrieval.methods.texture import LENGTH, Calibrated, ColourWeighted, Texture, whitening
from retrieval.texture.arrays import Floats
from retrieval.texture.whitening import COMPONENTS, fit_whitening, neighbours, unit

_MODEL = np.s_[..., -2 * dinov2.WIDTH :]
# Chosen on the labelled sets, with benchmarks.steps.
_SHRINKAGE = 0.7
_TEXTURE_GAIN, _TOKEN_GAIN = 1.2, 2
_COMPARED = 10
_MIN_AGREEMENT, _SMALL_SAMPLE_AGREEMENT = 0.2, 0.6
_TOKEN_AXES = 32
_WIDTHS = (*[COMPONENTS + 1] * 3, _TOKEN_AXES)


@dataclass(frozen=True)
class Joined(Calibrated):
    """Texture and the model, calibrated apart, and the main axes of the plain class token.

    Where the first two agree on an image's neighbours, the images are surfaces and texture counts.
    Where they do not, the images are about their subjects, which the plain token tells best.
    """

    name: str = "joined"

    def fit(self, sample: Sample) -> Calibration:
        texture = super().fit(sample)
        features, augmented = sample.features[_MODEL], sample.augmented[_MODEL]
        model = fit_whitening(
            features, augmented, np.ones(features.shape[1], np.float32), _SHRINKAGE
        )
        coloured = whitening(texture, "colour")(sample.features[:, :LENGTH])
        agreement = _agreement(coloured, model(features))
        tokens = (features - model.mean)[:, : dinov2.WIDTH]
        axes = np.zeros((dinov2.WIDTH, _TOKEN_AXES), np.float32)
        axes[:, : len(tokens)] = np.linalg.svd(tokens, full_matrices=False)[2][:_TOKEN_AXES].T
        # For texture with colour, texture without it, the calibrated model and the plain token.
        gains = [_TEXTURE_GAIN * agreement, 0, 1, _TOKEN_GAIN * (1 - agreement) ** 2]
        shares = np.square(gains, dtype=np.float32)
        return {
            **texture,
            **{f"model_{name}": array for name, array in model._asdict().items()},
            "token_axes": axes,
            "shares": shares / shares.sum(),
        }

    def embed(self, features: Floats, calibration: Calibration) -> Floats:
        texture = super().embed(features, calibration)
        if features.shape[1] == LENGTH:  # The model does not look at windows.
            return np.pad(texture, ((0, 0), (0, sum(_WIDTHS[2:]))))
        model = whitening(calibration, "model")
        tokens = (features[_MODEL] - model.mean)[:, : dinov2.WIDTH] @ calibration["token_axes"]
        return np.hstack([texture, model(features[_MODEL]), unit(tokens)])

    def weights(self, calibration: Calibration, colour: float, local: bool) -> Floats:
        coloured, plain = np.eye(4, dtype=np.float32)[:2]
        # The model's features always include colour, so its weight falls with the colour weight.
        shares = colour * (coloured if local else calibration["shares"]) + (1 - colour) * plain
        return np.repeat(shares, _WIDTHS)


class Deep(Texture):
    name = "deep"
    title = "Deep"
    summary = "Texture joined with a vision model. Best on photographs and aerial scenes."
    recipe = f"{Texture.recipe} dinov2-small side={dinov2.SIDE} layer={dinov2.POOLED_LAYER}"
    rankings = (
        ColourWeighted("colour", "Content, pattern and colour", Joined()),
        ColourWeighted("pattern", "Pattern alone", Joined(), colour=0),
    )
    augmented_size = 300
    augmentations = (closer, elsewhere, relit)
    rescales_queries = False  # The model recognises a surface at any scale.
    best_for = ("aerial", "photographs")

    def unavailable_reason(self) -> str | None:
        return dinov2.missing_extra()

    def describe(self, pictures: Sequence[Picture]) -> Floats:
        batches = [dinov2.describe(pictures[i : i + 16]) for i in range(0, len(pictures), 16)]
        return np.hstack([super().describe(pictures), np.vstack(batches)])


def _agreement(first: Floats, second: Floats) -> float:
    """The share of nearest neighbours that two sets of vectors have in common, beyond chance."""
    if len(first) < 5 * _COMPARED:
        return _SMALL_SAMPLE_AGREEMENT
    shared = (neighbours(first, _COMPARED) & neighbours(second, _COMPARED)).sum(axis=1).mean()
    chance = _COMPARED / len(first)
    return max((shared / _COMPARED - chance) / (1 - chance), _MIN_AGREEMENT)
