"""Random changes that leave a surface the same, from which calibration learns what to ignore.

Their ranges were chosen on the labelled sets: harsher ones cost accuracy on clean queries.
"""

import cv2
import numpy as np

from retrieval.imaging.picture import Picture
from retrieval.texture.arrays import Bytes, Floats


def closer(picture: Picture, random: np.random.Generator) -> Picture:
    """Turned, up to 1.45 times as large, and a little brighter or darker."""
    zoom = random.uniform(1, 1.45)
    moved = _turned(picture, random, zoom, random.uniform(-1, 1, 2) * (1 - 1 / zoom))
    return Picture(cv2.convertScaleAbs(moved.pixels, alpha=random.uniform(0.85, 1.15)), moved.valid)


def elsewhere(picture: Picture, random: np.random.Generator) -> Picture:
    """A disk away from the centre, turned, at the same scale."""
    bearing = random.uniform(0, 2 * np.pi)
    moved = _turned(picture, random, 1, 0.4 * np.array([np.cos(bearing), np.sin(bearing)]))
    height, width = moved.pixels.shape[:2]
    rows, columns = np.ogrid[:height, :width]
    disk = np.hypot(rows - height / 2, columns - width / 2) < 0.45 * np.sqrt(height * width)
    return Picture(moved.pixels, disk if moved.valid is None else disk & moved.valid)


def relit(picture: Picture, random: np.random.Generator) -> Picture:
    """As another camera might show it: other tones, colour balance, sharpness and compression."""
    levels = (picture.pixels / np.float32(255)) ** float(random.lognormal(0, 0.2))
    for centre, spread in ((levels.mean(), 0.15), (levels.mean(axis=2, keepdims=True), 0.2)):
        levels = centre + (levels - centre) * float(random.lognormal(0, spread))
    cast = random.lognormal(0, 0.035 if np.ptp(picture.pixels, axis=2).any() else 0, 3)
    levels = levels * (255 * random.lognormal(0, 0.1) * cast).astype(np.float32)
    blur = random.uniform(0.1, 0.7) * min(levels.shape[:2]) / 128
    pixels = cv2.GaussianBlur(levels, (0, 0), blur).clip(0, 255).round().astype(np.uint8)
    _, jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(random.uniform(50, 100))])
    return Picture(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), picture.valid)


def handheld(picture: Picture, random: np.random.Generator) -> Picture:
    """As a phone might show it: turned, under uneven and tinted light, and out of focus."""
    moved = _turned(picture, random, random.uniform(1, 1.3), np.zeros(2))
    height, width = moved.pixels.shape[:2]
    down, across = (
        np.linspace(-1, 1, side, dtype="f4") * float(random.normal(0, 0.15))
        for side in (height, width)
    )
    tint = (random.lognormal(0, 0.09, 3) * random.lognormal(-0.05, 0.1)).astype(np.float32)
    levels = moved.pixels * (1 + down[:, None] + across)[..., None] * tint
    blurred = cv2.GaussianBlur(levels, (0, 0), random.uniform(0.3, 1.5) * min(height, width) / 128)
    return Picture(blurred.clip(0, 255).astype(np.uint8), moved.valid)


def _turned(picture: Picture, random: np.random.Generator, zoom: float, shift: Floats) -> Picture:
    size = picture.pixels.shape[1::-1]
    centre = (np.array(size) - 1) / 2
    matrix = cv2.getRotationMatrix2D(tuple(centre * (1 + shift)), random.uniform(0, 360), zoom)
    matrix[:, 2] -= centre * shift

    def warp(image: Bytes, flags: int) -> Bytes:
        return cv2.warpAffine(image, matrix, size, flags=flags, borderMode=cv2.BORDER_REFLECT)

    valid = picture.valid
    if valid is not None:
        valid = warp(valid.astype(np.uint8), cv2.INTER_NEAREST) > 0
    return Picture(warp(picture.pixels, cv2.INTER_CUBIC), valid)
