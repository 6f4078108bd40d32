import numpy as np
import pytest

import nocio
from nocio.core import Examples
from nocio.models.weighting import SampleWeighted, duplicated


class Spy:
    def fit(self, train, validation, *, seed):
        return train, validation


def examples(telling, silent=(), *, classes=2):
    """A tenth are in pain. The telling signal shows it in the first half only."""
    rng = np.random.default_rng(0)
    y = (np.arange(4000) % 10 == 0) * (classes - 1)
    shown = ((y > 0) & (np.arange(4000) < 2000)).astype(np.float32)[:, None]
    rows = {telling: shown} | {
        key: rng.normal(size=(4000, 1)).astype(np.float32) + 9 * (y > 0)[:, None] for key in silent
    }
    valid = {key: np.ones(4000, bool) for key in rows}
    return Examples(rows=rows, valid=valid, ends=np.arange(4000), y=y, intensities=tuple(np.linspace(0, 1, classes)))


@pytest.mark.parametrize("given", [examples("face", ["eda"]), examples("eda"), examples("face", classes=101)])
def test_pain_that_the_guiding_signal_does_not_show_counts_less(given):
    train, validation = SampleWeighted(Spy()).fit(given, given.take(np.arange(10)), seed=0)
    unseen_pain = (given.y > 0) & (np.arange(4000) >= 2000)
    np.testing.assert_array_equal(train.weight, np.where(unseen_pain, 1, 2))
    np.testing.assert_array_equal(train.y, given.y)
    assert train.keys == given.keys
    assert validation.weight is None


def test_only_scores_above_the_threshold_are_duplicated():
    weighted = duplicated(examples("face").take(np.arange(4)), np.array([0.3, 0.31, np.nan, 0.0]))
    assert weighted.weight.tolist() == [1, 2, 1, 1]


@pytest.mark.parametrize(("name", "units"), [("lstm-sw", 4), ("lstm-b", 8)])
def test_the_papers_variants_can_be_trained_by_name_and_saved(small_study, tmp_path, name, units):
    nocio.train(small_study, name, signals="eda", epochs=1, out=tmp_path / "model.nocio")
    assert nocio.load_model(tmp_path / "model.nocio").model.members["eda"].architecture.units == units
