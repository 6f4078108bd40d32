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
        projected = _project(weights["kernel"], filled(x).reshape(-1, x.shape[-1])) + weights["bias"][:, None]
        projected = _kept(projected.reshape(-1, runs, x.shape[1]).swapaxes(1, 2).reshape(len(projected), -1))
        steps = jnp.stack([projected[:, row * runs : (row + run) * runs] for row in range(shape.length)])

        def step(carry: tuple[jax.Array, jax.Array], gates: jax.Array) -> tuple[tuple[jax.Array, jax.Array], jax.Array]:
            hidden, cell = carry
            enter, forget, candidate, leave = jnp.split(gates + _dense(weights["recurrent"], hidden), 4)
            cell = jax.nn.sigmoid(forget) * cell + jax.nn.sigmoid(enter) * jax.nn.relu(candidate)
            hidden = jax.nn.sigmoid(leave) * jax.nn.relu(cell)
            return (hidden, cell), hidden

        rest = jnp.zeros((self.units, run * runs))
        _, states = jax.lax.scan(step, (rest, rest), steps)
        dense = _dense(weights["dense"], states.reshape(-1, run * runs)) + weights["dense_bias"][:, None]
        logits = _dense(weights["output"], jax.nn.relu(dense)) + weights["output_bias"][:, None]
        return logits.reshape(-1, run, runs).swapaxes(1, 2), {}


# Two plain products, whose slopes are autodiff's, but turned the way that XLA's CPU kernels run fastest.
_kept = jax.lax.optimization_barrier


@jax.custom_vjp
def _project(kernel: jax.Array, rows: jax.Array) -> jax.Array:
    return _kept(rows @ kernel).T


_project.defvjp(lambda kernel, rows: (_project(kernel, rows), rows), lambda rows, up: (_kept(up @ rows).T, None))


@jax.custom_vjp
def _dense(kernel: jax.Array, x: jax.Array) -> jax.Array:
    return _kept(kernel.T) @ x


def _dense_slopes(given: tuple[jax.Array, jax.Array], up: jax.Array) -> tuple[jax.Array, jax.Array]:
    kernel, x = given
    return _kept(up @ x.T).T, kernel @ up


_dense.defvjp(lambda *given: (_dense(*given), given), _dense_slopes)
