"""The ways to describe a second."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nocio.core import Registry
from nocio.features.normalize import Normalizer, ZScore
from nocio.signals.seconds import Stream


@dataclass(frozen=True, kw_only=True)
class FeatureSet:
    """Turns samples of shape (seconds, 25, channels) into rows, each from its own second alone.

    Attributes:
        names: The features of one channel.
        describe: Gives (seconds, channels × names), channel by channel.
        normalizer: Makes the stage that scales a stream's rows.
    """

    names: tuple[str, ...]
    describe: Callable[[np.ndarray], np.ndarray]
    normalizer: type[Normalizer] = ZScore

    def columns(self, stream: Stream) -> tuple[str, ...]:
        prefixes = [f"{stream.key}_{channel}" for channel in stream.channels] or [stream.key]
        return tuple(f"{prefix}_{name}" for prefix in prefixes for name in self.names)


FEATURE_SETS: Registry[FeatureSet] = Registry(
    "feature set",
    {
        "descriptor": "nocio.features.descriptor:DESCRIPTOR",
        "werner": "nocio.features.descriptor:WERNER",
        "waveform": "nocio.features.waveform:WAVEFORM",
    },
)
