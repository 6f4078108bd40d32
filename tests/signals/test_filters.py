import numpy as np
import pytest

from nocio.core import NocioError
from nocio.signals.filters import band_pass, filter_emg, live_stretches, thin


def tone(hz, rate_hz):
    return np.sin(2 * np.pi * hz * np.arange(10 * rate_hz) / rate_hz)


@pytest.mark.parametrize("rate_hz", [250, 500, 512, 2000])
def test_the_band_passes_without_delay_wherever_half_the_rate_lies(rate_hz):
    found = band_pass(7 + tone(2, rate_hz) + tone(80, rate_hz), rate_hz=rate_hz, low_hz=20, high_hz=250)
    np.testing.assert_allclose(found[rate_hz:-rate_hz], tone(80, rate_hz)[rate_hz:-rate_hz], atol=1e-3)


def test_cut_offs_above_half_the_rate():
    x = 3 + tone(1, 4)
    np.testing.assert_array_equal(band_pass(x, rate_hz=4, high_hz=5), x)
    assert np.isnan(band_pass(x, rate_hz=4, low_hz=20, high_hz=250)).all()
    np.testing.assert_array_equal(filter_emg(x, rate_hz=100), x)


def test_nothing_crosses_a_gap():
    x = np.array([1.0] * 50 + [np.nan] + [9.0] * 2 + [np.nan, 4.0])
    np.testing.assert_array_equal(band_pass(x, rate_hz=100, high_hz=5), x)
    np.testing.assert_array_equal(band_pass(x, rate_hz=100, low_hz=5), x * 0)


def test_a_reversed_band_is_refused():
    with pytest.raises(NocioError, match="from 30 to 5 Hz"):
        band_pass(np.zeros(9), rate_hz=100, low_hz=30, high_hz=5)


def test_a_held_value_is_a_gap():
    x = np.array([1, 2, 2, 3, 0, 0, 0, 0, 0, 4, 5, np.nan, 6, 7])
    assert live_stretches(x, rate_hz=2) == [slice(0, 4), slice(9, 11), slice(12, 14)]


def test_thinning_takes_block_means():
    means, rate_hz = thin(np.arange(7.0), rate_hz=10, at_least_hz=3)
    assert (list(means), rate_hz) == ([1, 4], pytest.approx(10 / 3))
