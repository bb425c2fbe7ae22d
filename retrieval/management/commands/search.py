from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from retrieval.imaging import Box
from retrieval.management.base import TexsiteCommand, add_json_option, finish_indexing, positive
from retrieval.methods import METHODS
from retrieval.models import Collection, FeatureSet
from retrieval.services import collections, feature_sets, local_work, queue, searches


def box(text: str) -> Box:
    try:
        return Box(*map(int, text.split(",")))
    except (TypeError, ValueError):
        raise ArgumentTypeError("expected X,Y,W,H in whole pixels, such as 0,0,200,150") from None


class Command(TexsiteCommand):
    help = "Rank a collection by its likeness to each image."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("images", nargs="+", metavar="IMAGE")
        parser.add_argument("--collection", required=True, metavar="NAME")
        parser.add_argument("--method", choices=METHODS, help="default: the collection's own")
        parser.add_argument("--ranking", default="", help="one of the method's ways to rank")
        parser.add_argument("--ignore-colour", action="store_true", help="compare patterns alone")
        parser.add_argument("--top", type=positive, default=10, metavar="K", help="default: 10")
        parser.add_argument("--crop", type=box, metavar="X,Y,W,H", help="search for this part")
        add_json_option(parser)

    def handle(self, *args: Any, images: list[str], **options: Any) -> None:
        collection = collections.named(options["collection"])
        choice = searches.Choice(options["method"], options["ranking"], options["ignore_colour"])
        method, ranking = choice.resolve(collection)
        feature_set = _filled(collection, method.name)
        known: dict[int, tuple[str, list[int]]] = {}
        for path, picture in self.pictures(images, options["crop"]):
            [query] = method.describe([picture])
            ranked, unmatched = searches.rank(feature_set, query, ranking.name, options["top"])
            known |= _places(collection, [pk for pk, _ in ranked if pk not in known])
            results = [
                {"name": known[pk][0], "score": score, "box": known[pk][1]}
                for pk, score in ranked
                if pk in known
            ]
            if options["json"]:
                self.write_json({"query": path, "nothing_similar": unmatched, "results": results})
            else:
                self.stdout.write(f"{path}: nothing is really similar" if unmatched else path)
                for place, result in enumerate(results, 1):
                    self.stdout.write(f"{place:>5}  {result['score']:.4f}  {result['name']}")


def _filled(collection: Collection, method: str) -> FeatureSet:
    """The method's features, after extracting those that are owed."""
    with queue.muted():
        feature_set = feature_sets.ensure(collection, method)
        if not feature_set.jobs.exists():
            return feature_set
        with local_work.crew(FeatureSet.objects.filter(pk=feature_set.pk)) as crew:
            finish_indexing(crew, feature_set)
        return feature_sets.ensure(collection, method)


def _places(collection: Collection, ids: list[int]) -> dict[int, tuple[str, list[int]]]:
    images = collection.images.select_related("original").in_bulk(ids)
    return {pk: (i.path, [0, 0, i.original.width, i.original.height]) for pk, i in images.items()}
