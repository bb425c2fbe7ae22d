import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrieval.texture.direction import directionality, peak_width, peaks, variance_array
from retrieval.texture.measures import radon_measures
from retrieval.texture.regularity import nested_parts, peak_similarity, regularity
from retrieval.texture.words import in_words
from tests.samples import grating, noise, picture

TABLE_I = [np.array(p) for p in ([44, 119, 125, 172], [43, 119, 124, 173], [40, 121, 175])]


def bumps(*centres, width=3):
    gaps = (np.arange(180)[:, None] - centres + 90) % 180 - 90
    return np.exp(-((gaps / width) ** 2) / 2).sum(axis=1)


@given(st.integers(0, 179), st.floats(4, 24))
def test_a_grating_has_its_own_angle_and_period(angle, period):
    lines = picture(grating(angle, period))
    measures, papers = lines.measures, lines.radon_measures
    for found in (measures.orientation, papers.direction):
        assert abs((found - angle + 90) % 180 - 90) <= 1
    assert measures.directionality > 0.9
    assert papers.directionality == 1
    assert measures.regularity > 0.9
    assert measures.coarseness * 128 == pytest.approx(period, rel=0.06)


def test_angles_run_counter_clockwise_as_displayed():
    rising = np.fliplr(np.eye(128, dtype=np.float32))
    assert radon_measures(rising).direction == picture(255 * rising).grain.orientation == 45


def test_crossed_gratings_have_two_directions():
    crossed = grating(20) + 0.9 * grating(110)
    assert list(peaks(variance_array(crossed))) == [20, 110]
    assert radon_measures(crossed).directionality == 7 / 8


def test_noise_is_less_directional_and_regular_than_lines():
    all_measures = [radon_measures(noise(seed)) for seed in range(10)]
    assert np.mean([measures.directionality for measures in all_measures]) < 0.3
    assert np.mean([measures.regularity for measures in all_measures]) < 0.75


def test_a_flat_image_has_no_direction():
    measures = picture(np.full((128, 128), 77.7)).measures
    assert (measures.orientation, measures.directionality, measures.regularity) == (None, 0, 0)
    assert "flat" in in_words(measures)[0].words


def test_a_peak_may_straddle_zero_degrees():
    assert list(peaks(bumps(179))) == [179]
    assert peak_width(bumps(179)) == peak_width(bumps(90)) == 15


def test_too_many_peaks_or_one_wide_peak_mean_no_direction():
    assert directionality(bumps(*range(0, 160, 20))) == 1 / 8
    assert directionality(bumps(*range(0, 180, 20))) == 0
    assert directionality(1 - bumps(0, width=20)) == 0


def test_table_one_of_the_paper():
    first, second, third = TABLE_I
    assert peak_similarity(first, second) == pytest.approx(0.9917, abs=1e-4)
    assert peak_similarity(first, third) == pytest.approx(0.8476, abs=1e-4)
    assert peak_similarity(second, third) == pytest.approx(0.8476, abs=1e-4)
    assert regularity(*TABLE_I) == pytest.approx(0.9196, abs=1e-4)


def test_peaks_match_across_zero_but_not_from_afar():
    assert peak_similarity(np.array([179]), np.array([2])) == pytest.approx(0.9)
    assert peak_similarity(np.array([10]), np.array([50])) == 0


def test_the_nested_parts_have_the_papers_sizes():
    assert [len(part) for part in nested_parts(noise())] == [128, 86, 64]


@pytest.mark.parametrize(
    ("angle", "words"),
    [(175, "Horizontal"), (30, "Rising"), (95, "Vertical"), (150, "Falling")],
)
def test_directions_in_words(angle, words):
    assert in_words(picture(grating(angle)).measures)[0].words.startswith(words)
