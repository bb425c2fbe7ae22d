from argparse import ArgumentParser
from itertools import chain
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from tqdm import tqdm

from retrieval.imaging import sidecars, zips
from retrieval.imaging.decoding import omissions_in_words
from retrieval.imaging.files import walk
from retrieval.management.base import TexsiteCommand, add_json_option, indexing, positive
from retrieval.methods import METHODS
from retrieval.models import Collection, LinkedFolder
from retrieval.services.background import queue
from retrieval.services.catalogue import collections, ingest, links
from retrieval.services.indexing import feature_sets


class Command(TexsiteCommand):
    help = "Add files, folders and ZIPs to a collection, and wait until they are searchable."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument("--collection", required=True, metavar="NAME", help="made if needed")
        parser.add_argument(
            "--method",
            choices=METHODS,
            help="a new collection's main method, or a further one for an existing collection",
        )
        parser.add_argument("--link", action="store_true", help="index folders in place, or rescan")
        parser.add_argument(
            "--allow-removal",
            type=positive,
            default=0,
            metavar="N",
            help="let a rescan remove this many images whose files have gone",
        )
        parser.add_argument(
            "--zip-encoding",
            choices=zips.ENCODINGS,
            default="",
            metavar="NAME",
            help="of the names in a ZIP that does not say, such as cp850 or gbk",
        )
        add_json_option(parser)

    def handle(self, *args: Any, paths: list[Path], **options: Any) -> None:
        missing = [str(path) for path in paths if not path.exists()]
        if missing and not (options["link"] and _are_linked(paths)):
            raise CommandError(f"No such file or folder: {', '.join(missing)}")
        with queue.muted():
            collection = collections.get_or_create(options["collection"], options["method"])
            feature_sets.ensure(collection)
        with indexing(collection, options["method"], all_methods=True):
            if options["link"]:
                receipt = _link(collection, paths, options["allow_removal"])
            else:
                receipt = _store(collection, paths, options["zip_encoding"])

        receipt.move_failed_to_refused(collection)
        for refusal in receipt.refused:
            self.fail(*refusal)
        if receipt.unclear_zips:
            self.stderr.write("Name the encoding with --zip-encoding.")
        added = set(receipt.added)
        for image in (one for one in collection.images.exclude(omissions={}) if one.pk in added):
            self.stderr.write(f"{image.path}: {' '.join(omissions_in_words(image.omissions))}")
        for held in collection.linked_folders.exclude(held_count=0):
            self.stderr.write(f"If {held} is right as it is: --allow-removal {held.held_count}")
        if options["json"]:
            self.write_json(receipt.summary())
        else:
            self.stdout.write(
                f"{collection}: {len(receipt.added)} added, {receipt.duplicates} already there, "
                f"{len(receipt.refused)} refused."
            )


def _link(collection: Collection, paths: list[Path], allow_removal: int) -> ingest.Receipt:
    receipt = ingest.Receipt()
    # Whoever can run this command can already read the folder, so no root is needed.
    for linked in [links.link(collection, path, anywhere=True) for path in paths]:
        links.request_scan(linked, allow_removal)
        links.scan_now(linked, receipt)
    return receipt


def _are_linked(paths: list[Path]) -> bool:
    return all(LinkedFolder.objects.filter(path=str(path.resolve())).exists() for path in paths)


def _store(collection: Collection, paths: list[Path], zip_encoding: str) -> ingest.Receipt:
    entries = chain.from_iterable(walk(path, zip_encoding) for path in _with_sidecars(paths))
    bar = tqdm(entries, "Storing", unit=" files", disable=None, delay=0.5, leave=False)
    return ingest.add_files(collection, bar, uploader=None)


def _with_sidecars(paths: list[Path]) -> list[Path]:
    """A single file brings along those that lie beside it."""
    beside = (one for path in paths if path.is_file() for one in sidecars.paths_beside(path))
    return list(dict.fromkeys([*paths, *beside]))
