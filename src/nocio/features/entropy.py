"""Sample, approximate and fuzzy entropy, with Chebyshev distance and a lag of one sample.

A template is a run of consecutive samples. Matches are counted with sets of bits. Fuzzy weights are summed over
sorted templates, within the band where they matter. The inner loops have no branches, so they become vector code.
"""

import math

import numpy as np
from numba import njit
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from nocio.core.errors import NocioError

# Samples are compared a block of 64 × _WORDS at a time, which bounds memory.
_WORDS = 48
# The pairs that fuzzy entropy skips weigh less than this share of the sum, all together.
_SKIPPED_SHARE = 1e-8
# Weights stop at 2^-1000, just above the smallest float.
_MAX_HALVINGS = 1000.0
# Taylor's series of 2^f, highest power first: good to 1e-8 for |f| <= 1/2.
_EXP2_SERIES = tuple(math.log(2) ** power / math.factorial(power) for power in range(7, -1, -1))
_FAST_MATH = {"reassoc", "contract", "nsz", "nnan", "ninf"}


def sample_entropy(x: ArrayLike, *, m: int, tolerance: float) -> float:
    """Sample entropy (Richman and Moorman 2000): −ln of the share of matches of length m that also match at m + 1.

    Args:
        x: One channel.
        m: The length of a template, 1 or more.
        tolerance: In the unit of `x`. Two templates match if no pair of their values is further apart than this.

    Returns:
        Nats. NaN if `x` has a gap, has fewer than m + 2 samples, or has no match of length m + 1.
    """
    values = _checked(x, m, tolerance)
    if values is None:
        return math.nan
    shorter, longer = _count_matches(values, np.argsort(values), int(m), float(tolerance))
    # Without self-matches, and without the last template, which has no value to extend it with.
    pairs = int(shorter.sum()) - len(shorter) - 2 * (int(shorter[-1]) - 1)
    extended = int(longer.sum()) - len(longer)
    return math.log(pairs / extended) if extended else math.nan


def approximate_entropy(x: ArrayLike, *, m: int, tolerance: float) -> float:
    """Approximate entropy (Pincus 1991): the mean log share of templates that match, at length m less that at m + 1.

    The arguments are those of `sample_entropy`.

    Returns:
        Nats. NaN if `x` has a gap or fewer than m + 2 samples.
    """
    values = _checked(x, m, tolerance)
    if values is None:
        return math.nan
    shorter, longer = _count_matches(values, np.argsort(values), int(m), float(tolerance))
    return float(np.log(shorter / len(shorter)).mean() - np.log(longer / len(longer)).mean())


def fuzzy_entropy(x: ArrayLike, *, m: int, tolerance: float) -> float:
    """Fuzzy entropy (Chen et al. 2007): sample entropy in which a pair at distance d counts exp(−(d / tolerance)²).

    Each template loses its own mean first. The arguments are those of `sample_entropy`.

    Returns:
        Nats. NaN if `x` has a gap or fewer than m + 2 samples, or if the tolerance is so small that no pair counts.
    """
    values = _checked(x, m, tolerance)
    if values is None or tolerance == 0:
        return math.nan
    shorter, longer = _total_weight(values[:-1], m, tolerance), _total_weight(values, m + 1, tolerance)
    return math.log(shorter / longer) if shorter and longer else math.nan


def _checked(x: ArrayLike, m: int, tolerance: float) -> np.ndarray | None:
    """The values as float64, or None if they have no entropy."""
    values = np.asarray(x, dtype=np.float64, order="C")
    if values.ndim != 1:
        raise NocioError(f"Entropy needs one channel, but the values have the shape {values.shape}.")
    if not isinstance(m, int | np.integer) or m < 1:
        raise NocioError(f"The template length m must be a whole number from 1 up, not {m!r}.")
    if len(values) < m + 2 or not np.isfinite(values).all():
        return None
    if not 0 <= tolerance < math.inf:
        raise NocioError(f"The tolerance must be a finite number from 0 up, not {tolerance}.")
    return values


@njit(cache=True, nogil=True)
def _rank_ranges(x: np.ndarray, order: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """For each sample, the range of ranks within the tolerance of it; then an empty range, for the one past the end."""
    n = len(x)
    ascending = x[order]
    starts, stops = np.zeros(n + 1, np.uint32), np.zeros(n + 1, np.uint32)
    start = stop = 0
    for rank in range(n):
        while ascending[rank] - ascending[start] > tolerance:
            start += 1
        while stop < n and ascending[stop] - ascending[rank] <= tolerance:
            stop += 1
        starts[order[rank]], stops[order[rank]] = start, stop
    return starts, stops


@njit(cache=True, nogil=True)
def _bit_count(word: np.uint64) -> np.uint64:
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)


@njit(cache=True, nogil=True)
def _fill_sets(below: np.ndarray, order: np.ndarray, first: int) -> None:
    """Make row r the set of samples whose rank is under r. Bit b of word w is sample first + b × `_WORDS` + w.

    In that layout the next sample is in the next word, so a set is shifted in time by reading it one word on.
    """
    width = below.shape[1]
    below[0] = 0
    for rank in range(len(order)):
        for word in range(width):
            below[rank + 1, word] = below[rank, word]
        offset = order[rank] - first
        bit, word = offset // _WORDS, offset % _WORDS
        while bit >= 0 and word < width:
            if bit < 64:
                below[rank + 1, word] |= np.uint64(1) << np.uint64(bit)
            bit, word = bit - 1, word + _WORDS


@njit(cache=True, nogil=True)
def _count_matches(x: np.ndarray, order: np.ndarray, m: int, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """How many templates each template matches, itself included, at lengths m and m + 1.

    The samples near one sample are a range of ranks: the difference of two rows of `below`. A template's matches are
    the intersection of its samples' sets, each shifted by its place, which compares 64 pairs in one operation.
    """
    n = len(x)
    low, high = _rank_ranges(x, order, tolerance)
    shorter, longer = np.zeros(n - m + 1, np.int64), np.zeros(n - m + 1, np.int64)
    below = np.empty((n + 1, _WORDS + m), np.uint64)
    alive = np.full(_WORDS, ~np.uint64(0))
    end, following = np.uint64(m - 1), np.uint64(m)
    for first in range(0, n, 64 * _WORDS):
        _fill_sets(below, order, first)
        for i in range(n - m + 1):
            if m > 2:
                alive[:] = ~np.uint64(0)
            for k in range(1, m - 1):
                a, b = low[i + k], high[i + k]
                for word in range(_WORDS):
                    alive[word] &= below[a, np.uint64(word + k)] ^ below[b, np.uint64(word + k)]
            a, b, c, d, e, f = low[i], high[i], low[i + m - 1], high[i + m - 1], low[i + m], high[i + m]
            matches = extended = np.uint64(0)
            for word in range(np.uint64(len(alive))):
                near = alive[word] & (below[a, word] ^ below[b, word]) & (below[c, word + end] ^ below[d, word + end])
                matches += _bit_count(near)
                extended += _bit_count(near & (below[e, word + following] ^ below[f, word + following]))
            shorter[i] += np.int64(matches)
            longer[i] += np.int64(extended)
    return shorter, longer[:-1]


def _total_weight(x: np.ndarray, length: int, tolerance: float) -> float:
    """The sum of fuzzy weights over all pairs of templates of this length; 0 if it is too small for a float."""
    templates = sliding_window_view(x, len(x) - length + 1)
    with np.errstate(over="ignore", invalid="ignore"):
        # In this unit a pair's weight is 2^(−d²).
        scaled = (templates - templates.mean(axis=0)) * (math.sqrt(math.log2(math.e)) / tolerance)
    if not np.abs(scaled).max() < 1e150:
        return 0.0
    # A centred template's values sum to 0, so of two values the second adds nothing.
    rows = scaled[:1] if length == 2 else scaled
    rows = np.take(rows, np.argsort(rows[0]), axis=1)
    count = rows.shape[1]
    if len(rows) == 1 and np.ptp(rows) < count and (total := _sum_weights_on_line(rows[0])) > 1e-4 * count**2:
        return total
    total = _sum_weights(rows)
    return total if total > 2.0 ** (100 - _MAX_HALVINGS) else 0.0


@njit(cache=True, nogil=True, fastmath=_FAST_MATH)
def _halved(times: float) -> float:
    """2^(−times), without the call to the maths library that would keep a loop from being vectorized."""
    power = -min(times, _MAX_HALVINGS)
    whole = np.rint(power)
    fraction = power - whole
    value = 0.0
    for coefficient in _EXP2_SERIES:
        value = value * fraction + coefficient
    # Adding 2^52 leaves the biased exponent in the low bits, from where it is shifted into place.
    bits = np.float64(whole + (2.0**52 + 1023)).view(np.int64) << 52
    return value * np.int64(bits).view(np.float64)


@njit(cache=True, nogil=True, fastmath=_FAST_MATH)
def _sum_weights(values: np.ndarray) -> float:
    """The sum of 2^(−d²) over pairs of columns, which are sorted by their first row."""
    length, count = values.shape
    first, before_last, last = values[0], values[max(length - 2, 0)], values[length - 1]
    inner = np.zeros(count)  # the distance in the rows between those
    total = 0.0
    for i in range(count - 1):
        # The greater the sum so far, the more pairs are too far apart to matter.
        negligible = max(_SKIPPED_SHARE * total / count**2, 2.0**-_MAX_HALVINGS)
        stop = np.searchsorted(first, first[i] + math.sqrt(-math.log2(negligible)), side="right")
        band = range(np.uint64(i + 1), np.uint64(stop))  # unsigned indices need no check for wrapping round
        if length > 3:
            inner[i + 1 : stop] = 0.0
        for k in range(1, length - 2):
            own = values[k, i]
            for j in band:
                inner[j] = max(inner[j], abs(values[k, j] - own))
        a, b, c = first[i], before_last[i], last[i]
        row = 0.0
        for j in band:
            distance = max(max(first[j] - a, inner[j]), max(abs(before_last[j] - b), abs(last[j] - c)))
            row += _halved(distance * distance)
        total += row
    return total


@njit(cache=True, nogil=True, fastmath=_FAST_MATH)
def _sum_weights_on_line(ascending: np.ndarray) -> float:
    """The same sum for single values, in linear time, to 1e-8 of it and 1e-12 a pair: only for a sum that is not tiny.

    A Gaussian of the distance is the integral of the product of two narrower ones, one around each value, and the
    trapezoid rule is all but exact for it. `earlier` holds the sum of those of the values so far, on a grid.
    """
    step, reach = 0.34, 16
    earlier = np.zeros(int((ascending[-1] - ascending[0]) / step) + 2 * reach + 1)
    total = 0.0
    for value in ascending:
        place = (value - ascending[0]) / step
        near = earlier[int(place) :]
        centre = place - int(place) + reach - 1
        for point in range(2 * reach):
            bump = _halved(2 * ((point - centre) * step) ** 2)
            total += bump * near[point]
            near[point] += bump
    return total * step * math.sqrt(4 * math.log(2) / math.pi)
