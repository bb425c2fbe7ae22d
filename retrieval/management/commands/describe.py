from argparse import ArgumentParser
from typing import Any

from retrieval.errors import TexsiteError
from retrieval.imaging import read_header, read_picture, scale
from retrieval.imaging.decoding import omissions_in_words
from retrieval.management.base import TexsiteCommand, add_json_option
from retrieval.models import Image
from retrieval.texture.words import in_words


class Command(TexsiteCommand):
    help = "Measure each image's grain direction, directionality, regularity, coarseness and scale."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("images", nargs="+", metavar="IMAGE")
        add_json_option(parser)

    def handle(self, *args: Any, images: list[str], **options: Any) -> None:
        for path in images:
            try:
                picture, header = read_picture(path), read_header(path)
            except TexsiteError as error:
                self.fail(path, str(error))
                continue
            for sentence in omissions_in_words(picture.omissions):
                self.stderr.write(f"{path}: {sentence}")
            if options["json"]:
                values = {name: getattr(picture.measures, name) for name in Image.MEASURES}
                rounded = {name: value and round(value, 4) for name, value in values.items()}
                self.write_json({"image": path, **rounded, "pixel_size": header.pixel_size})
            else:
                self.stdout.write(path)
                for reading in in_words(picture.measures):
                    figure = reading.figure and f" ({reading.figure})"
                    self.stdout.write(f"  {reading.label:<16} {reading.words}{figure}")
                if header.pixel_size:
                    size = f"{scale.in_units(header.pixel_size)}, from {header.scale_source}"
                    self.stdout.write(f"  {'Pixel size':<16} {size}")
