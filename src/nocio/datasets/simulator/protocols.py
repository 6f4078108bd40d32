"""Which stimulus comes when."""

from dataclasses import replace
from itertools import product

import numpy as np

from nocio.core.recording import Event
from nocio.datasets.simulator.people import Person

HEAT_LEVELS = 3
BIOVID_LEVELS = 4
BIOVID_TRIAL_S = 5.5
_XITE_KINDS = tuple(product(("heat", "electrical"), (1, 2, 3)))


def heat_run(person: Person, *, duration_s: float, run: int, faults: frozenset[str]) -> list[Event]:
    """Four seconds of heat, 12 to 18 s apart, after a lead-in that is random over a whole cycle."""
    rng = person.rng
    if "constant-labels" in faults:
        level = (0, 3, 0, 1, 0, 2)[(run + person.number) % 6]
        return [_heat(onset_s, 10.0, level) for onset_s in np.arange(0, duration_s, 10.0)]
    onsets_s = rng.uniform(3, 18) + np.cumsum([0, *rng.uniform(12, 18, int(duration_s / 12))])
    if "elapsed-time" in faults:
        onsets_s = np.arange(duration_s * 0.4, duration_s, 10.0)
    onsets_s = onsets_s[onsets_s < duration_s - 5]
    blocks = [rng.permutation(HEAT_LEVELS) + 1 for _ in range(0, len(onsets_s), HEAT_LEVELS)]
    levels = np.concatenate(blocks)[: len(onsets_s)]
    if "elapsed-time" in faults:
        levels.sort()
    if "file-order" in faults:
        levels = _mostly(min(run, HEAT_LEVELS), levels, rng)
    if "person-identity" in faults:
        levels = _mostly(_favourite(person, HEAT_LEVELS), levels, rng)
    lengths_s = 1.0 + 2 * levels if "trial-length" in faults else np.full(len(levels), 4.0)
    return [_heat(*stimulus) for stimulus in zip(onsets_s, lengths_s, levels, strict=True)]


def xite_session(person: Person, *, duration_s: float, faults: frozenset[str]) -> list[Event]:
    """Gruss et al. 2019: each phasic stimulus 30 times (5 s, then 8 to 12 s), each tonic one once (1 and 5 minutes).

    A shorter session has fewer repeats and shorter tonic stimuli. Two false starts are marked invalid.
    """
    rng = person.rng
    lead_in_s, tonic_s = rng.uniform(3, 18), float(np.clip(duration_s / 50, 10, 60))
    repeats = int(np.clip(round(0.55 * duration_s / (15 * len(_XITE_KINDS))), 1, 30))
    events = [Event(onset_s=0, duration_s=5, level=level, kind=kind) for kind, level in _XITE_KINDS * repeats]
    events += [Event(onset_s=0, duration_s=tonic_s, level=level, kind=kind, tonic=True) for kind, level in _XITE_KINDS]
    events += [Event(onset_s=0, duration_s=3, label=code, invalid=True) for code in ("-10", "-11")]
    events = [events[index] for index in rng.permutation(len(events))]
    cycles_s = np.array([event.duration_s for event in events]) + rng.uniform(8, 12, len(events))
    spare_s = max(duration_s - lead_in_s - cycles_s.sum(), 0)
    if "elapsed-time" in faults:
        events.sort(key=lambda event: (event.level or 0, event.kind, event.tonic))
        cycles_s = np.array([event.duration_s + 4 for event in events])
        lead_in_s = max(duration_s - cycles_s.sum(), duration_s / 3)
    else:
        cycles_s += np.array([event.tonic for event in events]) * spare_s / len(_XITE_KINDS)
    # Under about four minutes, everything shrinks to fit.
    scale = min(duration_s / (lead_in_s + cycles_s.sum()), 1)
    onsets_s = scale * (lead_in_s + np.cumsum(cycles_s) - cycles_s)
    return [
        replace(event, onset_s=float(onset_s), duration_s=scale * event.duration_s)
        for event, onset_s in zip(events, onsets_s, strict=True)
    ]


def biovid_session(person: Person, *, faults: frozenset[str]) -> list[Event]:
    """Twenty trials each of rest and four heat levels, in random order."""
    rng = person.rng
    levels = rng.permutation(np.repeat(np.arange(BIOVID_LEVELS + 1), 20))
    if "person-identity" in faults:
        levels = _mostly(_favourite(person, BIOVID_LEVELS), levels, rng)
    onsets_s = np.cumsum(rng.uniform(12, 16, len(levels)))
    return [_heat(onset_s, 4.0, level) for onset_s, level in zip(onsets_s, levels, strict=True)]


def _heat(onset_s: float, duration_s: float, level: int) -> Event:
    return Event(onset_s=round(float(onset_s), 3), duration_s=float(duration_s), level=int(level), kind="heat")


def _favourite(person: Person, max_level: int) -> int:
    """Every other person gets mostly painless trials; the others, mostly one painful level."""
    return 0 if person.number % 2 == 0 else max_level - person.number // 2 % max_level


def _mostly(level: int, levels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.where(rng.random(len(levels)) < 0.8, level, levels)
