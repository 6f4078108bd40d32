"""Sample, approximate and fuzzy entropy, with Chebyshev distance and a lag of one sample."""

import math

import numpy as np
from numpy.typing import ArrayLike

from nocio.core.errors import NocioError
from nocio.features.templates import count_matches, count_pairs, total_weight


def sample_entropy(x: ArrayLike, *, m: int, tolerance: float) -> float:
    """Sample entropy (Richman and Moorman 2000): −ln of the share of matches of length m that also match at m + 1.

    Args:
        x: One channel.
        m: The length of a template, which is a run of consecutive samples; 1 or more.
        tolerance: In the unit of `x`. Two templates match if no pair of their values is further apart than this.

    Returns:
        Nats. NaN if `x` has a gap, has fewer than m + 2 samples, or has no match of length m + 1.
    """
    values = _checked(x, m, tolerance)
    if values is None:
        return math.nan
    pairs, extended = count_pairs(values, int(m), float(tolerance))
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
    shorter, longer = count_matches(values, np.argsort(values), int(m), float(tolerance))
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
    shorter, longer = total_weight(values[:-1], m, tolerance), total_weight(values, m + 1, tolerance)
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
