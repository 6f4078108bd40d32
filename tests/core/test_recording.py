import numpy as np

from nocio.core import Recording, Signal


def signal(name, kind, value):
    return Signal(name=name, kind=kind, samples=np.full(8, float(value)), rate_hz=4)


def test_three_axes_are_one_signal_and_other_twins_are_passed_over():
    axes = [signal(name, "acc", value) for value, name in enumerate("xyz")]
    recording = Recording(name="r", signals=(signal("left", "eda", 1), signal("right", "eda", 2), *axes))
    found = recording.by_key()
    assert found["eda"].name == "left"
    assert found["acc"].between(0, 0.5)[1].tolist() == [[0, 1, 2]] * 2
    assert {key: [one.name for one in rest] for key, rest in recording.passed_over().items()} == {"eda": ["right"]}


def test_a_blank_channel_does_not_hide_a_good_one():
    signals = (signal("empty", "eda", np.nan), signal("unplugged", "eda", 0), signal("used", "eda", 2))
    assert Recording(name="r", signals=signals).by_key()["eda"].name == "used"
