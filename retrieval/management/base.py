"""What Texsite's commands share."""

import json
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from tqdm import tqdm

from retrieval.errors import TexsiteError
from retrieval.imaging import scale
from retrieval.maps.units import SQUARE_METRES
from retrieval.models import Collection
from retrieval.services.background import queue
from retrieval.services.indexing import feature_sets
from retrieval.services.indexing.local_workers import WorkerPool


class TexsiteCommand(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }

    def execute(self, *args: Any, **options: Any) -> str | None:
        self.failures = 0
        try:
            super().execute(*args, **options)
        except BrokenPipeError:  # The reader, such as `head`, has had enough.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise SystemExit(141) from None
        except (TexsiteError, OSError) as error:
            raise CommandError(str(error)) from error
        except KeyboardInterrupt:
            raise SystemExit(130) from None
        if self.failures:
            raise SystemExit(1)
        return None

    def write_json(self, value: object) -> None:
        self.stdout.write(json.dumps(value))

    def fail(self, name: str, reason: str) -> None:
        """Report one bad input. The command carries on, and exits with 1."""
        self.failures += 1
        self.stderr.write(f"{name}: {reason}")


def add_json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="write JSON, for programs")


def add_measuring_options(parser: ArgumentParser) -> None:
    add, units = (
        parser.add_argument,
        {unit.replace("µ", "u").replace("²", "2"): unit for unit in SQUARE_METRES},
    )
    add("--min-patch", type=positive, metavar="PIXELS", help="a smaller one joins a neighbour")
    add(
        "--pixel-size", type=metres, metavar="LENGTH", help="without a georeference, such as 12.5nm"
    )
    add(
        "--unit",
        type=lambda text: units.get(text, text),
        choices=["", *SQUARE_METRES],
        default="",
        metavar="UNIT",
        help=", ".join(units),
    )


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError("expected a whole number, 1 or more")
    return int(text)


def metres(text: str) -> float:
    if not (size := scale.parse_length(text)):
        raise ArgumentTypeError("expected a length with its unit, such as 0.3m or 12.5nm")
    return size


@contextmanager
def writing(out: Path) -> Iterator[Path]:
    """A draft's path. What is written to its folder moves beside `out` once all of it is whole."""
    if not out.parent.is_dir():
        raise CommandError(f"There is no folder {out.parent}.")
    with TemporaryDirectory(dir=out.parent, prefix=".draft") as drafts:
        yield Path(drafts, out.name)
        targets = {draft: out.with_name(draft.name) for draft in Path(drafts).iterdir()}
        # Without `out` itself, a file of a sidecar's name belongs to something else.
        for target in targets.values() if not out.exists() else ():
            if target.exists():
                raise CommandError(f"{out} would overwrite {target}. Choose another name.")
        for draft, target in targets.items():
            draft.replace(target)


@contextmanager
def progress_bar(label: str, unit: str = " images") -> Iterator[Callable[[int, int], None]]:
    """A function that shows `done` of `total` on a terminal, once the work proves long."""
    with tqdm(desc=label, unit=unit, disable=None, delay=0.5, leave=False) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - getattr(bar, "n", 0))

        yield show


@contextmanager
def indexing(collection: Collection, method: str | None, *, all_methods: bool) -> Iterator[None]:
    """Index in the command's own processes while the body runs, and then until all is done."""
    with queue.muted():
        wanted = feature_sets.ensure(collection, method)
        sets = collection.feature_sets.all()
        with WorkerPool(sets if all_methods else sets.filter(pk=wanted.pk)) as pool:
            yield
            with progress_bar("Indexing") as show:
                pool.wait_for(wanted, show)


def index_pending(collection: Collection, method: str) -> None:
    with queue.muted():
        is_pending = feature_sets.ensure(collection, method).jobs.exists()
    if is_pending:
        with indexing(collection, method, all_methods=False):
            pass
