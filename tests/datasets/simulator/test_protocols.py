from collections import Counter

import numpy as np
import pytest

from nocio.datasets.simulator.people import people
from nocio.datasets.simulator.plan import Plan
from nocio.datasets.simulator.protocols import biovid_session, heat_run, xite_session


def everyone(count):
    return people(Plan(subjects=count, duration_s=300, seed=0))


def runs(count, *faults, run=0):
    return [heat_run(person, duration_s=300, run=run, faults=frozenset(faults)) for person in everyone(count)]


@pytest.mark.parametrize(("faults", "leaks"), [((), False), (("elapsed-time",), True)])
def test_elapsed_time_predicts_only_when_asked_to(faults, leaks):
    seconds = np.arange(8, 292)
    counts = sum(
        (event.onset_s <= seconds) & (seconds < event.onset_s + event.duration_s)
        for events in runs(300, *faults)
        for event in events
    )
    assert (np.ptp(counts / 300) > 0.3) == leaks


def test_faults_of_heat_runs():
    for events in runs(4, "constant-labels"):
        assert len({event.level for event in events}) == 1
        assert sum(event.duration_s for event in events) == 300
    assert {(event.level, event.duration_s) for event in runs(1, "trial-length")[0]} == {(1, 3), (2, 5), (3, 7)}
    assert [np.median([event.level for event in runs(1, "file-order", run=run)[0]]) for run in range(4)] == [0, 1, 2, 3]


def test_class_shares_differ_by_person():
    sessions = [biovid_session(person, faults=frozenset(["person-identity"])) for person in everyone(3)]
    assert [np.median([event.level for event in events]) for events in sessions] == [4, 0, 3]


def test_a_full_xite_session_has_the_published_protocol():
    events = xite_session(next(everyone(1)), duration_s=95 * 60, faults=frozenset())
    counts = Counter((event.kind, event.level, event.duration_s) for event in events if not event.invalid)
    assert len(counts) == 12
    assert {(duration_s, count) for (_, _, duration_s), count in counts.items()} == {(5, 30), (60, 1)}
    pauses_s = np.diff([event.onset_s for event in events]) - [event.duration_s for event in events[:-1]]
    assert all(pause > 300 if event.tonic else 8 <= pause <= 12 for event, pause in zip(events, pauses_s, strict=False))
