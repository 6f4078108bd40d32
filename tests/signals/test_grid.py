import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nocio.core import NocioError
from nocio.signals.grid import on_grid


def delays_s(times_s, **options):
    """How long after its own time each value stands on the grid."""
    samples, rate_hz, start_s = on_grid(times_s, times_s, **options)
    return start_s + np.arange(len(samples)) / rate_hz - samples


@pytest.mark.parametrize("rate_hz", [0.5, 4, 29.97, 30, 51.2, 256, 800, 1000, 1024])
@pytest.mark.parametrize("digits", [3, 12])
def test_even_input_is_unchanged(rate_hz, digits):
    values = np.random.default_rng(0).normal(size=(5000, 2))
    samples, found_hz, start_s = on_grid(np.round(7 + np.arange(5000) / rate_hz, digits), values)
    assert np.array_equal(samples, values)
    assert (found_hz, start_s) == (rate_hz, 7)


def test_gaps_and_single_lost_samples_are_nan():
    expected = np.arange(1000.0)
    expected[[10, 500]] = expected[700:900] = np.nan
    kept = expected[np.isfinite(expected)]
    samples, rate_hz, _ = on_grid(kept / 50, kept)
    assert rate_hz == 50
    assert np.array_equal(samples, expected, equal_nan=True)


def test_a_tenth_of_the_samples_lost_at_random():
    expected = np.where(np.random.default_rng(0).random(5000) < 0.1, np.nan, np.arange(5000.0))
    expected[[0, -1]] = 0, 4999
    kept = expected[np.isfinite(expected)]
    assert np.array_equal(on_grid(kept / 100, kept)[0], expected, equal_nan=True)


def test_repeated_and_misplaced_rows():
    order = np.array([0, 1, 2, 2, 4, 3, 5, 6, 7, 8, 9, 9])
    samples, rate_hz, _ = on_grid(np.append(order / 4, np.nan), np.append(order, 99))
    assert (samples.tolist(), rate_hz) == (list(range(10)), 4)


def test_a_rate_off_the_nominal_one_does_not_drift():
    times_s = np.arange(100_000) / 100.3
    assert on_grid(times_s, times_s)[1] == 100.3
    for nominal_hz in (100, 101):
        assert np.abs(delays_s(times_s, rate_hz=nominal_hz)).max() < 0.011


@pytest.mark.parametrize("first", [0, 3])
def test_whole_second_stamps_are_spread(first):
    values = np.arange(first, 400.0)
    samples, rate_hz, start_s = on_grid(values // 4, values)
    assert (rate_hz, start_s) == (4, first / 4)
    assert np.array_equal(samples, values)


def test_bursts_keep_every_sample_and_their_gap():
    number = np.delete(np.arange(6400), slice(3200, 3840))
    arrival_s = number // 16 * 0.25 + np.random.default_rng(0).uniform(0, 0.03, 400)[number // 16] + number % 16 * 1e-5
    samples, rate_hz, _ = on_grid(arrival_s, number)
    assert rate_hz == pytest.approx(64, rel=1e-3)
    assert np.array_equal(samples[np.isfinite(samples)], number)
    assert np.isnan(samples).sum() == pytest.approx(640, abs=4)
    assert np.nanmin(delays_s(arrival_s)) > -0.0021


def test_jitter_keeps_every_sample():
    times_s = np.arange(4000) / 4 + np.random.default_rng(0).uniform(-0.05, 0.05, 4000)
    assert np.array_equal(on_grid(times_s, times_s)[0], times_s)
    assert -0.0021 < delays_s(times_s).min() < delays_s(times_s).max() < 0.25


@settings(max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([0, 1e-4, 0.009, 0.01, 0.01, 0.011, 0.02, 0.5, 3]), min_size=1, max_size=60))
def test_no_value_comes_early(steps_s):
    times_s = np.cumsum([0, 0.01, *steps_s])
    assert np.nanmin(delays_s(times_s)) > -0.0021


def test_too_few_times_need_a_rate():
    with pytest.raises(NocioError, match="--rate"):
        on_grid(np.array([2.0, 2.0]), np.array([1, 5]))
    samples, *timing = on_grid(np.array([2.0]), np.array([5]), rate_hz=4)
    assert (samples.tolist(), timing) == ([5], [4, 2])


def test_a_wild_timestamp_is_refused_before_the_grid_is_made():
    with pytest.raises(NocioError, match=r"jump from 0\.990 s to 1,700,000,000"):
        on_grid(np.append(np.arange(100) / 100, 1.7e9), np.zeros(101))
