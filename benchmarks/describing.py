"""Time describing an image with each method against float32 DINOv2, and re-ranking a query."""

from collections.abc import Callable
from functools import partial
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.peer import Peer
from benchmarks.report import SETS, data_folder, race, table
from retrieval.imaging import Picture, read_picture
from retrieval.methods import METHODS, Method, dinov2, get_method
from retrieval.methods.graph import Graph
from retrieval.texture.diffusion import diffusion_similarity
from retrieval.texture.whitening import unit

if __name__ == "__main__":
    data = data_folder(__doc__) / "labelled"
    paths = [path for name in SETS for path in sorted((data / name).glob("*/*"))[:600:200]]
    images = [read_picture(path).pixels for path in paths]
    # `deep` is timed in both precisions, each with a model of its own.
    models = {"float32": dinov2.load(), "bfloat16": dinov2.load().to(torch.bfloat16)}

    def describe(method: Method, precision: str = "float32") -> None:
        with patch.object(dinov2, "_model", return_value=models[precision]):
            method.describe([Picture(pixels) for pixels in images])

    runners: dict[str, Callable[[], object]] = {"DINOv2": partial(describe, Peer())}
    runners |= {name: partial(describe, method) for name, method in METHODS.items()}
    runners["deep, with bfloat16"] = partial(describe, get_method("deep"), "bfloat16")
    times = race(runners, rounds=3)
    rows = [[name, time / len(images), times["DINOv2"] / time] for name, time in times.items()]
    table("Describing an image on one core", ["Method", "ms", "Speed"], rows)

    vectors = unit(np.random.default_rng(0).standard_normal((Graph.shortlist, 194), np.float32))
    rescore = partial(diffusion_similarity, vectors)
    print(f"\nRe-ranking {Graph.shortlist} candidates: {race({'': rescore}, 20)['']:.1f} ms")
