"""Swarm selection on simulated features, against pyswarms wrapped round a random forest."""

import json
import os
import tempfile
from pathlib import Path
from time import perf_counter
from unittest import mock

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GroupKFold, cross_val_score

from benchmarks.timing import Comparison, race
from benchmarks.trial_peers import planted_features
from nocio.models.swarm import SwarmSelector

# A small swarm and a small forest, so that the peer ends within a minute.
PARTICLES, ITERATIONS, TREES, TRAINING_TRIALS = 12, 15, 20, 600


def peer_selection(x, y, people, settings, seed):
    """The peer's mask, and the seconds that its search took."""
    forest = RandomForestClassifier(TREES, random_state=seed)

    def cost(position):
        mask = position > 0.5
        folds = GroupKFold(settings.n_folds)
        accuracy = cross_val_score(forest, x[:, mask], y, groups=people, cv=folds, scoring="balanced_accuracy").mean()
        return settings.beta * mask.mean() - settings.alpha * accuracy

    with tempfile.TemporaryDirectory() as folder:
        # Without a logging configuration of its own, pyswarms writes report.log into the working folder.
        config = Path(folder, "logging.yaml")
        config.write_text(json.dumps({"version": 1, "disable_existing_loggers": False}))
        with mock.patch.dict(os.environ, LOG_CFG=str(config)):
            from pyswarms.single import GlobalBestPSO

            np.random.seed(seed)  # noqa: NPY002 (pyswarms draws from the global generator)
            options = {"w": settings.inertia, "c1": settings.cognitive, "c2": settings.social}
            bounds = (np.zeros(x.shape[1]), np.ones(x.shape[1]))
            swarm = GlobalBestPSO(PARTICLES, x.shape[1], options, bounds=bounds, bh_strategy="nearest")
            start = perf_counter()
            best = swarm.optimize(lambda all_: np.array([cost(one) for one in all_]), ITERATIONS, verbose=False)[1]
            return best > 0.5, perf_counter() - start


def run(seed):
    x, y, people, _ = planted_features(np.random.default_rng(seed), trials=TRAINING_TRIALS + 10_000)
    train, test = slice(TRAINING_TRIALS), slice(TRAINING_TRIALS, None)
    selector = SwarmSelector(n_particles=PARTICLES, n_iterations=ITERATIONS, random_state=seed)
    [ours_s] = race(lambda: selector.fit(x[train], y[train], people[train]))
    peer_mask, peer_s = peer_selection(x[train], y[train], people[train], selector, seed)

    def held_out(mask):
        forest = RandomForestClassifier(200, random_state=seed).fit(x[train, mask], y[train])
        return 100 * forest.score(x[test, mask], y[test])

    ours, peer = held_out(selector.support_), held_out(peer_mask)
    yield Comparison(
        work=f"Swarm selection among 135 features, {PARTICLES} particles × {ITERATIONS} iterations",
        peer=f"pyswarms with a forest of {TREES} trees",
        ours_s=ours_s,
        peer_s=peer_s,
        target=20,
        note=f"Held-out accuracy of a forest on the chosen features (simulated): {ours:.1f}% against {peer:.1f}%.",
    )
