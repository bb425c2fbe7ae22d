from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from pathlib import Path
from typing import Any

from retrieval.errors import InvalidRequestError, UnreadableFileError
from retrieval.imaging import Box
from retrieval.management.base import TexsiteCommand, add_json_option, index_pending, positive
from retrieval.methods import METHODS
from retrieval.models import Image, Search
from retrieval.services.catalogue import collections
from retrieval.services.catalogue.filters import Condition, Filters
from retrieval.services.search import examples, results, searches
from retrieval.services.search.search_requests import Options, SearchRequest


def box(text: str) -> Box:
    try:
        return Box.parse(text)
    except TypeError, ValueError:
        raise ArgumentTypeError("expected X,Y,W,H in whole pixels, such as 0,0,200,150") from None


def share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise ArgumentTypeError("expected a number from 0 to 1")
    return float(text)


class Command(TexsiteCommand):
    help = "Rank collections by their similarity to each image."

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
        options = Options(**{name: given[name] for name in names}, filters=filters)
        options = options.resolved(searched)
        for collection in searched:
            index_pending(collection, options.method)
        for note in SearchRequest(searched, [], options).notes():
            self.stderr.write(note)
        show = self._write_json if given["json"] else self._write_text
        for path in images:
            try:
                example = examples.of_local_file(Path(path), given["crop"])
                search = searches.run_unsaved(
                    SearchRequest(searched, [example], options), given["top"]
                )
            except (InvalidRequestError, UnreadableFileError) as error:
                self.fail(path, str(error))
            else:
                show(path, search, results.hits_among(Image.objects.all(), search))

    def _write_json(self, path: str, search: Search, hits: list[results.Hit]) -> None:
        rows = [
            {
                "name": image.path,
                "score": score,
                "box": box,
                "collection": image.collection.name,
                "fields": image.fields,
            }
            for _, image, score, box, _ in hits
        ]
        self.write_json({"query": path, "nothing_similar": search.unmatched, "results": rows})

    def _write_text(self, path: str, search: Search, hits: list[results.Hit]) -> None:
        self.stdout.write(f"{path}: nothing is really similar" if search.unmatched else path)
        for hit in hits:
            where = f"  at {','.join(map(str, hit.box))}" if hit.is_part else ""
            self.stdout.write(f"{hit.rank:>5}  {hit.score:.4f}  {hit.image.path}{where}")
