"""The usual choice, DINOv2-small with cosine search: plain, and with our re-ranking."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch

from benchmarks.report import SETS, data_folder, table
from retrieval.evaluation import Trial, labelled_folder
from retrieval.imaging import Picture
from retrieval.methods import Method, dinov2
from retrieval.methods.base import Calibration, Space
from retrieval.methods.graph import Cosine, Graph
from retrieval.texture.arrays import Floats
from retrieval.texture.whitening import unit


@dataclass(frozen=True)
class Unit(Space):
    def embed(self, features: Floats, calibration: Calibration) -> Floats:
        return unit(features)


class Peer(Method):
    """At 224 pixels, in float32."""

    name = "dinov2"
    rankings = (Cosine("cosine", "DINOv2", Unit()), Graph("graph", "with re-ranking", Unit()))

    @cached_property
    def model(self) -> Any:
        return dinov2.load()

    def describe(self, pictures: Sequence[Picture]) -> Floats:
        with torch.inference_mode():
            batch = torch.from_numpy(dinov2.model_input(pictures, 224))
            return self.model(batch).pooler_output.numpy()


if __name__ == "__main__":
    data, peer = data_folder(__doc__) / "labelled", Peer()
    trials = [Trial(peer, labelled_folder(data / name, print)) for name in SETS]
    rows = [[r.title, *(trial.report(r).map for trial in trials)] for r in peer.rankings]
    table("mAP, %", ["Method", *SETS], rows)
