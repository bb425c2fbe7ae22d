"""Fields and constraints. `docs/architecture.md` explains how the records fit together."""

from retrieval.models.collections import Change, Collection
from retrieval.models.evaluations import Evaluation
from retrieval.models.features import Calibration, Feature, FeatureSet, Job
from retrieval.models.images import Image, Original
from retrieval.models.leased import Leased
from retrieval.models.partitions import ClassSet, Export, Partition, Preparation, Survey, Task
from retrieval.models.searches import Search
from retrieval.models.uploads import Upload

__all__ = [
    "Calibration",
    "Change",
    "ClassSet",
    "Collection",
    "Evaluation",
    "Export",
    "Feature",
    "FeatureSet",
    "Image",
    "Job",
    "Leased",
    "Original",
    "Partition",
    "Preparation",
    "Search",
    "Survey",
    "Task",
    "Upload",
]
