from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from typing import Any

from retrieval.errors import InvalidRequestError, UnreadableFileError
from retrieval.imaging import Box
from retrieval.management.base import TexsiteCommand, add_json_option, finish_indexing, positive
from retrieval.methods import METHODS
from retrieval.models import Collection, FeatureSet, Image
from retrieval.services import collections, feature_sets, local_work, queue, ranking, specimens
from retrieval.services.filters import Condition, Filters
from retrieval.services.inquiries import Inquiry, Options


def box(text: str) -> Box:
    try:
        return Box.parse(text)
    except (TypeError, ValueError):
        raise ArgumentTypeError("expected X,Y,W,H in whole pixels, such as 0,0,200,150") from None


def share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise ArgumentTypeError("expected a number from 0 to 1")
    return float(text)


class Command(TexsiteCommand):
    help = "Rank collections by their likeness to each image."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("images", nargs="+", metavar="IMAGE")
        parser.add_argument(
            "--collection", required=True, action="append", metavar="NAME", help="one or more"
        )
        parser.add_argument("--method", choices=METHODS, help="default: the collection's own")
        parser.add_argument("--ranking", default="", help="one of the method's ways to rank")
        parser.add_argument("--colour", type=share, metavar="C", help="how much it matters, 0 to 1")
        parser.add_argument("--top", type=positive, default=10, metavar="K", help="default: 10")
        parser.add_argument("--crop", type=box, metavar="X,Y,W,H", help="search for this part")
        parser.add_argument(
            "--inside",
            action=BooleanOptionalAction,
            help="look inside large images; default: for a crop or a much smaller picture",
        )
        parser.add_argument("--same-grain", action="store_true", help="and its grain direction")
        for name in ("folder", "name", "tag"):
            parser.add_argument(f"--{name}", default="", help=f"only images with this {name}")
        parser.add_argument(
            "--where", action="append", default=[], metavar="TEST", help="such as 'Year>=2020'"
        )
        parser.add_argument("--group-by", default="", metavar="FIELD", help="one result a value")
        parser.add_argument(
            "--any-scale", action="store_false", dest="same_scale", help="ignore pixel sizes"
        )
        add_json_option(parser)

    def handle(self, *args: Any, images: list[str], **given: Any) -> None:
        searched = [collections.named(name) for name in dict.fromkeys(given["collection"])]
        names = ("method", "ranking", "colour", "inside", "same_grain", "same_scale", "group_by")
        where = tuple(map(Condition.parse, given["where"]))
        filters = Filters(given["folder"], given["name"], given["tag"], where=where)
        options = Options(**{name: given[name] for name in names}, filters=filters).settled(
            searched
        )
        for collection in searched:
            _fill(collection, options.method)
        for path in images:
            try:
                inquiry = Inquiry(
                    searched, [specimens.of_file(path, given["crop"], searched)], options
                )
                self._show(path, ranking.prepare(inquiry).answer(given["top"]), given["json"])
            except (InvalidRequestError, UnreadableFileError) as error:
                self.fail(path, str(error))

    def _show(self, path: str, answer: ranking.Answer, as_json: bool) -> None:
        images = (
            Image.objects.select_related("original")
            .prefetch_related("collection__columns")
            .in_bulk([result.image for result in answer.results])
        )
        found = [(images[pk], score, at) for pk, score, at in answer.results if pk in images]
        if as_json:
            results = [
                {
                    "name": image.path,
                    "score": score,
                    "box": at,
                    "collection": image.collection.name,
                    "fields": image.fields,
                }
                for image, score, at in found
            ]
            self.write_json(
                {"query": path, "nothing_similar": answer.unmatched, "results": results}
            )
            return
        self.stdout.write(f"{path}: nothing is really similar" if answer.unmatched else path)
        for place, (image, score, at) in enumerate(found, 1):
            where = "" if tuple(at) == image.original.box else f"  at {','.join(map(str, at))}"
            self.stdout.write(f"{place:>5}  {score:.4f}  {image.path}{where}")


def _fill(collection: Collection, method: str) -> None:
    """Extract the features that are owed."""
    with queue.muted():
        feature_set = feature_sets.ensure(collection, method)
        if feature_set.jobs.exists():
            with local_work.crew(FeatureSet.objects.filter(pk=feature_set.pk)) as crew:
                finish_indexing(crew, feature_set)
