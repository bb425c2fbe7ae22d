"""Edge images from the gradient vector flow of Xu and Prince."""

import cv2
import numpy as np

from retrieval.texture.arrays import Floats, Mask

SMOOTHNESS = 0.2
STEPS = 20
STRONG = 1.0
"""How many of the flow's deviations a force must reach to count."""


def gradient_vector_flow(edge_map: Floats, steps: int = STEPS) -> Floats:
    """An (H, W) edge map's gradient, diffused into flat areas: (2, H, W), x first."""
    gradient = np.array([_slope(edge_map, 1, 0), _slope(edge_map, 0, 1)])
    pull = np.square(gradient).sum(axis=0)
    diffuse = np.array([[0, 1, 0], [1, 1 / SMOOTHNESS - 4, 1], [0, 1, 0]], np.float32) * SMOOTHNESS
    keep = 1 / (1 + pull)  # The pull back to the gradient is implicit, so that steps are stable.
    flow, anchor = gradient.copy(), gradient * pull
    for _ in range(steps):
        for component in flow:
            cv2.filter2D(component, -1, diffuse, component, borderType=cv2.BORDER_REPLICATE)
        flow += anchor
        flow *= keep
    return flow


def edge_image(plane: Floats) -> Mask:
    """The pixels of an (H, W) plane on which strong forces converge from opposite sides."""
    blurred = cv2.GaussianBlur(plane - plane[0, 0], (0, 0), 1)
    edge_map = np.hypot(_slope(blurred, 1, 0), _slope(blurred, 0, 1))
    edges = np.zeros(plane.shape, np.bool_)
    if not edge_map.any():
        return edges
    flow = gradient_vector_flow(edge_map / edge_map.max())
    height, width = plane.shape
    for x, y in ((1, 0), (0, 1), (1, 1), (1, -1)):
        force = (x * flow[0] + y * flow[1]) / np.hypot(x, y, dtype=np.float32)
        before = force[1 - y : height - 1 - y, 1 - x : width - 1 - x]
        after = force[1 + y : height - 1 + y, 1 + x : width - 1 + x]
        edges[1:-1, 1:-1] |= np.minimum(before, -after) > STRONG * flow.std()
    return edges


def _slope(image: Floats, x: int, y: int) -> Floats:
    return cv2.Sobel(image, cv2.CV_32F, x, y, ksize=1, scale=0.5, borderType=cv2.BORDER_REPLICATE)
