"""Finding turned crops in mosaics of VisTex textures, through `texsite ingest` and `search`."""

from io import BytesIO

import numpy as np
from PIL import Image

from benchmarks.mosaics import mosaics, turned_crop
from benchmarks.report import data_folder, race, table
from benchmarks.site import new_site
from retrieval.imaging import read_picture, windows
from retrieval.methods import get_method
from retrieval.methods.windows import describe_windows

CROPS = 5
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
    paths = sorted((data_folder(__doc__) / "vistex").glob("*.png"))
    images = [Image.open(path).convert("RGB") for path in paths]
    rows = (accuracy(images, seed) for seed in (1, 2))
    table("The right mosaic first, with the box on the right texture", ["Seed", "Crops", "%"], rows)
    whole = next(mosaics(images, np.random.default_rng(0))).image
    table("Decoding and describing", ["Pixels", "Windows", "s"], (cost(whole, s) for s in SIZES))
