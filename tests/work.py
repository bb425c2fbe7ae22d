"""Doing background work in the test's own process."""

from retrieval.models import FeatureSet
from retrieval.services import work_types
from retrieval.services.indexing.extraction import Extraction


def run_tasks():
    while work_types.run_next_task():
        pass


def extract_one_batch():
    Extraction(FeatureSet.objects.all()).run_next()


def indexing_is_pending():
    return any(work_type.has_work() for work_type in work_types.INDEXING)
