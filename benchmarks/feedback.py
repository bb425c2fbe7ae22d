"""Refining with marks. The marked results are left out of the scoring."""

from collections import defaultdict

import numpy as np

from benchmarks.report import SETS, data_and_method, table
from retrieval.evaluation import Trial, labelled_folder
from retrieval.evaluation.metrics import average_precision
from retrieval.methods import Query, Searcher, get_method
from retrieval.texture.arrays import Integers


def measure(trial: Trial, marked: int) -> dict[str, object]:
    searcher = Searcher.fitted(trial.method.ranking(), trial.collection, trial.sample)
    rows, count = searcher.index.base, len(trial.collection)
    precisions = defaultdict(list)
    for query in trial.queries.tolist():
        plain = searcher.search(trial.query(query), count).ids
        marks, is_right = plain[:marked], trial.labels == trial.labels[query]
        if not is_right[plain[marked:]].any():
            continue
        liked, disliked = (
            np.array([trial.features[n] for n in marks[is_right[marks] == verdict]])
            for verdict in (True, False)
        )
        asked = Query(trial.features[query][None], liked, disliked)
        weights = searcher.ranking.embedded(Query(asked.features), searcher.calibration).weights
        seen = searcher.ranking.embedded(asked, searcher.calibration)
        rule = 2 * np.vstack([seen.features, seen.liked]).mean(axis=0)
        rule -= seen.disliked.sum(axis=0) / max(len(disliked), 1)
        orders: dict[str, Integers] = {
            "Unrefined": plain,
            "The peers' rule": rows.ids[np.argsort(-rows.vectors @ (rule * weights))],
            "Texsite": searcher.search(asked, count).ids,
        }
        for name, ids in orders.items():
            precisions[name].append(average_precision(is_right[ids[~np.isin(ids, marks)]]))
    means = {name: 100 * float(np.mean(values)) for name, values in precisions.items()}
    if not means:
        return {"Queries with matches left": 0}
    fewer = 100 - 100 * (100 - means["Texsite"]) / (100 - means["The peers' rule"])
    return {"Queries with matches left": len(precisions["Texsite"]), **means, "Fewer errors": fewer}


if __name__ == "__main__":
    data, method = data_and_method(__doc__)
    folders = [labelled_folder(data / "labelled" / name, print) for name in SETS]
    trials = [Trial(get_method(method), images) for images in folders]
    for depth in (20, 5):
        columns = [measure(trial, depth) for trial in trials]
        lines = [[name, *(column.get(name, "-") for column in columns)] for name in columns[-1]]
        table(f"mAP in %, with the first {depth} marked", ["", *SETS], lines)
