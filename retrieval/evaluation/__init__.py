"""Measuring a method on images whose classes are known."""

from retrieval.evaluation.labelled import Labelled, label, labelled_folder
from retrieval.evaluation.trial import PROTOCOLS, Report, Trial

__all__ = ["PROTOCOLS", "Labelled", "Report", "Trial", "label", "labelled_folder"]
