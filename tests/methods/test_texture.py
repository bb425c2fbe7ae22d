"""What `texture` promises. `deep` makes the same promises."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from retrieval.imaging import Picture, read_picture
from retrieval.methods import Searcher, get_method
from retrieval.methods.graph import COPY_COSINE
from tests.samples import encode, few_materials, grating, installed, materials, noise, picture

KINDS = ("cobbles", "denim", "granite", "herringbone", "oak", "walnut")
FILES = few_materials(KINDS, cuts=5)
COPIES = {
    "identical": lambda image: image,
    "turned": lambda image: image.rotate(90),
    "mirrored": lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "recompressed": lambda image: Image.open(BytesIO(encode(image, "JPEG", quality=50))),
    "smaller": lambda image: image.resize((200, 200), Image.Resampling.LANCZOS),
}


def load(data):
    return read_picture(BytesIO(data))


@pytest.fixture(scope="module", params=["texture", "deep"])
def method(request):
    return installed(request.param)


@pytest.fixture(scope="module")
def search(method):
    searcher = Searcher.of(method, [load(data) for data in FILES.values()])
    return lambda query: searcher.search(method.describe([query])[0], 30)


@pytest.mark.parametrize("copy", COPIES)
def test_a_copy_ranks_above_other_cuts_of_its_surface(search, copy):
    for place, data in list(enumerate(FILES.values()))[::4]:
        ids, scores, _, unmatched = search(
            Picture(np.asarray(COPIES[copy](Image.open(BytesIO(data)))))
        )
        assert (ids[0], unmatched) == (place, False)
        assert (np.diff(scores) <= 0).all()


@pytest.mark.parametrize("kind", KINDS)
def test_a_new_cut_at_a_new_angle_finds_its_surface(search, kind):
    ids = search(load(materials()[f"{kind}/{kind}-09.jpg"])).ids
    assert set(ids[:5] // 5) == {KINDS.index(kind)}


def test_a_surface_that_is_not_there_is_unmatched(search):
    assert search(load(materials()["brick/brick-01.jpg"])).unmatched


def test_transparent_pixels_do_not_count(search):
    oak = np.asarray(Image.open(BytesIO(materials()["oak/oak-09.jpg"])))
    alpha = np.zeros((256, 256))
    alpha[20:236, 60:220] = 255
    assert search(load(encode(np.dstack([oak, alpha])))).ids[0] // 5 == KINDS.index("oak")


def test_ignoring_colour_finds_a_weave_in_grey_and_in_another_dye():
    method, pictures = get_method("texture"), [load(data) for data in FILES.values()]
    searcher = Searcher.of(method, pictures, method.colourless)
    denim = load(materials()["denim/denim-09.jpg"]).pixels
    for query in (denim.mean(axis=2), denim[..., ::-1] * 0.6 + 80):
        ids = searcher.search(method.describe([picture(query)])[0], 5).ids
        assert set(ids // 5) == {KINDS.index("denim")}


def test_near_identical_images_each_find_themselves():
    method = get_method("texture")
    pictures = [picture(grating(10) + noise(seed) / 50) for seed in range(30)]
    searcher = Searcher.of(method, pictures)
    assert [searcher.search(row, 1).ids[0] for row in method.describe(pictures)] == list(range(30))


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_tiny_collection_does_not_take_a_stranger_for_a_copy(count):
    method = get_method("texture")
    searcher = Searcher.of(method, [load(data) for data in list(FILES.values())[::5][:count]])
    for kind in ("brick", "moss", "sand", "marble"):
        [query] = method.describe([load(materials()[f"{kind}/{kind}-01.jpg"])])
        assert searcher.search(query, 1).scores[0] < COPY_COSINE
