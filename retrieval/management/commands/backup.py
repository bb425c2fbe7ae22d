from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from retrieval.management.base import TexsiteCommand, progress_bar
from retrieval.services.maintenance import backups


class Command(TexsiteCommand):
    help = "Copy the site into a folder. It may be running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="new, empty, or an earlier backup to update")

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        with progress_bar("Copying", " files") as show:
            for name in backups.back_up(folder, show):
                self.fail(f"originals/{name}", "It is missing from the site. Run `texsite audit`.")
        self.stdout.write(f"The backup is in {folder}.")
