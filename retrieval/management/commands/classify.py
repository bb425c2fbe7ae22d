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
        figures = {"confidence": round(outcome.confidence, 4), "novelty": round(outcome.novelty, 6)}
        self.write_json(
            {"image": name, "label": outcome.label, **figures, "unfamiliar": outcome.unfamiliar}
        )

    def _write_text(self, name: str, outcome: Outcome) -> None:
        status = "unfamiliar" if outcome.unfamiliar else "sure" if outcome.sure else "doubtful"
        self.stdout.write(f"{outcome.confidence:.3f}  {status:<10}  {outcome.label}  {name}")


def _members(collection: Collection, by: str) -> Members:
    """The classes that were ticked on the page count, where it is the same kind that is meant."""
    saved = Labeller.objects.filter(collection=collection).first()
    if saved and (by in ("", saved.by) or schemes.named(collection, by) == schemes.of(saved)):
        return Members.of(saved)
    scheme = schemes.named(collection, by or "folder")
    return Members.under(scheme, labellers.classes_for(scheme, None))
