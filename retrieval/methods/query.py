"""What is searched for."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from retrieval.index import Block
from retrieval.index.scan import Filter
from retrieval.texture.arrays import Floats, Integers, Mask

GRAIN_TOLERANCE = 15
"""Degrees."""
SPAN_TOLERANCE = 0.3
"""Octaves. Looks are half an octave apart, so one of them is always this near to a window."""


def _none() -> Floats:
    return np.empty((0, 0), np.float32)


@dataclass(frozen=True, eq=False)
class Query:
    looks: Floats
    """(L, D): the first example as a whole, and then at other scales."""
    liked: Floats = field(default_factory=_none)
    """(N, D): further examples, and results marked "more like this"."""
    disliked: Floats = field(default_factory=_none)
    inside: bool = False
    """Whether the windows of large images compete, beside whole images."""
    second_looks: Callable[[], Floats] | None = None
    """Gives (L, D) features from several distances. They are costly, and seldom needed."""
    is_part: bool = False
    """Whether it may be a part of a small image, too: then every look is tried on those."""
    spans: Floats | None = None
    """(L,): for each look, the span in metres of a window that is at its physical scale."""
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
    def is_textural(self) -> bool:
        """Whether it needs parts of pictures, which are described by their texture alone."""
        return self.inside or len(self.looks) > 1

    def mapped(self, change: Callable[[Floats], Floats]) -> Self:
        """With each set of rows changed alike."""
        looks = change(self.looks)
        liked, disliked = (change(r) if len(r) else looks[:0] for r in (self.liked, self.disliked))
        return replace(self, looks=looks, liked=liked, disliked=disliked)

    def for_whole_images(self) -> Self:
        return (
            self if self.is_part or self.spans is not None else replace(self, looks=self.looks[:1])
        )

    @property
    def filter(self) -> Filter | None:
        return None if self.grain is None and self.among is None else self._allows

    def scale_fit(self, block: Block) -> Floats | None:
        """(L, N): 1 where a look and a row are at one physical scale, falling to 0 as they part."""
        if self.spans is None:
            return None
        octaves = np.abs(np.log2(self.spans, dtype="f4")[:, None] - np.log2(block.places["span"]))
        fit = np.exp(-np.fmax(octaves - SPAN_TOLERANCE, 0))
        fit[1:, np.isnan(octaves[0])] = 0.9  # A row of unknown size must not pick its own scale.
        return fit

    def _allows(self, block: Block) -> Mask:
        allowed = np.ones(len(block), np.bool_)
        if self.among is not None:
            allowed = self.among.take(block.ids, mode="clip")
        if self.grain is not None:
            allowed &= (
                np.abs((block.places["grain"] - self.grain + 90) % 180 - 90) <= GRAIN_TOLERANCE
            )
        return allowed
