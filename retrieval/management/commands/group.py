from argparse import ArgumentParser
from typing import Any

from retrieval.management.base import TexsiteCommand, add_json_option, index_pending, positive
from retrieval.services.catalogue import collections
from retrieval.services.sorting import groupings, vectors
from retrieval.sorting.groups import Groups


class Command(TexsiteCommand):
    help = "Cut a collection into groups of like texture."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--collection", required=True, metavar="NAME")
        parser.add_argument("--groups", type=positive, metavar="K", help="default: a guess")
        add_json_option(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        collection = collections.named(given["collection"])
        index_pending(collection, vectors.method_for(collection))
        found = groupings.read(collection)
        groups = Groups.of(found.vectors)
        numbers = groups.cut(given["groups"] or groups.guess())
        paths = dict(collection.images.values_list("pk", "path"))
        pairs = zip(found.ids.tolist(), numbers.tolist(), strict=True)
        for name, number in sorted((paths[pk], number) for pk, number in pairs if pk in paths):
            if given["json"]:
                self.write_json({"name": name, "group": number})
            else:
                self.stdout.write(f"{number:>4}  {name}")
