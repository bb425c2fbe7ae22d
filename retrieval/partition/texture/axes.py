"""The few axes along which a raster's regions differ, learnt without any labels.

Two places a little apart mostly show one texture, so what differs between them is noise. The axes
are those with the most variance over the raster for their noise: maximum autocorrelation factors
(Switzer and Green, 1984), with the pairs that straddle a border trimmed away.
"""

import numpy as np

from retrieval.partition.plans import Space
from retrieval.partition.texture.features import FILTERS, Descriptors
from retrieval.partition.thresholds import separability
from retrieval.texture.arrays import Floats, Mask

AXES, PAIRS = 8, 6000
# Chosen on the mosaics and the aerial images together, with benchmarks.painting and .clicks.
LAG = 12
"""Between the cells of a pair."""
KEPT_PAIRS, SHRINKAGE = 0.6, 0.1
NOISE_RATIO = 1.5
"""The variance ratio that noise alone reaches. Axes are weighted by how far they pass it."""
MIN_VARIANCE = 30
"""The axes are scaled to a total variance of 1, unless that would magnify mere noise."""
GREY, COLOURFUL = 0.1, 0.3
"""The deviation of tint at which colour starts to lead, and at which it leads fully."""
WEAK_REGIONS, CLEAR_REGIONS = 6, 14
"""The same for the best axis's variance ratio, and for texture."""
GREY_GAIN = 2
MIN_SEPARABILITY, MIN_REGION = 0.7, 0.12
"""An image of two levels is taken for textures only if a strong axis parts it so, into regions of
at least this share. Otherwise it is of particles."""


def learn(
    descriptors: Descriptors, valid: Mask, tint_deviation: float, *, is_flat: bool, is_bimodal: bool
) -> Space:
    """In a grey raster, texture leads if it has clear regions of it, and else the fine features."""
    here, there = _pairs(descriptors, valid)
    # A vision model's features vary smoothly over any image, so only the filters can show regions.
    ratios, axes = _factors(here[:, :FILTERS], there[:, :FILTERS])
    greyness = np.interp(tint_deviation, (GREY, COLOURFUL), (1, 0))
    strong = (here[:, :FILTERS] @ axes[:, ratios > WEAK_REGIONS]).T
    has_regions = any(a > MIN_SEPARABILITY and b > MIN_REGION for a, b in map(separability, strong))
    has_phases = bool(greyness > 0.5 and (is_flat or (is_bimodal and not has_regions)))
    lead = (
        0 if has_phases else greyness * np.interp(ratios[0], (WEAK_REGIONS, CLEAR_REGIONS), (0, 1))
    )
    if here.shape[1] > FILTERS and greyness - lead < 0.5:
        ratios, axes = _factors(here, there)
    axes = np.pad(axes, [(0, here.shape[1] - len(axes)), (0, 0)])
    weights = np.maximum(1 - NOISE_RATIO / np.maximum(ratios, NOISE_RATIO), 0.05)
    weights *= (1 + GREY_GAIN * lead) / np.sqrt(max(ratios @ weights**2, MIN_VARIANCE))
    affine = descriptors.on_features(axes * weights, np.zeros(AXES))
    return Space(float(lead), float(greyness - lead), affine.tolist(), has_phases)


def noise(descriptors: Descriptors, valid: Mask) -> Floats:
    """The (D, D) covariance of standardised features within a region."""
    gaps = np.subtract(*_pairs(descriptors, valid))
    lengths = np.square(gaps).sum(axis=1)
    gaps = gaps[lengths <= np.quantile(lengths, KEPT_PAIRS)]
    return gaps.T @ gaps / (2 * len(gaps))


def _factors(here: Floats, there: Floats) -> tuple[Floats, Floats]:
    total, gaps = here.T @ here / len(here), here - there
    kept = np.ones(len(gaps), np.bool_)
    for _ in range(2):
        ratios, axes = _best_axes(total, gaps[kept].T @ gaps[kept] / (2 * kept.sum()))
        lengths = np.square(gaps @ axes).sum(axis=1)
        kept = lengths <= np.quantile(lengths, KEPT_PAIRS)
    return ratios, axes


def _pairs(descriptors: Descriptors, valid: Mask) -> tuple[Floats, Floats]:
    random = np.random.default_rng(0)
    here = np.array(np.unravel_index(random.choice(np.flatnonzero(valid), PAIRS), valid.shape))
    angles = random.uniform(0, 2 * np.pi, PAIRS)
    there = np.rint(here + LAG * np.array([np.sin(angles), np.cos(angles)])).astype(int)
    there = there.clip(0, np.subtract(valid.shape, 1)[:, None])
    there = np.where(valid[*there], there, here)
    first, second = (descriptors.standardised(descriptors.at(*cells)) for cells in (here, there))
    return first, second


def _best_axes(total: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """The generalised eigenvalues and eigenvectors, largest first."""
    noise = noise + SHRINKAGE * max(noise.trace() / len(noise), 0.1) * np.eye(len(noise))
    whitening = np.linalg.inv(np.linalg.cholesky(noise))
    ratios, axes = np.linalg.eigh(whitening @ total @ whitening.T)
    return ratios[::-1][:AXES], (whitening.T @ axes)[:, ::-1][:, :AXES]
