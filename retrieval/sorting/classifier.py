"""Labelling a batch from a few examples of each class.

It is transductive: a picture is compared with the examples along the neighbour graph of the whole
batch, which bridges changes of scale and light that the examples do not show.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from retrieval.errors import InvalidRequestError
from retrieval.sorting.neighbours import centres_of, nearest, spread
from retrieval.texture.arrays import Floats, Integers, Mask
from retrieval.texture.diffusion import diffusion
from retrieval.texture.whitening import SAME_VECTOR_COSINE, unit

SURE = 0.995
"""From this confidence on, a label is called sure."""
UNFAMILIAR = 0.5
"""Above this novelty, a picture is like none of the classes."""
NEAREST = 3
FOLDS = 5
MAX_BATCH, MAX_EXAMPLES = 1500, 1500
"""Of one graph. Its cost grows with the cube of its size, so larger jobs are cut into parts."""
# Chosen on the labelled sets, with benchmarks.labelling.
GRAPH_WEIGHT = 0.75
SHRINKAGE = 3
SHARPNESS = 22
TRUSTED = 0.9
CROWDING = 2.2
STOPS, ALPHA_LIMITS = 1.5, (0.4, 0.97)
"""The random walk takes as many steps as a class has pictures, divided by the first."""
NOVELTY_BIAS, NOVELTY_WEIGHTS = -3.85, (-1.75, 4.4, 6.5)
ISOLATION_SLACK = 0.15
NOVELTY_POWER = 1.6

Progress = Callable[[float], object]


class Verdicts(NamedTuple):
    """A row for each picture."""

    labels: Integers
    """The best class."""
    runners_up: Integers
    confidence: Floats
    """An estimate of the chance that it is right."""
    novelty: Floats
    """From 0 to 1, and higher for what is less like every class."""
    nearest: Integers
    """The rows of the most similar examples."""

    @property
    def unfamiliar(self) -> Mask:
        return self.novelty > UNFAMILIAR

    @property
    def sure(self) -> Mask:
        return self.confidence >= SURE


def status_of(confidence: float, novelty: float) -> str:
    """One row of `Verdicts` in a word."""
    if novelty > UNFAMILIAR:
        return "unfamiliar"
    return "sure" if confidence >= SURE else "doubtful"


def classify(
    examples: Floats, classes: Integers, batch: Floats, progress: Progress = lambda share: None
) -> Verdicts:
    """Label (N, D) unit vectors, given (E, D) examples and the class of each."""
    if len(np.unique(classes)) < 2:
        raise InvalidRequestError("Labelling needs examples of two or more classes.")
    usual, count = _usual_cosine(examples, classes), -(-len(batch) // MAX_BATCH)
    parts = [np.arange(first, len(batch), count) for first in range(count)]
    judged = []
    for done, part in enumerate(parts):
        progress(done / count)
        judged.append(_judge(examples, classes, batch[part], usual))
    return _in_order(judged, parts)


def cross_validate(
    examples: Floats,
    classes: Integers,
    pictures: Integers,
    context: Floats,
    progress: Progress = lambda share: None,
) -> Verdicts:
    """Label the examples themselves, with a fifth of them left out at a time.

    Examples with the same number in `pictures` are copies, and are left out together. Unlabelled
    vectors in `context` join the graph, as they would in use.
    """
    _, first, copy_of = np.unique(pictures, return_index=True, return_inverse=True)
    folds = (classes[first].argsort(kind="stable").argsort() % FOLDS)[copy_of]
    parts, judged = [np.flatnonzero(folds == fold) for fold in np.unique(folds)], []
    for done, part in enumerate(parts):
        kept = np.setdiff1d(np.arange(len(examples)), part)
        others = context[spread(len(context), max(MAX_BATCH - len(part), 0))]
        batch = np.vstack([examples[part], others])
        report = partial(_report_part, progress, done, len(parts))
        verdicts = classify(examples[kept], classes[kept], batch, report)
        verdicts = verdicts._replace(nearest=kept[verdicts.nearest])
        judged.append(Verdicts._make(column[: len(part)] for column in verdicts))
    return _in_order(judged, parts)


def _judge(examples: Floats, classes: Integers, batch: Floats, usual: float) -> Verdicts:
    near = nearest(batch, examples, NEAREST)
    chosen = _most_useful(classes, near.rows)
    names, known = np.unique(classes[chosen], return_inverse=True)
    vectors = np.vstack([examples[chosen], batch])
    scores, walks = _scores(_whitened(vectors, np.arange(len(known)), known), known)
    reach = _reach(walks, known, scores.argmax(axis=1))
    novelty = _novelty(reach, usual - near.cosines[:, 0], _isolation(vectors)[len(known) :])
    # Self-training: the clearest labels teach a second round how a class varies. That would draw
    # strangers in too, so novelty is of the first.
    trusted = np.flatnonzero((_softmax(scores) >= TRUSTED) & (novelty <= UNFAMILIAR))
    rows = np.concatenate([np.arange(len(known)), len(known) + trusted])
    labels = np.concatenate([known, scores.argmax(axis=1)[trusted]])
    scores, _ = _scores(_whitened(vectors, rows, labels), known)
    best, second = names[np.argsort(-scores, kind="stable")[:, :2]].T
    # Fewer examples than are shown repeat the last.
    shown = near.rows[:, np.arange(NEAREST).clip(max=len(examples) - 1)]
    # A stranger can be far nearer to one class than to the others, and still be of none.
    confidence = _softmax(scores) * (1 - novelty**NOVELTY_POWER)
    return Verdicts(best, second, confidence, novelty, shown)


def _softmax(scores: Floats) -> Floats:
    """Of the best class."""
    return 1 / np.exp(SHARPNESS * (scores - scores.max(axis=1, keepdims=True))).sum(axis=1)


def _novelty(reach: Floats, gap: Floats, isolation: Floats) -> Floats:
    """`gap` is how much further the nearest example lies than is usual within a class. Reach tells
    a cluster of strangers, and isolation a lone one."""
    signs = np.column_stack([np.log(reach + 1e-3), gap, (isolation - ISOLATION_SLACK).clip(0)])
    logit = NOVELTY_BIAS + signs @ np.array(NOVELTY_WEIGHTS)
    return 1 / (1 + np.exp(-logit))


def _most_useful(classes: Integers, near: Integers) -> Integers:
    """The examples for one graph: one of each class, the batch's nearest, and then any."""
    firsts = np.unique(classes, return_index=True)[1]
    wanted = np.concatenate([firsts, near.T.ravel(), spread(len(classes), MAX_EXAMPLES)])
    places = np.sort(np.unique(wanted, return_index=True)[1])
    return np.sort(wanted[places[: MAX_EXAMPLES + len(firsts)]])


def _whitened(vectors: Floats, rows: Integers, labels: Integers) -> Floats:
    """Within-class covariance normalisation (Hatch et al., 2006), learnt from some rows."""
    residuals = (vectors[rows] - centres_of(vectors[rows], labels)[labels]).astype(np.float64)
    within = residuals.T @ residuals
    within += (SHRINKAGE * within.trace() / len(within) + 1e-6) * np.eye(len(within))
    return unit(vectors @ np.linalg.inv(np.linalg.cholesky(within)).T.astype(np.float32))


def _scores(vectors: Floats, classes: Integers) -> tuple[Floats, Floats]:
    """(N, C): how like each class the vectors are that follow the examples. Then the random walks
    between all vectors."""
    known, count = len(classes), classes.max() + 1
    alpha = float(np.clip(1 - STOPS * count / len(vectors), *ALPHA_LIMITS))
    walks = diffusion(vectors, alpha)
    profiles = unit(np.sqrt(walks))
    likeness = profiles[known:] @ profiles[:known].T
    # A class may have several looks, so only its nearest examples count, and the first most.
    best = [np.sort(likeness[:, classes == one])[:, -NEAREST:] for one in range(count)]
    along_graph = np.column_stack([(some.mean(axis=1) + some[:, -1]) / 2 for some in best])
    direct = vectors[known:] @ unit(centres_of(vectors[:known], classes)).T
    return GRAPH_WEIGHT * along_graph + (1 - GRAPH_WEIGHT) * direct, walks


def _reach(walks: Floats, classes: Integers, labels: Integers) -> Floats:
    """How much of each batch picture's walk ends on its class's examples, against the examples'
    share of all pictures. It is near 1 within a class, and near 0 far from all."""
    known, examples = len(classes), np.bincount(classes)
    on_classes = centres_of(walks[:known, known:], classes).T * examples
    elsewhere = (walks.sum(axis=1) - walks.diagonal())[known:].clip(1e-9)
    # The examples of a class that fills most of the batch are spread thinner, and that is no fault.
    own_shares = examples / (examples + np.bincount(labels, minlength=len(examples)))
    expected = np.minimum(known / (len(walks) - 1), CROWDING * own_shares)
    return (on_classes / expected)[np.arange(len(labels)), labels] / elsewhere


def _isolation(vectors: Floats) -> Floats:
    """How much further each vector's nearest other lies than is usual."""
    cosines = nearest(vectors, vectors, 2).cosines[:, 1]
    return np.median(cosines) - cosines


def _usual_cosine(examples: Floats, classes: Integers) -> float:
    """The median cosine between an example and the nearest other picture of its class.

    A few of each class are tried, so that a large class does not speak for all.
    """
    found = []
    for one in np.unique(classes):
        own = examples[classes == one]
        for cosines in own[spread(len(own), NEAREST)] @ own.T:
            if len(others := cosines[cosines < SAME_VECTOR_COSINE]):
                found.append(others.max())
    return float(np.median(found)) if found else 0.5


def _report_part(progress: Progress, done: int, parts: int, share: float) -> None:
    progress((done + share) / parts)


def _in_order(judged: list[Verdicts], parts: list[Integers]) -> Verdicts:
    order = np.concatenate(parts).argsort()
    return Verdicts(*(np.concatenate(column)[order] for column in zip(*judged, strict=True)))
