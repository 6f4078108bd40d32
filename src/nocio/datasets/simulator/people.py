"""How simulated people differ from each other."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nocio.datasets.simulator.plan import Plan

# With this weak a response, who someone is tells a model more than what they felt.
_GAIN_UNDER_IDENTITY = 0.1


@dataclass(frozen=True, kw_only=True)
class Person:
    """One body's traits, and its own stream of random numbers.

    Attributes:
        gain: Scales every response to a stimulus; 0 for a body that ignores them.
        response_us: The skin's response to the highest level. Near 0 in a non-responder.
        habituation: The share of the response that is lost once the stimuli are familiar.
        expressiveness: Scales the face's response, in video and in EMG.
        tremor_hz: A rhythm in the skin's signal that identifies the person; 0 for none.
    """

    number: int
    rng: np.random.Generator
    age: int
    sex: str
    gain: float
    tonic_us: float
    response_us: float
    latency_s: float
    recovery_s: float
    habituation: float
    pupil_mm: float
    dilation_mm: float
    heart_rate_bpm: float
    expressiveness: float
    tremor_hz: float


def people(plan: Plan) -> Iterator[Person]:
    """Each person depends on the seed and their number alone, so a larger study begins with a smaller one."""
    identifiable = "person-identity" in plan.faults
    gain = 0.0 if "no-response" in plan.faults else _GAIN_UNDER_IDENTITY if identifiable else 1.0
    for number in range(1, plan.subjects + 1):
        rng = np.random.default_rng([plan.seed, number])
        responds = number % 5 != 0
        yield Person(
            number=number,
            rng=rng,
            age=int(rng.integers(18, 66)),
            sex=str(rng.choice(["f", "m"])),
            gain=gain,
            tonic_us=2 + rng.lognormal(1.4, 0.5),
            response_us=rng.lognormal(-0.5, 0.4) * (1 if responds else 0.01),
            latency_s=rng.uniform(1.3, 2.2),
            recovery_s=rng.uniform(2.0, 4.5),
            habituation=rng.uniform(0.1, 0.5),
            pupil_mm=rng.uniform(3.2, 5.5),
            dilation_mm=rng.lognormal(-1.0, 0.3),
            heart_rate_bpm=rng.uniform(58, 86),
            expressiveness=rng.lognormal(-0.3, 0.7),
            tremor_hz=rng.uniform(0.5, 4) if identifiable else 0.0,
        )
