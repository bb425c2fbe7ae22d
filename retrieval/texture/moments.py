"""Shape moments that ignore position, rotation and size (Sedghi et al., Eq. 6-9)."""

import cv2
import numpy as np

from retrieval.texture.arrays import Floats, Mask


def contour_moments(edges: Mask) -> Floats:
    """F1 to F4 of the distances from the edge pixels to their centroid; zeros without edges.

    F1 is deviation over mean. The paper prints the squared variance, which would depend on size.
    """
    rows, columns = np.nonzero(edges)
    if not len(rows):
        return np.zeros(4, np.float32)
    distances = np.hypot(rows - rows.mean(), columns - columns.mean())
    mean, deviation = distances.mean(), distances.std()
    if deviation < 1e-6:
        return np.zeros(4, np.float32)
    z = (distances - mean) / deviation
    cubes = z * z * z
    return np.array(
        [deviation / mean, cubes.mean(), (cubes * z).mean(), (cubes * z * z).mean()], "f4"
    )


def invariant_moment(plane: Floats) -> float:
    """Hu's first moment of an (H, W) plane of non-negative values; 0 for a black one."""
    moments = cv2.moments(plane)
    return moments["nu20"] + moments["nu02"]
