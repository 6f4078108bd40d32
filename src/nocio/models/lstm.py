"""The LSTM of Othman 2023."""

from dataclasses import dataclass
from typing import ClassVar

import jax
import jax.numpy as jnp
import numpy as np

from nocio.models.network import Shape, Weights, filled, glorot, orthogonal


@dataclass(frozen=True, kw_only=True)
class Lstm:
    """One LSTM layer with ReLU in place of tanh, all its hidden states flattened, a dense layer, and the output.

    The defaults are the paper's architectures A and C; B and D have 8 units and 64 neurons. The weights have the
    shapes and the gate order of Keras's.
    """

    name: ClassVar[str] = "lstm"
    units: int = 4
    neurons: int = 128

    def init(self, rng: np.random.Generator, shape: Shape) -> Weights:
        return {
            "kernel": glorot(rng, sum(shape.widths), 4 * self.units),
            "recurrent": orthogonal(rng, self.units, 4 * self.units),
            "bias": np.repeat(np.array([0, 1, 0, 0], np.float32), self.units),
            "dense": glorot(rng, shape.length * self.units, self.neurons),
            "dense_bias": np.zeros(self.neurons, np.float32),
            "output": glorot(rng, self.neurons, shape.outputs),
            "output_bias": np.zeros(shape.outputs, np.float32),
        }

    def apply(self, weights: Weights, x: jax.Array, shape: Shape, key: jax.Array | None) -> tuple[jax.Array, Weights]:
        runs, run = len(x), x.shape[1] - shape.length + 1
        # Each row is projected once for all the windows that hold it. The batch is the last axis from here on.
        projected = jnp.einsum("rtf,fg->gtr", filled(x), weights["kernel"]) + weights["bias"][:, None, None]
        steps = jnp.stack([projected[:, row : row + run].reshape(-1, run * runs) for row in range(shape.length)])

        def step(carry: tuple[jax.Array, jax.Array], gates: jax.Array) -> tuple[tuple[jax.Array, jax.Array], jax.Array]:
            hidden, cell = carry
            enter, forget, candidate, leave = jnp.split(gates + weights["recurrent"].T @ hidden, 4)
            cell = jax.nn.sigmoid(forget) * cell + jax.nn.sigmoid(enter) * jax.nn.relu(candidate)
            hidden = jax.nn.sigmoid(leave) * jax.nn.relu(cell)
            return (hidden, cell), hidden

        rest = jnp.zeros((self.units, run * runs))
        _, states = jax.lax.scan(step, (rest, rest), steps)
        dense = jax.nn.relu(weights["dense"].T @ states.reshape(-1, run * runs) + weights["dense_bias"][:, None])
        logits = weights["output"].T @ dense + weights["output_bias"][:, None]
        return logits.reshape(-1, run, runs).swapaxes(1, 2), {}
