"""Which images a survey flags as unlike its strokes, on the painted sets.

Each image's strokes make a set, which meets every other image. Those of one aerial scene, and all
the micrographs, are alike. Those of another kind are not.
"""

from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.painting import SETS, Case, set_of
from benchmarks.report import data_folder, table
from retrieval.maps.reports import UNFAMILIAR_SHARE
from retrieval.partition.familiarity import unfamiliar_share
from retrieval.partition.plans import Plan
from retrieval.partition.results import solve

if __name__ == "__main__":
    data, flags = data_folder(__doc__), defaultdict(list)
    with TemporaryDirectory() as scratch:
        cases = []
        for kind in SETS:
            (folder := Path(scratch, kind)).mkdir()
            files = sorted((data / "painted" / kind).glob("*.strokes.png"))
            cases += [(kind, Case(file, folder, "texture")) for file in files]
        sets = [set_of([case]) for _, case in cases]
        for (kind, case), own in zip(cases, sets, strict=True):
            unpainted = solve(case.scene, Plan("paint"), own)
            for (painted_kind, painted), saved in zip(cases, sets, strict=True):
                if painted_kind != kind:
                    relation = "Another kind"
                elif kind == "mosaics" or (kind == "aerial" and case.name[0] != painted.name[0]):
                    relation = "The same kind"
                else:
                    relation = "Alike"
                if painted is not case:
                    share = unfamiliar_share(unpainted, saved) or 0
                    flags[relation].append(share > UNFAMILIAR_SHARE)
    rows = [[name, len(found), 100 * float(np.mean(found))] for name, found in flags.items()]
    table("Flagged", ["The image and the painted one", "Pairs", "%"], rows)
