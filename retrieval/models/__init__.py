"""Fields and constraints. `docs/architecture.md` explains how the records fit together."""

from retrieval.models.archives import Column, LinkedFolder, Mask, Rereading, Sheet
from retrieval.models.collections import Change, Collection
from retrieval.models.duplicates import DuplicateScan
from retrieval.models.evaluations import Evaluation
from retrieval.models.features import Calibration, Feature, FeatureSet, IndexUpdate, Job, Windows
from retrieval.models.images import Image, Original, Reading, Tag
from retrieval.models.partitions import ClassSet, Partition, Preparation, Survey
from retrieval.models.people import Grant, Invitation, PasswordAttempt, Role, Team, Token
from retrieval.models.reports import Assessment, CheckPoint, Export, Measurement, Subject
from retrieval.models.searches import Example, Search
from retrieval.models.shares import Comment, Share
from retrieval.models.sorting import FolderLabel, Grouping, LabelCheck, Labeller, Suggestion
from retrieval.models.tasks import Leased, Task
from retrieval.models.uploads import RefusedFile, Sidecar, Upload

__all__ = [
    "Assessment",
    "Calibration",
    "Change",
    "CheckPoint",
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
    "FolderLabel",
    "Grant",
    "Grouping",
    "Image",
    "IndexUpdate",
    "Invitation",
    "Job",
    "LabelCheck",
    "Labeller",
    "Leased",
    "LinkedFolder",
    "Mask",
    "Measurement",
    "Original",
    "Partition",
    "PasswordAttempt",
    "Preparation",
    "Reading",
    "RefusedFile",
    "Rereading",
    "Role",
    "Search",
    "Share",
    "Sheet",
    "Sidecar",
    "Subject",
    "Suggestion",
    "Survey",
    "Tag",
    "Task",
    "Team",
    "Token",
    "Upload",
    "Windows",
]
