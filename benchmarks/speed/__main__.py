import sys
from argparse import ArgumentParser
from contextlib import nullcontext
from pathlib import Path

from benchmarks.report import table
from benchmarks.site import Site, new_site
from benchmarks.speed import features, growth, intake, sorting

PARTS = ("intake", "features", "sorting", "growth")


def shown(row: growth.Row) -> growth.Row:
    print(*row, sep=": ", file=sys.stderr)
    return row


parser = ArgumentParser(description="Time every feature through every interface.")
parser.add_argument("data", type=Path, help="a folder laid out as docs/figures.md describes")
parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
parser.add_argument("--sizes", type=int, nargs="+", default=(10_000, 100_000, 1_000_000))
parser.add_argument("--keep", type=Path, help="keep the large site here, and reuse it")
arguments = parser.parse_args()

if "intake" in arguments.only:
    table("Adding images", ["Work", "Peer", "Texsite", "Ratio"], intake.measure(arguments.data))
if "features" in arguments.only:
    header = ["Feature, ms", "Page", "API", "Command", "Library"]
    table("A collection of 200", header, features.measure(arguments.data))
if "sorting" in arguments.only:
    header = ["Work", "Peer", "Texsite", "Ratio"]
    table("Labelling and grouping", header, sorting.measure(arguments.data))
if "growth" in arguments.only:
    with nullcontext(Site(arguments.keep)) if arguments.keep else new_site() as site:
        columns = [
            dict(map(shown, growth.measure(site, arguments.data, size))) for size in arguments.sizes
        ]
    names = dict.fromkeys(name for column in columns for name in column)
    rows = ([name, *(column.get(name, "") for column in columns)] for name in names)
    table("Growth", ["Images", *(f"{size:,}" for size in arguments.sizes)], rows)
