"""The collection page and its API: folders, orders, selections, tags and fields by hand."""

import re
import zipfile
from html import unescape
from io import BytesIO

import pytest

from retrieval.imaging import Box
from retrieval.models import Image, Search, Sidecar, Tag
from retrieval.services.catalogue import browsing, collections, folders, masks, tags
from tests.samples import few_materials, materials


def ids(images):
    return ",".join(str(image.pk) for image in images)


def act(client, collection, action, query="", **data):
    url = f"/collections/{collection.pk}/selection/{action}/?{query}"
    return " ".join(client.post(url, data, follow=True).text.split())


def test_the_tree_counts_what_lies_below_each_folder(collection, add, as_owner, finish):
    oak = materials()["oak/oak-01.jpg"]
    add(dict.fromkeys(["a.jpg", "é/a.jpg", "é/values/é.jpg", "é/values/z/b", "b/<i>/c.jpg"], oak))
    finish()
    found = [(one.path, one.count) for one in folders.tree(collection.images.all()).walk()]
    assert found == [("", 5), ("b", 1), ("é", 3), ("b/<i>", 1), ("é/values", 2), ("é/values/z", 1)]
    page = as_owner.get(f"/collections/{collection.pk}/sidebar/?folder=É/").text
    assert re.findall(r"<span>(.*?)</span>", page) == ["All images", "b", "é", "values"]


@pytest.mark.parametrize("order", browsing.ORDERS)
def test_the_viewer_and_the_pages_follow_one_order(filled, order):
    images = filled.newest_images()
    whole = browsing.page(images, order, browsing.Cursor(), 99).images
    first = browsing.page(images, order, browsing.Cursor(), 5)
    assert first.images + browsing.page(images, order, first.next, 99).images == whole
    beside = [browsing.beside(images, order, image) for image in whole]
    assert beside == list(zip([None, *whole[:-1]], [*whole[1:], None], strict=True))


def test_the_viewer_steps_through_a_list_past_deleted_images(filled, as_owner):
    first, second, third = filled.images.all()[:3]
    page = as_owner.get(f"/images/{first.pk}/?among={third.pk}-{first.pk}-999-{second.pk}")
    assert (page.context["before"], page.context["after"]) == (third, second)


def test_all_that_match_spares_exceptions_later_images_and_a_changed_list(
    filled, add, finish, as_owner
):
    oaks = list(filled.images.filter(path__startswith="oak/"))
    asked = {"ids": oaks[0].pk, "up_to": filled.images.latest("pk").pk}
    add({"oak/late.jpg": materials()["oak/oak-09.jpg"]})
    finish()
    assert "has changed" in act(as_owner, filled, "delete", "folder=oak", count=3, **asked)
    assert "3 images were deleted" in act(
        as_owner, filled, "delete", "folder=oak", count=4, **asked
    )
    left = filled.images.filter(path__startswith="oak/").values_list("path", flat=True)
    assert set(left) == {oaks[0].path, "oak/late.jpg"}


def test_a_selection_reaches_only_what_a_person_may_change(filled, add, teammate, as_teammate):
    add(few_materials(["moss"], 1), by=teammate)
    add(
        few_materials(["sand"], 1),
        to=collections.get_or_create("Other", "radon-gabor"),
        by=teammate,
    )
    everything = ids(Image.objects.all())
    assert "13 images were tagged" in act(as_teammate, filled, "tag", ids=everything, tags="a")
    assert "1 image was moved" in act(as_teammate, filled, "move", ids=everything, to="x")
    assert "13 were not" in act(as_teammate, filled, "delete", ids=everything)
    assert Image.objects.count() == 13


def test_a_moved_image_takes_its_sidecar_and_gets_the_folders_mask(filled, add, finish, as_owner):
    world = b"1\n0\n0\n-1\n0\n0\n"
    add({"oak/oak-01.jgw": world, "brick/oak-02.jpg": materials()["oak/oak-02.jpg"]})
    masks.save(filled.images.get(path="brick/brick-01.jpg"), "brick", [Box(0, 0, 256, 32)])
    finish()
    chosen = list(filled.images.filter(path__in=["oak/oak-01.jpg", "oak/oak-02.jpg"]))
    assert "1 was not" in act(as_owner, filled, "move", ids=ids(chosen), to="/brick/")
    moved = filled.images.get(path="brick/oak-01.jpg")
    assert moved.mask == [[0, 0, 1, 0.125]]
    assert moved.jobs.exists()
    assert Sidecar.objects.get().key == "brick/oak-01"
    sent = as_owner.post(f"/collections/{filled.pk}/selection/images.zip", {"ids": ids(chosen)})
    names = zipfile.ZipFile(BytesIO(b"".join(sent.streaming_content))).namelist()
    assert sorted(names) == ["brick/oak-01.jgw", "brick/oak-01.jpg", "oak/oak-02.jpg"]


def test_a_selection_is_a_query_and_its_deletion_leaves_tags_to_a_copy(filled, add, as_owner):
    chosen = filled.images.filter(path__startswith="oak/")
    act(as_owner, filled, "search", ids=ids(chosen))
    assert Search.objects.get().examples.count() == 4
    add({"copy.jpg": materials()["oak/oak-01.jpg"]})
    tags.add(chosen, "wood")
    act(as_owner, filled, "delete", ids=ids(chosen))
    assert Tag.objects.get().image.path == "copy.jpg"


def test_renaming_a_tag_to_another_merges_them_in_one_collection(filled, add, as_owner):
    add(few_materials(["moss"], 1), to=collections.get_or_create("Other", "radon-gabor"))
    tags.add(Image.objects.exclude(path__startswith="brick"), "old")
    tags.add(filled.images.exclude(path__startswith="oak"), "new")
    as_owner.post(f"/collections/{filled.pk}/tags/", {"old": "old", "new": " New "})
    assert tags.counts(filled) == [("new", 12)]
    assert Tag.objects.filter(name="old").count() == 1


def test_a_field_is_edited_by_hand_without_overwriting_a_newer_value(filled, as_owner):
    filled.columns.create(name="Depth", kind="number", symbol="mm")
    image = filled.images.first()

    def save(*rows):
        data = dict(zip(("name", "seen", "value"), zip(*rows, strict=True), strict=True))
        page = unescape(as_owner.post(f"/images/{image.pk}/fields/", data).text)
        return page, Image.objects.get(pk=image.pk).fields

    assert save(("Depth", "", "2,5 cm"), ("Note", "", "=1+1"))[1] == {"Depth": 25, "Note": "=1+1"}
    page, fields = save(("Note", "=1+1", "kept"), ("Depth", "25 mm", "deep"))
    assert ("needs a number" in page, 'value="kept"' in page, fields["Note"]) == (
        True,
        True,
        "=1+1",
    )
    page, fields = save(("Depth", "", "7"), ("Note", "", ""))
    assert ("has changed" in page, fields) == (True, {"Depth": 25, "Note": "=1+1"})
    assert save(("Depth", "25 mm", ""), ("Note", "", ""))[1] == {"Note": "=1+1"}


def test_the_api_acts_on_what_matches_and_refuses_a_misspelt_filter(filled, as_owner):
    def post(**body):
        url = f"/api/v1/collections/{filled.pk}/selection/"
        return as_owner.post(url, body, "application/json")

    assert post(action="delete", matching={"foldr": "oak"}).status_code == 400
    assert post(action="delete").status_code == 400
    assert post(action="move", matching={"folder": "oak"}, folder="wood").json() == {"count": 4}
    listed = as_owner.get(f"/api/v1/collections/{filled.pk}/folders/").json()["results"]
    assert listed[::3] == [{"path": "", "count": 12}, {"path": "wood", "count": 4}]
