import numpy as np
import pytest
from PIL import Image

from benchmarks import grain as trials
from retrieval.imaging import Picture
from retrieval.texture.grain import grain, turn_between
from retrieval.texture.words import in_words
from tests.samples import grating, noise, picture, real_data


def test_drawn_grains_under_uneven_light(monkeypatch):
    monkeypatch.setattr(trials, "SAMPLES", 20)
    elongated, equiaxed, _ = (row[2] for row in trials.drawn(np.random.default_rng(0)))
    assert elongated >= 95
    assert equiaxed <= 5


def test_real_textures_follow_a_turn_and_ignore_the_light(monkeypatch):
    monkeypatch.setattr(trials, "TURNS", 1)
    textures = [Image.open(path).convert("L") for path in sorted(real_data("vistex").glob("*.png"))]
    assert all(row[2] >= 90 for row in trials.real(textures[::3], np.random.default_rng(0)))
    water = np.asarray(Image.open(real_data("vistex/Water.0002.png")).convert("L"), np.float32)
    even, uneven = picture(water), picture(water * np.linspace(0.5, 1, 512))
    assert turn_between(even.grain, uneven.grain) == 0
    assert uneven.measures.coarseness == pytest.approx(even.measures.coarseness, rel=0.1)


def test_light_alone_gives_no_direction():
    measures = picture((100 + noise() / 10) * np.linspace(0.5, 1, 128)).measures
    assert measures.orientation is None
    assert [reading.words for reading in in_words(measures)[:2]] == ["None", "No clear direction"]
    assert picture(np.full((128, 128), 200) * np.linspace(0.5, 1, 128)).grain.orientation is None
    assert all(grain(noise(seed, (16, 16))).orientation is None for seed in range(10))


def test_a_weave_has_the_direction_of_its_stronger_threads_and_lines_up_by_both():
    def weave(angle, first, second):
        return grain((first * grating(angle, 6) + second * grating(angle + 60, 6)) / 2)

    assert weave(20, 1, 0.9).orientation == pytest.approx(20, abs=1)
    assert turn_between(weave(20, 1, 0.9), weave(50, 0.9, 1)) == 30


def test_the_edge_of_a_masked_area_is_no_line():
    valid = np.ones((128, 128), np.bool_)
    valid[50:70] = False
    pixels = picture(100 + noise() / 20).pixels
    pixels[~valid] = 255
    assert Picture(pixels).grain.orientation == pytest.approx(0, abs=1)
    assert Picture(pixels, valid).grain.orientation is None
