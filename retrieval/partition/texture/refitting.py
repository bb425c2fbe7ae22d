"""Better borders for a selection or a clustering, by learning from its own surest cells."""

import cv2
import numpy as np

from retrieval.partition.texture import learners, smoothing
from retrieval.partition.texture.model import Model
from retrieval.texture.arrays import Bytes, Floats, Integers, Mask

CELLS_PER_CLASS = 150
MAX_DRAWN = 60_000
# Chosen on the mosaics and the aerial images together, with benchmarks.painting and .clicks.
SHRINKAGE, SHARPNESS = 0.3, 0.2
COLOUR_SHARE, TEXTURE_SHARE = 0.3, 0.6
"""The discriminant's share of a margin where colour leads, and where texture does."""
FINE_SHRINKAGE, BORDER_WEIGHT, BORDER_CELLS = 0.3, 3, 33
"""For the fine discriminant, whose say grows towards the middle of a band this wide."""
INTERIOR, MIN_INNER_SHARE = 5, 0.3
"""A class is sampled this many cells inside its borders, if that leaves this share of it."""
REACH, TEXTURE_BLUR = 6, 3
"""In fine cells: of edge-aware smoothing, and of a plain blur where texture leads."""


def margins(model: Model, first: Floats, texture_lead: float) -> Floats:
    """A selection's margins, mixed with those of discriminants that learn from them."""
    lattice = model.lattice
    taught = first[*lattice.places][lattice.pupils]
    sides = np.stack([-taught, taught], axis=1).clip(0)
    if sides.sum(axis=0).min() < 3:  # One side is all but absent, so there is nothing to learn.
        return first
    weights, bias = learners.discriminant(lattice.texture[lattice.pupils], sides, SHRINKAGE)
    affine = model.descriptors.on_features(np.diff(weights), np.diff(bias))
    texture = np.tanh(SHARPNESS * model.descriptors.project(affine))
    share = COLOUR_SHARE + (TEXTURE_SHARE - COLOUR_SHARE) * texture_lead
    mixed = (1 - share) * first + share * smoothing.enlarged(texture, model.valid.shape)[0]
    return _with_fine_borders(model, mixed, sides)


def _with_fine_borders(model: Model, margins: Floats, sides: Floats) -> Floats:
    """Near a border, the fine features decide, as far as they agree with the rest elsewhere."""
    known = model.lattice.fine[model.lattice.pupils]
    weights, bias = map(np.diff, learners.discriminant(known, sides, FINE_SHRINKAGE))
    trust = learners.sufficiency(((known @ weights + bias)[:, 0] > 0) == (sides[:, 1] > 0))
    fine = np.tanh(SHARPNESS * (np.tensordot(weights[:, 0], model.fine, 1) + bias))
    nearness = 1 - np.abs(cv2.blur(np.sign(margins), (BORDER_CELLS,) * 2))
    return margins + np.minimum(BORDER_WEIGHT * trust * nearness, 1) * (fine - margins)


def smoothed(model: Model, margins: Floats, texture_lead: float) -> Floats:
    planes = smoothing.smooth(margins[None], model.edges, REACH, texture_lead)
    return smoothing.each_blurred(planes, TEXTURE_BLUR * texture_lead)[0]


def typical_cells(labels: Bytes, valid: Mask) -> tuple[Integers, Integers]:
    """The rows and columns of as many random cells of each class, away from borders if it can."""
    places = np.flatnonzero(valid)
    drawn = np.random.default_rng(0).choice(places, min(len(places), MAX_DRAWN), replace=False)
    square = np.ones((2 * INTERIOR + 1,) * 2, np.uint8)
    is_inner = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, square).take(drawn) == 0
    values, chosen = labels.take(drawn), []
    for value in np.unique(values):
        members = values == value
        if is_inner[members].mean() > MIN_INNER_SHARE:
            members &= is_inner
        chosen.append(drawn[members][:CELLS_PER_CLASS])
    return np.divmod(np.concatenate(chosen), labels.shape[1])
