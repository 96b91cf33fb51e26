"""The notes of the catalogue that no mutant stands behind."""

import numpy as np
import sympy

from theory.counterexamples.radicals import convolve, correlate, dft_matrix, energy, exact, same, spectrum, unknowns


def test_appendix_c3_needs_two_vectors_and_a_shift():
    q, impulse, w = unknowns("q", 1), exact([1, 0]), exact([1, -3])
    assert sympy.Poly(correlate(np.flip(q), q)[0] + 1).count_roots() == 0
    assert same(correlate(np.flip(impulse), impulse), np.roll(convolve(impulse, impulse), 1))
    roots = np.array([sympy.sqrt(abs(x)) for x in spectrum(w)])
    a, b = spectrum(roots), spectrum(spectrum(w) / roots)  # for D = 2 the DFT is its own inverse
    assert same(convolve(a, b), w)
    assert same([energy(a), energy(b)], [sum(roots**2)] * 2)


def test_a_dual_optimum_need_not_be_the_transform_of_a_real_vector():
    multipliers, w_hat = exact([1, sympy.I]), spectrum(exact([1, 1]))
    fourier = sympy.Matrix(dft_matrix(2))
    block = fourier.H * sympy.diag(*multipliers) * fourier.conjugate()
    assert (block * block.H).expand() == sympy.eye(2)  # KKT 2
    assert same(2 * sympy.re(multipliers @ w_hat), 2 * sum(map(abs, w_hat)))  # the least cost, by Lemma 2
    assert not all(entry.expand().is_real for entry in fourier.H * sympy.Matrix(multipliers))
