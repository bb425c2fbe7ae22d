import pytest

from retrieval.errors import ConflictError, InvalidRequestError
from retrieval.models import FolderLabel, Image, Labeller, Suggestion, Tag
from retrieval.services.catalogue import images, links, metadata, tags
from retrieval.services.catalogue.selections import Selection
from retrieval.services.sorting import checks, labellers, reviews, schemes
from retrieval.services.sorting.members import Members
from retrieval.services.sorting.reviews import Decision, Review
from retrieval.tasks import run_all_pending
from tests.samples import few_materials, materials, write
from tests.work import run_tasks


def rows():
    """By file name, once the suggestions are up to date."""
    Review.of(Labeller.objects.get())
    run_all_pending()
    found = Review.of(Labeller.objects.get()).rows
    return {row.path.rpartition("/")[2].removesuffix(".jpg"): row for row in found}


def by_folder(collection, **options):
    return labellers.configure(schemes.named(collection, "folder"), folder="new", **options)


def test_a_batch_is_labelled_and_a_correction_teaches_the_rest(collection, ids):
    labeller = by_folder(collection)
    assert labeller.classes == ["brick", "denim", "oak"]
    found = rows()
    assert [name[:4] for name in found][:4] == ["moss"] * 4
    for name, row in found.items():
        assert row.unfamiliar if "moss" in name else row.label == name[:-3]
    assert found["oak-05"].nearest[0] in (ids["oak-01"], ids["oak-02"], ids["oak-03"])

    reviews.decide(
        labeller, [Decision(ids["moss-01"], " Moss ", "", True), Decision(ids["oak-04"], "OAK")]
    )
    found = rows()
    assert (found["moss-01"].given, found["oak-04"].given) == ("Moss", "oak")
    assert {(found[f"moss-0{n}"].label, found[f"moss-0{n}"].unfamiliar) for n in (2, 3, 4)} == {
        ("Moss", False)
    }
    counts = list(Review.of(Labeller.objects.get()).counts_table())
    assert [row[:3] for row in counts[1:]] == [
        ("brick", 3, 0),
        ("denim", 3, 0),
        ("oak", 3, 1),
        ("Moss", 4, 1),
        ("(unfamiliar)", 0, ""),
    ]


@pytest.mark.parametrize("by", ["folder", "tag", "field:Kind"])
def test_a_suggestion_never_overwrites_a_persons_label(collection, ids, by):
    for image in collection.images.exclude(path__startswith="new/"):
        tags.add(Image.objects.filter(pk=image.pk), image.folder)
        metadata.edit(image, [metadata.Edit("Kind", image.folder)])
    labeller = labellers.configure(scheme := schemes.named(collection, by), folder="new")
    assert rows()["oak-04"].suggestion == "oak"
    assert len(scheme.read(collection.images.all(), labeller.classes)) == 9

    for _ in range(2):  # as after a lost reply
        reviews.decide(labeller, [Decision(ids["oak-04"], "denim")])
    with pytest.raises(ConflictError, match="labelled “denim”"):
        reviews.decide(labeller, [Decision(ids["oak-05"], "oak"), Decision(ids["oak-04"], "oak")])
    assert (rows()["oak-04"].label, rows()["oak-05"].given) == ("denim", "")

    reviews.decide(labeller, [Decision(ids["oak-04"], "brick", seen="denim")])
    assert rows()["oak-04"].given == "brick"
    reviews.decide(labeller, [Decision(ids["oak-04"], "", seen="brick")])
    assert (rows()["oak-04"].given, rows()["oak-04"].label) == ("", "oak")


def test_moving_an_image_into_a_class_overrules_its_label(collection, ids, owner):
    labeller = by_folder(collection)
    reviews.decide(
        labeller, [Decision(ids["oak-04"], "denim"), Decision(ids["brick-01"], "oak", "brick")]
    )
    Selection(owner, collection, [ids["oak-04"]]).move("archive")
    examples = Members.of(labeller).examples
    assert (examples[ids["oak-04"]], examples[ids["brick-01"]]) == ("denim", "oak")
    Selection(owner, collection, [ids["oak-04"]]).move("oak/2027")
    assert Members.of(labeller).examples[ids["oak-04"]] == "oak"
    assert FolderLabel.objects.get().name == "oak"


def test_a_new_class_is_made_on_purpose_and_goes_with_its_last_label(collection, ids):
    labeller, moss = by_folder(collection), ids["moss-01"]
    with pytest.raises(ConflictError, match="no longer a class"):
        reviews.decide(labeller, [Decision(moss, "moss")])
    with pytest.raises(InvalidRequestError, match="Other images have “new”"):
        reviews.decide(labeller, [Decision(moss, "new", "", True)])
    reviews.decide(labeller, [Decision(moss, "mos", "", True)])
    assert (rows()["moss-01"].given, rows()["moss-01"].confidence) == ("mos", None)
    reviews.decide(labeller, [Decision(moss, "", "mos")])
    assert Labeller.objects.get().classes == ["brick", "denim", "oak"]


def test_a_batch_in_subfolders_is_no_class_and_follows_examples_given_elsewhere(
    collection, ids, owner
):
    Selection(owner, collection, [ids["moss-01"], ids["moss-02"]]).move("new/monday")
    Selection(owner, collection, [ids["moss-03"]]).move("new/tuesday")
    scheme = schemes.likeliest(collection)
    with pytest.raises(InvalidRequestError, match="inside the class “new”"):
        labellers.configure(scheme, ["brick", "oak", "new"], "new/tuesday")
    labellers.configure(scheme, folder="new/tuesday")
    assert rows()["moss-03"].unfamiliar
    labeller = labellers.configure(scheme, folder="new/monday")
    reviews.decide(labeller, [Decision(ids["moss-01"], "moss", "", True)])
    rows()
    labellers.configure(scheme, folder="new/tuesday")
    assert rows()["moss-03"].label == "moss"


def test_the_check_finds_a_mislabelled_example(collection, ids, settle):
    labeller = by_folder(collection)
    reviews.decide(
        labeller, [Decision(ids["oak-04"], "denim"), Decision(ids["moss-01"], "moss", "", True)]
    )
    labeller.refresh_from_db()
    check = checks.up_to_date(labeller, Members.of(labeller))
    settle()
    check.refresh_from_db()
    outcome = checks.Outcome.of(check)
    assert [(one.image, one.suggestion) for one in outcome.suspects] == [(ids["oak-04"], "oak")]
    assert outcome.confusion == {
        "brick": {"brick": 3},
        "denim": {"denim": 3, "oak": 1},
        "oak": {"oak": 3},
    }
    assert not checks.up_to_date(labeller, Members.of(labeller)).is_waiting
    reviews.decide(labeller, [Decision(ids["oak-04"], "oak", seen="denim")])
    assert checks.up_to_date(labeller, Members.of(labeller)).is_waiting


@pytest.mark.parametrize("automatic", [True, False])
def test_arrivals_in_a_linked_folder_are_labelled_if_wanted(
    collection, settle, settings, tmp_path, automatic
):
    settings.LINK_ROOTS = [tmp_path]
    linked = links.link(collection, write(tmp_path / "lab", few_materials(cuts=3)))
    settle()
    by_folder(collection, automatic=automatic)
    settle()
    write(tmp_path / "lab", {"new/today.jpg": materials()["oak/oak-09.jpg"]})
    links.request_scan(linked)
    settle()
    settle()  # the next sweep
    assert [one.label for one in Suggestion.objects.all()] == ["oak"] * automatic


def test_labelling_waits_for_indexing_and_fails_clearly_without_classes(collection, ids, add):
    labeller = by_folder(collection)
    add({"new/late.jpg": materials()["oak/oak-09.jpg"]})
    run_tasks()
    assert not Suggestion.objects.exists()
    assert rows()["late"].label == "oak"

    images.delete(collection.images.exclude(path__contains="oak"))
    rows()
    labeller.refresh_from_db()
    assert "two or more classes" in labeller.stop_reason
    with pytest.raises(InvalidRequestError, match="No image has the label “brick”"):
        by_folder(collection, classes=["brick", "oak"])


def test_renaming_a_tag_renames_its_class(collection, ids):
    for kind in ("brick", "oak"):
        tags.add(collection.images.filter(path__startswith=kind), kind)
    tags.add(collection.images.all(), "checked")
    labellers.configure(schemes.Tags(collection), ["brick", "oak"])
    tags.rename(collection, "oak", "Wood")
    assert rows()["oak-05"].label == "wood"
    assert Tag.objects.filter(name="wood").count() == 3


def test_accepting_the_sure_changes_no_other_suggestion(collection, ids):
    by_folder(collection)
    before = rows()
    sure = {name for name, row in before.items() if row.status == "sure"}
    labeller = Labeller.objects.get()
    with pytest.raises(ConflictError):
        reviews.accept_sure(labeller, "an older version")
    assert reviews.accept_sure(labeller, labeller.version) == len(sure) > 3
    Labeller.objects.update(examples_digest="")
    after = rows()
    assert {name for name, row in after.items() if row.given} == sure
    assert [row.novelty for row in after.values()] == [row.novelty for row in before.values()]
