import pytest

from retrieval.errors import ConflictError
from retrieval.models import Collection, Image
from retrieval.services.catalogue import collections, images, metadata, tags
from retrieval.services.sorting import colourings, groupings, schemes
from retrieval.services.sorting.groupings import Cut
from retrieval.tasks import run_all_pending
from tests.samples import few_materials


def grouped(collection):
    groupings.start(collection)
    run_all_pending()
    return groupings.latest(Collection.objects.get(pk=collection.pk))


def test_groups_are_named_by_tags_and_lose_deleted_images(collection, ids):
    grouping, kind_of = grouped(collection), {pk: name[:-3] for name, pk in ids.items()}
    assert groupings.atlas_of(grouping).guess == 4
    tags.add(collection.images.filter(path__contains="moss"), "green")
    tags.add(collection.images.all(), "checked")
    images.delete(Image.objects.filter(pk=ids["oak-01"]))
    found = [group for group in groupings.groups_of(grouping, Cut(4)) if group.number]
    assert sorted(len({kind_of[pk] for pk in group.ids}) for group in found) == [1] * 4
    assert [group.title for group in found] == ["Group 1", "Group 2", "Group 3", "green"]
    assert ids["oak-01"] not in {pk for group in found for pk in group.ids}
    with pytest.raises(ConflictError):
        groupings.atlas_of(grouped(collection), grouping.version)


def test_a_collection_of_a_papers_method_is_grouped_by_texture(add, finish):
    other = collections.get_or_create("Paper", "radon-gabor")
    add(few_materials(cuts=1), to=other)
    assert len(groupings.atlas_of(grouped(other)).ids) == 3


def test_an_empty_collection_says_why_it_has_no_groups(collection):
    assert grouped(collection).stop_reason == "Grouping needs two or more different images."


def test_numbers_are_coloured_by_ranges(collection, ids):
    column = collection.columns.create(name="Depth", kind="number")
    for number, image in enumerate(collection.images.order_by("pk")[:12], 1):
        metadata.edit(image, [metadata.Edit("depth", str(number))])
    atlas = groupings.atlas_of(grouped(collection))
    found = colourings.by_scheme(atlas.ids, schemes.Field(collection, column))
    assert found.legend[::5] == ["1 to 2", "11 to 12"]
    assert found.entries[9:14] == [4, 5, 5, -1, -1]
