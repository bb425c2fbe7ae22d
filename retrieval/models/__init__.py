"""Fields and constraints. `docs/architecture.md` explains how the records fit together."""

from retrieval.models.collections import Change, Collection
from retrieval.models.duplicates import DuplicateScan
from retrieval.models.evaluations import Evaluation
from retrieval.models.features import Calibration, Feature, FeatureSet, Job, Windows
from retrieval.models.images import Image, Original, Tag
from retrieval.models.leased import Leased
from retrieval.models.partitions import ClassSet, Export, Partition, Preparation, Survey
from retrieval.models.searches import Example, Search
from retrieval.models.tasks import Task
from retrieval.models.uploads import Upload

__all__ = [
    "Calibration",
    "Change",
    "ClassSet",
    "Collection",
    "DuplicateScan",
    "Evaluation",
    "Example",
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
    "Tag",
    "Task",
    "Upload",
    "Windows",
]
