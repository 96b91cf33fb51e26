"""Compute the least squared weight norm of a network that computes x -> <w, x>, and prove the answer."""

import numpy as np

import numerics
import theory

w = np.array([3, 1, 4, 1, 5, 9, 2, 6])

for kernel_size in (1, 2, 4, 8):
    norm = numerics.induced_norm(w, kernel_size)

    # The solver works in floating point. A separate checker proves its answer in exact and interval arithmetic.
    proof = theory.check_certificate(norm.certificate())

    # One channel is enough to attain the norm of a signal.
    network = norm.network()
    assert np.allclose(network.predictor, w)

    print(
        f"kernel size {kernel_size}: {network.channels} channel costs {network.cost:.3f}, "
        f"and the least cost is proved to within {float(proof.upper - proof.lower):.0e}"
    )
