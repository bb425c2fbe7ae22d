"""From pooled maps to numbers that do not change when an image is turned or mirrored."""

from typing import NamedTuple

import numpy as np

from retrieval.texture import steerable
from retrieval.texture.arrays import Floats
from retrieval.texture.maps import Pooled

# Added before a ratio, root or logarithm, so that flat areas give steady values and not noise. They
# define the stored features, and were chosen on the labelled sets with benchmarks.steps.
_MAGNITUDE_FLOOR, _HARMONIC_FLOOR, _COLOUR_FLOOR = 0.05, 0.01, 0.15
_MOMENT_GAIN = 10


class Statistics(NamedTuple):
    """The first three parts do not change with colour or lighting."""

    bands: Floats
    patterns: Floats
    cells: Floats
    tone: Floats
    tints: Floats
    colour_bands: Floats


def statistics(pooled: Pooled) -> Statistics:
    strengths = (
        pooled.octaves[:, steerable.MAGNITUDES].mean(axis=1, keepdims=True) + _MAGNITUDE_FLOOR
    )
    roots = np.sqrt(np.abs(pooled.colour))
    return Statistics(
        bands=_joined(_bands(pooled.octaves, strengths), _clumping(pooled.clumping, strengths)),
        patterns=np.sqrt(pooled.patterns).ravel(),
        cells=_cells(pooled.traits, pooled.products),
        tone=_joined(np.log(strengths), pooled.traits[-2:], np.sqrt(pooled.tone)),
        tints=roots[0] - roots[1],
        colour_bands=_colour_bands(pooled.colour_bands),
    )


def _bands(octaves: Floats, strengths: Floats) -> Floats:
    profile = (octaves[:, steerable.MAGNITUDES] + _MAGNITUDE_FLOOR) / strengths
    harmonics = profile @ steerable.HARMONICS.T
    sizes = np.abs(harmonics)
    # Whether neighbouring octaves run the same way.
    agreement = (harmonics[1:] * harmonics[:-1].conj()).real / (
        sizes[1:] * sizes[:-1] + _HARMONIC_FLOOR
    )
    moments = [
        octaves[:, steerable.SHAPES],
        octaves[:, [steerable.CROSSING]],
        octaves[:, steerable.BY_ROOT] / np.sqrt(strengths),
        octaves[:, [steerable.ROOT]] / np.sqrt(strengths),
        octaves[:, steerable.BY_MAGNITUDE] / strengths,
        octaves[:, steerable.BY_POWER] / strengths**2,
        octaves[:, [steerable.SIGNED_POWER, steerable.POWER]] / strengths**2,
    ]
    logs = np.log(strengths)
    return _joined(
        logs - logs.mean(),
        np.sort(np.log(profile)),
        np.sqrt(sizes + _HARMONIC_FLOOR),
        agreement[:, :2],
        np.arcsinh(_MOMENT_GAIN * np.hstack(moments)),
    )


def _clumping(variances: Floats, strengths: Floats) -> Floats:
    relative = variances.reshape(3, -1, 3) / strengths[:-1]
    return np.log(np.array([relative[..., 0], relative[..., 1:].sum(axis=2)]) + 1e-5)


def _cells(means: Floats, products: Floats) -> Floats:
    covariance = products - np.outer(means, means)
    spreads = np.sqrt(np.abs(covariance.diagonal()) + 1e-3)
    correlation = covariance / np.outer(spreads, spreads)
    return _joined(means[:-2], np.log(spreads[:-1]), correlation[np.triu_indices(len(means), 1)])


def _colour_bands(products: Floats) -> Floats:
    spreads = np.sqrt(products.diagonal(axis1=1, axis2=2)) + _COLOUR_FLOOR
    first, second = np.triu_indices(3, 1)
    correlations = products[:, first, second] / (spreads[:, first] * spreads[:, second])
    return _joined(np.log(spreads[:, 1:]), correlations)


def _joined(*parts: Floats) -> Floats:
    return np.concatenate([part.ravel() for part in parts])
