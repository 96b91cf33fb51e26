"""A search for an image on which one channel breaks R <= 2 sqrt(D / K) |w^|_1. Run with -s to see the figures.

With p = |w^| / |w^|_1, the ratio of the two sides is the least sqrt(sum_f p_f^2 / s_f(u)) over unit kernels u, where
s is the power spectrum divided by K. Each round climbs to a p that is bad for every kernel in a pool, proves a bound on
its ratio, and adds the solver's kernel to the pool.
"""

import math

import numpy as np
import pytest
from flint import arb

from numerics import induced_norm
from reports.paper.support.enclosures import image_spectrum, sqrt_ratio
from reports.unconverged import best_reached
from theory import check_certificate
from theory.arithmetic import ball_arrays as balls

POOL, ROUNDS, STEPS = 500, 20, 1000
SIZES = [
    ((3, 3), (2, 2)),
    ((4, 4), (2, 2)),
    ((5, 5), (2, 2)),
    ((4, 4), (3, 3)),
    ((5, 5), (3, 3)),
    ((6, 6), (3, 3)),
    ((4, 6), (2, 3)),
    ((5, 5), (4, 4)),
]


def inverse_spectra(kernels, shape):
    power = np.abs(np.fft.fft2(kernels, shape)).reshape(len(kernels), -1) ** 2
    return kernels[0].size * power.mean(axis=1, keepdims=True) / np.maximum(power, 1e-300)


def climbed(pool, shape, rng):
    """Return the moduli of a real image's DFT, from a sparse start."""
    opposite = np.roll(np.arange(math.prod(shape)).reshape(shape)[::-1, ::-1], 1, (0, 1)).ravel()
    moduli, best = np.zeros(len(opposite)), 0.0
    for _ in range(STEPS):
        trial = moduli * np.exp(rng.normal(size=len(moduli)) / 10)
        trial[rng.integers(len(trial))] = rng.choice([0, 0.01, 0.3]) if moduli.any() else 1
        trial = (trial + trial[opposite]) / (2 * trial.sum() or 1)
        score = (pool @ trial**2).min()
        if score > best:
            moduli, best = trial, score
    return moduli.reshape(shape)


@pytest.mark.parametrize(("shape", "kernel"), SIZES)
def test_no_image_breaks_the_bound(shape, kernel):
    rng, ratios = np.random.default_rng([*shape, *kernel]), []
    pool = inverse_spectra(rng.normal(size=(POOL, *kernel)), shape)
    for _ in range(ROUNDS):
        w = np.fft.ifft2(climbed(pool, shape, rng)).real
        result, _ = best_reached(lambda w=w: induced_norm(w, kernel, channels=1, max_leaves=1, tol=1e-8))
        proof = check_certificate(result.certificate())
        assert proof.problem.tolerance == 0
        bound = 2 * sqrt_ratio(w.size, math.prod(kernel)) * balls.l1(image_spectrum(w))
        ratios.append(float((arb(float(proof.upper)) / bound).upper()))
        pool = np.vstack([pool, inverse_spectra(result.network().conv[0], shape)])
    print(f"\n{shape} at {kernel}: the ratio is at most {np.median(ratios):.4f} (median), {max(ratios):.9f} (largest)")
    assert max(ratios) <= 1 + 1e-7
