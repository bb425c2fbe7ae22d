"""Grain direction from the rose of the power spectrum, whatever the light.

Light multiplies a surface, so in the logarithm of brightness it is a slow addend, which a band-pass
removes. The rose is the gradients' energy by direction: its second harmonic is the structure
tensor, and its peaks are the threads of a weave or the joints of a wall.

Angles are the direction in which lines run, in degrees counter-clockwise from horizontal as
displayed, in [0, 180).
"""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from retrieval.texture.arrays import Floats, Integers, Mask

MIN_DIRECTIONALITY = 0.3
"""Below it, a picture has no direction."""
TOLERANCE = 15
"""Degrees, within which two grains run the same way."""
_MAX_ADJUSTMENT = TOLERANCE + 5
# Chosen with benchmarks.grain.
_BLACK_LEVEL = 24
"""Added before the logarithm, which would otherwise magnify the noise in shadows."""
_FINEST_SIGMA = 0.9
"""Pixels. Finer detail is mostly noise, and the square grid's own."""
_SLOWEST_CYCLES = 5
"""Across the picture. Slower changes are taken for light."""
_TAPER = 0.3
"""The share of the radius over which the disk fades out."""
_SMOOTHING, _PEAK_REACH = 2.5, 8
"""Degrees."""
_TROUGH = 0.25
_EXPONENT = 2 / 3
"""Gives grains that are twice as long as they are wide a directionality of about 0.6."""
_MIN_SLOPE = 0.03
"""In the band's own units. Rounding smooth light to whole grey levels leaves less than this."""
_CHANCE_COHERENCE = 6
"""Over the side in pixels: what noise can reach in a small picture."""

_DEGREES = np.arange(180)
_DOUBLED = np.exp(2j * np.radians(_DEGREES))
_GAPS = (_DEGREES[:, None] - _DEGREES + 90) % 180 - 90
_BLUR = np.exp(-0.5 * (_GAPS / _SMOOTHING) ** 2)
_IS_NEAR = np.abs(_GAPS) <= _PEAK_REACH


class Grain(NamedTuple):
    orientation: float | None
    directionality: float
    """From 0 for none to 1 for parallel lines."""
    rose: Floats
    """(180,): how strongly lines run at each whole degree, up to 1. All 0 for a flat picture."""


def grain(grey: Floats, valid: Mask | None = None) -> Grain:
    """The grain of an (M, M) image from 0 to 255, where its central disk is `valid`."""
    energies = _energies(grey, valid)
    if not energies.any():
        return Grain(None, 0, np.zeros(180, np.float32))
    rose = _BLUR @ energies
    tensor, peak = _tensor(energies), _highest_peak(energies, rose)
    coherence = min(max(abs(tensor), abs(peak)), 1)
    directionality = coherence**_EXPONENT if coherence > _CHANCE_COHERENCE / len(grey) else 0.0
    # Crossing lines cancel in the tensor, or leave it pointing where no line runs.
    is_in_trough = rose[round(np.angle(tensor, deg=True) / 2)] < _TROUGH * rose.max()
    harmonic = peak if is_in_trough or abs(peak) > abs(tensor) else tensor
    orientation = round(float(np.angle(harmonic, deg=True)) / 2 % 180, 1) % 180
    return Grain(
        orientation if directionality >= MIN_DIRECTIONALITY else None,
        directionality,
        (rose / rose.max()).astype(np.float32),
    )


def evenly_lit(grey: Floats) -> Floats:
    """An (M, M) image without the light that changes steadily across it."""
    lifted = grey.clip(0) + np.float32(_BLACK_LEVEL)
    light = _plane(cv2.log(lifted), _disk(len(grey)))
    return lifted * np.exp(light.mean() - light) - _BLACK_LEVEL


def turn_between(one: Grain, target: Grain) -> int | None:
    """Degrees counter-clockwise, from -90 to 89, that line one whole rose up with another.

    None unless both have a direction. Grains that already run the same way are only adjusted.
    """
    if one.orientation is None or target.orientation is None:
        return None
    ours, theirs = np.fft.rfft(np.sqrt([one.rose, target.rose]))  # so that a lesser peak counts too
    fits, turns = np.fft.irfft(theirs * ours.conj()), _GAPS[:, 0]
    if run_the_same_way(one.orientation, target.orientation):
        fits[np.abs(turns) > _MAX_ADJUSTMENT] = -np.inf
    return int(turns[fits.argmax()])


def run_the_same_way(orientations: Floats | float, other: float) -> Mask:
    """NaN, which stands for no direction, runs the same way as nothing."""
    return np.abs((orientations - other + 90) % 180 - 90) <= TOLERANCE


def _tensor(energies: Floats) -> complex:
    """The structure tensor's coherence, at twice its angle."""
    return complex(energies @ _DOUBLED / energies.sum())


def _highest_peak(energies: Floats, rose: Floats) -> complex:
    """The share of the energy by which it exceeds an even rose, at twice its angle."""
    is_near = _IS_NEAR[rose.argmax()]
    share, even_share = energies @ is_near / energies.sum(), is_near.mean()
    return _tensor(energies * is_near) * float((share - even_share) / (1 - even_share))


def _energies(grey: Floats, valid: Mask | None) -> Floats:
    """(180,): the band-passed gradients' energy, by the direction of their lines."""
    side = len(grey)
    weights = _disk(side) if valid is None else _disk(side) * _feathered(valid)
    if side < 4 or not weights.any():
        return np.zeros(180, np.float32)
    logs = cv2.log(grey.clip(0) + np.float32(_BLACK_LEVEL))
    detail = (logs - _plane(logs, weights)) * weights
    power = np.square(np.abs(np.fft.rfft2(detail))).ravel()
    degrees, gains = _band(side)
    energies = np.bincount(degrees, power * gains, 180).astype(np.float32)
    brightness = cv2.mean(grey)[0] + _BLACK_LEVEL
    slope = brightness * np.sqrt(2 * energies.sum()) / (side * cv2.norm(weights))
    return energies * (slope > _MIN_SLOPE)


def _plane(image: Floats, weights: Floats) -> Floats:
    """The weighted least-squares plane, whose slope is the mean gradient."""
    of_weights, of_image = cv2.moments(weights), cv2.moments(image * weights)
    names = ("m00", "m10", "m01"), ("m10", "m20", "m11"), ("m01", "m11", "m02")
    normal = [[of_weights[name] for name in row] for row in names]
    fit = np.linalg.lstsq(normal, [of_image[name] for name in names[0]])[0]
    level, across, down = fit.astype(np.float32)
    places = np.arange(len(image), dtype=np.float32)
    return level + across * places + down * places[:, None]


def _feathered(valid: Mask) -> Floats:
    """Weights that fall smoothly to 0 at a masked area, whose edge would count as a line."""
    depths = cv2.distanceTransform(valid.astype(np.uint8), cv2.DIST_L2, 3)
    return _smooth_step((depths - 2) / (_TAPER * len(valid) / 4))


@lru_cache(maxsize=16)
def _disk(side: int) -> Floats:
    radii = np.hypot(*(np.indices((side, side)) - (side - 1) / 2)) / (side / 2)
    return _smooth_step((1 - radii) / _TAPER)


def _smooth_step(shares: Floats) -> Floats:
    return np.square(np.sin(np.pi / 2 * shares.clip(0, 1)), dtype=np.float32)


@lru_cache(maxsize=16)
def _band(side: int) -> tuple[Integers, Floats]:
    """For each wave of a half spectrum, the direction of its lines, and how much it counts."""
    down, across = np.meshgrid(np.fft.fftfreq(side), np.fft.rfftfreq(side), indexing="ij")
    frequency = np.hypot(down, across)
    gradient = frequency * np.exp(-2 * (np.pi * _FINEST_SIGMA * frequency) ** 2)
    high_pass = 1 - np.exp(-((frequency * side / _SLOWEST_CYCLES) ** 2))
    gains = (gradient * high_pass) ** 2 * (frequency < 0.5)
    gains[:, 0] /= 2  # This column alone holds both of each pair of opposite waves.
    degrees = np.rint(90 - np.degrees(np.arctan2(down, across))).astype(np.int64) % 180
    return degrees.ravel(), gains.astype(np.float32).ravel()
