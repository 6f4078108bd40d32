"""Features of the formats that the real files lack."""

import json
import struct

import numpy as np
import pytest

from nocio.io.formats import files_of, read


def test_opensignals_lost_packets_and_digital_input(tmp_path):
    device = {"sensor": ["EMG", "EMG"], "column": ["nSeq", "I1", "A1", "A2"], "sampling rate": 10}
    rows = "".join(f"{n % 16}\t{int(n == 20)}\t{n}\t0\t\n" for n in range(30) if n not in (15, 16))
    (tmp_path / "a.txt").write_text(
        f"# OpenSignals Text File Format\n# {json.dumps({'x': device})}\n# EndOfHeader\n{rows}"
    )
    recording = read(tmp_path / "a.txt")
    assert [signal.name for signal in recording.signals] == ["EMG A1", "EMG A2", "I1"]
    assert np.flatnonzero(recording.signals[0].values != np.arange(30)).tolist() == [15, 16]
    assert [(event.onset_s, event.label) for event in recording.events] == [(2, "I1=1")]


def test_shimmer_resistance_range_and_markers(tmp_path):
    names = ("Timestamp_Unix", "GSR_Range", "GSR_Skin_Resistance", "Event_Marker")
    header = "".join(f"S_1A2B_{name}_CAL," for name in names) + "\nms,no_units,kOhms,no_units,\n"
    rows = "".join(f"{1.7e12 + 125 * n},2,250.0,{4 if n == 6 else -1},\n" for n in range(10) if n != 3)
    (tmp_path / "a.csv").write_text(f'"sep=,"\n{header}{rows}')
    recording = read(tmp_path / "a.csv")
    eda = recording.by_key()["eda"]
    assert (eda.rate_hz, recording.started_at.timestamp()) == (8, 1.7e9)
    assert np.array_equal(eda.values, [4, 4, 4, np.nan, *[4] * 6], equal_nan=True)
    assert [(event.onset_s, event.label) for event in recording.events] == [(0.75, "4")]


def test_affectiva_export_with_times_and_events(tmp_path):
    header = "File Exported by Q\nSampling Rate: 2\nTime,Z-axis,Y-axis,X-axis,Battery,°Celsius,EDA(uS),Event\n"
    rows = "10:00:00.000,1,2,3,-1,30,0.5,0\n10:00:00.500,1,2,3,-1,30,0.6,1\n"
    (tmp_path / "a.csv").write_text(header + rows, encoding="latin-1")
    recording = read(tmp_path / "a.csv")
    assert recording.by_key()["eda"].values.tolist() == [0.5, 0.6]
    assert recording.by_key()["acc"].values[0].tolist() == [3, 2, 1]
    assert [event.onset_s for event in recording.events] == [0.5]


@pytest.mark.parametrize("length", [" 4", ""])
def test_wfdb_channels_keep_their_own_rates(tmp_path, length):
    signals = "a.dat 16x2 10/mV 16 0 0 0 0 ECG\na.dat 16 10/uS 16 0 0 0 0 EDA\n"
    (tmp_path / "a.hea").write_text(f"a 2 4{length}\n{signals}")
    np.array([1, 2, 50, 3, 4, 60, 5, 6, -32768, 7, 8, 80], dtype="<i2").tofile(tmp_path / "a.dat")
    ecg, eda = read(tmp_path / "a.hea").signals
    assert (ecg.rate_hz, eda.rate_hz, ecg.samples[3:6].tolist()) == (8, 4, [0.4, 0.5, 0.6])
    assert np.array_equal(eda.values, [5, 6, np.nan, 8], equal_nan=True)


def test_wfdb_segments_with_a_gap(tmp_path):
    (tmp_path / "a.hea").write_text("a/4 1 4 6\nlayout 0\nb 2\n~ 2\nb 2\n")
    (tmp_path / "layout.hea").write_text("layout 1 4 0\n~ 0 1/mV 16 0 0 0 0 II\n")
    (tmp_path / "b.hea").write_text("b 1 4 2\nb.dat 16 1/mV 16 0 0 0 0 II\n")
    np.array([1, 2], dtype="<i2").tofile(tmp_path / "b.dat")
    (ecg,) = read(tmp_path / "a.hea").signals
    chunks = np.concatenate([values for _, values in ecg.chunks(2)])
    assert np.array_equal(chunks, [1, 2, np.nan, np.nan, 1, 2], equal_nan=True)
    assert {file.name for file in files_of(tmp_path / "a.hea")} == {"a.hea", "layout.hea", "b.hea", "b.dat"}


def xdf_stream(number, name, kind, rate_hz, times_s, values):
    def chunk(tag, content):
        return struct.pack("<BIHI", 4, len(content) + 6, tag, number) + content

    info = (
        f"<info><name>{name}</name><type>{kind}</type><channel_count>1</channel_count>"
        f"<nominal_srate>{rate_hz}</nominal_srate><channel_format>float32</channel_format><desc/></info>"
    )
    samples = b"".join(struct.pack("<Bdf", 8, *sample) for sample in zip(times_s, values, strict=True))
    footer = f"<info><sample_count>{len(values)}</sample_count></info>"
    return chunk(2, info.encode()) + chunk(3, struct.pack("<BI", 4, len(values)) + samples) + chunk(6, footer.encode())


def test_xdf_dropout_stays_a_gap(tmp_path):
    kept = np.delete(np.arange(1000), slice(400, 500))
    streams = xdf_stream(1, "Device 7", "GSR", 50, 100 + kept / 50, kept) + xdf_stream(
        2, "Task", "Markers", 0, [103], [5]
    )
    (tmp_path / "a.xdf").write_bytes(b"XDF:" + streams)
    recording = read(tmp_path / "a.xdf")
    eda = recording.by_key()["eda"]
    assert (eda.rate_hz, len(eda), eda.values[kept].tolist()) == (50, 1000, kept.tolist())
    assert np.isnan(eda.values[400:500]).all()
    assert [(event.onset_s, event.label) for event in recording.events] == [(pytest.approx(3), "5")]
