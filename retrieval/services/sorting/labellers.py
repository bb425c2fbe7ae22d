"""Setting up a collection's labeller, and making its suggestions in the background."""

from collections.abc import Iterator, Sequence
from itertools import batched

from django.db.models import F, Max

from retrieval.errors import InvalidRequestError
from retrieval.models import FeatureSet, Image, Labeller, Suggestion
from retrieval.services import edits
from retrieval.services.background import queue, tasks
from retrieval.services.catalogue import folders
from retrieval.services.indexing import changes, feature_sets
from retrieval.services.sorting import schemes, vectors
from retrieval.services.sorting.members import Library, Members, digest
from retrieval.services.sorting.schemes import Scheme
from retrieval.sorting import classifier
from retrieval.texture.arrays import Integers

MAX_CLASSES = 2000
_BATCH = 500


def configure(
    scheme: Scheme,
    classes: Sequence[str] | None = None,
    folder: str = "",
    automatic: bool = False,
    seen: str | None = None,
) -> Labeller:
    """Say what the classes are, by default all that the scheme offers, and where the batch is.

    `seen` is the `settings_of` the labeller that its author was shown.
    """
    collection, folder = scheme.collection, folders.normal(folder)
    chosen = classes_for(scheme, classes, folder)
    Members.under(scheme, chosen, folder).check()
    feature_sets.ensure(collection, vectors.method_for(collection))
    wanted = {**scheme.stored(), "classes": chosen, "folder": folder, "automatic": automatic}
    with changes.lock_collection(collection.pk):
        earlier = Labeller.objects.filter(collection=collection).first()
        edits.check("The labelling", seen, settings_of(earlier))
        if earlier and schemes.of(earlier) != scheme:
            earlier.delete()  # with suggestions whose classes mean nothing now
        labeller, _ = Labeller.objects.update_or_create(collection=collection, defaults=wanted)
        _enqueue(labeller)
    return labeller


def classes_for(scheme: Scheme, classes: Sequence[str] | None, folder: str = "") -> list[str]:
    """The classes that were asked for, without the batch's own folder."""
    offered = scheme.counts()
    if unknown := set(classes or ()) - offered.keys():
        raise InvalidRequestError(f"No image has the label “{min(unknown)}”.")
    chosen = set(offered if classes is None else classes)
    for name in scheme.holding(folder, chosen):
        if classes is not None and scheme.holding(folder.rpartition("/")[0], [name]):
            raise InvalidRequestError(
                f"The images to label lie inside the class “{name}”, and would count as its "
                "examples. Leave that class out, or choose another folder."
            )
        chosen.remove(name)
    if len(chosen) > MAX_CLASSES:
        raise InvalidRequestError(f"There can be up to {MAX_CLASSES:,} classes.")
    return sorted(chosen, key=str.casefold)


def settings_of(labeller: Labeller | None) -> str:
    if not labeller:
        return ""
    return digest([schemes.of(labeller).key, labeller.classes, labeller.folder, labeller.automatic])


def catch_up(labeller: Labeller, members: Members) -> None:
    """Have the suggestions made again if an example or an image has changed since."""
    seen = (labeller.revision, labeller.members_digest)
    if not labeller.is_waiting and seen != (labeller.collection.revision, members.digest):
        _enqueue(labeller)


def enqueue_automatic() -> None:
    behind = Labeller.objects.filter(automatic=True, revision__lt=F("collection__revision"))
    with queue.muted():
        tasks.enqueue(behind.exclude(state=Labeller.State.WAITING))


def suggest(labeller: Labeller, progress: tasks.Progress) -> None:
    row, collection = Labeller.objects.filter(pk=labeller.pk), labeller.collection
    members = Members.of(labeller)
    row.update(revision=collection.revision, members_digest=members.digest)
    members.check()
    vectors.check_count(len(members.batch), "A batch")
    feature_set = vectors.indexed_set(collection)
    last = feature_set.features.aggregate(last=Max("pk"))["last"] or 0
    _forget_others(labeller, members)
    if wanted := _to_label(labeller, members, feature_set):
        embedding = vectors.stored_embedding(feature_set)
        batch = vectors.read(feature_set, embedding, [*wanted, *_company(members, wanted)])
        library = members.library(feature_set, embedding)
        if len(batch.ids):
            examples = library.examples.vectors
            verdicts = classifier.classify(examples, library.classes, batch.vectors, progress)
            rows = _suggestions(labeller, library, batch.ids, verdicts)
            _store(labeller, (row for row in rows if row.image_id not in members.labels))
    row.update(examples_digest=members.examples_digest, last_feature=last)


def _to_label(labeller: Labeller, members: Members, feature_set: FeatureSet) -> list[int]:
    """While the examples stay the same, only what is new."""
    newer = feature_set.features.filter(pk__gt=labeller.last_feature)
    changed = set(newer.values_list("image", flat=True))
    if labeller.examples_digest != members.examples_digest or changed & members.examples.keys():
        return members.batch
    current = set(labeller.suggestions.values_list("image", flat=True)) - changed
    return [pk for pk in members.batch if pk not in current]


def _company(members: Members, wanted: list[int]) -> list[int]:
    """The latest other images that are no examples, to fill one graph."""
    others = sorted({*members.batch, *members.confirmed}.difference(wanted), reverse=True)
    return others[: max(classifier.MAX_BATCH - len(wanted), 0)]


def _forget_others(labeller: Labeller, members: Members) -> None:
    """Suggestions outside the batch are not made again, and must not pass for current later."""
    suggested = set(labeller.suggestions.values_list("image", flat=True))
    for some in batched(suggested - {*members.batch, *members.labels}, _BATCH):
        Suggestion.objects.filter(image__in=some).delete()


def _suggestions(
    labeller: Labeller, library: Library, ids: Integers, verdicts: classifier.Verdicts
) -> Iterator[Suggestion]:
    return (
        Suggestion(
            labeller=labeller,
            image_id=int(pk),
            label=library.names[label],
            runner_up=library.names[runner_up],
            confidence=float(confidence),
            novelty=float(novelty),
            nearest=list(dict.fromkeys(library.examples.ids[nearest].tolist())),
        )
        for pk, label, runner_up, confidence, novelty, nearest in zip(ids, *verdicts, strict=True)
    )


def _store(labeller: Labeller, rows: Iterator[Suggestion]) -> None:
    for some in batched(rows, _BATCH):
        with changes.lock_collection(labeller.collection_id):
            if not Labeller.objects.filter(pk=labeller.pk).exists():
                return
            images = Image.objects.filter(pk__in=[row.image_id for row in some])
            present = set(images.values_list("pk", flat=True))
            Suggestion.objects.filter(image__in=present).delete()
            Suggestion.objects.bulk_create(row for row in some if row.image_id in present)


def _enqueue(labeller: Labeller) -> None:
    tasks.enqueue(Labeller.objects.filter(pk=labeller.pk))
    labeller.refresh_from_db(fields=["state", "percent_done", "error"])
