from argparse import ArgumentParser
from itertools import chain
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from tqdm import tqdm

from retrieval.imaging.files import walk
from retrieval.management.base import TexsiteCommand, add_json_option, finish_indexing
from retrieval.methods import METHODS
from retrieval.services import collections, feature_sets, intake, local_work, queue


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
        add_json_option(parser)

    def handle(self, *args: Any, paths: list[Path], **options: Any) -> None:
        if missing := [str(path) for path in paths if not path.exists()]:
            raise CommandError(f"No such file or folder: {', '.join(missing)}")
        with queue.muted():
            collection = collections.get_or_create(options["collection"], options["method"])
            feature_sets.ensure(collection)
            wanted = feature_sets.ensure(collection, options["method"])
            with local_work.crew(collection.feature_sets.all()) as crew:
                entries = chain.from_iterable(map(walk, paths))
                bar = tqdm(entries, "Storing", unit=" files", disable=None, delay=0.5, leave=False)
                receipt = intake.add_files(collection, bar, uploader=None)
                finish_indexing(crew, wanted)

        receipt.settle(collection)
        for refusal in receipt.refused:
            self.fail(*refusal)
        if options["json"]:
            self.write_json(receipt.summary())
        else:
            self.stdout.write(
                f"{collection}: {len(receipt.added)} added, {receipt.duplicates} already there, "
                f"{len(receipt.refused)} refused."
            )
