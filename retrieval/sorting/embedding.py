"""The unit vectors by which pictures are sorted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from retrieval.imaging import Picture
from retrieval.methods import Method
from retrieval.methods.base import Calibration, Sample
from retrieval.methods.searcher import calibration_sample
from retrieval.methods.texture import Calibrated
from retrieval.texture.arrays import Floats


def space_of(method: Method) -> Calibrated | None:
    """None for the papers' methods, whose features are not compared by cosine."""
    space = method.ranking().space
    return space if isinstance(space, Calibrated) else None


@dataclass(frozen=True)
class Embedding:
    """A method's features as its default search sees them."""

    space: Calibrated
    calibration: Calibration

    @classmethod
    def fitted(cls, space: Calibrated, sample: Sample) -> Self:
        return cls(space, space.fit(sample))

    def __call__(self, features: Floats) -> Floats:
        weights = self.space.weights(self.calibration, colour=1, local=False)
        return (self.space.embed(features, self.calibration) * np.sqrt(weights))[:, weights > 0]


def vectors_of(method: Method, pictures: Sequence[Picture]) -> Floats:
    """Describe and calibrate pictures in memory, with `texture` or `deep`."""
    if not (space := space_of(method)):
        raise ValueError(f"Pictures cannot be sorted by {method.name}.")
    features, hashes = method.describe(pictures), [picture.sha256 for picture in pictures]
    sample = calibration_sample(method, features, hashes, pictures.__getitem__)
    return Embedding.fitted(space, sample)(features)
