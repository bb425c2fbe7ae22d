from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from retrieval.management.base import TexsiteCommand, add_json_option, index_pending, progress_bar
from retrieval.models import Collection, Labeller
from retrieval.services.catalogue import collections
from retrieval.services.sorting import labellers, local_files, schemes, vectors
from retrieval.services.sorting.local_files import Outcome
from retrieval.services.sorting.members import Members


class Command(TexsiteCommand):
    help = "Label images from a collection's examples, without adding them to it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("images", nargs="+", metavar="IMAGE")
        parser.add_argument("--collection", required=True, metavar="NAME")
        parser.add_argument(
            "--by",
            default="",
            help="what the classes are: folder, folder:PATH, tag or field:NAME; "
            "default: as on the collection's Label page, or else folder",
        )
        add_json_option(parser)

    def handle(self, *args: Any, images: list[str], **given: Any) -> None:
        vectors.check_count(len(images), "A batch")
        collection = collections.named(given["collection"])
        index_pending(collection, vectors.method_for(collection))
        members, paths = _members(collection, given["by"]), list(map(Path, images))
        with progress_bar("Labelling") as show:
            outcomes = local_files.classify(vectors.indexed_set(collection), members, paths, show)
        write = self._write_json if given["json"] else self._write_text
        for name, path in zip(images, paths, strict=True):
            if isinstance(outcome := outcomes[path], str):
                self.fail(name, outcome)
            else:
                write(name, outcome)

    def _write_json(self, name: str, outcome: Outcome) -> None:
        self.write_json(
            {
                "image": name,
                "label": outcome.label,
                "confidence": round(outcome.confidence, 4),
                "novelty": round(outcome.novelty, 6),
                "unfamiliar": outcome.status == "unfamiliar",
            }
        )

    def _write_text(self, name: str, outcome: Outcome) -> None:
        self.stdout.write(
            f"{outcome.confidence:.3f}  {outcome.status:<10}  {outcome.label}  {name}"
        )


def _members(collection: Collection, by: str) -> Members:
    if not by and (saved := Labeller.objects.filter(collection=collection).first()):
        return Members.of(saved)
    scheme = schemes.named(collection, by or "folder")
    return Members.under(scheme, labellers.classes_for(scheme, None))
