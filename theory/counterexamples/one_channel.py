"""Lower bounds on the cost of every one-channel network with a 2x2 kernel, for two images.

Split images into classes of conjugate frequencies, with projections P_k. A network with kernel u = [[p, q], [r, s]]
and readout v has a predictor w with D |P_k w|^2 = s_k(u) |P_k v|^2, where s_k is the kernel's power spectrum. So

    cost^2 >= 4 |u|^2 |v|^2 >= 4 f(u),    f(u) = |u|^2 sum_k D |P_k w|^2 / s_k(u),

and what remains is an inequality in four variables. `prove_lower_bound` checks the reduction, and a kernel bound
(`cross_bound` or `lattice_bound`) the inequality. The proofs use only the rules of `inequalities`.
"""

import itertools
from collections.abc import Callable, Sequence
from functools import cache, reduce
from operator import add
from typing import Any

import flint
import numpy as np
import sympy

from theory.arithmetic.convolution import convolve
from theory.counterexamples.inequalities import (
    Expr,
    Inequality,
    assume,
    by_sign,
    constant,
    positive_between,
    positive_factor,
    require,
    square,
)

Image = tuple[tuple[int, ...], ...]
KernelBound = Callable[[Inequality, tuple[Inequality, ...]], tuple[Inequality, int]]

CROSS = ((0, 1, 0), (1, 0, 1), (0, 1, 0))
LATTICE = ((3, 0, 1, 0), (-1, 2, 1, 2), (1, 0, 3, 0), (1, 2, -1, 2))

TAPS = p, q, r, s = sympy.symbols("p q r s")
OFFSETS = ((0, 0), (0, 1), (1, 0), (1, 1))


def frequency_classes(size: int) -> dict[tuple[int, int], Any]:
    """For each class {k, -k} of a square image, the array cos(2 pi <k, d> / size) over the pixels d.

    The cosines are rational for sizes 1, 2, 3, 4 and 6.
    """
    cosines = np.array([sympy.cos(2 * sympy.pi * j / size) for j in range(size)])
    require(all(c.is_Rational for c in cosines), f"the spectrum of a {size}x{size} image is rational")
    rows, columns = np.indices((size, size))
    return {
        (i, j): cosines[(i * rows + j * columns) % size]
        for i, j in itertools.product(range(size), repeat=2)
        if (i, j) <= (-i % size, -j % size)
    }


def project(image: Any, frequency: tuple[int, int], cosines: Any) -> Any:
    """P_k image: the part of an exact image at the frequencies k and -k."""
    members = 1 if all(2 * k % len(image) == 0 for k in frequency) else 2
    return convolve(cosines, image) * members / image.size


def _power_spectrum(taps: Any, cosines: Any) -> Any:
    pairs = itertools.product(zip(taps, OFFSETS, strict=True), repeat=2)
    return sum(x * y * cosines[i - k, j - m] for (x, (i, j)), (y, (k, m)) in pairs)


def _check_reduction(size: int, frequencies: Sequence[tuple[int, int]]) -> None:
    """Check, as identities in the taps and in every pixel of v, the two facts that eliminate the readout."""
    variables = np.fromiter(flint.fmpq_mpoly_ctx.get(("x", 4 + size**2)).gens(), dtype=object)
    taps, v = variables[:4], variables[4:].reshape(size, size)
    scaled_predictor = convolve(taps.reshape(2, 2), v)  # sqrt(D) w
    classes, rest, shares = frequency_classes(size), v, 0
    for k in frequencies:
        cosines = np.vectorize(lambda c: flint.fmpq(c.p, c.q), otypes=[object])(classes[k])
        part = project(v, k, cosines)
        share = (part**2).sum()
        energy = (project(scaled_predictor, k, cosines) ** 2).sum()
        require(energy == _power_spectrum(taps, cosines) * share, f"D |P w|^2 = s(u) |P v|^2 at frequency {k}")
        rest, shares = rest - part, shares + share
    require((v**2).sum() == shares + (rest**2).sum(), "|v|^2 is the sum of the |P v|^2 and of further squares")


@cache
def prove_lower_bound(image: Image, kernel_bound: KernelBound, bound: Expr) -> Expr:
    """Prove that one channel with a 2x2 kernel costs at least `bound`, and return it; or raise `InvalidProof`.

    The proof covers every predictor whose Fourier coefficients are at least those of `image` in modulus.
    """
    w = np.array(sympy.Matrix(image))
    classes = frequency_classes(len(w))
    weights = {k: w.size * (project(w, k, cosines) ** 2).sum() for k, cosines in classes.items()}
    weights = {k: weight for k, weight in weights.items() if weight}
    require((0, 0) in weights, "the image has a non-zero mean")
    _check_reduction(len(w), list(weights))

    # By the identities just checked, every such network gives a point at which these hypotheses hold.
    rest = assume(sympy.Symbol("rest"))
    shares = [assume(sympy.Symbol(f"t{i}{j}")) for i, j in weights]
    spectrum = [sympy.expand(_power_spectrum(TAPS, classes[k])) for k in weights]
    surplus = [assume(x * t.value - c) for x, t, c in zip(spectrum, shares, weights.values(), strict=True)]

    powers = [
        positive_factor(x, t, extra + constant(c))
        for x, t, extra, c in zip(spectrum, shares, surplus, weights.values(), strict=True)
    ]
    others = square(p + q - r - s) + square(p - q + r - s) + square(p - q - r + s)
    norm = ((powers[0] + others) / 4).rewritten(sum(tap**2 for tap in TAPS))

    inequality, least = kernel_bound(norm, tuple(powers))
    f = norm.value * sum(c / x for c, x in zip(weights.values(), spectrum, strict=True))
    f_is_large = (inequality * constant(bound**2 / (4 * least))).rewritten(f - bound**2 / 4)

    readout = reduce(add, shares, rest).value
    waste = reduce(add, (extra / power for extra, power in zip(surplus, powers, strict=True)), rest)
    product_is_large = (f_is_large + norm * waste).rewritten(norm.value * readout - bound**2 / 4)
    theorem = (square(norm.value - readout) + 4 * product_is_large).rewritten((norm.value + readout) ** 2 - bound**2)
    allowed = reduce(add, shares + surplus, rest).given
    require(theorem.given <= allowed, "the proof assumes nothing but the network's equations")
    return bound


def _positive_form(form: Expr, x: Expr, y: Expr, b: Expr, above: Inequality, below: Inequality) -> Inequality:
    """A quadratic in (x, y) with coefficients in Q[b] is >= 0 for b in [0, high]: complete the two squares.

    The pivots are its leading minors, and the last of them has the factor b.
    """
    one = sympy.Dummy()
    quadratic = sympy.Poly(form, x, y).homogenize(one)
    m = [[quadratic.diff(i, j).as_expr() / 2 for j in (x, y, one)] for i in (x, y, one)]
    minor = [[sympy.Poly(m[0][0] * m[i][j] - m[0][i] * m[0][j], b) for j in (1, 2)] for i in (1, 2)]
    determinant = (minor[0][0] * minor[1][1] - minor[0][1] ** 2).quo(sympy.Poly(b * m[0][0], b))
    first, second, third = (
        positive_between(pivot.as_expr(), b, above, below) for pivot in (m[0][0], minor[0][0], determinant)
    )
    return (
        square(m[0][0] * x + m[0][1] * y + m[0][2]) / first
        + square(minor[0][0].as_expr() * y + minor[0][1].as_expr()) / (first * second)
        + above * third / second
    )


@cache
def cross_bound(
    norm: Inequality, powers: tuple[Inequality, ...], multipliers: tuple[int, int] = (64, 96)
) -> tuple[Inequality, int]:
    """f >= 32 for `CROSS`, from |u|^2 > 0 and s_k > 0.

    Over |u|^2, f depends only on a = ps, b = qr, m = (p + s)(q + r)/2 and h = 3(p - s)(q - r)/2. The inequality is
    proved in those variables for a >= b, once for each sign of b, and then used for the kernel or its mirror image.
    """
    m, a, b, h = sympy.symbols("m a b h")
    s00, s01, s10, s11, s12 = (
        assume(power, strict=True)
        for power in (
            1 + 4 * m + 2 * a + 2 * b,
            1 + m - a - b - h,
            1 + m - a - b + h,
            1 - 2 * m - a + 2 * b,
            1 - 2 * m + 2 * a - b,
        )
    )
    f = 16 / s00.value + 2 / s01.value + 2 / s10.value + 8 / s11.value + 8 / s12.value

    # Pair the terms: f >= 64P/(P^2 - X^2) + 32Q/(Q^2 - Y^2) >= g, the first two terms of each geometric series.
    mean = ((s01 + s10) / 2).rewritten(1 + m - a - b)
    big_p, x = (s00 + 2 * s11).rewritten(3 + 6 * b), 8 * m + 4 * a - 2 * b - 1
    big_q, y = (2 * mean + s12).rewritten(3 - 3 * b), 1 + 4 * m - 4 * a - b
    p_cubed, q_cubed = big_p * big_p * big_p, big_q * big_q * big_q
    curvature = 64 * square(x) / p_cubed + 32 * square(y) / q_cubed
    g = 64 / big_p.value + 32 / big_q.value + curvature.value
    pairing = (
        4 * square(h) / (s01 * s10 * mean)
        + 8 * square(x**2) / (p_cubed * s00 * s11)
        + 4 * square(y**2) / (q_cubed * mean * s12)
    ).rewritten(f - g)

    negative = assume(-b)
    excess = (288 * negative * (constant(1) + 2 * negative) / (big_p * big_q) + curvature).rewritten(g - 32)
    for_negative_b = (pairing + excess).rewritten(f - 32)

    positive, small = assume(b), assume(sympy.Rational(1, 4) - b)
    ordered, real = assume(a - b), assume(m**2 - 4 * a * b)
    slack = multipliers[0] * real + multipliers[1] * positive * ordered
    form = sympy.cancel((g - 32 - slack.value) * p_cubed.value * q_cubed.value)
    cleared = _positive_form(form, m, a, b, positive, small).rewritten(form)
    excess = (cleared / (p_cubed * q_cubed) + slack).rewritten(g - 32)
    for_positive_b = (pairing + excess).rewritten(f - 32)

    spectrum = [power / norm for power in powers]

    def for_ordered_taps(order: Inequality, p: Expr, q: Expr, r: Expr, s: Expr) -> Inequality:
        point = {m: (p + s) * (q + r) / 2, a: p * s, b: q * r, h: 3 * (p - s) * (q - r) / 2}

        def if_positive(qr: Inequality) -> Inequality:
            quarter = (square(p - s) + square(q - r) + 2 * order) / (4 * norm)
            discriminant = (square((p - s) * (q + r)) / 4 + (order + qr) * square(q - r)) / (norm * norm)
            return for_positive_b.at(point, norm, [*spectrum, qr / norm, order / norm, quarter, discriminant])

        return by_sign(q * r, if_positive, lambda minus: for_negative_b.at(point, norm, [*spectrum, minus / norm]))

    return by_sign(
        p * s - q * r,
        lambda order: for_ordered_taps(order, p, q, r, s),
        lambda order: for_ordered_taps(order, q, p, s, r),
    ), 32


def lattice_bound(norm: Inequality, powers: tuple[Inequality, ...]) -> tuple[Inequality, int]:
    """f >= 512 for `LATTICE`, from |u|^2 > 0 and s_k > 0.

    With A, B, x, y = p + s, q + r, p - s, q - r and A^2 >= B^2, the terms 256/(A + B)^2 + 256/(A - B)^2 add to at
    least 512/(A^2 + y^2), and Cauchy-Schwarz does the rest.
    """
    constant_power, diagonal, antidiagonal, alternating = powers

    def for_larger(order: Inequality, big_b: Expr, y: Expr, major: Inequality, minor: Inequality) -> Inequality:
        merged = (square(big_b) * (3 * order + 2 * square(big_b)) + square(y) * (order + 2 * square(big_b))) / (
            constant_power * alternating * major
        )
        return 512 * norm * merged + 32 * square(3 * minor.value - major.value) / (major * minor)

    return by_sign(
        (p + s) ** 2 - (q + r) ** 2,
        lambda order: for_larger(order, q + r, q - r, antidiagonal, diagonal),
        lambda order: for_larger(order, p + s, p - s, diagonal, antidiagonal),
    ), 512


def cross_lower_bound() -> Expr:
    """Prove and return 8 sqrt(2), the least cost of one channel with a 2x2 kernel for `CROSS`.

    It bounds every 3x3 predictor w whose Fourier coefficients are at least those of `CROSS` in modulus.
    """
    return prove_lower_bound(CROSS, cross_bound, 8 * sympy.sqrt(2))
