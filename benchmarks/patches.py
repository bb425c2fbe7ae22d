"""Finding turned and exact crops in large images, through `texsite ingest` and `search`."""

from io import BytesIO

import numpy as np
from PIL import Image

from benchmarks.mosaics import mosaics, turned_crop
from benchmarks.report import data_folder, race, table
from benchmarks.site import new_site
from retrieval.imaging import Box, read_picture, windows
from retrieval.methods import get_method
from retrieval.methods.windows import describe_windows

CROPS, EXACT_CROPS = 5, 100
SIZES = ((1024, 768), (2048, 2048), (4000, 3000), (6000, 4000))


def accuracy(textures: list[Image.Image], seed: int) -> list[object]:
    random, wanted = np.random.default_rng(seed), dict[str, int]()
    with new_site() as site:
        (site.folder / "mosaics").mkdir()
        made = dict(enumerate(mosaics(textures, random)))
        for name, mosaic in made.items():
            mosaic.image.save(site.folder / "mosaics" / str(name), "JPEG", quality=92)
            for _, texture in mosaic.cells * CROPS:
                path = site.folder / f"{len(wanted)}.png"
                turned_crop(textures[texture], int(random.integers(128, 257)), random).save(path)
                wanted[str(path)] = texture
        site.run("ingest", site.folder / "mosaics", "--collection", "set")
        answers = site.run("search", *wanted, "--collection", "set", "--top", 1)
    firsts = [(answer["results"][0], wanted[answer["query"]]) for answer in answers]
    right = [made[int(first["name"])].texture_at(first["box"]) == n for first, n in firsts]
    return [seed, len(right), 100 * float(np.mean(right))]


def exact(images: list[Image.Image], side: int) -> list[object]:
    random, wanted = np.random.default_rng(side), dict[str, tuple[int, Box]]()
    with new_site() as site:
        (site.folder / "large").mkdir()
        for number, image in enumerate(images):
            image.save(site.folder / "large" / str(number), "JPEG", quality=92)
        for number in random.integers(len(images), size=EXACT_CROPS).tolist():
            x, y = (int(random.integers(length - side)) for length in images[number].size)
            path = site.folder / f"{len(wanted)}.png"
            stored = Image.open(site.folder / "large" / str(number))
            stored.crop((x, y, x + side, y + side)).save(path)
            wanted[str(path)] = number, Box(x, y, side, side)
        site.run("ingest", site.folder / "large", "--collection", "set")
        answers = site.run("search", *wanted, "--collection", "set", "--top", 1)
    right = [
        int(first["name"]) == number and Box(*first["box"]).overlap(box) is not None
        for answer in answers
        for first, (number, box) in [(answer["results"][0], wanted[answer["query"]])]
    ]
    return [len(images), side, 100 * float(np.mean(right))]


def cost(photograph: Image.Image, size: tuple[int, int]) -> list[object]:
    photograph.resize(size).save(file := BytesIO(), "JPEG", quality=90)

    def describe() -> int:
        return len(
            describe_windows(
                get_method("texture"), read_picture(file, side=windows.finest_side(*size))
            )
        )

    seconds = race({"": describe}, 3)[""] / 1000
    return [" x ".join(map(str, size)), describe(), f"{seconds:.2f}"]


if __name__ == "__main__":
    data = data_folder(__doc__)
    paths = sorted((data / "vistex").glob("*.png"))
    images = [Image.open(path).convert("RGB") for path in paths]
    rows = (accuracy(images, seed) for seed in (1, 2))
    table("The right mosaic first, with the box on the right texture", ["Seed", "Crops", "%"], rows)
    made = [one.image for one in mosaics(images, np.random.default_rng(0))]
    aerial = [Image.open(path).convert("RGB") for path in sorted(data.glob("painted/aerial/*.jpg"))]
    trials = {
        "Aerial": (aerial, 64),
        "Mosaics": (made, 64),
        "Mosaics, enlarged to 12 megapixels": ([one.resize((4000, 3000)) for one in made], 128),
        "Single textures": ([one.resize((640, 640)) for one in images], 64),
    }
    rows = ([name, *exact(*trial)] for name, trial in trials.items())
    table("An exact crop's own place first", ["", "Images", "Crop", "%"], rows)
    whole = next(mosaics(images, np.random.default_rng(0))).image
    table("Decoding and describing", ["Pixels", "Windows", "s"], (cost(whole, s) for s in SIZES))
