import numpy as np
import pytest

from nocio.io.formats import read


def block(days, rows):
    header = f"Interval=\t250 ms\nExcelDateTime=\t{days!r}\tx\nTimeFormat=\tStartOfBlock\nDateFormat=\t\n"
    return f"{header}ChannelTitle=\tGSR\tPulse\tOff\nRange=\t40.000 µS\t2.000 V\t10.000 V\n" + "\n".join(rows) + "\n"


TEXT = block(45000.0, ["0\t1.5\t7\tNaN", "0.25\t2.5\tNaN\tNaN\t#* heat 1 ", "0.5\t3.5\t8\tNaN", "0.75\t4\tNaN\tNaN"])
TEXT += block(45000 + 2 / 86400, ["0\t5.5\t9\tNaN\t#* a #2 b, c ", "0.25\t6.5\tNaN\tNaN"])


@pytest.mark.parametrize(
    "text",
    [TEXT, TEXT.replace(".", ","), TEXT.replace(".", ",").replace("\t", ";"), TEXT.replace("\t", ","), TEXT.rstrip()],
    ids=["as exported", "decimal commas", "semicolons", "commas", "no last line end"],
)
def test_blocks_comments_and_a_slower_channel(tmp_path, text):
    (tmp_path / "a.txt").write_text(text, encoding="cp1252")
    recording = read(tmp_path / "a.txt")
    eda, pulse, off = recording.signals
    assert (eda.unit, eda.rate_hz, pulse.unit, pulse.rate_hz) == ("uS", 4, "V", 2)
    assert np.array_equal(eda.values, [1.5, 2.5, 3.5, 4, *[np.nan] * 4, 5.5, 6.5], equal_nan=True)
    assert np.array_equal(pulse.values, [7, 8, np.nan, np.nan, 9], equal_nan=True)
    assert np.isnan(off.values).all()
    assert [(round(e.onset_s, 4), e.label) for e in recording.events] == [(0.25, "heat 1"), (2, "a"), (2, "b, c")]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig"])
def test_units_and_comments_survive_saving_in_another_encoding(tmp_path, encoding):
    (tmp_path / "a.txt").write_text(TEXT.replace("heat 1", "Wärme 46 °C"), encoding=encoding, newline="\r\n")
    recording = read(tmp_path / "a.txt")
    assert (recording.signals[0].unit, recording.events[0].label) == ("uS", "Wärme 46 °C")
