"""Drawing how well each part of an image matches."""

from collections.abc import Sequence

import cv2
import numpy as np

from retrieval.imaging.picture import Box

SIDE = 400
_SIZE_TOLERANCE = 0.2
SCORE_RANGE_LIMITS = 0.08, 0.22
"""The colours span from the median score to the best, within these limits. Chosen by eye."""


def heat_map(image: Box, boxes: Sequence[Sequence[int]], scores: Sequence[float]) -> bytes:
    """A PNG of the image's shape, from the windows that are as large as the best one."""
    scale = SIDE / max(image[2:])
    heat = np.zeros([max(1, round(scale * side)) for side in (image.height, image.width)], "f4")
    if scores:
        top, best = max(zip(scores, boxes, strict=True))
        fall = np.clip(top - np.median(scores), *SCORE_RANGE_LIMITS)
        for box, score in zip(boxes, scores, strict=True):
            if abs(box[2] / best[2] - 1) < _SIZE_TOLERANCE:
                part = heat[Box(*(round(scale * n + 0.01) for n in box)).slices]
                np.maximum(part, 1 - (top - score) / fall, out=part)
        heat = cv2.GaussianBlur(heat, (0, 0), scale * best[2] / 6)
    colours = cv2.applyColorMap((110 + 145 * heat).astype(np.uint8), cv2.COLORMAP_INFERNO)
    layers = np.dstack([colours, (200 * np.sqrt(heat)).astype(np.uint8)])
    return cv2.imencode(".png", layers)[1].tobytes()
