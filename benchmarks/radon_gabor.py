"""Time `radon-gabor` extraction against the same features built from OpenCV calls."""

from functools import cache
from itertools import islice

import cv2
import numpy as np

from benchmarks.hejazi import cut
from benchmarks.report import data_folder, race, table
from retrieval.imaging import Picture
from retrieval.methods import get_method
from retrieval.texture import direction, gabor
from retrieval.texture.arrays import Bytes, Floats
from retrieval.texture.regularity import nested_parts, regularity


def opencv_features(pixels: Bytes) -> Floats:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    grey -= grey.mean()
    arrays = [_variance_array(part) for part in nested_parts(grey)]
    statistics = [
        cv2.meanStdDev(cv2.magnitude(cv2.filter2D(grey, -1, even), cv2.filter2D(grey, -1, odd)))
        for even, odd in _kernels(int(arrays[0].argmax()))
    ]
    measures = direction.directionality(arrays[0]), regularity(*map(direction.peaks, arrays))
    return np.append(np.reshape(statistics, (-1, 2)).T, measures)


def _variance_array(image: Floats) -> Floats:
    disk, turns = _geometry(len(image))
    inside = image * disk
    sums = [cv2.reduce(cv2.warpAffine(inside, t, image.shape), 1, cv2.REDUCE_SUM) for t in turns]
    variances = (np.hstack(sums).T / disk.sum(axis=1)).var(axis=1)
    return cv2.GaussianBlur(np.tile(variances, (1, 3)), (25, 1), 2)[0, 180:360].astype(np.float32)


@cache
def _geometry(size: int) -> tuple[Floats, list[cv2.typing.MatLike]]:
    centre = (size - 1) / 2
    disk = np.hypot(*(np.indices((size, size)) - centre)) <= size / 2
    turns = [cv2.getRotationMatrix2D((centre, centre), -angle, 1) for angle in range(180)]
    return disk.astype(np.float32), turns


@cache
def _kernels(angle: int) -> list[list[Floats]]:
    pairs = []
    for frequency in gabor.FREQUENCIES:
        sigma = 1 / (2 * np.pi * gabor.RADIAL_SPREAD * frequency)
        aspect = gabor.ANGULAR_SPREAD / gabor.RADIAL_SPREAD
        size = (2 * round(2.5 * sigma / aspect) + 1,) * 2
        for wave in -np.radians(angle + 90 + 30 * np.arange(gabor.ORIENTATIONS)):
            shape = (size, sigma, wave, 1 / frequency, aspect)
            kernels = [cv2.getGaborKernel(*shape, phase, cv2.CV_32F) for phase in (0, np.pi / 2)]
            pairs.append([kernel * float(aspect / (2 * np.pi * sigma**2)) for kernel in kernels])
    return pairs


if __name__ == "__main__":
    tiles = [p.pixels for p in islice(cut(data_folder(__doc__) / "vistex"), 0, None, 47)]
    method = get_method("radon-gabor")

    def ours() -> Floats:
        return np.array([method.describe([Picture(tile)])[0] for tile in tiles])

    def theirs() -> Floats:
        return np.array([opencv_features(tile) for tile in tiles])

    times = race({"OpenCV calls": theirs, "Texsite": ours})
    rows = [[n, f"{t / len(tiles):.2f}", times["OpenCV calls"] / t] for n, t in times.items()]
    table("One 128-pixel image on one core", ["", "ms", "Speed"], rows)
    a, b = ours()[:, :48], theirs()[:, :48]
    distance = np.median(np.abs(a - b).sum(axis=1) / (a + b).sum(axis=1))
    print(f"\nMedian Bray-Curtis distance between the two sets of Gabor features: {distance:.3f}")
