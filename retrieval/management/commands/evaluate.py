from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from retrieval.errors import MethodUnavailableError
from retrieval.evaluation import PROTOCOLS, Report, Trial, labelled_folder
from retrieval.management.base import TexsiteCommand, add_json_option, progress_bar
from retrieval.methods import METHODS, get_method


class Command(TexsiteCommand):
    help = "Measure accuracy and speed on a folder that has one sub-folder for each class."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, metavar="FOLDER")
        parser.add_argument(
            "--method",
            action="append",
            choices=METHODS,
            help="may be repeated; default: all installed",
        )
        parser.add_argument("--ranking", help="one of the method's ways to rank")
        parser.add_argument(
            "--protocol",
            choices=PROTOCOLS,
            default="held-out",
            help="; ".join(f"{name}: {meaning}" for name, meaning in PROTOCOLS.items()),
        )
        add_json_option(parser)

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        installed = [name for name, method in METHODS.items() if not method.unavailable_reason()]
        methods = [get_method(name) for name in dict.fromkeys(options["method"] or installed)]
        rankings = [method.ranking(options["ranking"]) for method in methods]
        images = labelled_folder(folder, self._skip)
        reports = []
        for method, ranking in zip(methods, rankings, strict=True):
            try:
                with progress_bar(method.name) as show:
                    report = Trial(method, images, options["protocol"], show).report(ranking)
            except MethodUnavailableError as error:
                self.fail(method.name, str(error))
                continue
            reports.append(report)
            if options["json"]:
                worst = [images[miss.query].name for miss in report.worst]
                self.write_json(asdict(report) | {"worst": worst})
        if not reports:
            return
        for name, reason in reports[0].unreadable.items():
            self._skip(name, reason)
        if not options["json"]:
            self._summarise(reports)

    def _skip(self, name: str, reason: str) -> None:
        self.stderr.write(f"Left out {name}: {reason}")

    def _summarise(self, reports: Sequence[Report]) -> None:
        first = reports[0]
        figures = {
            "mAP, %": [report.map for report in reports],
            **{
                f"Precision at {k}, %": [r.precision_at[k] for r in reports]
                for k in first.precision_at
            },
            "Describing an image, ms": [report.describe_ms for report in reports],
            "A search, ms": [report.search_ms for report in reports],
        }
        by_class = {name: [r.classes[name]["map"] for r in reports] for name in first.classes}
        width = max(map(len, [*figures, *by_class]))
        titles = ("mAP by class, %", f"{first.queries} queries, {first.images} images")
        for title, rows in zip(titles, (by_class, figures), strict=True):
            self.stdout.write(
                f"\n{title:<{width + 4}}" + "".join(f"{r.method:>13}" for r in reports)
            )
            for name, values in rows.items():
                self.stdout.write(f"  {name:<{width + 2}}" + "".join(f"{v:>13.1f}" for v in values))
