"""Fields and constraints. `docs/architecture.md` explains how the records fit together."""

from retrieval.models.collections import Change, Collection
from retrieval.models.features import Feature, FeatureSet, Job
from retrieval.models.images import Image, Original
from retrieval.models.leased import Leased
from retrieval.models.searches import Search

__all__ = [
    "Change",
    "Collection",
    "Feature",
    "FeatureSet",
    "Image",
    "Job",
    "Leased",
    "Original",
    "Search",
]
