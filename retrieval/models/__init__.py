"""Fields and constraints. `docs/architecture.md` explains how the records fit together."""

from retrieval.models.collections import Change, Collection
from retrieval.models.evaluations import Evaluation
from retrieval.models.features import Calibration, Feature, FeatureSet, Job
from retrieval.models.images import Image, Original
from retrieval.models.leased import Leased
from retrieval.models.searches import Search

__all__ = [
    "Calibration",
    "Change",
    "Collection",
    "Evaluation",
    "Feature",
    "FeatureSet",
    "Image",
    "Job",
    "Leased",
    "Original",
    "Search",
]
