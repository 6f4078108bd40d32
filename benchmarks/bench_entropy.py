"""The three entropies of one BioVid trial's 2,816 points, against the faster of NeuroKit2 and antropy."""

from functools import partial

import antropy
import neurokit2 as nk
import numpy as np
from scipy.ndimage import gaussian_filter1d

from benchmarks.timing import Comparison, race, seconds
from benchmarks.trial_peers import fuzzy_by_definition, neurokit_fuzzy
from nocio.features import approximate_entropy, fuzzy_entropy, sample_entropy

PEERS = {
    sample_entropy: {
        "NeuroKit2": lambda x, m, r: nk.entropy_sample(x, dimension=m, tolerance=r)[0],
        "antropy": antropy.sample_entropy,
    },
    approximate_entropy: {
        "NeuroKit2": lambda x, m, r: nk.entropy_approximate(x, dimension=m, tolerance=r)[0],
        "antropy": antropy.app_entropy,
    },
    fuzzy_entropy: {"NeuroKit2": neurokit_fuzzy},
}


def run(seed):
    noise = np.random.default_rng(seed).normal(size=2816)
    traces = {"noise": (noise, (25, 15, 20)), "a smooth trace": (gaussian_filter1d(noise.cumsum(), 50), (25, 15, 10))}
    for trace, (x, targets) in traces.items():
        tolerance = float(0.15 * x.std(ddof=1))
        for (entropy, peers), target in zip(PEERS.items(), targets, strict=True):
            ours = partial(entropy, x, m=2, tolerance=tolerance)
            first_s = seconds(ours)
            fuzzy = entropy is fuzzy_entropy
            for reference in [fuzzy_by_definition] if fuzzy else peers.values():
                np.testing.assert_allclose(ours(), reference(x, 2, tolerance), rtol=0, atol=1e-6)
            calls = [partial(peer, x, 2, tolerance) for peer in peers.values()]
            ours_s, *peers_s = race(ours, *calls, repeats=5 if fuzzy else 30)
            peer_s, peer = min(zip(peers_s, peers, strict=True))
            yield Comparison(
                work=f"{entropy.__name__.replace('_', ' ').capitalize()} of 2,816 points of {trace}",
                peer=peer,
                ours_s=ours_s,
                peer_s=peer_s,
                target=target,
                compile_s=max(first_s - ours_s, 0),
                note="The peer weights pairs differently; ours is checked against the formula." if fuzzy else "",
            )
