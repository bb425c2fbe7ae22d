import pytest

from retrieval.services.catalogue import collections
from retrieval.tasks import run_all_pending
from tests.samples import library_and_batch


@pytest.fixture
def collection(db):
    return collections.get_or_create("Samples")


@pytest.fixture
def settle(collection):
    def settle():
        run_all_pending()
        collection.refresh_from_db()

    return settle


@pytest.fixture
def ids(collection, add, settle):
    """Fills the collection. Gives its images' ids by file name, without the ending."""
    add(library_and_batch())
    settle()
    return {image.name.removesuffix(".jpg"): image.pk for image in collection.images.all()}
