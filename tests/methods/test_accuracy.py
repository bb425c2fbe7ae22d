"""The default method's accuracy on generated textures, which needs no third-party data."""

from functools import partial

import cv2
import numpy as np

from retrieval.demo.paint import Canvas
from retrieval.evaluation import Labelled, Trial
from retrieval.methods import DEFAULT_METHOD, get_method
from tests.samples import picture

SURFACES, CUTS = 24, 12


def surface(seed):
    """Stretched noise, thresholded blobs and cells, mixed so that many surfaces are close."""
    canvas = Canvas(400, seed)
    draw = canvas.random.uniform
    grain = draw(2, 6)
    layers = [
        canvas.noise(grain, grain * draw(1, 3), octaves=2),
        np.tanh(3 * (canvas.noise(draw(6, 14)) - draw(-1, 1))),
        canvas.cells(draw(9, 20))[0] / 3,
    ]
    mixed = sum(draw(0.3, 1) * layer for layer in layers)
    return (mixed - mixed.mean()) / mixed.std()


def photograph(sheet, random):
    """A cut at any angle, from some distance, under some light, with some blur and noise."""
    centre = random.uniform(130, 270, 2)
    turn = cv2.getRotationMatrix2D(tuple(centre), random.uniform(0, 360), random.uniform(0.8, 1.25))
    turn[:, 2] += 64 - centre
    cut = cv2.warpAffine(sheet, turn, (128, 128), flags=cv2.INTER_CUBIC)
    cut = cv2.GaussianBlur(cut, (0, 0), random.uniform(0.3, 0.7))
    levels = random.uniform(110, 140) + random.uniform(30, 42) * cut
    return picture((levels + random.normal(0, 2, cut.shape)).clip(0, 255))


def test_the_default_method_keeps_its_accuracy():
    random, images = np.random.default_rng(0), []
    for seed in range(SURFACES):
        sheet = surface(seed)
        for number in range(CUTS):
            shot = photograph(sheet, random)
            load = partial(lambda shot: shot, shot)
            images.append(Labelled(f"{seed}/{number}", str(seed), shot.sha256, load))
    method = get_method(DEFAULT_METHOD)
    assert Trial(method, images).report(method.ranking()).map > 98.5  # It scores 99.2.
