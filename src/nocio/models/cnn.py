"""A small causal convolutional network on the `waveform` features."""

from dataclasses import dataclass
from typing import ClassVar

import jax
import jax.numpy as jnp
import numpy as np

from nocio.features.waveform import NAMES, SLOPES
from nocio.models.network import Shape, Weights, filled

_MOST_TRACES = 4  # a signal with more channels is first mixed down to this many
_VIEWS = 3
_FINE_TAPS = 4
# The views and the fine layer together look 8 slopes back, which is into the second row before.
_FINE_ROWS = 2
_LEAST_LAYERS = 4


@dataclass(frozen=True, kw_only=True)
class Cnn:
    """Each signal has a tower: a layer on its slopes, then gated layers on its seconds. Further layers join the towers.

    Every weight has a first axis for the members of an ensemble, whose logits are averaged.

    Attributes:
        filters: The width of the layer on the slopes.
        units: The width of a tower.
        towers: How many layers on seconds see one signal alone.
        joint: The width of the layers that see all signals.
    """

    name: ClassVar[str] = "cnn"
    filters: int = 8
    units: int = 16
    towers: int = 3
    joint: int = 32

    def init(self, rng: np.random.Generator, shape: Shape) -> Weights:
        weights = {}

        def dense(name: str, inputs: int, outputs: int, gain: float = 1.0) -> None:
            weights[name] = rng.normal(0, gain / np.sqrt(inputs), (1, inputs, outputs)).astype(np.float32)
            weights[f"{name}_bias"] = np.zeros((1, outputs), np.float32)

        layers = _layers(shape.length)
        for signal, width in enumerate(shape.widths):
            channels = width // len(NAMES)
            if channels > _MOST_TRACES:
                dense(f"mix{signal}", channels, _MOST_TRACES)
            dense(f"fine{signal}", min(channels, _MOST_TRACES) * _VIEWS * _FINE_TAPS, self.filters)
            inputs = SLOPES * self.filters + channels * (len(NAMES) - SLOPES) + 1
            for depth, taps in enumerate(layers[: self.towers]):
                dense(f"tower{signal}_{depth}", len(taps) * inputs, 2 * self.units)
                inputs = self.units
        inputs *= len(shape.widths)
        for depth, taps in enumerate(layers[self.towers :]):
            dense(f"joint{depth}", len(taps) * inputs, 2 * self.joint)
            inputs = self.joint
        dense("output", inputs, shape.outputs, gain=0.3)
        return weights

    def apply(self, weights: Weights, x: jax.Array, shape: Shape, key: jax.Array | None) -> tuple[jax.Array, Weights]:
        runs, run = len(x), x.shape[1] - shape.length + 1
        if shape.length <= _FINE_ROWS:
            # The fine layer would reach out of so short a window, so each gets a run of its own.
            x = jnp.stack([x[:, row : row + run] for row in range(shape.length)], axis=2)
            x = x.reshape(runs * run, shape.length, -1)
        members = [
            {name: weight[member] for name, weight in weights.items()} for member in range(len(weights["output"]))
        ]
        logits = jnp.stack([self._member(member, x, shape) for member in members]).mean(axis=0)
        return jnp.moveaxis(logits.reshape(runs, run, -1), -1, 0), {}

    def _member(self, weights: Weights, x: jax.Array, shape: Shape) -> jax.Array:
        layers, towers = _layers(shape.length), []
        for signal, own in enumerate(jnp.split(x, np.cumsum(shape.widths)[:-1], axis=-1)):
            hidden = _seconds(weights, signal, own)[:, min(_FINE_ROWS, shape.length - 1) :]
            for depth, taps in enumerate(layers[: self.towers]):
                hidden = _gated(weights, f"tower{signal}_{depth}", hidden, taps)
            towers.append(hidden)
        hidden = jnp.concatenate(towers, axis=-1)
        for depth, taps in enumerate(layers[self.towers :]):
            hidden = _gated(weights, f"joint{depth}", hidden, taps)
        return _dense(weights, "output", hidden)


def _layers(length: int) -> list[tuple[int, ...]]:
    """For each layer on seconds, the rows that it reads, counted from its first. Together they span the window."""
    layers: list[tuple[int, ...]] = [(0,)]
    span, wanted = 1, max(length - _FINE_ROWS, 1)
    while span < wanted or len(layers) <= _LEAST_LAYERS:
        reach = min(wanted - span, 2 if len(layers) <= _LEAST_LAYERS else 2 * span)
        layers.append(tuple(sorted({0, reach // 2, reach})))
        span += reach
    return layers


def _seconds(weights: Weights, signal: int, x: jax.Array) -> jax.Array:
    """One signal's rows as the shapes found in its slopes, its slow features, and whether it is missing."""
    runs, rows = x.shape[:2]
    missing = jnp.isnan(x[..., :1])
    x = filled(x).reshape(runs, rows, -1, len(NAMES))
    slopes = x[..., :SLOPES].swapaxes(2, 3).reshape(runs, rows * SLOPES, -1)
    if f"mix{signal}" in weights:
        slopes = _dense(weights, f"mix{signal}", slopes)
    views = _views(slopes)
    taps = jnp.concatenate([_late(views, steps) for steps in range(_FINE_TAPS)], axis=-1)
    shapes = jax.nn.relu(_dense(weights, f"fine{signal}", taps))
    slow = x[..., SLOPES:].reshape(runs, rows, -1)
    return jnp.concatenate([shapes.reshape(runs, rows, -1), slow, missing], axis=-1)


def _views(slopes: jax.Array) -> jax.Array:
    """The slope and its bend, compressed, and the bend against its own recent size, which shows a tiny response."""
    bend = slopes - _late(slopes, 2)
    recent = sum(_late(bend, steps) ** 2 for steps in range(4)) / 4
    views = [
        0.6 * jnp.arcsinh(slopes / 0.3),
        0.6 * jnp.arcsinh(bend / 0.15),
        0.5 * bend * jax.lax.rsqrt(recent + 0.003),
    ]
    return jnp.concatenate(views, axis=-1)


def _late(x: jax.Array, steps: int) -> jax.Array:
    return jnp.pad(x[:, : x.shape[1] - steps], ((0, 0), (steps, 0), (0, 0)))


def _gated(weights: Weights, name: str, x: jax.Array, taps: tuple[int, ...]) -> jax.Array:
    rows = x.shape[1] - taps[-1]
    value, gate = jnp.split(_dense(weights, name, jnp.concatenate([x[:, tap : tap + rows] for tap in taps], -1)), 2, -1)
    change = value * (0.5 + 0.5 * gate * jax.lax.rsqrt(4 + gate**2))  # shaped like a sigmoid, and cheaper
    return change + x[:, taps[-1] :] if change.shape[-1] == x.shape[-1] else change


def _dense(weights: Weights, name: str, x: jax.Array) -> jax.Array:
    return x @ weights[name] + weights[f"{name}_bias"]
