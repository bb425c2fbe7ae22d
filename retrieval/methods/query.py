"""What is searched for."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from retrieval.index import Block
from retrieval.index.scan import Filter
from retrieval.texture.arrays import Floats, Integers, Mask
from retrieval.texture.grain import run_the_same_way

SPAN_TOLERANCE = 0.3
"""Octaves. A query's scales are half an octave apart, so one is always this near to a window."""
UNKNOWN_SCALE_AGREEMENT = 0.9
"""For a rescaled query against a row of unknown size, which must not just pick the best scale."""


def _none() -> Floats:
    return np.empty((0, 0), np.float32)


@dataclass(frozen=True, eq=False)
class Query:
    features: Floats
    """(L, D): the first example as a whole, and then at other scales."""
    liked: Floats = field(default_factory=_none)
    """(N, D): further examples, and results marked "more like this"."""
    disliked: Floats = field(default_factory=_none)
    inside: bool = False
    """Whether the windows of large images compete, beside whole images."""
    augment: Callable[[], Floats] | None = None
    """Test-time augmentation: gives (L, D) features at several zooms, for a poor match."""
    is_part: bool = False
    """Whether it may be a part of a small image, too: then every scale is tried on those."""
    spans: Floats | None = None
    """(L,): for each row of `features`, the span in metres of a window at its physical scale."""
    grain: float | None = None
    """The direction, in degrees, that a result's grain must have."""
    among: Mask | None = None
    """By id, whether it may be found. The last entry stands for all higher ids."""
    colour: float | None = None
    """How much colour matters, from 0 to 1, where a ranking lets that be chosen."""
    weights: Floats = field(default_factory=_none)
    """(D,): how much each axis counts. A ranking fills this in when it embeds the query."""

    @classmethod
    def of(cls, features: Floats) -> Self:
        """One picture's (D,) features."""
        return cls(features[None])

    def only(self, ids: Integers) -> Self:
        """With no other ids to be found than these."""
        among = np.zeros(ids.max(initial=0) + 2, np.bool_)
        among[ids] = True
        return replace(self, among=among)

    @property
    def is_refined(self) -> bool:
        return bool(len(self.liked) or len(self.disliked))

    @property
    def is_local(self) -> bool:
        """Whether it needs parts of pictures, which are described by their texture alone."""
        return self.inside or len(self.features) > 1

    def mapped(self, change: Callable[[Floats], Floats]) -> Self:
        """With each set of rows changed alike."""
        features = change(self.features)
        liked = change(self.liked) if len(self.liked) else features[:0]
        disliked = change(self.disliked) if len(self.disliked) else features[:0]
        return replace(self, features=features, liked=liked, disliked=disliked)

    def for_whole_images(self) -> Self:
        if self.is_part or self.spans is not None:
            return self
        return replace(self, features=self.features[:1])

    @property
    def filter(self) -> Filter | None:
        return None if self.grain is None and self.among is None else self._allows

    def scale_agreement(self, block: Block) -> Floats | None:
        """(L, N): 1 where the query and a row are at one physical scale, falling to 0 otherwise."""
        if self.spans is None:
            return None
        octaves = np.abs(np.log2(self.spans, dtype="f4")[:, None] - np.log2(block.places["span"]))
        agreement = np.exp(-np.fmax(octaves - SPAN_TOLERANCE, 0))
        agreement[1:, np.isnan(octaves[0])] = UNKNOWN_SCALE_AGREEMENT
        return agreement

    def _allows(self, block: Block) -> Mask:
        allowed = np.ones(len(block), np.bool_)
        if self.among is not None:
            allowed = self.among.take(block.ids, mode="clip")
        if self.grain is not None:
            allowed &= run_the_same_way(block.places["grain"], self.grain)
        return allowed
