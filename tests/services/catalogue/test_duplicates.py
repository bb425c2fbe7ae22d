import pytest
from PIL import Image, ImageOps

from retrieval.errors import InvalidRequestError
from retrieval.services import work_types
from retrieval.services.catalogue import duplicates
from tests.samples import changed, materials

OAK = materials()["oak/oak-01.jpg"]
COPIES = {
    "again.jpg": OAK,
    "small.jpg": changed(OAK, lambda image: image.resize((120, 120))),
    "turned.jpg": changed(OAK, lambda image: image.rotate(90)),
    "askew.jpg": changed(OAK, lambda image: image.rotate(17, Image.Resampling.BICUBIC)),
    "mirrored.jpg": changed(OAK, ImageOps.mirror),
}
DYED = changed(OAK, lambda image: Image.merge("RGB", image.split()[::-1]))


@pytest.fixture
def scan(collection, add, finish):
    add(materials() | COPIES | {"dyed.jpg": DYED})
    finish()
    scan = duplicates.start(collection)
    assert work_types.run_next_task()
    scan.refresh_from_db()
    return scan


def test_copies_are_grouped_and_other_cuts_and_colours_are_not(scan):
    [group] = duplicates.groups(scan, 0, 100)
    assert {image.path for image in group} == {"oak/oak-01.jpg", *COPIES}
    assert group[-1].path == "small.jpg"


def test_the_last_of_a_group_is_never_deleted(scan, collection):
    with pytest.raises(InvalidRequestError, match="Keep at least one"):
        duplicates.delete(scan, collection.images.all())
    assert duplicates.delete(scan, collection.images.filter(path__in=[*COPIES, "dyed.jpg"])) == 5
    assert duplicates.groups(scan, 0, 100) == []
