"""What each step of `texture` or `deep` adds, and whether the method keeps its other promises."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BytesIO
from unittest.mock import patch

import numpy as np
from PIL import Image

from benchmarks.report import SETS, data_and_method, table
from retrieval.evaluation import Trial, labelled_folder
from retrieval.imaging import Picture
from retrieval.methods import Searcher, get_method
from retrieval.methods.base import Calibration, Sample, Space
from retrieval.methods.graph import Cosine
from retrieval.methods.texture import ColourWeighted
from retrieval.texture import whitening
from retrieval.texture.arrays import Floats

FOLDS = 5


@dataclass(frozen=True)
class Standardised(Space):
    def fit(self, sample: Sample) -> Calibration:
        return {"mean": sample.features.mean(axis=0), "spread": sample.features.std(axis=0) + 1e-3}

    def embed(self, features: Floats, calibration: Calibration) -> Floats:
        return whitening.unit((features - calibration["mean"]) / calibration["spread"])


class Unranked(ColourWeighted):
    shortlist = 0


def recompressed(image: Image.Image) -> Image.Image:
    image.save(file := BytesIO(), "JPEG", quality=60)
    return Image.open(file)


COPIES: dict[str, Callable[[Image.Image], Image.Image]] = {
    "identical": lambda image: image,
    "turned by 90°": lambda image: image.transpose(Image.Transpose.ROTATE_90),
    "mirrored": lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "JPEG quality 60": recompressed,
}


def figures(trial: Trial) -> Iterator[tuple[str, float]]:
    final = trial.method.ranking()
    cosine = Unranked("", "", final.space)  # type: ignore[arg-type]
    yield "mAP: features, standardised", trial.report(Cosine("", "", Standardised())).map
    with patch.object(whitening, "MINING_ROUNDS", 0):
        yield "mAP: calibrated on augmentations", trial.report(cosine).map
    before, after = trial.report(cosine), trial.report(final)
    yield "mAP: and on mutual neighbours", before.map
    yield "mAP: re-ranked", after.map
    yield "mAP: ignoring colour", trial.report(trial.method.ranking(trial.method.colourless)).map
    yield "Precision at 1 before re-ranking", before.precision_at["1"]
    yield "Precision at 1 after", after.precision_at["1"]
    yield from _copies(trial, Searcher.fitted(final, trial.collection, trial.sample))
    yield from _unmatched(trial)


def _copies(trial: Trial, searcher: Searcher) -> Iterator[tuple[str, float]]:
    chosen = trial.collection.ids[::10]
    images = [Image.fromarray(trial.images[place].load().pixels) for place in chosen]
    for name, copy in COPIES.items():
        features = trial.method.describe([Picture(np.asarray(copy(image))) for image in images])
        firsts = [searcher.search(row, 1).ids[0] for row in features]
        yield f"Copy ranks first: {name}", 100 * float(np.mean(firsts == chosen))


def _unmatched(trial: Trial) -> Iterator[tuple[str, float]]:
    """Each fifth of the classes is left out of the collection and its calibration in turn."""
    collection, (features, augmented, _) = trial.collection, trial.sample
    labels = trial.labels[collection.ids]
    by_features = dict(zip(map(bytes, collection.vectors), labels, strict=True))
    sampled = np.array([by_features[bytes(row)] for row in features])
    said: dict[bool, list[bool]] = {True: [], False: []}
    for fold in range(FOLDS):
        absent = np.unique(labels)[fold::FOLDS]
        kept = ~np.isin(sampled, absent)
        sample = Sample(features[kept], augmented[kept[: len(augmented)]])
        rest = collection[~np.isin(labels, absent)]
        searcher = Searcher.fitted(trial.method.ranking(), rest, sample)
        for query in trial.queries:
            unmatched = searcher.search(trial.query(query), 1).unmatched
            said[trial.labels[query] in absent].append(unmatched)
    yield "“Nothing similar”: class absent", 100 * float(np.mean(said[True]))
    yield "“Nothing similar”: class present", 100 * float(np.mean(said[False]))


def show(trials: list[Trial]) -> None:
    columns = [dict(figures(trial)) for trial in trials]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    table(f"{trials[0].method.name}, in %", ["", *SETS], rows)


if __name__ == "__main__":
    data, method = data_and_method(__doc__)
    folders = [data / "labelled" / name for name in SETS]
    show([Trial(get_method(method), labelled_folder(folder, print)) for folder in folders])
