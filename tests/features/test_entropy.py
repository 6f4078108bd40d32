import math

import antropy
import numpy as np
import pytest

from benchmarks.trial_peers import fuzzy_by_definition
from nocio.core import NocioError
from nocio.features import approximate_entropy, fuzzy_entropy, sample_entropy

ENTROPIES = [sample_entropy, approximate_entropy, fuzzy_entropy]
NOISE = np.random.default_rng(0).normal(size=500)
TRACES = {"noise": NOISE, "smooth": 1e3 + NOISE.cumsum().cumsum(), "ties": np.round(2 * NOISE), "short": NOISE[:30]}


def matches(x, length, count, tolerance):
    templates = np.array([x[start : start + length] for start in range(count)])
    return (np.abs(templates[:, None] - templates).max(axis=2) <= tolerance).sum(axis=1)


@pytest.mark.parametrize("m", [1, 2, 3, 5])
@pytest.mark.parametrize("trace", TRACES)
def test_entropies_follow_their_definitions(trace, m):
    x = TRACES[trace]
    tolerance = 1.0 if trace in ("ties", "short") else 0.5 * x.std()  # with ties, many pairs lie exactly on it
    count = len(x) - m
    pairs, extended = ((matches(x, length, count, tolerance) - 1).sum() for length in (m, m + 1))
    phi = [np.log(matches(x, length, n, tolerance) / n).mean() for length, n in ((m, count + 1), (m + 1, count))]
    expected = [math.log(pairs / extended), phi[0] - phi[1], fuzzy_by_definition(x, m, tolerance)]
    assert [entropy(x, m=m, tolerance=tolerance) for entropy in ENTROPIES] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("n", [2816, 3072, 3073, 6200])
def test_counts_agree_with_antropy_across_blocks(n):
    x = np.random.default_rng(n).normal(size=n)
    assert sample_entropy(x, m=2, tolerance=0.2) == pytest.approx(antropy.sample_entropy(x, 2, 0.2), abs=1e-9)
    assert approximate_entropy(x, m=3, tolerance=0.2) == pytest.approx(antropy.app_entropy(x, 3, 0.2), abs=1e-9)


@pytest.mark.parametrize("n", [32_700, 40_000])
def test_counts_do_not_overflow(n):
    x = (np.arange(n) == n - 1) * 1.0  # only the last template fails to extend
    assert sample_entropy(x, m=2, tolerance=0.5) == pytest.approx(math.log((n - 2) / (n - 4)), abs=1e-12)


def test_a_template_longer_than_a_word_of_bits():
    x = np.sin(np.arange(400) / 5) + 0.02 * NOISE[:400]
    assert approximate_entropy(x, m=70, tolerance=0.2) == pytest.approx(antropy.app_entropy(x, 70, 0.2), abs=1e-9)


@pytest.mark.parametrize("tolerance", [0.005, 0.02, 100.0])
def test_fuzzy_entropy_stays_exact_when_few_or_all_pairs_are_near(tolerance):
    x = NOISE[:60]
    assert fuzzy_entropy(x, m=2, tolerance=tolerance) == pytest.approx(fuzzy_by_definition(x, 2, tolerance), abs=1e-7)


@pytest.mark.parametrize("entropy", ENTROPIES)
def test_edge_cases(entropy):
    assert entropy([3] * 50, m=2, tolerance=0.1) == pytest.approx(0, abs=1e-7)
    assert entropy(NOISE[::2], m=2, tolerance=0.5) == entropy(list(NOISE[::2]), m=2, tolerance=0.5)
    for x in ([], [1, 2, 3], [*NOISE, np.nan], [*NOISE, np.inf]):
        assert math.isnan(entropy(x, m=2, tolerance=0.2))


def test_no_match_is_nan_not_infinite():
    assert math.isnan(sample_entropy(NOISE, m=2, tolerance=0))
    for tolerance in (0, 1e-9, 1e-300):
        assert math.isnan(fuzzy_entropy(NOISE, m=2, tolerance=tolerance))


@pytest.mark.parametrize("entropy", ENTROPIES)
@pytest.mark.parametrize(
    ("x", "m", "tolerance", "message"),
    [
        (NOISE, 0, 0.2, "not 0"),
        (NOISE, 2.5, 0.2, "not 2.5"),
        (NOISE, 2, -1, "not -1"),
        (np.eye(9), 2, 1, "one channel"),
    ],
)
def test_bad_arguments(entropy, x, m, tolerance, message):
    with pytest.raises(NocioError, match=message):
        entropy(x, m=m, tolerance=tolerance)
