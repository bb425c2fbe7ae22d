"""Fields and constraints. `docs/architecture.md` explains how the records fit together."""

from retrieval.models.archives import Column, LinkedFolder, Mask, Sheet
from retrieval.models.collections import Change, Collection
from retrieval.models.duplicates import DuplicateScan
from retrieval.models.evaluations import Evaluation
from retrieval.models.features import Calibration, Feature, FeatureSet, Job, Windows
from retrieval.models.images import Image, Original, Tag
from retrieval.models.leased import Leased
from retrieval.models.partitions import ClassSet, Export, Partition, Preparation, Survey
from retrieval.models.people import Grant, Guess, Invitation, Role, Team, Token
from retrieval.models.searches import Example, Search
from retrieval.models.shares import Comment, Share
from retrieval.models.tasks import Task
from retrieval.models.uploads import Upload

__all__ = [
    "Calibration",
    "Change",
    "ClassSet",
    "Collection",
    "Column",
    "Comment",
    "DuplicateScan",
    "Evaluation",
    "Example",
    "Export",
    "Feature",
    "FeatureSet",
    "Grant",
    "Guess",
    "Image",
    "Invitation",
    "Job",
    "Leased",
    "LinkedFolder",
    "Mask",
    "Original",
    "Partition",
    "Preparation",
    "Role",
    "Search",
    "Share",
    "Sheet",
    "Survey",
    "Tag",
    "Task",
    "Team",
    "Token",
    "Upload",
    "Windows",
]
